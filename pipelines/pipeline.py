"""What every task's pipeline is: some independent fits, and one step that joins them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from candor.contracts import OUT_OF_TIME, Epoch, FitContext, derive_seed
from candor.devices import LINKS_ON_ONE_DEVICE, device_of, process_count, running_on
from candor.errors import CandorError, is_warning, refusal, warning
from candor.options import Count, Natural
from candor.reporting.records import Metrics, Record, mean_metrics
from candor.runtime.other_processes import keeping_other_processes
from candor.runtime.side_by_side import side_by_side
from candor.runtime.threads import limited_threads


@dataclass(kw_only=True)
class Result:
    """The result of one fit, or of all of a pipeline's together."""

    metrics: Metrics
    predictions: dict[str, np.ndarray]
    validation: dict[str, np.ndarray] = field(default_factory=dict)  # the same columns, for the validation data
    model: Any = None  # what goes into model/
    tables: dict[str, dict[str, list[Any]]] = field(default_factory=dict)  # the columns of each, by its file's name
    table_rows: dict[str, np.ndarray] = field(default_factory=dict)  # their places in the input, if only some
    pages: dict[str, str] = field(default_factory=dict)  # pages and their data as text, by file name
    findings: dict[str, Any] = field(default_factory=dict)  # about the data as a whole
    notes: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)

    def add_table(self, name: str, columns: dict[str, Any]) -> None:
        self.tables[name] = {key: list(column) for key, column in columns.items()}


class EarlierRun(NamedTuple):
    """A finished run that has already made some of this pipeline's fits."""

    record: Record
    model: Any  # None unless the last fit, which makes the model, is among them


@dataclass(kw_only=True, eq=False)
class Pipeline(ABC):
    """A subclass adds its task's options as fields, named as in conf/."""

    method: Any
    datamodule: Any
    seed: Natural = 0
    threads: Count = 1
    save_model: bool = True
    dataset_name: str = "your data"  # for the pages that it writes

    # True if a run takes the unchanged fits of the run before and trains the rest. Otherwise `reuse` is all or nothing.
    works_in_rounds: ClassVar[bool] = False
    is_distributable: ClassVar[bool] = True  # whether a fit can train on several devices

    def __post_init__(self) -> None:
        # The test data must come from the split, which is what keeps it out of the fits.
        if not getattr(self.datamodule.test_dataloader, "__module__", "").startswith("candor.datamodules."):
            raise refusal(
                "{name} has its own test_dataloader, but Candor tests on its own split of what load returns. "
                "Remove that method, or move it to a subclass for your own Trainer's test. A graph can take fixed "
                "test pairs from `dataset.split_dir`.",
                name=type(self.datamodule).__name__,
            )
        if not self.is_distributable and self.trainer.get("devices") != "auto" and process_count(self.trainer) > 1:
            raise CandorError(LINKS_ON_ONE_DEVICE)

    @property
    @abstractmethod
    def fit_names(self) -> dict[int, str]:
        """The independent fits by their numbers, which fix their seeds. Each name is a folder below the logs."""

    @abstractmethod
    def run(self, index: int, context: FitContext) -> Result:
        """Train and evaluate one fit."""

    @abstractmethod
    def restore(self, index: int, earlier: EarlierRun, context: FitContext) -> Result:
        """Like `run`, but take the fit from an earlier run instead of training it."""

    @abstractmethod
    def describe(self) -> list[str]:
        """What was read from a user's data, to show before training. Empty for a built-in data set."""

    @abstractmethod
    def counts(self) -> str:
        """The size of the data in one sentence, for a dry run on a built-in data set."""

    def fit_inputs(self) -> dict[int, str]:
        """A hash of the data of each fit that `restore` supports. By default, the hash of all the data."""
        return dict.fromkeys(self.fit_names, self.datamodule.fingerprint())

    @property
    def trainer(self) -> dict[str, Any]:
        """The method's arguments for Lightning's Trainer. Empty if it has none."""
        return trainer if isinstance(trainer := getattr(self.method, "trainer", None), dict) else {}

    @property
    def device(self) -> str | None:
        """Where the method trains, if not on the CPU. Its model predicts there too."""
        return device_of(self.trainer)

    def fit(self, index: int, context: FitContext, earlier: EarlierRun | None = None) -> Result:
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
        with limited_threads(self.threads), running_on(self.device), keeping_other_processes():
            result = self.run(index, own) if earlier is None else self.restore(index, earlier, own)
        return replace(result, notes=result.notes | own.notes, curves=result.curves | curves)

    def fit_all(self, context: FitContext, *, workers: int = 1) -> list[Result]:
        """For a caller that neither resumes nor shows progress."""
        indices = list(self.fit_names)
        with keeping_other_processes():
            results = dict(side_by_side(lambda index, _: self.fit(index, context), indices, workers=workers))
        return [results[index] for index in indices]

    def finish(self, results: Sequence[Result]) -> Result:
        """Join the fits' results, given in the order of their numbers. Their predictions are moved, not copied."""
        evaluated = [result for result in results if result.metrics]
        read = [[str(line), is_warning(line)] for line in (*self.describe(), *cut_short(results))]
        return Result(
            metrics=mean_metrics([result.metrics for result in evaluated]),
            predictions=_joined([result.predictions for result in evaluated]),
            validation=_joined([result.validation for result in evaluated if result.validation]),
            model=results[-1].model,
            tables=dict(results[0].tables),
            findings=results[0].findings | {"read": read},
            notes=results[-1].notes,
        )


def cut_short(results: Sequence[Result]) -> list[str]:
    """A warning, if the time limit stopped any of these fits."""
    if not (epochs := [count for result in results for count in result.notes.get(OUT_OF_TIME, {}).values()]):
        return []
    reached = " to ".join(map(str, sorted({min(epochs), max(epochs)})))
    template = "`trainer.max_time` stopped the training in epoch {reached}, so the results vary with the machine."
    return [warning(template, reached=reached)]


def _joined(parts: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0] if parts else ())}


def prefixed(prefix: str, metrics: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in metrics.items()}
