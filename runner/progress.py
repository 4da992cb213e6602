"""The progress bar of one job."""

from typing import Any, Self

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from candor.contracts import Epoch
from candor.reporting.terminal import err


def progress_bar(*, visible: bool = True) -> Progress:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    return Progress(*columns, TimeRemainingColumn(elapsed_when_finished=True), console=err, disable=not visible)


class JobProgress:
    """Counts fits when there are several, and the epochs of the current stage when there is one."""

    def __init__(self, *, fits: int, done: int, visible: bool) -> None:
        self.fits = fits
        self.bar = progress_bar(visible=visible)
        self.line = self.bar.add_task("Fits" if fits > 1 else "Fitting", total=fits, completed=done)

    def __enter__(self) -> Self:
        self.bar.start()
        return self

    def __exit__(self, *error: Any) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def epoch(self, epoch: Epoch) -> None:
        if self.fits == 1:
            if epoch.number == 1:
                self.bar.reset(self.line, total=epoch.total, description=f"Epochs {epoch.stage}".strip())
            self.bar.update(self.line, completed=epoch.number)

    def fitted(self) -> None:
        if self.fits > 1:
            self.bar.advance(self.line)
        else:  # it may have stopped early, or have had no epochs
            done = max(1, self.bar.tasks[0].completed)
            self.bar.update(self.line, completed=done, total=done)
