"""Adds a user's metrics to a finished run, from its stored predictions."""

import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from candor.errors import CandorError, Notice, names
from candor.evaluation.own_metrics import COLUMNS, measure, wanted_columns
from candor.reporting.records import RESULT, DamagedRecordError, Record, mean_metrics
from candor.reporting.run_report import run_report
from candor.runner.instantiate import instantiate
from candor.runner.run_folder import outputs_in
from candor.runner.versions import metric_version

Nodes = Mapping[str, dict[str, Any]]  # the config of each metric, by its name


def metric_functions(nodes: Nodes | None, task: str) -> dict[str, Callable[..., Any]]:
    """Those that apply to the task, built and checked."""
    functions = {}
    for name, node in (nodes or {}).items():
        if node.get("task") in (None, task):
            options = {key: value for key, value in node.items() if key not in ("higher_is_better", "task")}
            recipe = instantiate(options | {"_partial_": True}, f"metrics.{name}")
            metric_version(node, as_imported=True)  # notes the code as it was just imported
            functions[name] = function = recipe() if isinstance(recipe.func, type) else recipe
            wanted = wanted_columns(function, task) if callable(function) else {}
            if not wanted or None in wanted.values():
                unknown = [parameter for parameter, column in wanted.items() if column is None]
                cause = f"takes {names(unknown)}, which Candor cannot supply" if unknown else "takes no predictions"
                raise CandorError(
                    f"metrics.{name} {cause}. Name its parameters from: {', '.join(COLUMNS[task])}. Give any other "
                    f"as +metrics.{name}.OPTION=..., and limit a metric to one task with +metrics.{name}.task=..."
                )
    return functions


def add_metrics(record: Record, nodes: Nodes | None) -> Record:
    """Measure those that are new or have changed, and write the record again. One that fails spares the others."""
    failures, before = [], record
    for name, function in metric_functions(nodes, record.task).items():
        node = (nodes or {})[name]
        if record.versions.get(f"metrics.{name}") != metric_version(node, as_imported=True):
            try:
                record = _with_metric(record, name, node, function)
            except DamagedRecordError:
                raise
            except Exception as error:
                record = _without_metric(record, name)
                where = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{Path(where.filename).name}, line {where.lineno}"
                failures.append(f"metrics.{name} failed with {type(error).__name__}: {error} ({place}).")
    if record is not before:
        with outputs_in(record.folder).replacing(last=RESULT) as staging:
            replace(record, folder=staging).write()
            if record.files:  # an earlier version's record may lack what today's page shows
                run_report(record).write(staging)
    if failures:
        template = (
            "{failures} The fit is saved. Mend the metric, and give it to sweep.py with `report_only=true` and "
            "`hydra.sweep.dir` set to the run's folder or the grid's."
        )
        raise MetricError(Notice(template, failures=" ".join(failures)))
    return record


class MetricError(CandorError):
    """The job is finished, but for a user's metric."""


def _with_metric(record: Record, name: str, node: dict[str, Any], function: Callable[..., Any]) -> Record:
    splits = [dict(split) for split in record.splits]
    for part, predictions in (("val", record.validation_predictions()), ("test", record.predictions())):
        for fold, split in enumerate(splits if predictions else ()):
            split[f"{part}/{name}"] = measure(function, record.task, predictions, fold)
    return replace(
        record,
        splits=splits,
        metrics=record.metrics | {key: mean for key, mean in mean_metrics(splits).items() if key.endswith(f"/{name}")},
        config=record.config | {"metrics": (record.config.get("metrics") or {}) | {name: node}},
        versions=record.versions | {f"metrics.{name}": metric_version(node, as_imported=True)},
    )


def _without_metric(record: Record, name: str) -> Record:
    """A metric that fails must lose its earlier values, which would pass for those of the present code."""

    def kept(values: dict[str, Any]) -> dict[str, Any]:
        return {key: values[key] for key in values if key not in (f"val/{name}", f"test/{name}", f"metrics.{name}")}

    nodes = {key: node for key, node in (record.config.get("metrics") or {}).items() if key != name}
    config, splits = record.config | {"metrics": nodes or None}, list(map(kept, record.splits))
    return replace(record, splits=splits, metrics=kept(record.metrics), config=config, versions=kept(record.versions))
