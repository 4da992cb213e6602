"""From a job's settings to its task's pipeline."""

import dataclasses
from importlib import import_module
from typing import TYPE_CHECKING

from candor.options import check_options
from candor.runner.instantiate import instantiate
from candor.runner.settings import Settings

if TYPE_CHECKING:
    from candor.pipelines.pipeline import Pipeline

# By name, so that each job imports its own task only.
TASKS = {
    "links": "candor.pipelines.links.pipeline:LinkPipeline",
    "partial_labels": "candor.pipelines.partial_labels.pipeline:PartialLabelPipeline",
}


def task_of(settings: Settings) -> "Pipeline":
    """Everything is built or checked here, so that a mistake is refused before any training."""
    kind = pipeline_class(settings.task)
    names = {field.name for field in dataclasses.fields(kind)} - {"method"}
    options = {name: value for name, value in vars(settings).items() if name in names and value is not None}
    for name, value in options.items():
        if isinstance(value, dict):  # a group of options, such as `shortlist`, with a class of its own
            group = kind.__dataclass_fields__[name].type
            parts = instantiate(value, name)
            options[name] = group(**check_options(group.__init__, parts, prefix=f"{name}."))  # type: ignore[misc, operator]
    for watchers in ("callbacks", "logger"):
        settings.recipes(watchers)
    return kind(method=settings.build("method"), datamodule=settings.build("dataset"), **options)


def pipeline_class(task: str) -> type["Pipeline"]:
    module, name = TASKS[task].split(":")
    return getattr(import_module(module), name)
