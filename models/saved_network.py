"""A trained network as plain data: what builds it, its arguments and its weights."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from candor.networks.anchoring import AnchorSpec, attach, find_anchor
from candor.networks.seeding import seeded
from candor.runtime.recipes import Recipe


@dataclass(frozen=True, kw_only=True)
class SavedNetwork:
    architecture: Callable[..., nn.Module]
    arguments: dict[str, Any]
    weights: dict[str, np.ndarray]
    anchoring: AnchorSpec | None = None
    positional: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, network: nn.Module, factory: partial[nn.Module]) -> Self:
        """Capture `network`, which `factory()` built."""
        recipe, anchor = Recipe.of(factory), find_anchor(network)
        # Keyword-only defaults are stored too, so that a later change of one cannot alter a saved model.
        arguments = inspect.signature(recipe.func).bind(*recipe.args, **recipe.keywords)
        arguments.apply_defaults()
        return cls(
            architecture=recipe.func,
            positional=list(recipe.args),
            arguments=arguments.kwargs | recipe.keywords,
            weights={name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()},
            anchoring=None if anchor is None else anchor.spec,
        )

    def build(self, *example: Any) -> nn.Module:
        """The network, ready for inference. An anchored one needs an `example` input."""
        with seeded(0):
            network = Recipe(self.architecture, *self.positional, **self.arguments)()
            if self.anchoring is not None:
                attach(network, self.anchoring, *example)
        network.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return network.eval()
