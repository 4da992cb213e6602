"""The one progress display. It shows the running stages on standard error: as bars on a terminal, as lines in a log."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from candor.errors import printable
from candor.reporting.terminal import err
from candor.runtime import stages
from candor.runtime.stages import Stage

_BAR_AFTER, _LINE_AFTER, _LINE_EVERY = 1.0, 3.0, 10.0  # seconds


@contextmanager
def progress(name: str, *, bars: bool = True, poll: Callable[[Stage], None] | None = None) -> Iterator[Stage]:
    """Run a stage, and show it and the stages within it once they have taken a while.

    Args:
        bars: False if other processes write to the same terminal.
        poll: Updates the stage once a second, for work that goes on in other processes.
    """
    live = Live(console=err, transient=True, auto_refresh=False) if bars and err.is_terminal else None
    ended, told = threading.Event(), dict[Stage, tuple[float, float | None]]()

    def watch(outermost: Stage) -> None:
        while not ended.wait(1 if poll else 0.25):
            if poll:
                poll(outermost)
            if live is None:
                _print_line(told)
            elif shown := _older_than(_BAR_AFTER):
                live.start()
                live.update(_bars(shown), refresh=True)

    with stages.stage(name) as outermost:
        (thread := threading.Thread(target=watch, args=[outermost], daemon=True)).start()
        try:
            yield outermost
        finally:
            ended.set()
            thread.join()
            if live is not None:
                live.stop()


def _older_than(seconds: float) -> list[Stage]:
    return [stage for stage in stages.running.copy() if time.monotonic() - stage.started >= seconds]


def _bars(shown: list[Stage]) -> Table:
    grid = Table.grid(padding=(0, 1))
    for stage in shown:
        bar = ProgressBar(total=None if stage.share_done is None else 1, completed=stage.share_done or 0, width=30)
        grid.add_row(printable(stage.name), bar, _how_far(stage))
    return grid


def _print_line(told: dict[Stage, tuple[float, float | None]]) -> None:
    """Name the innermost long stage, unless it was named lately or its count has not moved since."""
    for stage in _older_than(_LINE_AFTER)[-1:]:
        due, share = told.get(stage, (0, None))
        if time.monotonic() >= due and (share is None or share != stage.share_done):
            told[stage] = time.monotonic() + _LINE_EVERY, stage.share_done
            err.print(f"{printable(stage.name)}: {_how_far(stage)}", style="dim")


def _how_far(stage: Stage) -> str:
    seconds = time.monotonic() - stage.started
    if not stage.share_done:
        return f"{seconds:.0f} s"
    left = timedelta(seconds=max(0, round(stage.expected_end - time.monotonic())))
    return f"{stage.share_done:.0%} in {seconds:.0f} s, about {left} left"
