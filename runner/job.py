"""One job: fit, evaluate, save, log."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from candor import storage
from candor.contracts import Epoch, FitContext, derive_seed
from candor.errors import CandorError
from candor.files import cannot_write, refuse_overwriting, write_json, write_text, writing_together
from candor.reporting.records import CURVES, PREDICTIONS, RESULT, Record
from candor.reporting.run_report import run_report
from candor.reporting.table import Caution
from candor.reporting.terminal import say
from candor.runner.machine import fold_workers, limited_threads, reusing_memory
from candor.runner.progress import JobProgress
from candor.runner.settings import Settings, fit_key
from candor.runner.side_by_side import side_by_side
from candor.runner.task import Outcome, Task, task_of
from candor.runner.tracking import Tracker, tracked_job
from candor.runner.versions import versions

_OUTPUTS = (RESULT, PREDICTIONS, CURVES, "report.html", "resolved.csv", "links.csv")


def run_job(settings: Settings, folder: Path, *, cores: int | None = None, quiet: bool = False) -> Record:
    """Run the job into `folder`. An interrupted one continues there from its checkpoints."""
    started = time.perf_counter()
    task = task_of(settings)
    refuse_overwriting(
        [folder / name for name in _OUTPUTS], task.datamodule.inputs, remedy="Choose another hydra.run.dir."
    )
    if settings.save_model and not storage.replaceable(folder / "model"):
        raise CandorError(f"{folder / 'model'} holds files that are not a saved model. Choose another hydra.run.dir.")
    data_hash = task.datamodule.fingerprint()
    read = task.describe()
    if not quiet:
        say(read)
    earlier = None if settings.reuse is None else _reuse(Path(settings.reuse), task, data_hash)
    checkpoints = folder / "checkpoints" / f"{settings.key(data_hash)}-{versions()['code']}"
    try:
        checkpoints.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(folder, error) from error

    with tracked_job(settings, folder, announce=not quiet, private=bool(task.datamodule.inputs)) as tracker:
        outcomes = _fit_all(task, checkpoints, tracker, cores=cores, visible=not quiet and cores is None)
        if earlier is not None:
            [outcome] = outcomes
            outcome.curves = earlier.curves()[0] | outcome.curves
            outcome.notes = {key: note for key, note in earlier.notes[0].items() if key != "shortlist"} | outcome.notes
        whole, evaluated = task.finish(outcomes), [outcome for outcome in outcomes if outcome.metrics]
        record = Record(
            task=settings.task,
            dataset=settings.dataset["name"],
            method=settings.method["name"],
            seed=settings.seed,
            metrics=whole.metrics,
            splits=[outcome.metrics for outcome in evaluated],
            notes=[outcome.notes for outcome in evaluated],
            findings=whole.findings | {"read": [[str(line), isinstance(line, Caution)] for line in read]},
            seconds=time.perf_counter() - started,
            config=asdict(settings),
            data_hash=data_hash,
            versions=versions(),
            folder=folder,
        )
        _save(record, whole, [outcome.curves for outcome in evaluated])
        shutil.rmtree(checkpoints)
        with suppress(OSError):  # it may hold another job's
            checkpoints.parent.rmdir()
        tracker.result(record, share_data=settings.wandb.share_data)
    return record


def _fit_all(task: Task, checkpoints: Path, tracker: Tracker, *, cores: int | None, visible: bool) -> list[Outcome]:
    """Each finished fit is kept beside the checkpoints, so an interruption loses none."""
    finished: dict[int, Outcome] = {}
    for index in range(task.fits):
        with suppress(CandorError):
            finished[index] = Outcome(**storage.load(checkpoints / f"finished {index}"))
    with JobProgress(fits=task.fits, done=len(finished), visible=visible) as progress:

        def show(epoch: Epoch) -> None:
            progress.epoch(epoch)
            tracker.epoch(epoch)

        pending = [index for index in range(task.fits) if index not in finished]
        workers = fold_workers(task.settings, cores=cores)
        for index, outcome in side_by_side(_Fit(task, checkpoints), pending, workers=workers, on_news=show):
            finished[index] = outcome
            storage.save(vars(outcome), checkpoints / f"finished {index}")
            progress.fitted()
    return [finished[index] for index in range(task.fits)]


def _reuse(folder: Path, task: Task, data_hash: str) -> Record:
    """Let a finished run's model stand in for this job's fit."""
    record = Record.read_whole(folder) if (folder / RESULT).exists() else None
    if record is None or fit_key(record.config, record.data_hash) != fit_key(asdict(task.settings), data_hash):
        raise CandorError(f"reuse needs a finished run of the same data set, method and seed, and {folder} is not one.")
    task.reused = storage.load(folder / "model")
    return record


@dataclass(frozen=True)
class _Fit:
    """Fit number `index` of a task, with its own seed. The first one reports its epochs as they end."""

    task: Task
    checkpoints: Path

    def __call__(self, index: int, report: Callable[[Epoch], None]) -> Outcome:
        settings = self.task.settings
        curves: dict[str, list[dict[str, float]]] = {}

        def on_epoch(epoch: Epoch) -> None:
            curves.setdefault(epoch.stage, []).append(dict(epoch.metrics))
            limit_heap()
            if index == 0:
                report(epoch)

        context = FitContext(
            seed=derive_seed(settings.seed, index),
            checkpoints=self.checkpoints / str(index),
            checkpoint_seconds=settings.checkpoint_seconds,
            on_epoch=on_epoch,
        )
        with limited_threads(settings.threads), reusing_memory() as limit_heap:
            outcome = self.task.run(index, context)
        outcome.notes, outcome.curves = context.notes, curves
        return outcome


def _save(record: Record, outcome: Outcome, curves: list[Any]) -> None:
    folder, outdated = record.folder, []
    if (folder / RESULT).exists():
        outdated = [*_OUTPUTS, "model"] if storage.replaceable(folder / "model") else [*_OUTPUTS]
    with writing_together(folder, outdated=outdated, last=RESULT) as staging:
        np.savez_compressed(staging / PREDICTIONS, allow_pickle=False, **outcome.predictions)
        write_json(staging / CURVES, curves, indent=None)
        if outcome.model is not None:
            storage.save(outcome.model, staging / "model")
        for name, text in outcome.files.items():
            if name in _OUTPUTS or not (folder / name).exists():  # a user may have begun to fill in to_check.csv
                write_text(staging / name, text)
        staged = replace(record, folder=staging)
        run_report(staged).write(staging)
        staged.write()
