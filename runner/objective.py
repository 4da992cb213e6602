"""The validation figure that a job returns to a sweeper."""

import os
from dataclasses import replace

from omegaconf import DictConfig

from candor.errors import refusal, suggest
from candor.reporting.metric_names import BUILT_IN, is_lower_better
from candor.reporting.records import Record
from candor.reporting.results import ReportOptions
from candor.reporting.terminal import out
from candor.runner.settings import Settings


def objective_key(settings: Settings) -> str:
    name = settings.optimized_metric or ReportOptions().select_by(settings.task)
    if name.startswith("test/"):
        template = "A search that optimises test/{name} spoils it as a test. Use `optimized_metric=val/{name}`."
        raise refusal(template, name=name.removeprefix("test/"))
    known = [*BUILT_IN[settings.task], *(settings.metrics or ())]
    if (name := name.removeprefix("val/")) not in known:
        hint = suggest(name, known)
        raise refusal("There is no metric {name} for `optimized_metric`. {hint}", name=name, hint=hint)
    return f"val/{name}"


def ready_for_a_sweeper(settings: Settings, sweeper: DictConfig | None) -> Settings:
    """If a sweeper or the user asks for the figure, check the search's direction and hold out validation rows."""
    key, is_search = objective_key(settings), sweeper is not None and not sweeper._target_.endswith("BasicSweeper")
    if not is_search and settings.optimized_metric is None and "WANDB_SWEEP_ID" not in os.environ:
        return settings
    wanted = "minimize" if is_lower_better(key.removeprefix("val/"), settings.metrics) else "maximize"
    if sweeper is not None and wanted not in str(sweeper.get("direction", wanted)):  # Optuna minimises by default
        template = "The sweeper would search for the worst {key}. Add `hydra.sweeper.direction={wanted}`."
        raise refusal(template, key=key, wanted=wanted)
    if settings.lacks_validation:
        out.print(f"A tenth of each training fold is held out, to measure {key}.")
        settings = replace(settings, dataset=settings.dataset | {"validation_share": 0.1})
    return replace(settings, optimized_metric=key)


def objective(settings: Settings, record: Record) -> float | None:
    """The mean over the splits. None if the job had nothing to validate on, and nobody asked for the figure."""
    key = objective_key(settings)
    if (value := record.metrics.get(key)) is None and settings.optimized_metric is not None:
        template = "{key} is undefined on this data. Choose another `optimized_metric`. The run is saved."
        raise refusal(template, key=key)
    return value
