"""Graph filters: functions of the normalised adjacency matrix, applied to a block of nodes at a time.

With X the sources × targets matrix and D their degrees, N = D^(-1/2) X D^(-1/2), and G = NᵀN.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from candor.graphs.graph import Graph
from candor.graphs.sparse_matrix import SparseMatrix
from candor.graphs.spectra import Block

_FEWEST_VECTORS, _MOST_VECTORS = 32, 512
_SPARE_VECTORS = 16
_COLUMNS_IN_CACHE = 64
_PAIRS_IN_CACHE = 256


def normalised(matrix: sparse.csr_array) -> sparse.csr_array:
    rows, columns = (matrix.sum(axis=axis).clip(min=1) ** -0.5 for axis in (1, 0))
    return (sparse.diags_array(rows) @ matrix @ sparse.diags_array(columns)).tocsr().astype(np.float32)


def usual_rank(block: Block) -> int:
    """As many singular vectors as hold signal. The last ones of a small graph only repeat its edges."""
    return int(np.clip(len(block.columns) // 8, _FEWEST_VECTORS, _MOST_VECTORS))


@dataclass(frozen=True, eq=False)
class Frequencies:
    """N or X ≈ Z diag(values) Zᵀ between sources and targets, with a row of Z for each node.

    The values are singular values in a bipartite graph, and else they have a sign.
    """

    vectors: np.ndarray  # (n, r)
    values: np.ndarray  # (r,)

    @classmethod
    def of(cls, graph: Graph, block: Block, rank: int) -> Self:
        """Of N, with the smoothest column first."""
        vectors, values = np.zeros((graph.num_nodes, rank), np.float32), np.zeros(rank, np.float32)
        if block.matrix.nnz:
            left, found, right = _leading(normalised(block.matrix), rank, steps=(2, 2), has_signs=block.is_symmetric)
            kept = slice(len(found))
            vectors[block.rows, kept], vectors[block.columns, kept], values[kept] = left, right, found
        return cls(vectors, values)

    @classmethod
    def of_links(cls, graph: Graph, block: Block, rank: int) -> Self:
        """Of X. A symmetric X gets both signs of each singular value, since the iteration mixes their vectors."""
        if not block.matrix.nnz:
            return cls.of(graph, block, rank)
        # The values span so wide a range that two steps without whitening would lose the last in rounding.
        left, values, right = _leading(block.matrix, rank, steps=(1, 1, 1), has_signs=False)
        if block.is_symmetric:
            left = right = np.hstack([left + right, left - right]) / 2
            values = np.append(values, -values)
        vectors = np.zeros((graph.num_nodes, len(values)), np.float32)
        vectors[block.rows], vectors[block.columns] = left, right
        return cls(vectors, values)

    def at(self, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(Z diag(w) Zᵀ)_uv as (b, k), for each column w of `weights` (r, k)."""
        found, weights = np.empty((len(pairs), weights.shape[1]), np.float32), weights.astype(np.float32)
        for start in range(0, len(pairs), _PAIRS_IN_CACHE):
            u, v = pairs[start : start + _PAIRS_IN_CACHE].T
            products = self.vectors.take(u, axis=0)
            products *= self.vectors.take(v, axis=0)
            found[start : start + _PAIRS_IN_CACHE] = products @ weights
        return found

    def of_nodes(self, weights: np.ndarray) -> np.ndarray:
        """The same for each node with itself, as (n, k)."""
        return np.concatenate([part**2 @ weights for part in np.array_split(self.vectors, 16)])


class Side:
    """The nodes of one type as sources, and the others as targets. Without types, every node is both.

    A signal has a row for each target, and a column for each node of a block.
    """

    def __init__(self, graph: Graph, second: bool) -> None:
        is_source = np.ones(graph.num_nodes, dtype=bool) if graph.sides is None else graph.sides == second
        self.sources = np.flatnonzero(is_source)
        self.targets = self.sources if graph.sides is None else np.flatnonzero(~is_source)
        self.degrees = torch.tensor(graph.degrees[self.targets, None].clip(min=1), dtype=torch.float32)
        self._links = graph.adjacency[self.sources][:, self.targets]
        self._normalised = normalised(self._links)
        self._transposed = self._normalised.T.tocsr()
        self._forward, self._back = map(SparseMatrix.from_scipy, (self._normalised, self._transposed))

    def links_of(self, sources: np.ndarray) -> sparse.csr_array:
        """Their rows of X."""
        return self._links[np.searchsorted(self.sources, sources)]

    def indicators_of(self, targets: np.ndarray) -> sparse.csr_array:
        """Their rows of the identity."""
        return sparse.eye_array(len(self.targets), format="csr", dtype=np.float32)[
            np.searchsorted(self.targets, targets)
        ]

    def smoothed(self, signal: Tensor) -> Tensor:
        """G times the signal."""
        return self._back @ (self._forward @ signal)

    def smoothed_rows(self, rows: sparse.csr_array) -> Tensor:
        """The same for a signal that is given as sparse rows, which saves one of the two dense products."""
        return self._back @ as_signal(rows @ self._transposed)

    def summed_for_sources(self, signal: Tensor) -> Tensor:
        """X times the signal."""
        return self._fast_links @ signal

    @cached_property
    def _fast_links(self) -> SparseMatrix:
        return SparseMatrix.from_scipy(self._links)


def as_signal(rows: sparse.csr_array) -> Tensor:
    return torch.from_numpy(rows.toarray(order="F").T)


def _leading(
    matrix: sparse.csr_array, rank: int, *, steps: tuple[int, ...], has_signs: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At most `rank` left vectors, singular values and right vectors; or with signs, eigenvectors and eigenvalues.

    By subspace iteration, with so many `steps` before each whitening. scikit-learn's randomized SVD spends far longer
    in its sparse products.
    """
    both = [SparseMatrix.from_scipy(matrix), SparseMatrix.from_scipy(matrix.T.tocsr())]
    shape = matrix.shape[1], min(rank + _SPARE_VECTORS, matrix.shape[1])
    basis = _product(both * steps[0], np.random.default_rng(0).standard_normal(shape, dtype=np.float32))
    for count in steps[1:]:
        basis = _product(both * count, basis @ _whitening(basis).astype(np.float32))
    whitening, image = _whitening(basis), _product(both[:1], basis)
    values, rotation = np.linalg.eigh(whitening.T @ _gram(basis if has_signs else image, image) @ whitening)
    kept = np.argsort(-abs(values), kind="stable")[:rank]
    values, rotation = values[kept], whitening @ rotation[:, kept]
    right = basis @ rotation.astype(np.float32)
    if has_signs:
        return right, values.astype(np.float32), right
    values = np.sqrt(values.clip(min=1e-8))
    return image @ (rotation / values).astype(np.float32), values.astype(np.float32), right


def _product(matrices: list[SparseMatrix], dense: np.ndarray) -> np.ndarray:
    """Apply each of the `matrices` in turn."""
    parts = []
    for part in torch.from_numpy(dense).split(_COLUMNS_IN_CACHE, dim=1):
        for matrix in matrices:
            part = matrix @ part
        parts.append(part.numpy())
    return np.hstack(parts)


def _gram(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """leftᵀ right in double precision, since it squares the range of their scales."""
    precise = right.astype(np.float64)
    return (precise if left is right else left).T @ precise


def _whitening(columns: np.ndarray) -> np.ndarray:
    """What makes them orthonormal, less the directions that are lost in rounding. QR takes several times as long."""
    squares, rotation = np.linalg.eigh(_gram(columns, columns))
    kept = squares > 1e-10 * squares[-1]
    return rotation[:, kept] / np.sqrt(squares[kept])
