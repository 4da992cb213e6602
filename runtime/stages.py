"""What the process is at. The library only keeps this list, and a command shows it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(eq=False)
class Stage:
    name: str
    share_done: float | None = None
    started: float = field(default_factory=time.monotonic)


running: list[Stage] = []  # the outermost first


@contextmanager
def stage(name: str) -> Iterator[Stage]:
    running.append(its := Stage(name))
    try:
        yield its
    finally:
        running.remove(its)


def counted(items: Sequence[Item], name: str) -> Iterator[Item]:
    with stage(name) as its:
        for number, item in enumerate(items):
            its.share_done = number / len(items)
            yield item
