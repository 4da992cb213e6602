"""How a job uses the machine's cores and memory."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from candor.runner.settings import Settings


def fold_workers(settings: Settings, *, shares_machine: bool) -> int:
    """`auto` takes every core, unless a launcher is already running jobs side by side or fits use a GPU."""
    if settings.workers != "auto":
        return settings.workers
    if shares_machine or settings.trainer.get("accelerator", "cpu") != "cpu":
        return 1
    return max(1, cpu_count() // settings.threads)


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


def keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so every step would fault its tensors' pages in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 1 << 30)
