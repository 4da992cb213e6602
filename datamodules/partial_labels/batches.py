"""Batches cut from whole tensors: one indexing step instead of a row-by-row collate."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from candor.datamodules.partial_labels.rows import CandidateRows


class RowBatch(NamedTuple):
    features: Tensor  # (b, d)
    candidates: Tensor  # (b, K) bool
    positions: Tensor  # (b,) the rows' places in their fold


class RowBatches:
    """In training, shuffles and drops an incomplete last batch. A small fold becomes one batch."""

    def __init__(self, rows: CandidateRows, *, batch_size: int, training: bool) -> None:
        self.features = torch.tensor(rows.features, dtype=torch.float32)
        self.candidates = torch.tensor(rows.candidates)
        self.batch_size = max(1, min(batch_size, len(rows)))
        self.training = training

    def __len__(self) -> int:
        full, rest = divmod(len(self.features), self.batch_size)
        return full + (rest > 0 and not self.training)

    def __iter__(self) -> Iterator[RowBatch]:
        order = torch.randperm(len(self.features)) if self.training else torch.arange(len(self.features))
        for positions in order.split(self.batch_size)[: len(self)]:
            features = self.features.index_select(0, positions)
            yield RowBatch(features, self.candidates.index_select(0, positions), positions)
