"""The validation figure that a job returns to a sweeper."""

from collections.abc import Mapping
from typing import Any

from candor.errors import CandorError, suggest
from candor.reporting.metric_names import BUILT_IN, is_lower_better
from candor.reporting.records import Record
from candor.reporting.results import ReportOptions
from candor.runner.settings import Settings


def objective_key(settings: Settings) -> str:
    name = settings.optimized_metric or ReportOptions().select_by(settings.task)
    if name.startswith("test/"):
        raise CandorError(f"A search that optimises {name} spoils it as a test. Use optimized_metric=val/{name[5:]}.")
    known = [*BUILT_IN[settings.task], *(settings.metrics or ())]
    if (name := name.removeprefix("val/")) not in known:
        raise CandorError(f"There is no metric {name} for optimized_metric. {suggest(name, known)}")
    return f"val/{name}"


def check_direction(settings: Settings, sweeper: Mapping[str, Any]) -> None:
    """Optuna minimises unless it is told otherwise, and would then find the worst setting."""
    key = objective_key(settings)
    wanted = "minimize" if is_lower_better(key.removeprefix("val/"), settings.metrics) else "maximize"
    if "direction" in sweeper and wanted not in str(sweeper["direction"]):
        raise CandorError(f"The sweeper would search for the worst {key}. Add hydra.sweeper.direction={wanted}.")


def objective(settings: Settings, record: Record) -> float | None:
    """The mean over the splits. None if the job had nothing to validate on, and nobody asked for the figure."""
    key = objective_key(settings)
    if (value := record.metrics.get(key)) is None and settings.optimized_metric is not None:
        raise CandorError(f"{key} is undefined on this data. Choose another optimized_metric. The run is saved.")
    return value
