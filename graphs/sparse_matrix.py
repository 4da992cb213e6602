"""Constant sparse matrices whose products with dense tensors are fast in both directions of autograd."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from candor.devices import check_sparse_products

_BAND = 1024  # rows


@dataclass(frozen=True)
class _Rows:
    """CSR index arrays."""

    offsets: Tensor
    columns: Tensor

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        # A weighted embedding bag is a CSR product, and several times as fast on a CPU as torch.sparse's.
        return functional.embedding_bag(
            self.columns,
            dense.contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=values.to(dense.dtype),
            include_last_offset=True,
        )


class _Pattern:
    """The positions of a matrix's entries, by row and, once a gradient needs it, by column."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        check_sparse_products(device)
        self.matrix = matrix
        self.device = device
        self.by_row = self._rows(matrix)
        # Full columns would each sweep the whole gradient through the cache, so they are summed a band at a time.
        bands = -(-matrix.shape[0] // _BAND)
        self.bands = bands if matrix.nnz > 32 * bands * matrix.shape[1] else 1
        self._copies: dict[torch.device, _Pattern] = {}

    @cached_property
    def by_column(self) -> tuple[_Rows, Tensor]:
        """The index arrays of the bands' transposes, stacked, and the order in which they hold the values."""
        matrix, (height, width), columns = self.matrix, self.matrix.shape, self.matrix.indices
        if self.bands > 1:
            band = np.arange(height, dtype=columns.dtype) // _BAND
            columns = columns + np.repeat(band * width, np.diff(matrix.indptr))
        numbered = sparse.csr_array(
            (np.arange(matrix.nnz), columns, matrix.indptr), (height, self.bands * width)
        ).tocsc()
        return self._rows(numbered), torch.from_numpy(numbered.data).to(self.device)

    def to(self, device: torch.device) -> "_Pattern":
        if device not in self._copies:
            self._copies[device] = _Pattern(self.matrix, device)
        return self._copies[device]

    def _rows(self, matrix: Any) -> _Rows:
        offsets, columns = (torch.tensor(part, device=self.device) for part in (matrix.indptr, matrix.indices))
        return _Rows(offsets, columns)


@dataclass(frozen=True)
class SparseMatrix:
    """Supports `matrix @ dense`, with a gradient for `dense` only."""

    pattern: _Pattern
    values: Tensor
    symmetric: bool = False  # then the transpose need not be built

    @classmethod
    def from_scipy(
        cls, matrix: sparse.csr_array, device: torch.device | str = "cpu", *, symmetric: bool = False
    ) -> Self:
        values = torch.tensor(matrix.data, dtype=torch.float32, device=device)
        return cls(_Pattern(matrix, values.device), values, symmetric)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.matrix.shape

    @cached_property
    def places(self) -> tuple[Tensor, Tensor]:
        """The row and the column of each value."""
        by_row = self.pattern.by_row
        return torch.repeat_interleave(by_row.offsets.diff().long()), by_row.columns.long()

    @cached_property
    def dense(self) -> Tensor:
        return self.values.new_zeros(self.shape).index_put_(self.places, self.values, accumulate=True)

    def with_values(self, values: Tensor) -> Self:
        return replace(self, values=values, symmetric=False)

    def to(self, device: torch.device) -> Self:
        return replace(self, pattern=self.pattern.to(device), values=self.values.to(device))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(self, dense)

    @cached_property
    def _transposed_values(self) -> Tensor:
        return self.values.index_select(0, self.pattern.by_column[1])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.pattern.by_row.times(matrix.values, dense.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        matrix = ctx.matrix
        if matrix.symmetric:
            return None, matrix.pattern.by_row.times(matrix.values, gradient)
        sums, bands = matrix.pattern.by_column[0].times(matrix._transposed_values, gradient), matrix.pattern.bands
        return None, sums.unflatten(0, (bands, -1)).sum(dim=0) if bands > 1 else sums


def gather(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[index]` for an index (b,), and its sum over each group for an index (b, g).

    On a CPU the backward pass is one sparse product, which beats scattering.
    """
    groups = index.unsqueeze(1) if index.dim() == 1 else index
    if not (rows.is_cpu and rows.requires_grad):
        return functional.embedding_bag(groups, rows, mode="sum")
    size = groups.numel()
    parts = (np.ones(size, np.float32), groups.numpy().ravel(), np.arange(0, size + 1, groups.shape[1]))
    return SparseMatrix.from_scipy(sparse.csr_array(parts, shape=(len(groups), len(rows))), rows.device) @ rows
