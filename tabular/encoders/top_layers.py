"""The last layers of a pretrained encoder as a module that can be trained.

The layers below them stay frozen, so what they make of a text or picture is computed once and cached, for all epochs
and folds. An architecture whose last layers need more than that one hidden state is run whole in every step instead.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from candor.errors import CandorError
from candor.tabular.encoders.cache import cached_states
from candor.tabular.encoders.files import unsuitable
from candor.tabular.encoders.pretrained import Pretrained

Item = str | Path | None  # a text, a picture's file, or None for an empty cell

_AT_ONCE_ON_A_CPU = 8  # texts of similar length, since padding costs it as much as words do
_AT_ONCE = 64


class TopLayers(nn.Module):
    """Maps items to vectors (n, width) of length 1. Its weights are those of the encoder's last `count` layers.

    The rest of the encoder is no submodule, so neither a checkpoint nor a saved model repeats its weights.
    """

    def __init__(self, encoder: Pretrained, count: int) -> None:
        super().__init__()
        self.encoder, self.count = encoder, count
        self.split = _Split(encoder, count)
        self.layers = self.split.top.requires_grad_()

    def forward(self, items: Sequence[Item]) -> Tensor:
        weight = next(self.layers.parameters())
        self.split.network.to(weight.device, weight.dtype).eval()  # batch norm keeps its pretrained statistics
        lengths = torch.tensor([len(item) if isinstance(item, str) else 0 for item in items])
        order = lengths.argsort(stable=True)
        parts = order.split(_AT_ONCE_ON_A_CPU if weight.is_cpu else _AT_ONCE)
        vectors = torch.cat([self._embedded([items[place] for place in part.tolist()]) for part in parts])
        # An empty cell is embedded like any other, because DDP expects a gradient for every weight in every step.
        is_filled = torch.tensor([item is not None for item in items], device=weight.device)
        return nn.functional.normalize(vectors[order.argsort()].to(weight)) * is_filled[:, None]

    def _embedded(self, items: list[Item]) -> Tensor:
        from safetensors.torch import load, save

        if not _can_skip_lower_layers(self.encoder, self.count):
            return self.split.whole(list(map(self._opened, items)))

        def state(place: int) -> bytes:
            # One at a time, so that the result does not depend on which fit came first, or in which batch.
            return save({"state": self.split.lower(self._opened(items[place])).bfloat16().contiguous().cpu()})

        keys = [b"" if item is None else self.encoder.key(item) for item in items]
        states = cached_states(f"{self.encoder.store}-below-{self.count}", keys, state)
        stand_ins = [self._opened(item if isinstance(item, str) else None) for item in items]  # no picture is decoded
        return self.split.upper(stand_ins, [load(each)["state"] for each in states])

    def _opened(self, item: Item) -> str | Image.Image:
        if item is None:
            return "a" if self.encoder.kind == "text" else Image.new("RGB", (32, 32))
        return self.encoder.opened(item)


def check_tunable(encoder: Pretrained) -> None:
    _name_of_layers(encoder)


class _ReachedError(Exception):
    """Ends a forward pass at the first top layer, and carries that layer's input."""


class _Split:
    """A frozen copy of an encoder, whose lower and upper layers can be run apart."""

    def __init__(self, encoder: Pretrained, count: int) -> None:
        loaded = encoder.loaded()
        self.network = copy.deepcopy(loaded.network).cpu().requires_grad_(False).eval()
        self.loaded, self.prefix = replace(loaded, network=self.network), encoder.prefix
        self.name = _name_of_layers(encoder)
        self.layers = self.network.get_submodule(self.name)
        self.top = nn.ModuleList(list(self.layers)[-count:])

    def whole(self, items: list[Any]) -> Tensor:
        return self.loaded.embed(items, self.prefix)

    def lower(self, item: Any) -> Tensor:
        """The hidden state that the first top layer gets, in full precision."""

        def stop(layer: nn.Module, arguments: tuple[Any, ...]) -> None:
            raise _ReachedError(arguments[0][0])

        exact = torch.autocast(self.network.device.type, enabled=False)
        try:
            with torch.no_grad(), exact, self.top[0].register_forward_pre_hook(stop):
                self.whole([item])
        except _ReachedError as reached:
            return reached.args[0]
        raise ValueError("the encoder did not run its last layers")

    def upper(self, stand_ins: list[Any], states: list[Tensor]) -> Tensor:
        """The top layers on those states. The `stand_ins` only give the encoder its masks and sizes."""
        waiting = iter(states)

        def substitute(layer: nn.Module, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
            given, *others = arguments
            hidden = nn.utils.rnn.pad_sequence([next(waiting) for _ in range(len(given))], batch_first=True)
            if isinstance(stand_ins[0], str):  # long texts come in several parts, each padded to the longest of all
                hidden = nn.functional.pad(hidden, (0, 0, 0, given.shape[1] - hidden.shape[1]))
            return hidden.to(given), *others

        with self._without_lower_layers(), self.top[0].register_forward_pre_hook(substitute):
            return self.whole(stand_ins)

    @contextmanager
    def _without_lower_layers(self) -> Iterator[None]:
        self.network.set_submodule(self.name, self.top)
        try:
            yield
        finally:
            self.network.set_submodule(self.name, self.layers)


def _name_of_layers(encoder: Pretrained) -> str:
    """Architectures name their stack of layers in many ways, but it is always the list with the most weights."""
    sizes = {
        name: sum(weight.numel() for weight in module.parameters())
        for name, module in encoder.loaded().network.named_modules()
        if isinstance(module, nn.ModuleList)
    }
    if not any(sizes.values()):
        raise CandorError(unsuitable(encoder.name, "has no stack of layers that could be fine-tuned"))
    return max(sizes, key=sizes.__getitem__)


@lru_cache
@torch.no_grad()
@torch.autocast("cpu", enabled=False)
def _can_skip_lower_layers(encoder: Pretrained, count: int) -> bool:
    """Whether running the two parts apart gives the encoder's own vectors. T5 and Swin pass on more than one state."""
    split = _Split(encoder, count)
    items: list[Any] = ["a", "the order of these words is part of what they say"]
    stand_ins = items
    if encoder.kind == "image":
        items, stand_ins = [Image.radial_gradient("L").convert("RGB")], [Image.new("RGB", (32, 32))]
    with suppress(Exception):  # an architecture that misses its lower layers fails in its own way
        apart, whole = split.upper(stand_ins, list(map(split.lower, items))), split.whole(items)
        return bool((apart - whole).norm() <= 1e-4 * whole.norm())
    return False
