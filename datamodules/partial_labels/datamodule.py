"""LightningDataModules for partial labels: a data set under shuffled k-fold cross-validation."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from pytorch_lightning import LightningDataModule

from candor.datamodules import sources
from candor.datamodules.data_dir import default_data_dir
from candor.datamodules.fingerprint import fingerprint
from candor.datamodules.partial_labels.batches import RowBatches
from candor.datamodules.partial_labels.candidate_sets import CandidateGenerator, Flip
from candor.datamodules.partial_labels.matrices import read_matrices
from candor.datamodules.partial_labels.rows import EmptySets, PartialLabelData, checked_data
from candor.errors import CandorError
from candor.options import Count, Natural, Share, checked


class Fold(NamedTuple):
    """Row numbers."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


@dataclass(kw_only=True, eq=False)
class PartialLabelDataModule(LightningDataModule, ABC):
    """A subclass says how to `load` its data. The dataloaders serve fold number `fold`."""

    seed: Natural = 0
    folds: Annotated[int, Field(ge=2)] = 10
    validation_share: Share = 0.0
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0  # a smaller share is part of a larger one
    max_folds: Count | None = None  # run only the first few
    fold: Natural = 0
    batch_size: Count = 128

    def __post_init__(self) -> None:
        super().__init__()

    @abstractmethod
    def load(self) -> PartialLabelData: ...

    @cached_property
    def data(self) -> PartialLabelData:
        return self.load()

    @property
    def inputs(self) -> list[Path]:
        """The user's own files that it reads."""
        return []

    @property
    def folds_run(self) -> int:
        return min(self.folds, self.max_folds or self.folds)

    def fingerprint(self) -> str:
        data = self.data
        names = np.array([*data.classes, *data.ids]) if self.inputs else None
        return fingerprint(data.rows.features, data.rows.candidates, data.labels, data.groups, names)

    def split(self, fold: int) -> Fold:
        """Depends on the seed and the rows' number and groups alone: stratifying would use the true labels."""
        rows = len(self.data.rows)
        groups = np.arange(rows) if self.data.groups is None else np.unique(self.data.groups, return_inverse=True)[1]
        if (count := groups.max() + 1) < max(self.folds, 2) or rows < 4:
            unit = "rows" if self.data.groups is None else "groups"
            raise CandorError(f"{count} {unit} are too few for {self.folds} folds. Lower dataset.folds or add {unit}.")
        parts = np.array_split(np.random.default_rng(self.seed).permutation(count), self.folds)
        test = parts.pop(fold)
        rest = np.random.default_rng([self.seed, fold + 1]).permutation(np.concatenate(parts))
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
        return RowBatches(self.data.rows.take(index), batch_size=self.batch_size, training=training)


@checked
@dataclass(kw_only=True, eq=False)
class BenchmarkDataModule(PartialLabelDataModule):
    """A real partial-label benchmark, downloaded on first use."""

    source: Literal["lost", "msrcv2", "soccer", "yahoo", "birdsong", "italian"]
    data_dir: Path = field(default_factory=default_data_dir)
    download: bool = True
    empty_sets: EmptySets = "error"

    def prepare_data(self) -> None:
        self._fetch()

    def load(self) -> PartialLabelData:
        return read_matrices(self._fetch(), empty_sets=self.empty_sets)

    def _fetch(self) -> Path:
        return sources.PARTIAL_LABELS[self.source].fetch(self.data_dir.expanduser(), download=self.download)


@checked
@dataclass(kw_only=True, eq=False)
class GeneratedSetsDataModule(PartialLabelDataModule):
    """One of scikit-learn's embedded data sets, with generated candidate sets."""

    source: Literal["digits", "wine", "breast_cancer"] = "digits"
    generator: CandidateGenerator = field(default_factory=Flip)

    def load(self) -> PartialLabelData:
        from sklearn import datasets

        features, labels = getattr(datasets, f"load_{self.source}")(return_X_y=True)
        candidates = self.generator(labels, classes=labels.max() + 1, seed=self.seed)
        return checked_data(features, candidates, labels, source=self.source)
