"""How a job uses the machine's cores and memory."""

import ctypes
import functools
import gc
import mmap
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from joblib import cpu_count

from candor.errors import warning
from candor.runner.settings import Settings

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's names
_MOST_GROWTH = 2 << 30


def fold_workers(settings: Settings, *, cores: int | None) -> int:
    """`auto` fills the job's share of the cores, which is all of them by default. A GPU takes one fit at a time."""
    if settings.workers != "auto":
        return settings.workers
    if settings.trainer.get("accelerator", "cpu") != "cpu":
        return 1
    return max(1, (cores or cpu_count()) // cores_of_a_fit(settings))


def cores_of_a_fit(settings: Settings) -> int:
    return settings.threads * processes_of_a_fit(settings)


def processes_of_a_fit(settings: Settings) -> int:
    from candor.devices import process_count  # this module is imported before torch is

    return process_count(settings.trainer_in_use or {})


def unused_devices(settings: Settings) -> list[str]:
    """A warning, if several devices were asked for and the method has no Trainer to give them to."""
    from candor.devices import process_count

    if settings.trainer_in_use is not None or process_count(settings.trainer) == 1:
        return []
    template = "The method {name} cannot be distributed, so `trainer.devices` has no effect on it."
    return [warning(template, name=settings.method["name"])]


class _Heap:
    """Makes glibc keep freed memory. Otherwise every step would fault its tensors' pages in again.

    Kept blocks fragment the heap, which then grows with every epoch. So once the process has grown enough, a block
    that finds no room in the heap is again mapped by itself, until the fit ends.
    """

    def __init__(self) -> None:
        self.libc = ctypes.CDLL(None)
        self.libc.mallopt(_TRIM_THRESHOLD, 1 << 30)
        self.release()

    def limit(self) -> None:
        if _resident_bytes() > self.most_bytes:
            self.libc.mallopt(_MMAP_THRESHOLD, 1 << 20)

    def release(self) -> None:
        self.libc.malloc_trim(0)
        if not self.libc.mallopt(_MMAP_THRESHOLD, 1 << 30):
            self.libc.mallopt(_MMAP_THRESHOLD, 32 << 20)  # the most that glibc took before 2.35
        self.most_bytes = _resident_bytes() + _MOST_GROWTH


@functools.cache
def keep_freed_memory() -> _Heap | None:
    """This lasts for the rest of the process."""
    return _Heap() if platform.libc_ver()[0] == "glibc" else None


def keeps_freed_memory() -> bool:
    return keep_freed_memory.cache_info().currsize > 0


@contextmanager
def reusing_memory(enabled: bool = True) -> Iterator[Callable[[], None]]:
    """Reuse freed memory during a fit, then release it. Yields a function to call after each epoch."""
    heap = keep_freed_memory() if enabled else None
    try:
        yield heap.limit if heap else lambda: None
    finally:
        if heap:
            gc.collect()  # a Trainer's cycles hold on to its tensors
            heap.release()


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
