"""The stages that are running. The library only keeps this list, and `reporting/progress.py` shows it."""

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
    expected_end: float = 0.0

    def advance(self, share_done: float | None) -> None:
        if share_done and share_done != self.share_done:
            self.expected_end = self.started + (time.monotonic() - self.started) / share_done
        self.share_done = share_done


running: list[Stage] = []  # the outermost first


@contextmanager
def stage(name: str) -> Iterator[Stage]:
    running.append(current := Stage(name))
    try:
        yield current
    finally:
        running.remove(current)


def counted(items: Sequence[Item], name: str) -> Iterator[Item]:
    """Iterate over `items` as a stage that knows how far it has come."""
    with stage(name) as current:
        for number, item in enumerate(items):
            current.advance(number / len(items))
            yield item
