"""The LightningDataModule of the picture benchmarks."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from candor.datamodules.partial_labels.datamodule import Fold, PartialLabelDataModule
from candor.errors import refusal
from candor.options import Count, checked
from candor.readers import sources
from candor.readers.data_dir import default_data_dir
from candor.readers.partial_labels.candidate_sets import CandidateGenerator, Flip, generated_sets
from candor.readers.partial_labels.picture_sets import PictureSet, read_picture_set
from candor.readers.partial_labels.rows import checked_data
from candor.tabular.data import LabelData
from candor.tabular.pixels.pictures import Pictures

__all__ = ["PictureDataModule"]


@checked
@dataclass(kw_only=True, eq=False)
class PictureDataModule(PartialLabelDataModule):
    """A picture benchmark with generated candidate sets. Its official split takes the place of folds.

    Args:
        source: Its name.
        generator: Hides each true label in a set.
        train_rows: Use only this many of the training pictures, drawn by the seed. All test pictures stay.
        data_dir: Where it is kept.
        download: Whether it is fetched if missing.
    """

    source: Literal["fashion_mnist", "mnist", "cifar10", "cifar100"]
    generator: CandidateGenerator = field(default_factory=Flip)
    train_rows: Count | None = None
    data_dir: Path = field(default_factory=default_data_dir)
    download: bool = True

    has_one_split = True

    def prepare_data(self) -> None:
        self._fetch()

    def load(self) -> LabelData:
        pictures, labels, classes, training_rows = self._chosen
        features = Pictures.of(pictures)
        candidates = generated_sets(
            self.generator, labels, features, seed=self.seed, classes=len(classes), training_rows=training_rows
        )
        return replace(checked_data(features, candidates, labels, source=self.source), classes=classes)

    def split(self, fold: int) -> Fold:
        training, test = np.split(np.arange(len(self._chosen.labels)), [self._chosen.training_rows])
        return self._with_validation(test, training, fold)

    @cached_property
    def _chosen(self) -> PictureSet:
        whole = read_picture_set(self.source, self._fetch())
        if self.train_rows is None:
            return whole
        if self.train_rows > whole.training_rows:
            template = "{name} has only {count:,} training pictures. Lower `dataset.train_rows`."
            raise refusal(template, name=self.source, count=whole.training_rows)
        drawn = np.sort(np.random.default_rng(self.seed).permutation(whole.training_rows)[: self.train_rows])
        rows = np.concatenate([drawn, np.arange(whole.training_rows, len(whole.labels))])
        return PictureSet(whole.pictures[rows], whole.labels[rows], whole.classes, self.train_rows)

    def _fetch(self) -> list[Path]:
        folder = self.data_dir.expanduser()
        return [file.fetch(folder, download=self.download) for file in sources.PICTURES[self.source]]
