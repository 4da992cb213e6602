"""What every task's pipeline is: some independent fits, and one step that joins them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from candor.contracts import Epoch, FitContext, derive_seed
from candor.devices import device_of, running_on
from candor.errors import CandorError, is_warning
from candor.options import Count, Natural
from candor.pipelines.side_by_side import side_by_side
from candor.pipelines.threads import limited_threads
from candor.reporting.csv_files import columns_csv
from candor.reporting.records import Metrics, Record, mean_metrics


@dataclass(kw_only=True)
class Outcome:
    """The result of one fit, or of all of a pipeline's together."""

    metrics: Metrics
    predictions: dict[str, np.ndarray]
    validation: dict[str, np.ndarray] = field(default_factory=dict)  # the same columns, for the validation data
    model: Any = None  # what goes into model/
    tables: dict[str, dict[str, list[Any]]] = field(default_factory=dict)  # the columns of each, by its file's name
    table_rows: dict[str, np.ndarray] = field(default_factory=dict)  # their places in the input, if only some
    pages: dict[str, str] = field(default_factory=dict)  # HTML, by its file's name
    findings: dict[str, Any] = field(default_factory=dict)  # about the data as a whole
    notes: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)

    def add_table(self, name: str, columns: dict[str, Any]) -> None:
        self.tables[name] = {key: list(column) for key, column in columns.items()}

    @property
    def files(self) -> dict[str, str]:
        return {name: columns_csv(columns) for name, columns in self.tables.items()} | self.pages


@dataclass(kw_only=True, eq=False)
class Pipeline(ABC):
    """A subclass adds its task's options as fields, named as in conf/."""

    method: Any
    datamodule: Any
    seed: Natural = 0
    threads: Count = 1
    save_model: bool = True
    settings: Any = None  # those of the job, if a command made it

    can_reuse: ClassVar[bool] = False
    reuses_unchanged_fits: ClassVar[bool] = False

    def __post_init__(self) -> None:
        # The test data must come from the split, which is what keeps it out of the fits.
        if not getattr(self.datamodule.test_dataloader, "__module__", "").startswith("candor.datamodules."):
            raise CandorError(
                f"{type(self.datamodule).__name__} has its own test_dataloader, but Candor tests on its own split of "
                "what load returns. Remove that method, or move it to a subclass for your own Trainer's test. A graph "
                "can take fixed test pairs from dataset.split_dir."
            )

    @property
    @abstractmethod
    def fit_names(self) -> dict[int, str]:
        """The independent fits by their numbers, which fix their seeds. Each name is a folder below the logs."""

    @abstractmethod
    def run(self, index: int, context: FitContext) -> Outcome:
        """The work of one fit."""

    @abstractmethod
    def describe(self) -> list[str]:
        """What was read from a user's data, to show before training."""

    def reuse(self, model: Any, record: Record) -> None:
        """Let a finished run's model stand in for the fit."""
        raise NotImplementedError

    def unchanged_fits(self, record: Record, model: Callable[[], Any]) -> dict[int, Outcome]:
        """The fits of an earlier run, with the same method and code, that this one would only repeat."""
        return {}

    @property
    def device(self) -> str | None:
        """Where the method trains, if not on the CPU. Its model predicts there too."""
        return device_of(trainer) if isinstance(trainer := getattr(self.method, "trainer", None), dict) else None

    @property
    def fits(self) -> int:
        return len(self.fit_names)

    def fit(self, index: int, context: FitContext) -> Outcome:
        """One fit with its own seed and folders. `context` is the whole pipeline's."""
        curves: dict[str, list[dict[str, float]]] = {}

        def on_epoch(epoch: Epoch) -> None:
            curves.setdefault(epoch.stage, []).append(dict(epoch.metrics))
            context.on_epoch(epoch)

        own = replace(
            context,
            seed=derive_seed(self.seed, index),
            checkpoints=context.checkpoints and context.checkpoints / str(index),
            logs=context.logs / self.fit_names[index],
            on_epoch=on_epoch,
            notes={},
        )
        with limited_threads(self.threads), running_on(self.device):
            outcome = self.run(index, own)
        return replace(outcome, notes=outcome.notes | own.notes, curves=outcome.curves | curves)

    def fit_all(self, context: FitContext, *, workers: int = 1) -> list[Outcome]:
        """For a caller that neither resumes nor shows progress."""
        fits = side_by_side(_Fit(self, context), list(self.fit_names), workers=workers, on_news=lambda news: None)
        return [outcome for _, outcome in sorted(fits, key=lambda fit: fit[0])]

    def finish(self, outcomes: Sequence[Outcome]) -> Outcome:
        """Join the fits' outcomes, which come in the order of their numbers and give up their predictions."""
        evaluated = [outcome for outcome in outcomes if outcome.metrics]
        read = [[str(line), is_warning(line)] for line in self.describe()]
        return Outcome(
            metrics=mean_metrics([outcome.metrics for outcome in evaluated]),
            predictions=_joined([outcome.predictions for outcome in evaluated]),
            validation=_joined([outcome.validation for outcome in evaluated if outcome.validation]),
            model=outcomes[-1].model,
            tables=dict(outcomes[0].tables),
            findings=outcomes[0].findings | {"read": read},
            notes=outcomes[-1].notes,
        )


@dataclass(frozen=True)
class _Fit:
    pipeline: Pipeline
    context: FitContext

    def __call__(self, index: int, report: Callable[[Any], None]) -> Outcome:
        return self.pipeline.fit(index, self.context)


def _joined(parts: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0] if parts else ())}


def prefixed(prefix: str, metrics: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in metrics.items()}
