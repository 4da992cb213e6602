"""The settings that a command makes for its whole process. `tune_process=false` leaves them all out."""

import functools
from importlib import import_module

from candor.runner.imports import importing
from candor.runner.machine import keep_freed_memory
from candor.runner.settings import Settings
from candor.runner.task import pipeline_class


def tune_process(settings: Settings) -> None:
    """Only entry points call this. The library leaves the collector and the allocator to the program that uses it."""
    if settings.tune_process:
        _tune(settings.task)


@functools.cache  # `importing` counts every frozen object
def _tune(task: str) -> None:
    with importing():
        pipeline_class(task)
        import_module("candor.runner.job")
    keep_freed_memory()
