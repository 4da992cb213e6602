"""Generators that hide true labels (n,) among wrong ones, giving candidate sets (n, K)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from candor.errors import CandorError
from candor.options import Count, Probability, checked


class CandidateGenerator(ABC):
    def __call__(self, labels: np.ndarray, *, classes: int, seed: int) -> np.ndarray:
        labels = np.asarray(labels)
        if classes < 2 or labels.min() < 0 or labels.max() >= classes:
            raise CandorError(f"Number the labels from 0 to classes - 1, with 2 classes or more; got {classes=}.")
        truth = np.eye(classes, dtype=bool)[labels]
        return truth | self.distractors(truth, np.random.default_rng(seed))

    @abstractmethod
    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The classes to add (n, K), given the one-hot true labels."""


@checked
@dataclass(frozen=True, kw_only=True)
class Uniform(CandidateGenerator):
    """Every set that holds the truth, except the full one, is equally likely (Feng et al., 2020).

    With `by_size`, a size s < K is drawn in proportion to C(K, s), as in that paper's published figures.
    """

    by_size: bool = False

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rows, classes = truth.shape
        wrong = np.arange(classes - 1)
        size = wrong + 1 if self.by_size else wrong
        log_ways = -gammaln(size + 1) - gammaln(classes - 1 - wrong + 1)  # C(K, w + 1) or C(K - 1, w)
        return _draw(truth, rng.choice(wrong, size=rows, p=softmax(log_ways)), rng)


@checked
@dataclass(frozen=True, kw_only=True)
class Flip(CandidateGenerator):
    """Each wrong class joins with probability q. With `at_least_one`, no set stays a singleton."""

    q: Probability = 0.3
    at_least_one: bool = False

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        added = (rng.random(truth.shape) < self.q) & ~truth
        return added | _draw(truth, ~added.any(axis=1) & self.at_least_one, rng)


@checked
@dataclass(frozen=True, kw_only=True)
class Pair(CandidateGenerator):
    """Class (y + 1) mod K joins with probability q."""

    q: Probability = 0.5

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.roll(truth, 1, axis=1) & (rng.random((len(truth), 1)) < self.q)


@checked
@dataclass(frozen=True, kw_only=True)
class Controlled(CandidateGenerator):
    """A share p of the rows get r wrong classes, drawn uniformly (Cour et al., 2011)."""

    p: Probability = 0.7
    r: Count = 1

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rows, classes = truth.shape
        if self.r >= classes:
            raise CandorError(f"r is {self.r}, but there are only {classes - 1} wrong classes. Lower r.")
        return _draw(truth, self.r * (rng.permutation(rows) < round(self.p * rows)), rng)


@checked
@dataclass(frozen=True, kw_only=True)
class Coupled(CandidateGenerator):
    """One wrong class: (y + 1) mod K with probability eps, else any of the others (Cour et al., 2011)."""

    eps: Probability = 0.5

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if truth.shape[1] < 3:
            raise CandorError("Coupled candidate sets need at least 3 classes. Use Pair for two.")
        partner = np.roll(truth, 1, axis=1)
        other = _draw(truth | partner, np.ones(len(truth)), rng)
        return np.where(rng.random((len(truth), 1)) < self.eps, partner, other)


def _draw(excluded: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pick counts[i] distinct classes for row i, uniformly among those not excluded."""
    order = (rng.random(excluded.shape) + excluded).argsort(axis=1).argsort(axis=1)
    return order < counts[:, None]
