"""LightningDataModules for partial labels: a data set under shuffled k-fold cross-validation."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from candor.datamodules.base import Always, DataModule
from candor.datamodules.partial_labels.batches import RowBatches
from candor.errors import refusal
from candor.options import Count, Natural, Share, checked
from candor.readers import sources
from candor.readers.data_dir import default_data_dir
from candor.readers.fingerprint import fingerprint
from candor.readers.partial_labels.candidate_sets import CandidateGenerator, Flip, generated_sets
from candor.readers.partial_labels.matrices import read_matrices
from candor.readers.partial_labels.options import TableOptions
from candor.readers.partial_labels.rows import checked_data
from candor.tabular.data import CandidateRows, EmptySets, LabelData
from candor.tabular.inputs import identities_of, joined
from candor.tabular.schema import Schema

__all__ = ["BenchmarkDataModule", "GeneratedSetsDataModule", "PartialLabelDataModule"]


class Fold(NamedTuple):
    """Row numbers."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


@dataclass(kw_only=True, eq=False)
class PartialLabelDataModule(DataModule):
    """A subclass is a dataclass that says how to `load` its data. It may also override the loaders.

    Only your own Trainer takes another `test_dataloader`; a job refuses it.

    Each fit gets a copy whose `data` holds only that fit's training and validation rows, scaled and without true
    labels, and whose `split` gives their places.

    Args:
        seed: Fixes the folds.
        folds: The number of folds.
        validation_share: The share of each training fold that is held out for the `val/...` metrics.
        train_share: The share of the remaining rows to train on. A smaller share is part of a larger one.
        max_folds: Run only this many of the folds.
        fold: The fold that the loaders serve in your own Trainer.
        batch_size: The size of a batch in your own Trainer. A method sets its own.
    """

    seed: Natural = 0
    folds: Annotated[int, Field(ge=2)] = 10
    validation_share: Share = 0.0
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    max_folds: Count | None = None
    fold: Natural = 0
    batch_size: Count = 128

    has_one_split: ClassVar[bool] = False  # True if `split` gives one fixed split, whose fit is also the saved model

    @abstractmethod
    def load(self) -> LabelData:
        """All rows, as `checked_data` returns them."""

    def read_pixels(self) -> None:
        """Called before `load` if the method learns from pixels. Pictures should then not be turned into vectors."""

    @cached_property
    def data(self) -> LabelData:
        return self.load()

    @property
    def schema(self) -> Schema | None:
        """The role of each column of a user's table. None for a benchmark."""
        return self.data.schema

    @property
    def has_unlabelled_rows(self) -> bool:
        return self.is_own and self.data.unlabelled is not None

    @property
    def folds_run(self) -> int:
        return 1 if self.has_one_split else min(self.folds, self.max_folds or self.folds)

    def fingerprint(self) -> str:
        data = self.data.whole
        names = np.array([*data.classes, *data.ids]) if self.inputs else None
        checks = data.checks and [data.checks.labels, data.checks.chosen]
        read = identities_of(data.rows.features), data.rows.candidates, data.labels, self.data.groups, names
        strata = [] if data.strata is None else [data.strata]
        return fingerprint(*read, *checks or (), *(data.votes.arrays if data.votes else ()), *strata)

    def split(self, fold: int) -> Fold:
        """The rows of one fold. It is not stratified, since that would use the true labels."""
        if (count := self._groups().max() + 1) < max(self.folds, 2) or len(self.data.rows) < 4:
            unit = "rows" if self.data.groups is None else "groups"
            problem = f"{count} {unit} are too few for {self.folds} folds"
            raise refusal("{problem}. Lower `dataset.folds` or add {unit}.", problem=problem, unit=unit)
        parts = np.array_split(np.random.default_rng(self.seed).permutation(count), self.folds)
        test = parts.pop(fold)
        return self._with_validation(test, np.concatenate(parts), fold)

    def split_without_test(self) -> Fold:
        """For a fit on all rows that has to validate as it trains."""
        everything = np.arange(self._groups().max() + 1)
        return self._with_validation(everything[:0], everything, self.folds)

    def holding(self, data: LabelData, *, training_rows: int, **options: Any) -> Self:
        """A copy with only `data`, whose first rows train and whose other rows validate."""
        train, validation = np.split(np.arange(len(data.rows)), [training_rows])
        fold = Always(Fold(train, validation, train[:0]))
        return self._holding_only(data=data, load=Always(data), split=fold, **options)

    def _groups(self) -> np.ndarray:
        groups = self.data.groups
        return np.arange(len(self.data.rows)) if groups is None else np.unique(groups, return_inverse=True)[1]

    def _with_validation(self, test: np.ndarray, rest: np.ndarray, fold: int) -> Fold:
        """Split the groups in `rest` into training and validation, and turn all groups into row numbers."""
        groups, rest = self._groups(), np.random.default_rng([self.seed, fold + 1]).permutation(rest)
        held_out = max(0, min(int(np.ceil(self.validation_share * len(rest))), len(rest) - 2))
        train = rest[held_out:][: max(2, round(self.train_share * (len(rest) - held_out)))]
        return Fold(*(np.flatnonzero(np.isin(groups, part)) for part in (train, rest[:held_out], test)))

    def train_dataloader(self) -> RowBatches:
        return self._batches(self.split(self.fold).train, training=True)

    def val_dataloader(self) -> RowBatches:
        return self._batches(self.split(self.fold).validation, training=False)

    def test_dataloader(self) -> RowBatches:
        return self._batches(self.split(self.fold).test, training=False)

    def _batches(self, index: np.ndarray, *, training: bool) -> RowBatches:
        rows = self.data.filled_from(self.split(self.fold).train).rows
        return RowBatches(rows.take(index), batch_size=self.batch_size, training=training, strategy=self._sharing)


class RowsInMemory(PartialLabelDataModule):
    """Rows that a program hands over."""

    is_own = True

    def __init__(self, data: LabelData, **options: Any) -> None:
        super().__init__(**options)
        self.data = data

    def load(self) -> LabelData:
        return self.data


def fit_datamodule(
    like: PartialLabelDataModule | None, rows: CandidateRows, validation: CandidateRows | None, *, batch_size: int
) -> PartialLabelDataModule:
    """The data module of one fit, with the loaders of `like`."""
    parts = [rows] if validation is None else [rows, validation]
    both = CandidateRows(joined([p.features for p in parts]), np.concatenate([p.candidates for p in parts]))
    if like is not None and like.data.rows.candidates.shape == both.candidates.shape:
        data = replace(like.data, rows=both)
    else:
        data = LabelData.of(both)
    return (like or RowsInMemory(data)).holding(data, training_rows=len(rows), batch_size=batch_size)


@checked
@dataclass(kw_only=True, eq=False)
class BenchmarkDataModule(PartialLabelDataModule):
    """A real partial-label benchmark, downloaded on first use. It also takes the options of its base class.

    Args:
        source: The name of the data set.
        data_dir: The folder in which the benchmarks are kept.
        download: Whether it is fetched if missing.
        empty_sets: `error` refuses a row without candidates, `drop` leaves it out, and `unlabelled` allows it every
            class.
    """

    source: Literal["lost", "msrcv2", "soccer", "yahoo", "birdsong", "italian"]
    data_dir: Path = field(default_factory=default_data_dir)
    download: bool = True
    empty_sets: EmptySets = "error"

    def prepare_data(self) -> None:
        self._fetch()

    def load(self) -> LabelData:
        options = TableOptions(layout="indicators", empty_sets=self.empty_sets)
        return replace(read_matrices(self._fetch(), options=options), schema=None)

    def _fetch(self) -> Path:
        return sources.PARTIAL_LABELS[self.source].fetch(self.data_dir.expanduser(), download=self.download)


@checked
@dataclass(kw_only=True, eq=False)
class GeneratedSetsDataModule(PartialLabelDataModule):
    """One of scikit-learn's embedded data sets, with generated candidate sets.

    Args:
        source: `digits`, `wine` or `breast_cancer`.
        generator: Hides each true label in a set.
        imbalance: Gives the classes a long tail. With 20, the last class keeps a twentieth of its rows.
    """

    source: Literal["digits", "wine", "breast_cancer"] = "digits"
    generator: CandidateGenerator = field(default_factory=Flip)
    imbalance: Annotated[float, Field(ge=1)] | None = None

    def load(self) -> LabelData:
        from sklearn import datasets

        features, labels = getattr(datasets, f"load_{self.source}")(return_X_y=True)
        if self.imbalance:
            kept = np.random.default_rng(self.seed).random(len(labels)) < self.imbalance ** -(labels / labels.max())
            features, labels = features[kept], labels[kept]
        candidates = generated_sets(self.generator, labels, features, seed=self.seed)
        return checked_data(features, candidates, labels, source=self.source)
