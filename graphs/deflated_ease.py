"""EASE for a graph that is too large to invert."""

from functools import cached_property

import numpy as np

from candor.graphs.filters import Frequencies, as_signal
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.sparse_matrix import SparseMatrix
from candor.graphs.spectra import Block

_FEWEST_VECTORS, _MOST_VECTORS = 64, 1024
_MOST_ENTRIES = 2**26  # in all of them
_CHEBYSHEV_NODES = np.array([0.15, 0.85])  # of the interval from 0 to 1


def affordable_rank(block: Block) -> int:
    return int(np.clip(_MOST_ENTRIES // max(sum(block.matrix.shape), 1), _FEWEST_VECTORS, _MOST_VECTORS))


class DeflatedEase:
    """`ExactEase` from the leading singular vectors of A. For unlinked pairs, G = A³ (A² + λI)⁻¹.

    Those vectors get their exact weights s³ / (s² + λ). The others get a s + c s³, with the a and c that come nearest
    over their range. So their sum is a count of three-step paths, since a A is zero at an unlinked pair.
    """

    def __init__(self, neighbourhoods: Neighbourhoods, leading: Frequencies, ridge: float) -> None:
        self._graph, self._neighbourhoods, self._leading = neighbourhoods.graph, neighbourhoods, leading
        squares = leading.values.astype(np.float64) ** 2
        low, high = _CHEBYSHEV_NODES * squares.min()
        self._for_paths = float(ridge / ((low + ridge) * (high + ridge)))  # c
        for_edges = low / (low + ridge) - self._for_paths * low  # a
        self._weights = leading.values * (squares / (squares + ridge) - for_edges - self._for_paths * squares)
        # λ P_vv, with all that lies outside the vectors taken to have one singular value.
        responses = np.stack([np.ones_like(squares), squares, ridge / (squares + ridge)], axis=1)
        share, edges, exact = leading.of_nodes(responses).T
        rest, other_edges = (1 - share).clip(min=1e-6), (self._graph.degrees - edges).clip(min=0)
        self.diagonal = (exact + rest / (1 + other_edges / rest / ridge)).astype(np.float32)

    def at(self, pairs: np.ndarray, paths: np.ndarray | None = None) -> np.ndarray:
        """G_uv, as (b,). `paths` is A³ at the pairs, if that is known already."""
        paths = self._neighbourhoods.three_step_paths(pairs, weighted=False) if paths is None else paths
        found = self._leading.at(pairs, self._weights[:, None])[:, 0] + self._for_paths * paths
        return found * self._graph.could_link(*pairs.T)

    def against_targets(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For `nodes` of one type: the targets (t,) that they could link to, and G (b, t) between the two."""
        sides, adjacency = self._graph.sides, self._graph.adjacency
        targets, last_step, vectors = self._targets[sides is not None and bool(sides[nodes[0]])]
        found = (last_step @ as_signal(self._for_paths * adjacency[nodes] @ adjacency)).numpy()
        found += vectors @ (self._leading.vectors[nodes] * self._weights.astype(np.float32)).T
        return targets, found.T

    @cached_property
    def _targets(self) -> list[tuple[np.ndarray, SparseMatrix, np.ndarray]]:
        """For the nodes of each type: their targets, with those rows of A and of the vectors."""
        graph, vectors = self._graph, self._leading.vectors
        if graph.sides is None:
            return [(np.arange(graph.num_nodes), SparseMatrix.from_scipy(graph.adjacency), vectors)]
        types = np.flatnonzero(graph.sides), np.flatnonzero(~graph.sides)
        return [(some, SparseMatrix.from_scipy(graph.adjacency[some]), vectors[some]) for some in types]
