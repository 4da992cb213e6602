"""The device on which saved networks and encoders run. Lightning places a network while it trains."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch

from candor.errors import CandorError

__all__ = ["running_on"]

_chosen: ContextVar[torch.device | None] = ContextVar("device", default=None)


@contextmanager
def running_on(device: torch.device | str | None) -> Iterator[None]:
    """Inside the block, models predict and encoders embed on this device.

    Args:
        device: `cpu`, `gpu`, `auto`, or a name of torch's such as `cuda:1`. None changes nothing.
    """
    token = _chosen.set(_chosen.get() if device is None else _available(str(device)))
    try:
        yield
    finally:
        _chosen.reset(token)


def network_device() -> torch.device:
    return _chosen.get() or torch.device("cpu")


def encoder_device() -> torch.device:
    """An encoder is so much faster on a CUDA GPU that it takes one unasked."""
    return _chosen.get() or torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_of(trainer: Mapping[str, Any]) -> str | None:
    """The accelerator that these Trainer arguments ask for, unless it is the CPU or one that only Lightning knows."""
    accelerator, devices = trainer.get("accelerator"), trainer.get("devices")
    if accelerator not in ("gpu", "cuda", "mps", "auto"):
        return None
    is_numbered = isinstance(devices, list) and len(devices) == 1 and torch.cuda.is_available()
    return f"cuda:{devices[0]}" if is_numbered else accelerator  # type: ignore[index]


def _available(name: str) -> torch.device:
    if name == "cpu":
        return torch.device(name)
    present = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if name == "auto":
        return present or torch.device("cpu")
    kind, _, number = name.partition(":")
    if present is not None and kind in ("gpu", present.type):
        if not number:
            return present
        if number.isdigit() and int(number) < torch.accelerator.device_count():
            return torch.device(present.type, int(number))
    found = "no GPU" if present is None else f"{torch.accelerator.device_count()} of the kind {present.type}"
    raise CandorError(f"There is no device {name}: torch finds {found}. Choose cpu, or auto for the best at hand.")
