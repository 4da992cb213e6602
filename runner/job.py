"""One job: a pipeline in a folder, resumable, saved and mirrored."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from candor import storage
from candor.contracts import Epoch, FitContext
from candor.devices import running_on
from candor.errors import CandorError
from candor.pipelines.pipeline import Outcome, Pipeline
from candor.pipelines.side_by_side import side_by_side
from candor.reporting.records import Record
from candor.reporting.terminal import say
from candor.runner import machine
from candor.runner.metrics import add_metrics, metric_functions
from candor.runner.objective import objective_key
from candor.runner.progress import JobProgress
from candor.runner.reusing import earlier_run, load_trusting, unchanged_fits
from candor.runner.run_folder import check_folder, save_run, what_is_replaced
from candor.runner.settings import Settings
from candor.runner.task import task_of
from candor.runner.tracking import Siblings, Tracker, tracked_job
from candor.runner.versions import versions
from candor.runtime.files import cannot_write, remove
from candor.runtime.stages import stage


def run_job(
    settings: Settings,
    folder: Path,
    *,
    cores: int | None = None,
    quiet: bool = False,
    siblings: Siblings | None = None,
    extra_files: Mapping[str, str] | None = None,
) -> Record:
    """Run the job into `folder`. An interrupted one continues there from its checkpoints."""
    started = time.perf_counter()
    pipeline = task_of(settings)
    metric_functions(settings.metrics, settings.task)
    objective_key(settings)
    made_by = versions(asdict(settings))
    inputs = pipeline.datamodule.inputs
    check_folder(folder, settings, inputs)
    by_fit = pipeline.reuses_unchanged_fits and bool(inputs)
    if settings.reuse is not None and not (pipeline.can_reuse or by_fit):
        raise CandorError(f"A job on {settings.dataset['name']} has no single fit to reuse. Leave out reuse.")
    with running_on(pipeline.device), stage("Reading the data"):
        data_hash = pipeline.datamodule.fingerprint()
    if not quiet:
        say(pipeline.describe())
    kept = unchanged_fits(pipeline, settings, folder, code=made_by["code"]) if by_fit else {}
    if not quiet and by_fit and (kept or settings.reuse):
        say([f"Fits that are unchanged, and taken from the earlier run: {len(kept)} of {pipeline.fits}."])
    if settings.reuse is not None and not by_fit:
        model, earlier = earlier_run(Path(settings.reuse), settings, data_hash)
        pipeline.reuse(model, earlier)
        made_by["code"] = earlier.versions["code"]  # the figures are as old as the model
    if not quiet:
        say(what_is_replaced(folder, settings, data_hash))
    checkpoints = folder / "checkpoints" / f"{settings.key(data_hash)}-{made_by['code']}"
    context = FitContext(
        checkpoints=checkpoints,
        checkpoint_seconds=settings.checkpoint_seconds,
        callbacks=settings.recipes("callbacks"),
        loggers=settings.recipes("logger"),
        logs=folder / "logs",
    )

    company = siblings or Siblings()
    with (
        _room_for(checkpoints),
        tracked_job(
            settings, folder, fits=pipeline.fit_names, siblings=company, announce=not quiet, private=bool(inputs)
        ) as tracker,
    ):
        fit = _Fit(pipeline, context, machine.keeps_freed_memory())
        outcomes = _fit_all(fit, kept, checkpoints, tracker, cores=cores, visible=not quiet and cores is None)
        whole, evaluated = pipeline.finish(outcomes), [outcome for outcome in outcomes if outcome.metrics]
        record = Record(
            task=settings.task,
            dataset=settings.dataset["name"],
            method=settings.method["name"],
            seed=settings.seed,
            metrics=whole.metrics,
            splits=[outcome.metrics for outcome in evaluated],
            notes=[outcome.notes for outcome in evaluated],
            findings=whole.findings,
            seconds=time.perf_counter() - started,
            config=asdict(settings),
            data_hash=data_hash,
            versions=made_by,
            folder=folder,
        )
        with stage("Saving the results"):
            record = save_run(record, whole, [its.curves for its in evaluated], inputs=inputs, extra=extra_files or {})
        shutil.rmtree(checkpoints)
        try:
            record = add_metrics(record, settings.metrics)
        finally:
            tracker.result(record)
    return record


@contextmanager
def _room_for(checkpoints: Path) -> Iterator[None]:
    try:
        checkpoints.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(checkpoints.parents[1], error) from error
    try:
        yield
    finally:
        for path in [*sorted(checkpoints.rglob("*"), reverse=True), checkpoints, checkpoints.parent]:
            with suppress(OSError):  # only empty folders go
                path.rmdir()


@dataclass(frozen=True)
class _Fit:
    """One of a pipeline's fits, in whichever process. It reports its epochs as they end."""

    pipeline: Pipeline
    context: FitContext
    keeps_freed_memory: bool  # a process that was not forked has to be told

    def __call__(self, index: int, report: Callable[[tuple[int, Epoch]], None]) -> Outcome:
        def on_epoch(epoch: Epoch) -> None:
            machine.limit_heap()
            report((index, epoch))

        if self.keeps_freed_memory:
            machine.keep_freed_memory()
        try:
            return self.pipeline.fit(index, replace(self.context, on_epoch=on_epoch))
        finally:
            machine.release_memory()


def _fit_all(
    fit: _Fit, kept: dict[int, Outcome], checkpoints: Path, tracker: Tracker, *, cores: int | None, visible: bool
) -> list[Outcome]:
    """Each finished fit is kept beside the checkpoints, so an interruption loses none."""
    settings, indices = fit.pipeline.settings, list(fit.pipeline.fit_names)
    finished = dict(kept)
    for index in (index for index in indices if (checkpoints / f"finished {index}").exists()):
        with suppress(CandorError):
            finished[index] = Outcome(**load_trusting(checkpoints / f"finished {index}", settings))
    with JobProgress(fits=len(indices), done=len(finished), visible=visible) as progress:

        def show(news: tuple[int, Epoch]) -> None:
            progress.epoch(news[1])
            tracker.epoch(*news)

        for index, outcome in finished.items():
            tracker.fitted(index, outcome.curves)
        pending = [index for index in indices if index not in finished]
        workers = machine.fold_workers(settings, cores=cores)
        for index, outcome in side_by_side(fit, pending, workers=workers, on_news=show):
            finished[index] = outcome
            remove(checkpoints / f"finished {index}")  # one that did not load
            storage.save(vars(outcome), checkpoints / f"finished {index}")
            progress.fitted()
            tracker.fitted(index, outcome.curves)
    return [finished[index] for index in indices]
