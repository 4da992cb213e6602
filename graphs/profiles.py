"""The fixed description of a pair that E-ΔUQ+ learns from: the role of each end, and what joins the two."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse

from candor.graphs.content import Content, content_of
from candor.graphs.graph import FeatureBasis
from candor.graphs.pair_features import Neighbourhoods
from candor.graphs.products import row_products
from candor.graphs.sparse_matrix import SparseMatrix

_SMOOTHINGS = (1, 3, 8)  # steps
_ROLE, _COHERENCE, _CONNECTION, _LIKENESS = 8, 4, 4, 7  # numbers of columns
PROFILE_WIDTH = 2 * (_ROLE + _COHERENCE) + _CONNECTION + _LIKENESS
_PAIRS_IN_CACHE = 512


class Profiles:
    def __init__(self, around: Neighbourhoods, basis: FeatureBasis | None = None) -> None:
        self.around = around
        self.basis = basis  # in place of the graph's own
        self._answered: tuple[np.ndarray, np.ndarray] | None = None

    def of(self, pairs: np.ndarray) -> np.ndarray:
        """(b, PROFILE_WIDTH). The end with fewer neighbours comes first, so that direction does not matter."""
        # Each epoch validates on the same pairs. They are stored with their result in one step, for threads' sake.
        answered = self._answered
        if answered is None or not np.array_equal(answered[0], pairs):
            answered = self._answered = pairs.copy(), self._worked_out(pairs)
        return answered[1]

    @property
    def _content(self) -> Content | None:
        return content_of(self.around.graph if self.basis is None else self.around.graph.with_basis(self.basis))

    def _worked_out(self, pairs: np.ndarray) -> np.ndarray:
        graph = self.around.graph
        pairs = np.take_along_axis(pairs, (graph.degrees[pairs] * graph.num_nodes + pairs).argsort(axis=1), axis=1)
        ends = [table[end] for table in (self.roles, self.coherence) for end in pairs.T]
        return np.concatenate([*ends, self.connection(pairs), self.likeness(pairs)], axis=1, dtype=np.float32)

    @cached_property
    def roles(self) -> np.ndarray:
        """A node's degree, and the mean degree and share of leaves where random walks from it end.

        They tell a paper that cites from one that is cited, or a hub from its spokes, and so who links to whom.
        """
        graph = self.around.graph
        columns = [graph.degrees == 0]
        for start, steps in ((np.log1p(graph.degrees), 3), (graph.degrees == 1, 2)):
            columns.append(start)
            for _ in range(steps):
                columns.append(graph.adjacency @ columns[-1] * self.around.inverse_degrees)
        return np.stack(columns, axis=1, dtype=np.float32)

    @cached_property
    def coherence(self) -> np.ndarray:
        """How much of a node's topic survives smoothing, which says how far its cosines can be trusted."""
        if not self.topics:
            return np.zeros((self.around.graph.num_nodes, _COHERENCE), dtype=np.float32)
        (plain, _), *smoothed = self.topics
        directions, lengths = zip(*smoothed, strict=True)
        return np.stack([*lengths, np.vecdot(plain, directions[1])], axis=1)

    def connection(self, pairs: np.ndarray) -> np.ndarray:
        """Common neighbours, resource allocation, and walks of three and four steps."""
        common = self.around.common_neighbours(pairs)
        columns = [
            np.log1p(np.diff(common.indptr)),
            np.sqrt(common @ self.around.inverse_degrees),
            np.log1p(300 * self.around.walks(pairs, 3)),
            np.log1p(1000 * self.around.walks(pairs, 4)),
        ]
        return np.stack(columns, axis=1)

    def likeness(self, pairs: np.ndarray) -> np.ndarray:
        """Cosines: of the TF-IDF rows, and of their topics as they are and smoothed over the graph."""
        if (content := self._content) is None:
            return np.zeros((len(pairs), _LIKENESS))
        compared = [(0, 0), (1, 1), (2, 2), (3, 3), (0, 2), (2, 0)]
        cosines = np.empty((len(pairs), len(compared)), dtype=np.float32)
        for start in range(0, len(pairs), _PAIRS_IN_CACHE):
            part = slice(start, start + _PAIRS_IN_CACHE)
            u, v = ([table.take(end, axis=0) for table, _ in self.topics] for end in pairs[part].T)
            cosines[part] = np.stack([np.vecdot(u[left], v[right]) for left, right in compared], axis=1)
        return np.column_stack([row_products(content.tfidf, content.tfidf, pairs), cosines])

    def surroundings(self, pairs: np.ndarray) -> np.ndarray:
        """(b, 4), or (b, 0) without features. Topics blur the rare words that two neighbourhoods share.

        With S = Â X for the TF-IDF rows X: S_u · S_v, its cosine, and in rising order X_u · S_v and S_u · X_v.
        """
        if (content := self._content) is None:
            return np.zeros((len(pairs), 0), dtype=np.float32)
        smoothed, lengths = self._smoothed
        both = row_products(smoothed, smoothed, pairs)
        across = np.stack([row_products(content.tfidf, smoothed, its) for its in (pairs, pairs[:, ::-1])], axis=1)
        return np.column_stack([both, both / lengths[pairs].prod(axis=1), np.sort(across)]).astype(np.float32)

    @cached_property
    def _smoothed(self) -> tuple[sparse.csr_array, np.ndarray]:
        assert self._content is not None
        smoothed = (self.around.normalised @ self._content.tfidf).sorted_indices()
        return smoothed, np.sqrt(smoothed.power(2).sum(axis=1)).clip(min=1e-6)

    @cached_property
    def topics(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The direction (n, r) and length (n,) of each node's topics, plain and after each of the smoothings."""
        if (content := self._content) is None:
            return []
        smoothing = SparseMatrix.from_scipy(self.around.normalised, torch.device("cpu"))
        z, tables = torch.from_numpy(content.topics), [(content.topics, np.ones(len(content.topics)))]
        for step in range(1, max(_SMOOTHINGS) + 1):
            z = smoothing @ z
            if step in _SMOOTHINGS:
                lengths = z.norm(dim=1, keepdim=True)
                tables.append(((z / lengths.clamp(min=1e-12)).numpy(), lengths.squeeze(1).numpy()))
        return tables
