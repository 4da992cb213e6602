"""Batches cut from whole tensors: one indexing step instead of a row-by-row collate."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from candor.tabular.data import CandidateRows
from candor.tabular.inputs import Inputs

__all__ = ["RowBatch"]


class RowBatch(NamedTuple):
    """What a partial-label loader yields. A plain tuple or list of the same three tensors works too.

    Args:
        features: (b, d), or pictures (b, C, H, W).
        candidates: (b, K) bool.
        positions: (b,), the rows' places among the loader's rows, for a loss that keeps state for each row.
    """

    features: Tensor
    candidates: Tensor
    positions: Tensor

    def to(self, *args: Any, **options: Any) -> "RowBatch":
        """Spares Lightning a slow walk through the tuple in every step."""
        return RowBatch(*(part if part is None else part.to(*args, **options) for part in self))


class RowBatches:
    """In training, shuffles and drops an incomplete last batch. A small fold becomes one batch.

    Under a `strategy` with several processes, each gets a share of every batch, so a step keeps its `batch_size`.
    """

    def __init__(self, rows: CandidateRows, *, batch_size: int, training: bool, strategy: Any = None) -> None:
        is_lazy = isinstance(rows.features, Inputs)
        self.features: Any = rows.features if is_lazy else torch.as_tensor(rows.features, dtype=torch.float32)
        self.candidates = torch.tensor(rows.candidates)
        self.batch_size = max(1, min(batch_size, len(rows)))
        self.training = training
        self.strategy = strategy

    def __len__(self) -> int:
        full, rest = divmod(len(self.features), self.batch_size)
        return full + (rest > 0 and not self.training)

    def __iter__(self) -> Iterator[RowBatch]:
        for positions in self._positions():
            yield RowBatch(self._features(positions), self.candidates.index_select(0, positions), positions)

    def _features(self, positions: Tensor) -> Tensor:
        if isinstance(self.features, Inputs):
            return self.features.tensors(positions.numpy())
        return self.features.index_select(0, positions)

    def _positions(self) -> Sequence[Tensor]:
        """Of this process's rows in each batch."""
        order = torch.randperm(len(self.features)) if self.training else torch.arange(len(self.features))
        if self.strategy is None or not len(order):
            return order.split(self.batch_size)[: len(self)]
        if self.training:
            batches = self.strategy.broadcast(order).split(self.batch_size)[: len(self)]
        else:
            batches = order.tensor_split(len(self))  # a short last batch might leave a process without rows
        count, rank = self.strategy.world_size, self.strategy.global_rank
        # Batch norm needs two rows, so every process takes the whole of a batch that is too small to share.
        return [batch.tensor_split(count)[rank] if len(batch) >= 2 * count else batch for batch in batches]
