"""The likelihood L (n, K) is the chance of what was said of each row, were the row of each class.

For a set that holds the truth, L is 1 on the set and 0 off it. For a set of size s that misses with chance ε, it is (1
− ε) / s on the set and ε / (K − s) off it. One noisy label is such a set, or has a confusion matrix. For votes, the
aggregator gives L.

`blend`, `trees`, `linear`, `dnpl`, `dnpl_balanced` and `dnpl_plus` minimise −log Σ p_k L_k. Any other method gets the
sets, and finds L in `rows.likelihood`. A row's posterior is ∝ p_k L_k, with p from a fit that did not see the row.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from candor.evaluation.blocks import by_rows
from candor.evaluation.partial_labels import floored_log
from candor.labels.aggregation import VoteModel
from candor.tabular.votes import Votes


@dataclass(frozen=True, kw_only=True)
class Likelihood:
    """A fitted model of L. With its defaults, a set holds the truth and says no more."""

    miss_rate: float = 0.0
    vote_model: VoteModel | None = None
    power: float = 1.0  # of L
    confusion: np.ndarray | None = None  # (K, K) the chance of each label for each true class, unless misses are even

    def confines(self, votes: Votes | None) -> bool:
        """Whether a label must be one of its row's candidates."""
        return not self.miss_rate and (self.vote_model is None or votes is None)

    def posterior(self, probabilities: np.ndarray, candidates: np.ndarray, votes: Votes | None) -> np.ndarray:
        """∝ p L, from a classifier's p (n, K). `Temperatures` then cool it, and apply the sets that confine."""
        if self.miss_rate:
            likelihood = confused_labels(candidates, self.miss_rate, self.confusion)
            return bayes(probabilities, self.power * np.log(likelihood))
        if self.vote_model is None:
            return probabilities
        # A row without votes counts nothing twice, so the part of the temperature that allows for that is undone.
        undoing = (1 / self.power - 1) * floored_log(probabilities)
        if votes is None:
            return bayes(probabilities, undoing)
        has_votes = votes.per_item[:, None] > 0
        log_likelihood = np.where(has_votes, self.power * self.vote_model.log_likelihood(votes), undoing)
        return bayes(self.vote_model.discounted(probabilities, votes), log_likelihood)

    def reordered(self, order: list[int]) -> Self:
        """With its class number `order[k]` as its k-th."""
        confusion = None if self.confusion is None else self.confusion[np.ix_(order, order)]
        return replace(self, confusion=confusion, vote_model=self.vote_model and ReorderedVotes(self.vote_model, order))


@dataclass(frozen=True)
class ReorderedVotes(VoteModel):
    """Translates the classes, so that no aggregator has to."""

    model: VoteModel
    order: list[int]

    def log_likelihood(self, votes: Votes) -> np.ndarray:
        return self.model.log_likelihood(self._as_fitted(votes))[:, self.order]

    def discounted(self, probabilities: np.ndarray, votes: Votes) -> np.ndarray:
        return self.model.discounted(probabilities[:, np.argsort(self.order)], self._as_fitted(votes))[:, self.order]

    def opinions(self, votes: Votes) -> list[np.ndarray]:
        return [opinion[:, self.order] for opinion in self.model.opinions(self._as_fitted(votes))]

    def unknown_annotators(self, votes: Votes) -> list[str]:
        return self.model.unknown_annotators(votes)

    def _as_fitted(self, votes: Votes) -> Votes:
        return replace(votes, answers=votes.answers[:, np.argsort(self.order)].sorted_indices())


def bayes(probabilities: np.ndarray, log_likelihood: np.ndarray) -> np.ndarray:
    """∝ p L."""

    def of_block(p: np.ndarray, log_l: np.ndarray) -> np.ndarray:
        return softmax(floored_log(p) + log_l, axis=1)

    return by_rows(of_block, probabilities, log_likelihood, width=probabilities.shape[1])


def missing_sets(candidates: np.ndarray, miss_rate: float) -> np.ndarray:
    """L is (1 − ε) / s on a set of size s, and ε / (K − s) off it."""
    size = candidates.sum(axis=1, keepdims=True, dtype=np.float32)
    return np.where(candidates, (1 - miss_rate) / size, miss_rate / np.maximum(candidates.shape[1] - size, 1))


def confused_labels(candidates: np.ndarray, miss_rate: float, confusion: np.ndarray | None) -> np.ndarray:
    """L by the `confusion` matrix (K, K) for rows with one label, and as `missing_sets` has it for the others."""
    even = missing_sets(candidates, miss_rate)
    if confusion is None:
        return even
    return np.where(candidates.sum(axis=1, keepdims=True) == 1, confusion.T[candidates.argmax(axis=1)], even)


def observed_miss_rate(candidates: np.ndarray, labels: np.ndarray) -> float:
    """Among the rows with a label whose set could miss it."""
    rows = np.flatnonzero((labels >= 0) & ~candidates.all(axis=1))
    return min(0.5, float((~candidates[rows, labels[rows]]).sum() / (len(rows) + 1)))


def scaled_likelihood(log_likelihood: np.ndarray) -> np.ndarray:
    """L, with a largest of 1 in each row."""
    return np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True)).astype(np.float32)
