"""One job: a pipeline in a folder, resumable, saved and mirrored."""

import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from candor.contracts import Epoch, FitContext
from candor.devices import running_on
from candor.pipelines.pipeline import EarlierRun, Pipeline, Result, cut_short
from candor.reporting.progress import progress
from candor.reporting.records import Record
from candor.reporting.terminal import say, warn
from candor.runner import machine
from candor.runner.fit_store import FitStore
from candor.runner.metrics import add_metrics, metric_functions
from candor.runner.objective import objective_key
from candor.runner.run_folder import check_folder, save_run, what_is_replaced
from candor.runner.settings import Settings
from candor.runner.siblings import Siblings
from candor.runner.task import task_of
from candor.runner.tracking import Tracker, tracked_job
from candor.runner.versions import versions
from candor.runtime.cores import blocks_at_once
from candor.runtime.other_processes import keeping_other_processes
from candor.runtime.side_by_side import side_by_side
from candor.runtime.stages import Stage, stage


def run_job(
    settings: Settings,
    folder: Path,
    *,
    cores: int | None = None,
    quiet: bool = False,
    siblings: Siblings | None = None,
    extra_files: Mapping[str, str] | None = None,
) -> Record:
    """Run the job into `folder`. An interrupted one continues there from its checkpoints.

    Args:
        cores: The job's share of the machine, if other jobs run beside it.
        extra_files: The text of further files to save with the results, by their paths.
    """
    started, siblings = time.perf_counter(), siblings or Siblings()
    shown = stage if quiet else partial(progress, bars=cores is None)
    pipeline = _checked_pipeline(settings)
    made_by, inputs = versions(asdict(settings)), pipeline.datamodule.inputs
    check_folder(folder, settings, inputs)
    with running_on(pipeline.device), shown("Reading the data"):
        data_hash = pipeline.datamodule.fingerprint()
    store = FitStore(pipeline, settings, folder, data_hash, made_by["code"], siblings.with_same_fit)
    for earlier in store.earlier.values():
        made_by["code"] = earlier.record.versions["code"]  # the figures are as old as the fit
    if not quiet:
        say([*pipeline.describe(), *machine.unused_devices(settings)])
        say([*_what_is_reused(store), *what_is_replaced(folder, settings, data_hash)])

    with tracked_job(settings, folder, pipeline, siblings, announce=not quiet) as tracker:
        with store.opened():
            with shown("Fitting") as fitting, keeping_other_processes():
                results = _fit_all(store, folder, tracker, fitting, workers=machine.fold_workers(settings, cores=cores))
                whole, evaluated = pipeline.finish(results), [result for result in results if result.metrics]
            for line in cut_short(results):
                warn(f"{settings.label}: {line}")
            record = Record(
                task=settings.task,
                dataset=settings.dataset["name"],
                method=settings.method["name"],
                seed=settings.seed,
                metrics=whole.metrics,
                splits=[result.metrics for result in evaluated],
                notes=[result.notes for result in evaluated],
                findings=whole.findings,
                seconds=time.perf_counter() - started,
                config=asdict(settings),
                data_hash=data_hash,
                versions=made_by,
                folder=folder,
            )
            with shown("Saving the results"):
                curves = [result.curves for result in evaluated]
                record = save_run(record, whole, curves, inputs=inputs, extra=extra_files or {})
        try:
            record = add_metrics(record, settings.metrics)
        finally:
            tracker.result(record)
    return record


def dry_run(settings: Settings) -> None:
    """Check the options, read the data and say how it was read."""
    pipeline = _checked_pipeline(settings)
    with running_on(pipeline.device), progress("Reading the data"):
        pipeline.datamodule.fingerprint()
    say([*(pipeline.describe() or [pipeline.counts()]), *machine.unused_devices(settings)])
    say([f"This was a dry run of {settings.label}. Nothing was fitted or written."])


def _checked_pipeline(settings: Settings) -> Pipeline:
    """Build everything that the job will need, so that a mistake is refused before any training."""
    pipeline = task_of(settings)
    metric_functions(settings.metrics, settings.task)
    objective_key(settings)
    return pipeline


def _what_is_reused(store: FitStore) -> list[str]:
    if not store.earlier and store.settings.reuse is None:
        return []
    count, total = len(store.earlier), len(store.pipeline.fit_names)
    return [f"Fits that are unchanged, and taken from the earlier run: {count} of {total}."]


@dataclass(frozen=True)
class _Fit:
    """Runs one of a pipeline's fits, in whichever process, and reports its epochs as they end."""

    pipeline: Pipeline
    context: FitContext
    keeps_freed_memory: bool  # a process that was not forked has to be told

    def __call__(self, index: int, report: Callable[[Any], None], earlier: EarlierRun | None = None) -> Result:
        def on_epoch(epoch: Epoch) -> None:
            limit_heap()
            report((index, epoch))

        with machine.reusing_memory(self.keeps_freed_memory) as limit_heap:
            return self.pipeline.fit(index, replace(self.context, on_epoch=on_epoch), earlier)


def _fit_all(store: FitStore, folder: Path, tracker: Tracker, fitting: Stage, *, workers: int) -> list[Result]:
    """Each result goes into the store as soon as it is finished, so an interruption loses none."""
    settings, indices, results = store.settings, list(store.pipeline.fit_names), dict[int, Result]()
    context = FitContext(
        checkpoints=store.checkpoints,
        checkpoint_seconds=settings.checkpoint_seconds,
        callbacks=settings.recipes("callbacks"),
        loggers=settings.recipes("logger"),
        logs=folder / "logs",
    )
    fit = _Fit(store.pipeline, context, machine.keeps_freed_memory())

    def on_news(news: tuple[int, Epoch]) -> None:
        index, epoch = news
        tracker.epoch(index, epoch)
        if len(indices) == 1:
            if epoch.number == 1:
                fitting.name, fitting.started = f"Fitting {epoch.stage}".strip(), time.monotonic()
            fitting.advance(epoch.number / epoch.total if epoch.number < epoch.total else None)

    def take(index: int, result: Result) -> None:
        results[index] = result
        tracker.fitted(index, result.curves)
        fitting.name = f"Fits ({len(results)} of {len(indices)})"
        fitting.advance(len(results) / len(indices))

    for index, result in store.finished().items():
        take(index, result)
    with blocks_at_once(workers):  # restoring is quick, and needs no further process
        for index in sorted(store.earlier.keys() - results.keys()):
            take(index, fit(index, on_news, earlier=store.earlier[index]))
    pending = [index for index in indices if index not in results]
    for index, result in side_by_side(fit, pending, workers=workers, on_news=on_news):
        store.add(index, result)
        take(index, result)
    return [results[index] for index in indices]
