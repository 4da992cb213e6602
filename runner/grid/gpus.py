"""Spreads the workers of a sweep over the machine's GPUs."""

import functools
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout


def gpus_for(trainer: Mapping[str, Any]) -> tuple[str, ...]:
    """The visible CUDA devices, as CUDA_VISIBLE_DEVICES names them, if these Trainer arguments take any one."""
    if trainer.get("accelerator") not in ("gpu", "cuda", "auto") or trainer.get("devices", 1) not in (1, "auto"):
        return ()
    import torch

    number, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return tuple(visible.split(",") if visible else map(str, range(number)))[:number]


@functools.cache  # a process cannot change its device once CUDA has started, and the cache keeps its lock alive
def claim_gpu(gpus: tuple[str, ...], folder: Path) -> BaseFileLock:
    """Take the first seat that no living worker has. The seats go round the GPUs."""
    for seat in count():
        with suppress(Timeout):
            (lock := FileLock(folder / f".seat{seat}.lock")).acquire(blocking=False)
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[seat % len(gpus)]
            break
    return lock
