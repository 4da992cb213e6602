"""Node features as TF-IDF rows and as latent topics, the two forms in which nodes are compared."""

from functools import cached_property

import numpy as np
from scipy import sparse

from candor.graphs.graph import FeatureBasis, Graph

_TOPICS = 128


class Content:
    """Computes each form on first use. Given a fitted `basis`, no node's row depends on another's."""

    def __init__(self, features: sparse.csr_array, basis: FeatureBasis | None = None) -> None:
        self.features = features
        basis = basis or FeatureBasis()
        self._idf, self._directions, self._topics = basis.idf, basis.directions, basis.topics

    @property
    def basis(self) -> FeatureBasis:
        """The parts that have been fitted so far, which are all that a model has to store."""
        return FeatureBasis(idf=self._idf, directions=self._directions)

    @property
    def idf(self) -> np.ndarray:
        from sklearn.feature_extraction.text import TfidfTransformer

        if self._idf is None:
            self._idf = TfidfTransformer().fit(self.features).idf_
        return self._idf

    @cached_property
    def tfidf(self) -> sparse.csr_array:
        """(n, f): rows of length 1, in which rare features count for more."""
        from sklearn.preprocessing import normalize

        weighted = sparse.csr_array(self.features, dtype=np.float32, copy=True)
        weighted.data *= self.idf[weighted.indices]
        weighted = sparse.csr_array(normalize(weighted, copy=False))
        weighted.sort_indices()
        return weighted

    @cached_property
    def topics(self) -> np.ndarray:
        """(n, r): latent semantic analysis of `tfidf`. Dense and narrow, it is cheap to smooth over the graph."""
        from sklearn.preprocessing import normalize

        if self._directions is None:
            self._directions = self.decompose()[1]
        topics = self.tfidf @ self._directions
        if self._topics is not None:
            topics[: len(self._topics)] = self._topics[: len(topics)]
        return np.ascontiguousarray(normalize(topics), dtype=np.float32)

    def decompose(self) -> tuple[np.ndarray, np.ndarray]:
        """U S (n, r) and V (f, r) of a truncated singular value decomposition of `tfidf`."""
        from sklearn.utils.extmath import randomized_svd

        nodes, strengths, words = randomized_svd(self.tfidf, min(_TOPICS, *self.tfidf.shape), n_iter=3, random_state=0)
        # In a bag of words, the first direction is only what all nodes have in common.
        first = int(self.features.shape[1] > _TOPICS and self.features.data.min(initial=0) >= 0)
        return (nodes * strengths)[:, first:], np.ascontiguousarray(words[first:].T)


def content_of(graph: Graph) -> Content | None:
    """None without features. A graph's variants share one for each basis, so it is computed once."""
    if (features := graph.features) is None:
        return None
    # Three, since the retriever, the scorer and the cold-start model take turns, each with its own basis.
    return graph.cache.get(Content, graph.basis or graph.cache, lambda: Content(features, graph.basis), keep=3)
