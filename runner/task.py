"""From a job's settings to its task's pipeline."""

import dataclasses
from typing import TYPE_CHECKING

from hydra.utils import get_class

from candor.options import check_options
from candor.runner.instantiate import instantiate
from candor.runner.settings import Settings

if TYPE_CHECKING:
    from candor.pipelines.pipeline import Pipeline

# By name, so that each job imports its own task only.
TASKS = {
    "links": "candor.pipelines.links.pipeline.LinkPipeline",
    "partial_labels": "candor.pipelines.partial_labels.pipeline.PartialLabelPipeline",
}


def task_of(settings: Settings) -> "Pipeline":
    """Everything is built or checked here, so that a mistake is refused before any training."""
    kind = pipeline_class(settings.task)
    types = {field.name: field.type for field in dataclasses.fields(kind) if field.name != "method"}
    options = {name: value for name, value in vars(settings).items() if name in types and value is not None}
    for name, value in options.items():
        if isinstance(value, dict) and isinstance(group := types[name], type):  # such as `shortlist`
            parts = instantiate(value, name)
            options[name] = group(**check_options(group.__init__, parts, prefix=f"{name}."))  # type: ignore[misc]
    for watchers in ("callbacks", "logger"):
        settings.recipes(watchers)
    if settings.dataset.get("finetune") and "trainer" not in settings.method:
        options["tuning_trainer"] = instantiate(settings.trainer, "trainer")
    options["dataset_name"] = str(settings.dataset["name"])
    return kind(method=settings.build("method"), datamodule=settings.build("dataset"), **options)


def pipeline_class(task: str) -> type["Pipeline"]:
    return get_class(TASKS[task])
