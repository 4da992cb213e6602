"""Scores of pairs from the whole adjacency matrix A: its leading singular vectors, and EASE."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, sparse

from candor.graphs.graph import Graph
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.products import bounded_slices

_PAIRS_AT_ONCE = 2048  # their rows fit in the processor's cache


@dataclass(frozen=True, eq=False)
class Block:
    """X, the submatrix of A that holds every edge. In a bipartite graph its columns are the rarer node type."""

    matrix: sparse.csr_array
    rows: np.ndarray  # their nodes
    columns: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> Self:
        """Nodes without edges are left out, so that they change nothing."""
        rows = columns = np.flatnonzero(graph.degrees)
        if graph.sides is not None and graph.could_link(*graph.edges.T).all():
            columns, rows = sorted((rows[graph.sides[rows]], rows[~graph.sides[rows]]), key=len)
        return cls(graph.adjacency[rows][:, columns], rows, columns)

    @property
    def is_symmetric(self) -> bool:
        return self.rows is self.columns


class Spectrum:
    """The truncated singular value decomposition A ≈ U diag(s) Vᵀ, with a row of U and of V for each node."""

    def __init__(self, graph: Graph, block: Block, rank: int) -> None:
        from sklearn.utils.extmath import randomized_svd

        rank = min(rank, *block.matrix.shape)
        self.left, self.right = (np.zeros((graph.num_nodes, rank), dtype=np.float32) for _ in range(2))
        self.values = np.zeros(rank, dtype=np.float32)
        if rank:
            left, self.values, right = randomized_svd(block.matrix, rank, n_iter=4, n_oversamples=16, random_state=0)
            self.left[block.rows], self.right[block.columns] = left, right.T
        self.share = 0.5 if block.is_symmetric else 1.0  # a symmetric X has each pair twice

    def at(self, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(U diag(w) Vᵀ)_uv as (b, k), for each column w of `weights` (r, k)."""
        found = np.empty((len(pairs), weights.shape[1]))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            u, v = pairs[start : start + _PAIRS_AT_ONCE].T
            both_ways = self.left[u] * self.right[v] + self.left[v] * self.right[u]
            found[start : start + _PAIRS_AT_ONCE] = both_ways @ weights.astype(np.float64)
        return self.share * found

    def against_all(self, nodes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The same for `nodes` (b,) against all nodes, as (b, n), and for one column of weights (r,)."""
        return (np.hstack([self.right[nodes], self.left[nodes]]) * np.tile(self.share * weights, 2)) @ self._both.T

    def leading(self, rank: int) -> np.ndarray:
        """The weights that give the nearest matrix of that rank."""
        return np.where(np.arange(len(self.values)) < rank, self.values, 0)

    @cached_property
    def _both(self) -> np.ndarray:
        return np.hstack([self.left, self.right])


class ExactEase:
    """EASE (Steck, 2019): P = (A² + λI)⁻¹, and an unlinked u scores v by G_uv / (λ P_vv), where G = −λAP is symmetric.

    In a bipartite graph, one direction is EASE over the items and the other over the users. One inverse gives both.
    """

    def __init__(self, graph: Graph, block: Block, ridge: float) -> None:
        self._graph, self._block = graph, block
        gram = (block.matrix.T @ block.matrix).toarray(order="F")
        gram[np.diag_indices_from(gram)] += ridge
        self._inverse = _positive_inverse(gram)
        self._inverse *= -ridge
        self._row, self._column = (np.full(graph.num_nodes, -1) for _ in range(2))
        self._row[block.rows], self._column[block.columns] = np.arange(len(block.rows)), np.arange(len(block.columns))
        self.diagonal = np.ones(graph.num_nodes, dtype=np.float32)  # λ P_vv
        if not block.is_symmetric:  # by Woodbury's identity
            own = np.bincount(graph.edges.ravel(), np.repeat(self.at(graph.edges), 2), graph.num_nodes)
            self.diagonal[:] = np.maximum(1 + own / ridge, 1e-6)
        self.diagonal[block.columns] = -self._inverse.diagonal()

    def at(self, pairs: np.ndarray, paths: np.ndarray | None = None) -> np.ndarray:
        """G_uv, as (b,). Only the truncated form needs `paths`."""
        cost = np.where(self._row[pairs] < 0, np.inf, self._graph.degrees[pairs])
        u, v = np.where((cost[:, 0] <= cost[:, 1])[:, None], pairs, pairs[:, ::-1]).T
        wanted, found = np.flatnonzero((self._row[u] >= 0) & (self._column[v] >= 0)), np.zeros(len(pairs))
        for part in (wanted[span] for span in bounded_slices(self._graph.degrees[u[wanted]])):
            steps = self._block.matrix[self._row[u[part]]].tocoo()
            found[part] = np.bincount(steps.row, self._inverse[self._column[v[part]][steps.row], steps.col], len(part))
        return found

    def against_all(self, nodes: np.ndarray) -> np.ndarray:
        """The rows (b, n) of G."""
        block, found = self._block, np.zeros((len(nodes), self._graph.num_nodes), dtype=np.float32)
        if len(columns := np.flatnonzero(self._column[nodes] >= 0)):
            found[np.ix_(columns, block.rows)] = (block.matrix @ self._inverse[self._column[nodes[columns]]].T).T
        if len(rows := np.flatnonzero((self._column[nodes] < 0) & (self._row[nodes] >= 0))):
            found[np.ix_(rows, block.columns)] = block.matrix[self._row[nodes[rows]]] @ self._inverse
        return found


class TruncatedEase:
    """A cheap stand-in for EASE, which is close only for a large λ. For unlinked pairs, G = A³ (A² + λI)⁻¹.

    The leading singular vectors get their exact weights s³ / (s² + λ). The others get c s³ for one constant c, which
    makes their sum a count of three-step paths.
    """

    def __init__(self, neighbourhoods: Neighbourhoods, spectrum: Spectrum, ridge: float) -> None:
        self._neighbourhoods, self._spectrum, squares = neighbourhoods, spectrum, spectrum.values**2
        self._tail = 1 / (ridge + 0.5 * (squares[-1] if len(squares) else 0))
        self._weights = spectrum.values * squares * (1 / (squares + ridge) - self._tail)
        shares = (spectrum.left**2 + spectrum.right**2) * spectrum.share
        rest = np.maximum(neighbourhoods.graph.degrees - shares @ squares, 0)
        diagonal = (1 - shares @ (squares / (squares + ridge))) / (1 + rest / ridge)
        self.diagonal = diagonal.clip(1e-3).astype(np.float32)

    def at(self, pairs: np.ndarray, paths: np.ndarray | None = None) -> np.ndarray:
        """`paths` is A³ at the pairs, if that is known already."""
        paths = self._neighbourhoods.three_step_paths(pairs, weighted=False) if paths is None else paths
        return self._spectrum.at(pairs, self._weights[:, None])[:, 0] + self._tail * paths

    def against_all(self, nodes: np.ndarray) -> np.ndarray:
        found = self._spectrum.against_all(nodes, self._weights)
        adjacency = self._neighbourhoods.graph.adjacency
        paths = (adjacency[nodes] @ adjacency @ adjacency).tocoo()
        found[paths.row, paths.col] += self._tail * paths.data
        return found


def _positive_inverse(matrix: np.ndarray) -> np.ndarray:
    """In place, by Cholesky's factors. `linalg.inv` takes twice as long and twice the memory."""
    if not len(matrix):
        return matrix
    factor, _ = linalg.cho_factor(matrix, overwrite_a=True, check_finite=False)
    inverse = linalg.lapack.spotri(factor, overwrite_c=True)[0].T
    for start in range(0, len(inverse), 256):  # LAPACK fills one triangle
        corner = inverse[start : start + 256, start : start + 256]
        corner[:] = np.tril(corner) + np.tril(corner, -1).T
        inverse[start : start + 256, start + 256 :] = inverse[start + 256 :, start : start + 256].T
    return inverse
