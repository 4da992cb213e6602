"""One job: fit, evaluate, save, log."""

import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from candor import storage
from candor.contracts import Epoch, FitContext, derive_seed
from candor.errors import CandorError
from candor.files import cannot_write, write_json, write_text, writing
from candor.reporting.records import CURVES, PREDICTIONS, RESULT, Record, mean_metrics
from candor.runner.machine import fold_workers, limited_threads, reusing_memory
from candor.runner.progress import JobProgress
from candor.runner.settings import Settings, fit_key
from candor.runner.side_by_side import side_by_side
from candor.runner.task import Outcome, Task, task_of
from candor.runner.tracking import tracked
from candor.runner.versions import versions


def run_job(settings: Settings, folder: Path, *, cores: int | None = None, quiet: bool = False) -> Record:
    """Run the job into `folder`. An interrupted one continues there from its checkpoints."""
    started = time.perf_counter()
    task = task_of(settings)
    data_hash = task.datamodule.fingerprint()
    earlier = None if settings.reuse is None else _reuse(Path(settings.reuse), task, data_hash)
    checkpoints = folder / "checkpoints" / settings.key(data_hash)
    try:
        checkpoints.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(folder, error) from error

    dataset, method = settings.dataset["name"], settings.method["name"]
    identity = {"name": settings.label, "group": f"{dataset}/{method}", "job_type": settings.task}
    with tracked(settings.wandb, folder, announce=not quiet, config=asdict(settings), **identity) as tracker:
        with JobProgress(fits=task.fits, visible=not quiet and cores is None) as progress:

            def show(epoch: Epoch) -> None:
                progress.epoch(epoch)
                tracker.epoch(epoch)

            workers = fold_workers(settings, cores=cores)
            finished = {}
            for index, outcome in side_by_side(
                _Fit(task, checkpoints), range(task.fits), workers=workers, on_news=show
            ):
                finished[index] = outcome
                progress.fitted()

        outcomes = [finished[index] for index in sorted(finished)]
        evaluated = [outcome for outcome in outcomes if outcome.metrics]
        if earlier is not None:
            [outcome] = evaluated
            outcome.curves = earlier.curves()[0] | outcome.curves
            outcome.notes = {key: note for key, note in earlier.notes[0].items() if key != "shortlist"} | outcome.notes
        record = Record(
            task=settings.task,
            dataset=dataset,
            method=method,
            seed=settings.seed,
            metrics=mean_metrics([outcome.metrics for outcome in evaluated]),
            splits=[outcome.metrics for outcome in evaluated],
            notes=[outcome.notes for outcome in evaluated],
            seconds=time.perf_counter() - started,
            config=asdict(settings),
            data_hash=data_hash,
            versions=versions(),
            folder=folder,
        )
        _save(record, evaluated, outcomes[-1].model)
        shutil.rmtree(checkpoints.parent, ignore_errors=True)
        tracker.result(record)
    return record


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
            if index == 0:
                report(epoch)

        context = FitContext(
            seed=derive_seed(settings.seed, index),
            checkpoints=self.checkpoints / str(index),
            checkpoint_seconds=settings.checkpoint_seconds,
            on_epoch=on_epoch,
        )
        with limited_threads(settings.threads), reusing_memory():
            outcome = self.task.run(index, context)
        outcome.notes, outcome.curves = context.notes, curves
        return outcome


def _save(record: Record, outcomes: list[Outcome], model: object) -> None:
    """`result.json` goes first and comes last, so it never vouches for another run's files."""
    folder = record.folder
    (folder / RESULT).unlink(missing_ok=True)
    arrays = {name: np.concatenate([o.predictions[name] for o in outcomes]) for name in outcomes[0].predictions}
    with writing(folder / PREDICTIONS) as temporary:
        np.savez_compressed(temporary, allow_pickle=False, **arrays)
    write_json(folder / CURVES, [outcome.curves for outcome in outcomes], indent=None)
    if model is not None:
        storage.save(model, folder / "model")
    for outcome in outcomes:
        for name, text in outcome.files.items():
            write_text(folder / name, text)
    record.write()
