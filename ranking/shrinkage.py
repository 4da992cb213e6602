"""Shrinks a ranker towards the one feature that does best alone, as far as that costs nothing on its examples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from candor.evaluation.top import clear_winner
from candor.ranking.rounds import ListedExamples

_SHARES = (0.75, 0.5, 0.25, 0.0)


@dataclass(frozen=True, kw_only=True)
class Shrinkage:
    """Blends a ranker's logits with one column of its features, which is put on their scale."""

    column: int
    slope: float
    intercept: float
    share: float

    @classmethod
    def fit(cls, examples: ListedExamples, logits: np.ndarray) -> Self:
        """`logits` are the ranker's. All rounds choose together, since one hiding of edges would be a lottery."""
        rows = np.flatnonzero(examples.lists >= 0)
        lists, labels, logits = examples.lists[rows], examples.labels[rows], logits[rows]
        if not labels.any():
            return cls(column=0, slope=0.0, intercept=0.0, share=0.0)

        def credit(scores: np.ndarray) -> np.ndarray:
            return (1 - places_of_links(scores, lists, labels) / examples.size).clip(min=0)

        column = int(np.argmax([credit(values[rows]).sum() for values in examples.features.T]))
        values = examples.features[rows, column]
        slope = _spread(logits, lists) / max(_spread(values, lists), 1e-6)
        intercept = float(logits.mean() - slope * values.mean())
        credits = [credit(share * slope * values + (1 - share) * logits) for share in _SHARES]
        best = max(credits, key=np.sum)
        share = next(share for share, own in zip(_SHARES, credits, strict=True) if not clear_winner([own, best]))
        return cls(column=column, slope=slope, intercept=intercept, share=share)

    def __call__(self, features: np.ndarray, logits: np.ndarray) -> np.ndarray:
        return self.share * (self.slope * features[:, self.column] + self.intercept) + (1 - self.share) * logits


def places_of_links(scores: np.ndarray, lists: np.ndarray, is_link: np.ndarray) -> np.ndarray:
    """For each link, how many pairs of its list score higher. Pairs that tie with it count as a half."""
    width = 2.0 * float(abs(scores).max()) + 2
    keys = width * lists - scores
    ordered, own = np.sort(keys), keys[is_link]
    middle = (np.searchsorted(ordered, own, "left") + np.searchsorted(ordered, own, "right") - 1) / 2
    return middle - np.searchsorted(ordered, width * (lists[is_link] - 0.5))


def _spread(scores: np.ndarray, lists: np.ndarray) -> float:
    """The standard deviation within a list."""
    means = np.bincount(lists, scores) / np.bincount(lists).clip(min=1)
    return float(np.std(scores - means[lists]))
