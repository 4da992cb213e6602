"""One likelihood for all that may be said of a row: a set, a set that may miss the truth, or people's votes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from candor.labels.aggregation.dawid_skene import Crowd, posterior
from candor.tabular.votes import Votes

VOTE_TEMPERATURE = 1.5  # people err on the same items, so their votes say less than independent ones would


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """With its defaults, a set holds the truth and says no more."""

    miss_rate: float = 0.0
    crowd: Crowd | None = None
    power: float = 1.0  # of L

    def weighed(
        self, probabilities: np.ndarray, candidates: np.ndarray, votes: Votes | None
    ) -> tuple[np.ndarray, bool]:
        """The posterior (n, K) before its temperature, and whether it has yet to be confined to the sets."""
        if self.crowd is None and not self.miss_rate:
            return probabilities, True
        if self.crowd is None:
            return posterior(probabilities, self.power * np.log(missing_sets(candidates, self.miss_rate))), False
        # A row without votes counts nothing twice, so the part of the temperature that allows for that is undone.
        alone = (1 / self.power - 1) * np.log(np.maximum(probabilities, 1e-30))
        if votes is None:
            return posterior(probabilities, alone), True
        if self.crowd.rules:
            probabilities = self.crowd.rules.discounted(probabilities, votes)
        has_votes = np.bincount(votes.item, minlength=votes.items)[:, None] > 0
        return posterior(
            probabilities, np.where(has_votes, self.power * self.crowd.log_likelihood(votes), alone)
        ), False

    def reordered(self, order: list[int]) -> Self:
        return replace(self, crowd=self.crowd and self.crowd.reordered(order))


def overlap(probabilities: np.ndarray, log_likelihood: np.ndarray) -> float:
    """1 + Cohen's κ between a classifier and the votes, from 1 to 2.

    A classifier that has learned from people finds the same items hard as they do. The more it agrees with them, the
    more of the evidence would be counted twice.
    """
    voted, predicted = softmax(log_likelihood, axis=1), probabilities.argmax(axis=1)
    agreement, by_chance = voted[np.arange(len(voted)), predicted].mean(), voted.mean(axis=0)[predicted].mean()
    return 1 + max(0.0, float((agreement - by_chance) / max(1 - by_chance, 1e-9)))


def missing_sets(candidates: np.ndarray, miss_rate: float) -> np.ndarray:
    """L is (1 − ε) / s on a set of size s, and ε / (K − s) off it."""
    size = candidates.sum(axis=1, keepdims=True, dtype=np.float32)
    return np.where(candidates, (1 - miss_rate) / size, miss_rate / np.maximum(candidates.shape[1] - size, 1))


def observed_miss_rate(candidates: np.ndarray, labels: np.ndarray) -> float:
    """Among the rows with a label whose set could miss it."""
    rows = np.flatnonzero((labels >= 0) & ~candidates.all(axis=1))
    return min(0.5, float((~candidates[rows, labels[rows]]).sum() / (len(rows) + 1)))


def scaled_likelihood(log_likelihood: np.ndarray) -> np.ndarray:
    """L, with a largest of 1 in each row."""
    return np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True)).astype(np.float32)
