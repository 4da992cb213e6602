"""What a job needs from a task: its splits, and how to fit and evaluate one of them."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from candor.contracts import FitContext
from candor.reporting.records import Metrics, mean_metrics
from candor.runner.imports import importing
from candor.runner.settings import Settings

TASKS = {"links": "candor.runner.links:LinkTask", "partial_labels": "candor.runner.partial_labels:PartialLabelTask"}


@dataclass(kw_only=True)
class Outcome:
    """The result of one fit, or of all of a job's together."""

    metrics: Metrics
    predictions: dict[str, np.ndarray]
    model: Any = None  # what goes into model/
    files: dict[str, str] = field(default_factory=dict)  # further text files, by name
    findings: dict[str, Any] = field(default_factory=dict)  # about the job as a whole
    notes: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)


class Task(ABC):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.method = settings.build("method")
        self.datamodule = settings.build("dataset")
        self.reused: Any = None  # an earlier run's saved model, which stands in for the fit

    @property
    @abstractmethod
    def fits(self) -> int:
        """How many independent fits the job has."""

    @abstractmethod
    def run(self, index: int, context: FitContext) -> Outcome: ...

    @abstractmethod
    def describe(self) -> list[str]:
        """What was read from a user's files, to show before training."""

    def finish(self, outcomes: Sequence[Outcome]) -> Outcome:
        """Join the fits' outcomes into the job's."""
        evaluated = [outcome for outcome in outcomes if outcome.metrics]
        return Outcome(
            metrics=mean_metrics([outcome.metrics for outcome in evaluated]),
            predictions={
                name: np.concatenate([o.predictions[name] for o in evaluated]) for name in evaluated[0].predictions
            },
            model=outcomes[-1].model,
            files=dict(outcomes[0].files),
            findings=dict(outcomes[0].findings),
        )


def task_of(settings: Settings) -> Task:
    """Each job imports its own task only."""
    return _task_class(settings.task)(settings)


@functools.cache  # a plan asks once for each cell, and `importing` counts every frozen object
def _task_class(task: str) -> type[Task]:
    module, name = TASKS[task].split(":")
    with importing():
        return getattr(import_module(module), name)


def prefixed(prefix: str, metrics: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in metrics.items()}
