"""Pair features for cold-start nodes, which have node features but no edge."""

import numpy as np
from scipy import sparse

from candor.graphs.content import content_of
from candor.graphs.graph import Graph
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.pair_features import PairFeatures

_NEAREST = 10
_ENTRIES_AT_ONCE = 1_000_000


class ColdStartFeatures:
    """Compares a few nodes (b,) with all nodes (n,) of a graph that has features."""

    def __init__(self, graph: Graph) -> None:
        content = content_of(graph)
        assert content is not None
        self.graph, self.content, self._pair_features = graph, content, PairFeatures(Neighbourhoods(graph))

    def blocks(self, nodes: np.ndarray) -> list[np.ndarray]:
        """The nodes in parts whose (b, n) tables are small."""
        size = 1 + _ENTRIES_AT_ONCE // self.graph.num_nodes
        return [nodes[start : start + size] for start in range(0, len(nodes), size)]

    def cosines(self, nodes: np.ndarray) -> np.ndarray:
        """(b, n), of the TF-IDF rows, with 0 for a node and itself."""
        cosines = np.ascontiguousarray((self.content.tfidf @ self.content.tfidf[nodes].toarray().T).T)
        cosines[np.arange(len(nodes)), nodes] = 0
        return cosines

    def nearest(self, nodes: np.ndarray, cosines: np.ndarray) -> sparse.csr_array:
        """(b, n): the cosines of the ten most similar nodes that have edges and are of the node's own type."""
        graph, count = self.graph, min(_NEAREST, self.graph.num_nodes)
        suits = (graph.degrees > 0) & (graph.sides is None or graph.sides[nodes, None] == graph.sides)
        positive = np.where(suits, cosines, 0).clip(min=0)
        best = np.argpartition(-positive, count - 1, axis=1)[:, :count]
        parts = np.take_along_axis(positive, best, axis=1).ravel(), best.ravel(), np.arange(0, best.size + 1, count)
        return sparse.csr_array(parts, shape=cosines.shape)

    def of(self, nodes: np.ndarray) -> list[np.ndarray]:
        """Seventeen tables (b, n). For a cold-start node u and another node v, they measure:

        - u's cosine with v and its mean cosine with v's neighbours, also relative to that with u's nearest nodes;
        - the cosine of u's topics with v's, plain and smoothed;
        - the weighted share of u's nearest nodes that link to v;
        - v's degree.
        """
        graph, cosines, topics = self.graph, self.cosines(nodes), self._pair_features.topics
        nearest, degrees = self.nearest(nodes, cosines), graph.degrees.astype(np.float32)
        usual = nearest.sum(axis=1)[:, None] / _NEAREST + np.float32(0.02)
        weights = nearest.power(3)
        borrowed = (weights @ graph.adjacency).toarray() / (weights.sum(axis=1)[:, None] + np.float32(1e-6))
        with_neighbours = (graph.adjacency @ cosines.T).T / degrees.clip(min=1)
        tables = [
            *(form for x in (cosines, with_neighbours) for form in (x, np.sqrt(x.clip(min=0)), np.tanh(x / usual))),
            *(topics[0][nodes] @ smoothed.T for smoothed in topics[:3]),
            borrowed,
            np.sqrt(borrowed),
            np.sqrt(borrowed / degrees.clip(min=1)),
            np.log(usual),
            np.log1p(degrees),
            np.log1p(degrees) ** 2,
            degrees == 0,
            cosines * (degrees == 0),
        ]
        return [np.broadcast_to(table, cosines.shape) for table in tables]
