"""What a job needs from a task: its splits, and how to fit and evaluate one of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from candor.contracts import FitContext
from candor.reporting.records import Metrics
from candor.runner.settings import Settings


@dataclass(kw_only=True)
class Outcome:
    """The result of one split."""

    metrics: Metrics
    predictions: dict[str, np.ndarray]
    model: Any = None  # what goes into model/
    notes: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)


class Task(ABC):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.method = settings.build("method")
        self.datamodule = settings.build("dataset")

    @property
    @abstractmethod
    def fits(self) -> int:
        """How many independent fits the job has."""

    @abstractmethod
    def run(self, index: int, context: FitContext) -> Outcome: ...


def task_of(settings: Settings) -> Task:
    """Each job imports its own task only."""
    if settings.task == "links":
        from candor.runner.links import LinkTask

        return LinkTask(settings)
    from candor.runner.partial_labels import PartialLabelTask

    return PartialLabelTask(settings)


def prefixed(prefix: str, metrics: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in metrics.items()}
