"""What the features of a graph's nodes say, without any learning from its edges."""

from functools import cached_property

import numpy as np
from scipy import sparse

from candor.graphs.graph import FeatureBasis, Graph

_TOPICS = 128


class Content:
    """A graph's node features, in the forms in which they are compared. Given a basis, no row affects another."""

    def __init__(self, features: sparse.csr_array, basis: FeatureBasis | None = None) -> None:
        self.features = features
        basis = basis or FeatureBasis()
        self._idf, self._directions, self._topics = basis.idf, basis.directions, basis.topics

    @property
    def basis(self) -> FeatureBasis:
        """The parts that have been needed so far, which are all that a model has to store."""
        return FeatureBasis(idf=self._idf, directions=self._directions)

    @property
    def idf(self) -> np.ndarray:
        from sklearn.feature_extraction.text import TfidfTransformer

        if self._idf is None:
            self._idf = TfidfTransformer().fit(self.features).idf_
        return self._idf

    @cached_property
    def tfidf(self) -> sparse.csr_array:
        """Rows of length 1, in which rare features count for more."""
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
            self._directions = self.analysed()[1]
        topics = self.tfidf @ self._directions
        if self._topics is not None:
            topics[: len(self._topics)] = self._topics[: len(topics)]
        return np.ascontiguousarray(normalize(topics), dtype=np.float32)

    def analysed(self) -> tuple[np.ndarray, np.ndarray]:
        """U S (n, r) and V (f, r) of a truncated singular value decomposition of `tfidf`."""
        from sklearn.utils.extmath import randomized_svd

        nodes, strengths, words = randomized_svd(self.tfidf, min(_TOPICS, *self.tfidf.shape), n_iter=3, random_state=0)
        # In a bag of words, the first direction is only what all nodes have in common.
        first = int(self.features.shape[1] > _TOPICS and self.features.data.min(initial=0) >= 0)
        return (nodes * strengths)[:, first:], np.ascontiguousarray(words[first:].T)


def content_of(graph: Graph) -> Content | None:
    """Graphs that differ only in their edges share one, so its forms are computed once."""
    if (features := graph.features) is None:
        return None
    # Three, since the retriever, the scorer and the cold-start model take turns, each with its own basis.
    return graph.cache.get(Content, graph.basis or graph.cache, lambda: Content(features, graph.basis), keep=3)
