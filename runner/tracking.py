"""Mirrors results to Weights & Biases. A failure here costs a warning, never a result."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import wandb

from candor.contracts import Epoch
from candor.reporting.records import Record
from candor.reporting.terminal import err, warn
from candor.runner.settings import WandbSettings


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

    def result(self, record: Record) -> None:
        metrics = {key: value for key, value in record.metrics.items() if value is not None}
        self.attempt(lambda run: run.summary.update({**metrics, "seconds": record.seconds}))
        if record.task == "links":
            from candor.reporting.reliability import reliability_figure

            self.attempt(lambda run: run.log({"test/reliability": wandb.Image(reliability_figure(record))}))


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
                settings=wandb.Settings(silent=True, console="off", save_code=False, x_disable_stats=True),
                **identity,
            )
        if announce:
            err.print(f"Weights & Biases: {describe_mode(mode, tracker.run and tracker.run.url)}")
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
        os.environ.setdefault("WANDB_SILENT", "true")
        return "online" if wandb.login(prompt=False, verify=False) else "offline"
    return mode


def describe_mode(mode: str, url: str | None = None) -> str:
    if mode == "offline":
        return "offline. `wandb login` logs future runs online; `wandb sync` uploads past ones."
    return f"{mode}, at {url}" if url else f"{mode}."
