"""Pair features from an event log's timestamps. Ages and half-lives are measured in horizons."""

from functools import cached_property

import numpy as np
from scipy import sparse

from candor.graphs.direction import direction_features
from candor.graphs.graph import Graph
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.products import row_products, scaled_columns
from candor.graphs.windows import history_of

HALF_LIVES = (0.25, 1.0, 4.0, np.inf)
_RECENT = 3  # horizons within which an edge belongs to the recent graph
_FAINT = 0.01  # added to a decayed count before its logarithm


class Recency:
    """Time-decayed counts of events, for each edge (m,) and for each node of `graph.cover`."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.ages = graph, history_of(graph).ages
        self.edge = np.searchsorted(graph.keys, graph.keys_of(history_of(graph).pairs))  # of each event
        self.first, self.last = np.zeros(len(graph.edges)), np.full(len(graph.edges), np.inf)  # ages, for each edge
        np.maximum.at(self.first, self.edge, self.ages)
        np.minimum.at(self.last, self.edge, self.ages)

    def weights(self, half_life: float) -> np.ndarray:
        """(m,): A_h = Σ 2^(−age / h) over each edge's events."""
        return np.bincount(self.edge, 0.5 ** (self.ages / half_life), len(self.first))

    def of_nodes(self, of_edges: np.ndarray) -> np.ndarray:
        """Values (m,) summed over each node's edges."""
        return np.bincount(self.graph.cover.edges.ravel(), np.repeat(of_edges, 2), self.graph.cover.num_nodes)

    def at(self, pairs: np.ndarray, of_edges: np.ndarray) -> np.ndarray:
        """Each pair's row of the values (m, ...), or zeros if it is no edge."""
        edge = np.searchsorted(self.graph.keys, self.graph.keys_of(pairs)).clip(max=len(of_edges) - 1)
        return (of_edges[edge].T * self.graph.has_edges(pairs)).T

    def new_partners(self, half_life: float) -> np.ndarray:
        """For each node, Σ 2^(−age / h) over the first events of its edges."""
        return self.of_nodes(0.5 ** (self.first / half_life))

    def steps(self, half_life: float) -> tuple[sparse.csr_array, sparse.csr_array]:
        """W D⁻¹ and W, for the symmetric W = ln(1 + A_h). Their product is resource allocation on recent events."""
        weights, size = self.weights(half_life), (self.graph.num_nodes,) * 2
        kept = np.flatnonzero(weights > 1e-4)
        matrix = sparse.csr_array((weights[kept].astype(np.float32), tuple(self.graph.edges[kept].T)), shape=size)
        matrix = (matrix + matrix.T).log1p().tocsr()
        return scaled_columns(matrix, 1 / (matrix.sum(axis=1) + np.float32(0.1))), matrix

    def features(self, pairs: np.ndarray) -> np.ndarray:
        """(b, s): each endpoint's activity, the expected and the past events of the pair, and what joins the two."""
        graph = self.graph
        if graph.sides is not None and not graph.sides_follow_edges:
            pairs = graph.first_side_first(pairs)
        elif not graph.directed:  # the less active endpoint comes first, whichever way the pair was given
            pairs = np.sort(pairs, axis=1)
            pairs = np.take_along_axis(pairs, self._activity[pairs, 2].argsort(axis=1, kind="stable"), axis=1)
        first, second = self._activity[graph.in_cover(pairs).T]
        expected = (first + second)[:, : len(self._totals)] - self._totals
        columns = [first, second, expected, self.at(pairs, self._of_edges)]
        if graph.directed:
            back = pairs[:, ::-1]
            columns += [*self._activity[graph.in_cover(back).T], self.at(back, self._of_edges)]
            columns.append(direction_features(graph, pairs))
        if graph.sides is None:
            columns += [np.log(row_products(*steps, pairs) + 1e-3) for steps in self._steps]
        for nearby in self._neighbourhoods:
            degrees, shared = nearby.graph.degrees[pairs] + 1.0, np.diff(nearby.common_neighbours(pairs).indptr)
            flow, size = nearby.three_step_paths(pairs), np.sqrt(degrees.prod(axis=1))
            columns += [np.log1p(shared), shared / size, np.log1p(5 * flow), np.log1p(20 * flow / size)]
        if graph.features is not None:
            columns.append(row_products(self._unit_features, self._unit_features, pairs))
        return np.column_stack(columns).astype(np.float32)

    @cached_property
    def _activity(self) -> np.ndarray:
        """For each node, in logarithms: decayed counts of events and of new partners, and its first and last age."""
        edges, count = self.graph.cover.edges, self.graph.cover.num_nodes
        first, last = np.zeros(count), np.full(count, 1000.0)
        np.maximum.at(first, edges, self.first[:, None])
        np.minimum.at(last, edges, self.last[:, None])
        counts = [self.of_nodes(self.weights(h)) for h in HALF_LIVES] + [self.new_partners(h) for h in HALF_LIVES]
        return np.log(np.column_stack([*counts, first, last]) + _FAINT)

    @cached_property
    def _totals(self) -> np.ndarray:
        """The logarithms of the summed counts. Under random mixing a pair expects count_u count_v / total events."""
        return np.log((np.exp(self._activity[:, : 2 * len(HALF_LIVES)]) - _FAINT).sum(axis=0).clip(0) + 1)

    @cached_property
    def _of_edges(self) -> np.ndarray:
        return np.log1p(np.column_stack([*map(self.weights, HALF_LIVES), self.first, self.last]) / _FAINT)

    @cached_property
    def _steps(self) -> list[tuple[sparse.csr_array, sparse.csr_array]]:
        return list(map(self.steps, HALF_LIVES))

    @cached_property
    def recent(self) -> Graph:
        """The graph of the edges with a recent event."""
        return self.graph.without(np.flatnonzero(self.last > _RECENT))

    @cached_property
    def _neighbourhoods(self) -> list[Neighbourhoods]:
        return [Neighbourhoods(self.graph), Neighbourhoods(self.recent)]

    @cached_property
    def _unit_features(self) -> sparse.csr_array:
        from sklearn.preprocessing import normalize

        return sparse.csr_array(normalize(self.graph.features))


def recency_of(graph: Graph) -> Recency:
    return graph.cached(Recency, Recency)
