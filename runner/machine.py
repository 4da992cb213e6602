"""How a job uses the machine's cores and memory."""

import ctypes
import gc
import mmap
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from joblib import cpu_count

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


class _Heap:
    """glibc hands large blocks back at once, so every step would fault its tensors' pages in again.

    Kept instead, they fragment its heap, which then grows with every epoch. So once the process has grown enough,
    a block that finds no room in the heap is again mapped by itself, until the fit ends.
    """

    def __init__(self) -> None:
        self.libc = ctypes.CDLL(None)
        self.libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
        self.start()

    def start(self) -> None:
        if not self.libc.mallopt(_MMAP_THRESHOLD, 1 << 30):
            self.libc.mallopt(_MMAP_THRESHOLD, 32 << 20)  # the most that glibc took before 2.35
        self.most_bytes = _resident_bytes() + _MOST_GROWTH


_heap: _Heap | None = None


def keep_freed_memory() -> None:
    """Keep freed memory for reuse from now on. Without this, `limit_heap` and `release_memory` do nothing."""
    global _heap
    if _heap is None and platform.libc_ver()[0] == "glibc":
        _heap = _Heap()


def keeps_freed_memory() -> bool:
    return _heap is not None


def limit_heap() -> None:
    """Call after each epoch."""
    if _heap is not None and _resident_bytes() > _heap.most_bytes:
        _heap.libc.mallopt(_MMAP_THRESHOLD, 1 << 20)


def release_memory() -> None:
    """Call after each fit."""
    if _heap is not None:
        gc.collect()  # a Trainer's cycles hold on to its tensors
        _heap.libc.malloc_trim(0)
        _heap.start()


@contextmanager
def reusing_memory() -> Iterator[Callable[[], None]]:
    """Reuse freed memory during a fit, then release it. Yields the function to call after each epoch."""
    keep_freed_memory()
    try:
        yield limit_heap
    finally:
        release_memory()


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
