"""How a job uses the machine's cores and memory."""

import ctypes
import gc
import mmap
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from candor.runner.settings import Settings

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's names
_MOST_GROWTH = 2 << 30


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
def reusing_memory() -> Iterator[Callable[[], None]]:
    """glibc hands large blocks back at once, so every step would fault its tensors' pages in again.

    Kept instead, they fragment its heap, which then grows with every epoch. So call the yielded function after each:
    once the process has grown enough, a block that finds no room in the heap is again mapped by itself.
    """
    if platform.libc_ver()[0] != "glibc":
        yield lambda: None
        return
    libc, limit = ctypes.CDLL(None), _resident_bytes() + _MOST_GROWTH

    def limit_heap() -> None:
        if _resident_bytes() > limit:
            libc.mallopt(_MMAP_THRESHOLD, 1 << 20)

    libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
    libc.mallopt(_MMAP_THRESHOLD, 1 << 30)
    try:
        yield limit_heap
    finally:
        gc.collect()  # a Trainer's cycles hold on to its tensors
        libc.malloc_trim(0)


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
