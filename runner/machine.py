"""How a job uses the machine's cores and memory."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from candor.runner.settings import Settings


def fold_workers(settings: Settings, *, cores: int | None) -> int:
    """`auto` fills the job's share of the cores, which is all of them by default. A GPU takes one fit at a time."""
    if settings.workers != "auto":
        return settings.workers
    if settings.trainer.get("accelerator", "cpu") != "cpu":
        return 1
    return max(1, (cores or cpu_count()) // settings.threads)


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """Sums depend on the number of threads, so it is fixed: results then do not depend on `workers`."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # decayed momenta would otherwise slow every step
    try:
        with threadpool_limits(threads):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc hands large blocks back at once, so every step would fault its tensors' pages in again."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    trim_threshold, mmap_threshold = -1, -3
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(mmap_threshold, 1 << 30)
    try:
        yield
    finally:
        gc.collect()  # a Trainer's cycles hold on to its tensors
        libc.malloc_trim(0)
