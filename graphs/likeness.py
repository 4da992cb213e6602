"""What features alone say about the links of a node that has no edge."""

from functools import cached_property

import numpy as np
from scipy import sparse

from candor.graphs.content import Content, content_of
from candor.graphs.graph import Graph
from candor.graphs.pair_features import Neighbourhoods
from candor.graphs.profiles import Profiles

_NEAREST = 10
_ENTRIES_AT_ONCE = 1_000_000


class Likeness:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.profiles = graph, Profiles(Neighbourhoods(graph))

    @cached_property
    def content(self) -> Content:
        content = content_of(self.graph)
        assert content is not None
        return content

    def blocks(self, nodes: np.ndarray) -> list[np.ndarray]:
        size = 1 + _ENTRIES_AT_ONCE // self.graph.num_nodes
        return [nodes[start : start + size] for start in range(0, len(nodes), size)]

    def cosines(self, nodes: np.ndarray) -> np.ndarray:
        """(b, n), with 0 for a node and itself."""
        cosines = np.ascontiguousarray((self.content.tfidf @ self.content.tfidf[nodes].toarray().T).T)
        cosines[np.arange(len(nodes)), nodes] = 0
        return cosines

    def nearest(self, nodes: np.ndarray, cosines: np.ndarray) -> sparse.csr_array:
        """(b, n): the cosines of the ten most similar nodes that have edges and are on the node's own side."""
        graph, count = self.graph, min(_NEAREST, self.graph.num_nodes)
        suits = (graph.degrees > 0) & (graph.sides is None or graph.sides[nodes, None] == graph.sides)
        positive = np.where(suits, cosines, 0).clip(min=0)
        best = np.argpartition(-positive, count - 1, axis=1)[:, :count]
        parts = np.take_along_axis(positive, best, axis=1).ravel(), best.ravel(), np.arange(0, best.size + 1, count)
        return sparse.csr_array(parts, shape=cosines.shape)

    def signals(self, nodes: np.ndarray) -> list[np.ndarray]:
        """Each is (b, n): cosines with a node and its surroundings, the links of the nearest, and the degree."""
        graph, cosines = self.graph, self.cosines(nodes)
        nearest, degrees = self.nearest(nodes, cosines), graph.degrees.astype(np.float32)
        usual = nearest.sum(axis=1)[:, None] / _NEAREST + np.float32(0.02)
        weights = nearest.power(3)
        borrowed = (weights @ graph.adjacency).toarray() / (weights.sum(axis=1)[:, None] + np.float32(1e-6))
        around, own = (graph.adjacency @ cosines.T).T / degrees.clip(min=1), self.profiles.topics[0][0][nodes]
        signals = [
            *(its for each in (cosines, around) for its in (each, np.sqrt(each.clip(min=0)), np.tanh(each / usual))),
            *(own @ table.T for table, _ in self.profiles.topics[:3]),
            borrowed,
            np.sqrt(borrowed),
            np.sqrt(borrowed / degrees.clip(min=1)),
            np.log(usual),
            np.log1p(degrees),
            np.log1p(degrees) ** 2,
            degrees == 0,
            cosines * (degrees == 0),
        ]
        return [np.broadcast_to(its, cosines.shape) for its in signals]
