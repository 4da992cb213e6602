"""A table whose encoders are to be fine-tuned: its rows keep their texts and pictures beside their features."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from pandas import DataFrame
from torch import Tensor

from candor.errors import refusal
from candor.options import Count, Positive, check_options
from candor.tabular.encoders.columns import EmbeddedColumn
from candor.tabular.encoders.pretrained import Pretrained
from candor.tabular.encoders.top_layers import Item, check_tunable
from candor.tabular.encodings import FeatureEncoding
from candor.tabular.frames import require
from candor.tabular.inputs import Inputs
from candor.tabular.numbers import Decimal

Finetune = bool | Mapping[str, Any] | None  # true, or some fields of `Tuning`


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """How the encoders are trained.

    Args:
        layers: How many of each encoder's last layers. The others stay frozen.
        epochs: Passes over the training rows.
        lr: The highest learning rate of those layers.
        batch_size: Rows in a step.
    """

    layers: Count = 2
    epochs: Count = 3
    lr: Positive = 3e-4
    batch_size: Count = 32

    @classmethod
    def of(cls, finetune: Finetune) -> Self:
        given = finetune if isinstance(finetune, Mapping) else {}
        return cls(**check_options(cls.__init__, given, prefix="finetune."))

    def __str__(self) -> str:
        layers = "layer" if self.layers == 1 else f"{self.layers} layers"
        return f"each fit trains the encoder's last {layers} for {self.epochs} epoch{'s' * (self.epochs > 1)}"


@dataclass(frozen=True, kw_only=True)
class TunableEncoding(FeatureEncoding):
    """Gives `TunableRows` in place of a matrix."""

    tuning: Tuning

    @classmethod
    def of(cls, frozen: FeatureEncoding, tuning: Tuning) -> Self:
        encoding = cls(columns=frozen.columns, decimal=frozen.decimal, tuning=tuning)
        if not encoding.embedded:
            raise refusal(
                "`dataset.finetune` has no encoder to train. Name a column in `dataset.text` or `dataset.image`."
            )
        with ThreadPoolExecutor(1) as thread:  # whose OpenMP pool ends with it, before any fit is forked
            list(thread.map(check_tunable, encoding.encoders))
        return encoding

    @property
    def embedded(self) -> list[EmbeddedColumn]:
        """The columns of texts and pictures, which give the last features."""
        return [column for column in self.columns if isinstance(column, EmbeddedColumn)]

    @property
    def encoders(self) -> list[Pretrained]:
        return [column.encoder for column in self.embedded if isinstance(column.encoder, Pretrained)]

    def __call__(self, frame: DataFrame, *, decimal: Decimal | None = None) -> "TunableRows":  # type: ignore[override]
        matrix = super().__call__(frame, decimal=decimal)
        found = dict(zip(self.names, require(frame, self.names, "which the model needs"), strict=True))
        items = np.column_stack([column.items(frame[found[column.name]]) for column in self.embedded])
        return TunableRows(index=np.arange(len(frame)), matrix=matrix, items=items, encoding=self)


class TunableBatch(NamedTuple):
    features: Tensor  # (b, d), with the frozen embeddings
    items: list[list[Item]]  # for each column of texts or pictures

    def to(self, *args: Any, **options: Any) -> "TunableBatch":
        return TunableBatch(self.features.to(*args, **options), self.items)


@dataclass(frozen=True, kw_only=True, eq=False)
class TunableRows(Inputs):
    """Their `vectors` are the features that the table has without fine-tuning."""

    matrix: np.ndarray  # (all rows, d)
    items: np.ndarray  # (all rows, columns of texts or pictures)
    encoding: TunableEncoding

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), self.matrix.shape[1]

    def vectors(self) -> np.ndarray:
        return self.matrix[self.index]

    def with_vectors(self, vectors: np.ndarray) -> Self:
        return replace(self, index=np.arange(len(self)), matrix=vectors, items=self.items[self.index])

    def batch(self, positions: np.ndarray) -> np.ndarray:
        return self.matrix[self.index[positions]]

    def tensors(self, positions: np.ndarray) -> TunableBatch:
        return TunableBatch(torch.from_numpy(self.batch(positions)), self.items[self.index[positions]].T.tolist())
