"""What the features of a graph's nodes say, without any learning."""

import functools
from functools import cached_property

import numpy as np
from scipy import sparse

from candor.datamodules.links.graph import Graph

_TOPICS = 128


class Content:
    """A graph's node features, in the forms in which they are compared."""

    def __init__(self, features: sparse.csr_array) -> None:
        self.features = features

    def __hash__(self) -> int:
        return id(self.features)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Content) and other.features is self.features

    @cached_property
    def tfidf(self) -> sparse.csr_array:
        """Rows of length 1, in which rare features count for more."""
        from sklearn.feature_extraction.text import TfidfTransformer

        weighted = sparse.csr_array(TfidfTransformer().fit_transform(self.features), dtype=np.float32)
        weighted.sort_indices()
        return weighted

    @cached_property
    def topics(self) -> np.ndarray:
        """(n, r): latent semantic analysis of `tfidf`. Dense and narrow, it is cheap to smooth over the graph."""
        from sklearn.preprocessing import normalize
        from sklearn.utils.extmath import randomized_svd

        nodes, strengths, _ = randomized_svd(self.tfidf, min(_TOPICS, *self.tfidf.shape), n_iter=3, random_state=0)
        # In a bag of words, the first direction is only what all nodes have in common.
        is_bag = self.features.shape[1] > _TOPICS and self.features.data.min(initial=0) >= 0
        return np.ascontiguousarray(normalize((nodes * strengths)[:, int(is_bag) :]), dtype=np.float32)


def content_of(graph: Graph) -> Content | None:
    """Graphs that differ only in their edges share one, so its forms are computed once."""
    return None if graph.features is None else _first_equal(Content(graph.features))


@functools.lru_cache(maxsize=1)
def _first_equal(content: Content) -> Content:
    return content
