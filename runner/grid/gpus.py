"""Spreads the workers of a sweep over the machine's GPUs."""

import functools
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from joblib import cpu_count

from candor.runner.machine import cores_of_a_fit, processes_of_a_fit
from candor.runner.settings import Settings


def room_for(jobs: Sequence[Settings]) -> tuple[int, tuple[str, ...]]:
    """How many of these jobs the machine takes at once, and the GPUs of which each worker is to see one."""
    on_gpus = [job for job in jobs if job.trainer.get("accelerator", "cpu") != "cpu"]
    if any(processes_of_a_fit(job) > 1 and not gpus_for(job.trainer) for job in on_gpus):
        return 1, ()
    gpus = max(gpus_for(job.trainer) for job in jobs)
    return len(gpus) or max(1, cpu_count() // max(map(cores_of_a_fit, jobs))), gpus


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
