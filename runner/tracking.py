"""Mirrors results to Weights & Biases. A failure here costs a warning, never a result."""

import csv
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wandb

from candor.contracts import Epoch
from candor.reporting.dashboard import dashboard
from candor.reporting.records import Record
from candor.reporting.table import Table
from candor.reporting.tasks import task_report
from candor.reporting.terminal import err, warn
from candor.runner.settings import Settings, WandbSettings

if TYPE_CHECKING:
    from candor.reporting.page import Page


class Tracker:
    def __init__(self) -> None:
        self.run: Any = None
        self.broken = False

    def attempt(self, action: Callable[[Any], object]) -> None:
        """Do something with the run, unless there is none or it has failed before."""
        if self.run is not None and not self.broken:
            try:
                action(self.run)
            except Exception as error:
                self.give_up(error)

    def give_up(self, error: Exception) -> None:
        self.broken = True
        warn(f"Weights & Biases failed ({error}). Local results are not affected.")

    def epoch(self, epoch: Epoch) -> None:
        prefix = "pretrain" if epoch.stage.endswith("pretraining") else "train"
        point = {f"{prefix}/{name}": value for name, value in epoch.metrics.items()}
        self.attempt(lambda run: run.log({"epoch": epoch.number, **point}))

    def result(self, record: Record, *, share_data: bool) -> None:
        metrics = {key: value for key, value in record.metrics.items() if value is not None}
        self.attempt(lambda run: run.summary.update({**metrics, "seconds": record.seconds}))
        report = task_report(record.task)
        for path in (record.folder / name for name in report.outputs if share_data):
            if path.exists():
                self.attempt(partial(_log_table, path))
        self.attempt(partial(_log_figures, record))


def _log_table(path: Path, run: Any) -> None:
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = islice(csv.reader(file), 1 + 10_000)
    run.log({f"tables/{path.stem}": wandb.Table(columns=list(header), data=rows)})


def _log_figures(record: Record, run: Any) -> None:
    for key, chart in task_report(record.task).run_figures(record).items():
        run.log({key: wandb.Image(chart.figure)})


def log_summary(page: "Page", settings: WandbSettings, folder: Path, *, name: str, with_dashboard: bool) -> None:
    """One run that holds a report's tables and figures."""
    from candor.reporting.chart import Chart

    def log(run: Any) -> None:
        for table in page.parts(Table):
            rows = [list(map(str, row)) for row in table.rows]
            run.log({f"tables/{table.name}": wandb.Table(columns=list(table.header), data=rows)})
        run.log(
            {f"figures/{c.name}": wandb.Image(str(folder / "figures" / f"{c.name}.png")) for c in page.parts(Chart)}
        )
        if with_dashboard and run.offline:
            warn("The dashboard needs a login. Run `wandb login`, then this command again.")
        elif with_dashboard:
            err.print(f"Dashboard: {dashboard(entity=run.entity, project=run.project).save().url}")

    with tracked(
        settings, folder, announce=False, name=f"{name} summary", group="summary", job_type="summary"
    ) as tracker:
        tracker.attempt(log)


def tracked_job(settings: Settings, folder: Path, *, announce: bool, private: bool) -> AbstractContextManager[Tracker]:
    config = asdict(settings)
    if private and not settings.wandb.share_data and "candidates" in config["dataset"]:
        config["dataset"]["candidates"] = "(withheld)"  # yes-or-no columns are named after the classes
    group = f"{settings.dataset['name']}/{settings.method['name']}"
    return tracked(
        settings.wandb,
        folder,
        announce=announce,
        name=settings.label,
        group=group,
        job_type=settings.task,
        config=config,
    )


@contextmanager
def tracked(settings: WandbSettings, folder: Path, *, announce: bool, **identity: Any) -> Iterator[Tracker]:
    """One wandb run, always finished, and marked as failed if the block raises."""
    tracker = Tracker()
    try:
        if (mode := wandb_mode(settings)) != "disabled":
            tracker.run = wandb.init(
                project=settings.project,
                entity=settings.entity,
                tags=settings.tags,
                mode=mode,
                dir=folder,
                reinit="create_new",
                # The console and the command line, which wandb would keep too, can name a user's classes.
                settings=wandb.Settings(
                    silent=True, console="off", save_code=False, x_disable_stats=True, x_disable_meta=True
                ),
                **identity,
            )
        if announce:
            err.print(f"Weights & Biases: {describe_mode(mode, tracker.run.url if mode == 'online' else None)}")
    except Exception as error:
        tracker.give_up(error)
    exit_code = 1
    try:
        yield tracker
        exit_code = 0
    finally:
        tracker.broken = False
        tracker.attempt(lambda run: run.finish(exit_code=exit_code))


def wandb_mode(settings: WandbSettings) -> Any:
    """WANDB_MODE wins. Online needs a login, or wandb would prompt for one."""
    mode = os.environ.get("WANDB_MODE") or settings.mode
    if mode in ("auto", "online"):
        with suppress(wandb.Error):  # such as a malformed key
            if wandb.login(prompt=False, verify=False):
                return "online"
        return "offline"
    return mode


def describe_mode(mode: str, url: str | None = None) -> str:
    if mode == "offline":
        return "offline. `wandb login` logs future runs online; `wandb sync` uploads past ones."
    return f"{mode}, at {url}" if url else f"{mode}."
