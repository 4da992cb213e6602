"""The progress bar of a grid."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from statistics import mean

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from candor.errors import CandorError
from candor.reporting.records import Record
from candor.reporting.results import group
from candor.reporting.terminal import err
from candor.runner.grid.plan import Job
from candor.runner.grid.worker import ERROR


@contextmanager
def watching(jobs: Sequence[Job]) -> Iterator[None]:
    """Jobs may run on other machines, so their folders are all there is to watch."""
    columns = (TextColumn("Jobs"), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"))
    seconds: dict[int, float] = {}
    started, stop = time.monotonic(), threading.Event()

    def look(bar: Progress) -> None:
        known = len(seconds)
        for index, job in enumerate(jobs):
            if index not in seconds and (job.folder / ERROR).exists():
                seconds[index] = 0
            elif index not in seconds and job.has_new_record:
                with suppress(CandorError):
                    seconds[index] = Record.read(job.folder).seconds
        if len(seconds) > known:
            left = f"about {timedelta(seconds=round(_time_left(jobs, seconds, time.monotonic() - started)))} left"
            bar.update(bar.task_ids[0], completed=len(seconds), description=left)
            if not err.is_terminal:
                err.print(f"{len(seconds)} of {len(jobs)} jobs ended, {left}")

    def watch(bar: Progress) -> None:
        while not stop.wait(1):
            look(bar)

    with Progress(*columns, console=err, transient=True, refresh_per_second=2) as bar:
        bar.add_task("", total=len(jobs))
        watcher = threading.Thread(target=watch, args=(bar,), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()


def _time_left(jobs: Sequence[Job], seconds: dict[int, float], elapsed: float) -> float:
    """Expect each job to take as long as the finished ones of its data set and method."""
    work_left = 0.0
    kinds = group(range(len(jobs)), lambda i: (jobs[i].settings.dataset["name"], jobs[i].settings.method["name"]))
    for same in kinds.values():
        known = [seconds[index] for index in same if index in seconds]
        work_left += (len(same) - len(known)) * mean(known or seconds.values())
    return elapsed * work_left / (sum(seconds.values()) or 1)
