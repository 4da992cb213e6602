"""Stochastic anchoring for any network: h becomes [h − c, c] for a random anchor c.

Thiagarajan et al. (2022) introduced it; Trivedi, Koutra and Thiagarajan (E-ΔUQ) brought it to links.
The network needs no change: hooks splice the anchor in by submodule name.
"""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

import torch
from pydantic import Field
from torch import Tensor, nn

from candor.errors import CandorError, suggest
from candor.networks.dry_runs import dry_run
from candor.networks.gathered import Gathered, plain
from candor.options import Natural, checked

__all__ = ["AnchorSpec", "attach"]


@checked
@dataclass(frozen=True, kw_only=True)
class AnchorSpec:
    """Where and how to anchor. Places are submodule names, as `named_modules` gives them.

    Args:
        at: The module from whose input the anchor c is subtracted. A method that is given a list fits at each, and
            keeps the best.
        inputs: Which of that module's positional arguments are anchored.
        append_at: c is appended to this module's input; `at` by default.
        source: Anchors are rows of this module's output; of the input at `at` by default.
        passes: K, the number of anchors at inference.
        mode: At inference, `shared` gives all rows one anchor in each pass, and `shuffle` gives each row its own.
        gradient: Whether the gradient flows through the anchors. Turn it on where `source` is a trained encoder, or the
            embeddings drift away together.
    """

    at: str | Annotated[list[str], Field(min_length=1)]
    inputs: Annotated[list[Natural], Field(min_length=1)] = field(default_factory=lambda: [0])
    append_at: str | None = None
    source: str | None = None
    passes: Annotated[int, Field(ge=2)] = 10
    mode: Literal["shared", "shuffle"] = "shared"
    gradient: bool = False

    def choices(self) -> list[Self]:
        return [replace(self, at=place) for place in ([self.at] if isinstance(self.at, str) else self.at)]


class Anchor(nn.Module):
    """Draws anchors afresh in training. At inference, pass k takes those that `seeds[k]` fixes."""

    seeds: Tensor

    def __init__(self, spec: AnchorSpec) -> None:
        super().__init__()
        self.spec = spec
        self.register_buffer("seeds", torch.randint(2**62, (spec.passes,)))
        self.current_pass = 0
        self.has_drawn = False
        self._eligible: dict[int, int] = {}
        self._pool: Tensor | None = None
        self._anchors: Any = None

    def confine(self, *, first: int, of: int) -> None:
        """At inference, draw only the `first` rows from a tensor `of` that many. Later nodes then move no anchor."""
        self._eligible = {of: min(first, of)}

    def pick(self, among: int, count: int) -> Tensor:
        """The numbers of `count` anchor rows. Where all share one anchor, there is only its number."""
        self.has_drawn = True
        if self.training:
            return torch.randperm(count) if count == among else torch.randint(among, (count,))
        seed, eligible = int(self.seeds[self.current_pass]), self._eligible.get(among, among)
        if self.spec.mode == "shared":
            return torch.tensor([seed % eligible])
        generator = torch.Generator().manual_seed(seed)
        shuffled = torch.randperm(eligible if count == among else 0, generator=generator)
        return torch.cat([shuffled, torch.randint(eligible, (count - len(shuffled),), generator=generator)])

    def draw(self, pool: Tensor, count: int) -> Tensor:
        """`count` rows of `pool`."""
        rows = self.pick(len(pool), count).to(pool.device)
        return self._as_pool(pool).index_select(0, rows).expand(count, *pool.shape[1:])

    def keep_pool(self, module: nn.Module, args: tuple[Any, ...], output: Tensor) -> None:
        self._pool = self._as_pool(output)

    def _as_pool(self, rows: Tensor) -> Tensor:
        return rows if self.spec.gradient else rows.detach()

    def __getstate__(self) -> dict[str, Any]:
        # The last pass's tensors may carry a gradient, and torch copies no such tensor.
        return super().__getstate__() | {"_pool": None, "_anchors": None}

    def centre(self, module: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if self.spec.source is not None and self._pool is None:
            raise CandorError(f"{self.spec.source} runs after {self.spec.at}. Take the anchors from an earlier place.")
        first, *_ = (_tensor_argument(args, index, self.spec.at) for index in self.spec.inputs)
        if self._pool is not None and isinstance(first, Gathered):
            rows = self.pick(len(self._pool), len(first)).to(self._pool.device)
            self._anchors = Gathered.of(self._pool, rows.expand(len(first)))
        else:
            self._anchors = self.draw(plain(first) if self._pool is None else self._pool, len(first))
        return tuple(arg - self._anchors if index in self.spec.inputs else arg for index, arg in enumerate(args))

    def append(self, module: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if self._anchors is None:
            raise CandorError(f"{self.spec.append_at} runs before {self.spec.at}. Append at a later place.")
        return torch.cat([_tensor_argument(args, 0, self.spec.append_at), self._anchors], dim=-1), *args[1:]

    def rewind(self) -> None:
        self.current_pass, self.has_drawn, self._anchors = 0, False, None


def attach(network: nn.Module, spec: AnchorSpec, *example: Any) -> None:
    """Anchor a network in place, once.

    Anchors are rows of the tensor that is anchored. In a graph encoder those are all the nodes, so a pair's result does
    not depend on its batch. Where the anchors come from the batch, it does.

    The anchored submodule must be called with positional, dense tensors, and its input must reach a linear layer before
    any normalisation or residual sum. Any other is refused, and the network stays as it was. The widened layers are
    initialised afresh. To load weights, attach first: the anchors for inference are part of the state.

    Args:
        network: Any module, before its optimiser is made.
        spec: Where and how.
        example: A small input. One dry pass on it finds the linear layers whose input grew, and widens them.
    """
    if (existing := find_anchor(network)) is not None:
        if existing.spec != spec:
            raise CandorError(f"This network is already anchored at {existing.spec.at}. Start from a new one.")
        return
    if not isinstance(spec.at, str):
        raise CandorError(f"Attach at one place, not at {spec.at}.")
    anchor = Anchor(spec).train(network.training)
    # A Sequential would call a new child as its last layer.
    host = next(module for module in network.modules() if not isinstance(module, nn.Sequential))
    with ExitStack() as undo:
        if spec.source is not None:
            undo.enter_context(_place(network, spec.source).register_forward_hook(anchor.keep_pool))
        undo.enter_context(_place(network, spec.at).register_forward_pre_hook(anchor.centre))
        undo.enter_context(_place(network, spec.append_at or spec.at).register_forward_pre_hook(anchor.append))
        host.add_module("anchor", anchor)
        undo.callback(delattr, host, "anchor")
        _widen(network, spec, example, undo)
        undo.pop_all()


def find_anchor(network: nn.Module) -> Anchor | None:
    return next((module for module in network.modules() if isinstance(module, Anchor)), None)


def _place(network: nn.Module, name: str) -> nn.Module:
    modules = dict(network.named_modules())
    if name not in modules:
        hint = " Anchoring needs a learned layer there, which the inner decoder lacks." * (name == "decoder.mlp")
        raise CandorError(
            f"Cannot anchor at {name}: the network has no such layer.{hint} {suggest(name, filter(None, modules))}"
        )
    return modules[name]


def _tensor_argument(args: tuple[Any, ...], index: int, place: Any) -> Tensor:
    if index >= len(args) or not isinstance(args[index], Tensor | Gathered):
        raise CandorError(
            f"Cannot anchor at {place}: its positional argument {index} is not a dense tensor. "
            "Choose a later layer, or call this one with positional arguments rather than by keyword."
        )
    return args[index]


def _widen(network: nn.Module, spec: AnchorSpec, example: tuple[Any, ...], undo: ExitStack) -> None:
    widened = []

    def fit_to_input(layer: Any, args: tuple[Any, ...]) -> None:
        if args and (width := args[0].shape[-1]) > layer.weight.shape[1]:
            size = "in_features" if isinstance(layer, nn.Linear) else "in_channels"
            weight = layer.weight.new_empty(len(layer.weight), width)
            fresh = {"weight": nn.Parameter(weight, layer.weight.requires_grad), size: width}
            if layer.bias is not None:
                fresh["bias"] = nn.Parameter(torch.empty_like(layer.bias), layer.bias.requires_grad)
            for name, value in fresh.items():
                undo.callback(setattr, layer, name, getattr(layer, name))
                setattr(layer, name, value)
            layer.reset_parameters()
            widened.append(layer)

    # By name, to include torch-geometric's Linear without importing it.
    layers = [m for m in network.modules() if isinstance(m, nn.Linear) or type(m).__name__ == "Linear"]
    advice = (
        f"Cannot anchor at {spec.append_at or spec.at}: the doubled input must first reach a linear layer, "
        "not a normalisation, a residual sum or a layer that is never called. Choose another place."
    )
    with ExitStack() as hooks, dry_run(network):
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(fit_to_input))
        try:
            network(*example)
        except RuntimeError as error:
            raise CandorError(f"{advice} ({error})") from error
    if not widened:
        raise CandorError(advice)
