"""The device on which saved networks and encoders run, and the number of devices that a fit asks for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch.torch_version import TorchVersion

from candor.errors import CandorError, Notice

__all__ = ["running_on"]

LINKS_ON_ONE_DEVICE = Notice(
    "A link method trains on one device, since each of its steps needs the whole graph. Set `trainer.devices=1`."
)
_GPUS = ("gpu", "cuda", "mps", "auto")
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
    if accelerator not in _GPUS:
        return None
    is_numbered = isinstance(devices, list) and devices and torch.cuda.is_available()
    return f"cuda:{devices[0]}" if is_numbered else accelerator  # type: ignore[index]


def process_count(trainer: Mapping[str, Any]) -> int:
    """How many processes these Trainer arguments ask for: one for each device. Lightning refuses a wrong value."""
    devices = getattr(trainer.get("strategy"), "parallel_devices", None) or trainer.get("devices", 1)
    if devices in ("auto", -1, "-1"):
        return max(1, torch.cuda.device_count()) if trainer.get("accelerator") in _GPUS else 1
    if isinstance(devices, str) and "," in devices:
        devices = devices.replace(",", " ").split()
    if isinstance(devices, list | tuple):
        return max(1, len(devices))
    return max(1, int(devices)) if str(devices).isdecimal() else 1


def check_sparse_products(device: torch.device) -> None:
    """They are made of `embedding_bag`, which came late to Apple's GPUs."""
    if device.type == "mps" and TorchVersion(torch.__version__) < "2.10":
        raise CandorError(
            f"On an Apple GPU, link networks need torch 2.10 or later, and this is {torch.__version__}. "
            "Upgrade torch, or use the CPU."
        )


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
