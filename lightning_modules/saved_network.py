"""A trained network as plain data: its class, its arguments and its weights."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from candor.lightning_modules.anchoring import AnchorSpec, attach, find_anchor
from candor.lightning_modules.training import seeded

NetworkFactory = Callable[..., nn.Module]  # a module's class, or a partial of it with plain keyword arguments


@dataclass(frozen=True, kw_only=True)
class SavedNetwork:
    architecture: type
    arguments: dict[str, Any]
    weights: dict[str, np.ndarray]
    anchoring: AnchorSpec | None = None

    @classmethod
    def of(cls, network: nn.Module, factory: partial[nn.Module]) -> Self:
        """Capture `network`, which `factory()` built."""
        # Keyword-only defaults are stored too, so that a later change of one cannot alter a saved model.
        arguments = inspect.signature(factory.func).bind(**factory.keywords)
        arguments.apply_defaults()
        anchor = find_anchor(network)
        return cls(
            architecture=type(network),
            arguments=arguments.kwargs | factory.keywords,
            weights={name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()},
            anchoring=None if anchor is None else anchor.spec,
        )

    def build(self, *example: Any) -> nn.Module:
        """The network, ready for inference. An anchored one needs an `example` input."""
        with seeded(0):
            network = self.architecture(**self.arguments)
            if self.anchoring is not None:
                attach(network, self.anchoring, *example)
        network.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return network.eval()
