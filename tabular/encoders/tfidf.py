"""Text features that need no pretrained model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

_WIDTH = 256
_MOST_TERMS = 20_000
_MOST_TEXTS = 20_000


@dataclass(frozen=True, kw_only=True)
class Tfidf:
    """TF-IDF of the 3- to 5-letter pieces of words, reduced to its leading singular directions."""

    terms: list[str]
    idf: np.ndarray
    directions: np.ndarray  # (terms, width)
    title = "TF-IDF"

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        vectorizer = _vectorizer(max_features=_MOST_TERMS)
        weights = vectorizer.fit_transform(texts[:: 1 + (len(texts) - 1) // _MOST_TEXTS])
        with threadpool_limits(1):  # sums depend on the number of threads
            directions = randomized_svd(weights, min(_WIDTH, *weights.shape), random_state=0)[2].T
        return cls(terms=vectorizer.get_feature_names_out().tolist(), idf=vectorizer.idf_, directions=directions)

    @property
    def width(self) -> int:
        return self.directions.shape[1]

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        vectorizer = _vectorizer(vocabulary=self.terms)
        vectorizer.idf_ = self.idf
        return normalize(vectorizer.transform(texts) @ self.directions)


def _vectorizer(**options: Any) -> TfidfVectorizer:
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, dtype=np.float32, **options)
