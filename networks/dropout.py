"""Dropout with cheap masks."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from candor.graphs.sparse_matrix import SparseMatrix


def coin_flips(shape: Sequence[int], probability: float, device: torch.device) -> Tensor:
    """True with that probability, to within 2⁻¹⁶. Each 64-bit draw gives four flips; torch's own gives one."""
    count = math.prod(shape)
    bits = torch.empty((count + 3) // 4, dtype=torch.int64, device=device).random_(-(2**63), None)
    return (bits.view(torch.int16)[:count] <= max(1, round(probability * 2**16)) - 2**15 - 1).view(*shape)


class Dropout(nn.Dropout):
    """`nn.Dropout` that also takes sparse rows, and is several times as fast on a CPU."""

    def forward(self, rows: Tensor | SparseMatrix) -> Tensor | SparseMatrix:  # type: ignore[override]
        if not self.training or self.p == 0:
            return rows
        if isinstance(rows, SparseMatrix):
            return rows.with_values(self(rows.values))
        kept = coin_flips(rows.shape, 1 - self.p, rows.device)
        return rows * kept.view(torch.uint8).to(rows.dtype).div_(1 - self.p)
