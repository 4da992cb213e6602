"""The pair features that E-ΔUQ+ learns from: the role of each endpoint, and what joins the two."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse

from candor.graphs.content import Content, content_of
from candor.graphs.graph import FeatureBasis, Graph
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.products import row_products
from candor.graphs.sparse_matrix import SparseMatrix
from candor.graphs.structure import structure_of

_SMOOTHINGS = (1, 3, 8)  # steps
_ROLE, _COHERENCE, _CONNECTION, _SIMILARITY = 8, 4, 4, 7  # numbers of columns
PAIR_WIDTH = 2 * (_ROLE + _COHERENCE) + _CONNECTION + _SIMILARITY
_PAIRS_AT_ONCE = 512  # their rows fit in the processor's cache


class PairFeatures:
    """Describes pairs (b, 2) of one graph. A `basis` takes the place of the graph's own."""

    def __init__(self, neighbourhoods: Neighbourhoods, basis: FeatureBasis | None = None) -> None:
        self.neighbourhoods = neighbourhoods
        self.graph = neighbourhoods.graph if basis is None else neighbourhoods.graph.with_basis(basis)
        self._answered: tuple[np.ndarray, np.ndarray] | None = None

    def of(self, pairs: np.ndarray) -> np.ndarray:
        """(b, PAIR_WIDTH), the same for (u, v) and (v, u)."""
        # Each epoch validates on the same pairs. They are stored with their result in one step, so threads cannot race.
        answered = self._answered
        if answered is None or not np.array_equal(answered[0], pairs):
            ordered = self.graph.lower_degree_first(pairs)
            columns = [*self.roles[ordered.T], *self.coherence[ordered.T]]
            columns += [self.connection(ordered), self.similarity(ordered)]
            answered = self._answered = pairs.copy(), np.concatenate(columns, axis=1, dtype=np.float32)
        return answered[1]

    @cached_property
    def roles(self) -> np.ndarray:
        """(n, 8): a node's degree, and the mean degree and share of leaves where short random walks from it end.

        They tell a paper that cites from one that is cited, or a hub from its spokes, and so who links to whom.
        """
        graph = self.graph
        columns = [graph.degrees == 0]
        for start, steps in ((np.log1p(graph.degrees), 3), (graph.degrees == 1, 2)):
            columns.append(start)
            for _ in range(steps):
                columns.append(graph.adjacency @ columns[-1] * self.neighbourhoods.inverse_degrees)
        return np.stack(columns, axis=1, dtype=np.float32)

    @cached_property
    def coherence(self) -> np.ndarray:
        """(n, 4): how much of a node's topics survives smoothing, which says how far its cosines can be trusted."""
        if self._content is None:
            return np.zeros((self.graph.num_nodes, _COHERENCE), dtype=np.float32)
        topics, lengths = self._topics_and_lengths
        return np.stack([*lengths, np.vecdot(topics[0], topics[2])], axis=1)

    def connection(self, pairs: np.ndarray) -> np.ndarray:
        """(b, 4): common neighbours, resource allocation, and walks of three and four steps."""
        common = self.neighbourhoods.common_neighbours(pairs)
        columns = [
            np.log1p(np.diff(common.indptr)),
            np.sqrt(common @ self.neighbourhoods.inverse_degrees),
            np.log1p(300 * self.neighbourhoods.walks(pairs, 3)),
            np.log1p(1000 * self.neighbourhoods.walks(pairs, 4)),
        ]
        return np.stack(columns, axis=1)

    def similarity(self, pairs: np.ndarray) -> np.ndarray:
        """(b, 7): the cosines of the TF-IDF rows, and of the `topics` at equal and at different smoothings."""
        if (content := self._content) is None:
            return np.zeros((len(pairs), _SIMILARITY))
        compared = [(0, 0), (1, 1), (2, 2), (3, 3), (0, 2), (2, 0)]
        cosines = np.empty((len(pairs), len(compared)), dtype=np.float32)
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            u, v = ([table.take(nodes, axis=0) for table in self.topics] for nodes in pairs[part].T)
            cosines[part] = np.stack([np.vecdot(u[left], v[right]) for left, right in compared], axis=1)
        return np.column_stack([row_products(content.tfidf, content.tfidf, pairs), cosines])

    def shared_words(self, pairs: np.ndarray) -> np.ndarray:
        """(b, 4), or (b, 0) without features: the rare words that two neighbourhoods share, which topics blur.

        With S = Â X for the TF-IDF rows X: S_u · S_v, its cosine, and in rising order X_u · S_v and S_u · X_v.
        """
        if (content := self._content) is None:
            return np.zeros((len(pairs), 0), dtype=np.float32)
        smoothed, lengths = self._smoothed_tfidf
        both = row_products(smoothed, smoothed, pairs)
        across = np.stack([row_products(content.tfidf, smoothed, way) for way in (pairs, pairs[:, ::-1])], axis=1)
        return np.column_stack([both, both / lengths[pairs].prod(axis=1), np.sort(across)]).astype(np.float32)

    @property
    def topics(self) -> list[np.ndarray]:
        """Four tables (n, r) with rows of length 1: the latent topics Z, and ÂᵏZ for each k of the smoothings."""
        return self._topics_and_lengths[0]

    @cached_property
    def _content(self) -> Content | None:
        return content_of(self.graph)

    @cached_property
    def _smoothed_tfidf(self) -> tuple[sparse.csr_array, np.ndarray]:
        assert self._content is not None
        smoothed = (self.neighbourhoods.normalised @ self._content.tfidf).sorted_indices()
        return smoothed, np.sqrt(smoothed.power(2).sum(axis=1)).clip(min=1e-6)

    @cached_property
    def _topics_and_lengths(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        assert self._content is not None
        smoothing = SparseMatrix.from_scipy(self.neighbourhoods.normalised)
        z, topics, lengths = torch.from_numpy(self._content.topics), [self._content.topics], []
        for step in range(1, max(_SMOOTHINGS) + 1):
            z = smoothing @ z
            if step in _SMOOTHINGS:
                length = z.norm(dim=1, keepdim=True)
                topics.append((z / length.clamp(min=1e-12)).numpy())
                lengths.append(length.squeeze(1).numpy())
        return topics, lengths


def pair_features_of(graph: Graph, basis: FeatureBasis | None) -> PairFeatures:
    """With the walks that the graph's heuristics and retrievers have computed already."""
    return PairFeatures(structure_of(graph).neighbourhoods, basis)
