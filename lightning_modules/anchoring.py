"""Stochastic anchoring for any network: h becomes [h − c, c] for a random anchor c.

Thiagarajan et al. (2022) introduced it; Trivedi, Koutra and Thiagarajan (E-ΔUQ) brought it to links.
The network needs no change: hooks splice the anchor in by submodule name.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

import torch
from pydantic import Field
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor, nn

from candor.errors import CandorError, suggest
from candor.lightning_modules.replay import replaying
from candor.options import Natural, checked


@checked
@dataclass(frozen=True, kw_only=True)
class AnchorSpec:
    """Where and how to anchor. Places are submodule names, as `named_modules` gives them."""

    # c is subtracted from this module's input, at these positions. A method picks among a list of places.
    at: str | Annotated[list[str], Field(min_length=1)]
    inputs: Annotated[list[Natural], Field(min_length=1)] = field(default_factory=lambda: [0])
    append_at: str | None = None  # c is appended to this module's input; `at` by default
    source: str | None = None  # anchors are rows of this module's output; of the input at `at` by default
    passes: Annotated[int, Field(ge=2)] = 10
    mode: Literal["shared", "shuffle"] = "shared"  # at inference: one anchor for all rows, or one each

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
        self._picked = False
        self._pool: Tensor | None = None
        self._anchors: Tensor | None = None
        self._joined: Tensor | None = None

    def pick(self, among: int, count: int) -> Tensor:
        """The numbers of `count` anchor rows. Where all share one anchor, there is only its number."""
        self._picked = True
        seed = None if self.training else int(self.seeds[self.current_pass])
        if seed is not None and self.spec.mode == "shared":
            return torch.tensor([seed % among])
        generator = None if seed is None else torch.Generator().manual_seed(seed)
        if count == among:
            return torch.randperm(count, generator=generator)
        return torch.randint(among, (count,), generator=generator)

    def draw(self, pool: Tensor, count: int) -> Tensor:
        """`count` rows of `pool`, without gradient."""
        rows = self.pick(len(pool), count).to(pool.device)
        return pool.detach().index_select(0, rows).expand(count, *pool.shape[1:])

    def keep_pool(self, module: nn.Module, args: tuple[Any, ...], output: Tensor) -> None:
        self._pool = output.detach()

    def centre(self, module: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if self.spec.source is not None and self._pool is None:
            raise CandorError(f"{self.spec.source} runs after {self.spec.at}. Take the anchors from an earlier place.")
        first, *_ = (_tensor_argument(args, index, self.spec.at) for index in self.spec.inputs)
        self._anchors = anchors = self.draw(first if self._pool is None else self._pool, len(first))
        return tuple(arg - anchors if index in self.spec.inputs else arg for index, arg in enumerate(args))

    def append(self, module: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if self._anchors is None:
            raise CandorError(f"{self.spec.append_at} runs before {self.spec.at}. Append at a later place.")
        joined = torch.cat([_tensor_argument(args, 0, self.spec.append_at), self._anchors], dim=-1)
        self._joined = None if torch.is_grad_enabled() else joined
        return joined, *args[1:]

    def rewind(self) -> None:
        self.current_pass, self._picked = 0, False
        self._anchors = self._joined = None

    def is_undrawn(self) -> bool:
        return not self._picked

    def only_shifts(self, rows: Tensor) -> bool:
        """Whether `rows` is an untouched [h − c, c] with one c, so that another pass moves all rows alike."""
        direct = self.spec.mode == "shared" and self.spec.append_at in (None, self.spec.at)
        return direct and rows is self._joined and not rows.is_inference() and rows._version == 0


class Anchoring(Callback):
    """Anchors a LightningModule's `network` (or the module itself), probing it with `example_input_array`."""

    def __init__(self, spec: AnchorSpec) -> None:
        self.spec = spec

    # `setup` precedes optimiser creation and checkpoint loading. Any later, new weights would stay untrained.
    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        example = pl_module.example_input_array
        if example is None:
            raise CandorError("Anchoring needs a small input to probe with. Set example_input_array.")
        example = example if isinstance(example, tuple) else (example,)
        attach(getattr(pl_module, "network", pl_module), self.spec, *example)


def attach(network: nn.Module, spec: AnchorSpec, *example: Any) -> None:
    """Anchor `network` in place, once. A dry pass on `example` widens each linear layer whose input grew."""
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


def passes(network: nn.Module, *inputs: Any) -> Tensor:
    """The network's inference outputs (K, ...), one for each anchor; K is 1 without anchoring."""
    anchor = find_anchor(network)
    with _inference(network):
        if anchor is None:
            return network(*inputs).unsqueeze(0)
        outputs = []
        anchor.rewind()
        with replaying(network, is_early=anchor.is_undrawn, is_shifted=anchor.only_shifts) as start_replay:
            for anchor.current_pass in range(anchor.spec.passes):  # noqa: B020
                outputs.append(network(*inputs))
                start_replay()
        anchor.rewind()
        return torch.stack(outputs)


def _place(network: nn.Module, name: str) -> nn.Module:
    modules = dict(network.named_modules())
    if name not in modules:
        hint = " Anchoring needs a learned layer there, which the inner decoder lacks." * (name == "decoder.mlp")
        raise CandorError(
            f"Cannot anchor at {name}: the network has no such layer.{hint} {suggest(name, filter(None, modules))}"
        )
    return modules[name]


def _tensor_argument(args: tuple[Any, ...], index: int, place: Any) -> Tensor:
    if index >= len(args) or not isinstance(args[index], Tensor):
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
            fresh = {"weight": nn.Parameter(layer.weight.new_empty(len(layer.weight), width)), size: width}
            if layer.bias is not None:
                fresh["bias"] = nn.Parameter(torch.empty_like(layer.bias))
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
    with ExitStack() as hooks, _inference(network):
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(fit_to_input))
        for module in network.modules():  # torch-geometric's `cached=True` would keep the example's graph for good
            for name in (name for name in vars(module) if name.startswith("_cached_")):
                hooks.callback(setattr, module, name, getattr(module, name))
        try:
            network(*example)
        except RuntimeError as error:
            raise CandorError(f"{advice} ({error})") from error
    if not widened:
        raise CandorError(advice)


@contextmanager
def _inference(network: nn.Module) -> Iterator[None]:
    modes = {module: module.training for module in network.modules()}
    try:
        with torch.no_grad():
            network.eval()
            yield
    finally:
        for module, training in modes.items():
            module.training = training
