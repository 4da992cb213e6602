"""Generators that hide true labels (n,) among wrong ones, giving candidate sets (n, K)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import gammaln, softmax

from candor.errors import CandorError
from candor.options import Count, Probability, Share, checked
from candor.runtime.threads import limited_threads
from candor.tabular.inputs import vectors_of

_STEPS = 300  # of the network that says which classes a row resembles


class CandidateGenerator(ABC):
    """A subclass says which wrong classes to add. A share `miss_rate` of the sets then lose their true class."""

    miss_rate: float | None = None

    def __call__(self, labels: np.ndarray, *, classes: int, seed: int) -> np.ndarray:
        labels, rng = np.asarray(labels), np.random.default_rng(seed)
        if classes < 2 or labels.min() < 0 or labels.max() >= classes:
            raise CandorError(f"Number the labels from 0 to classes - 1, with 2 classes or more; got {classes=}.")
        truth = np.eye(classes, dtype=bool)[labels]
        sets = truth | self.distractors(truth, rng)
        if self.miss_rate:
            sets &= ~(truth & (rng.random((len(sets), 1)) < self.miss_rate))
            sets |= _draw(truth, ~sets.any(axis=1), rng)
        return sets

    @abstractmethod
    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The classes to add (n, K), given the one-hot true labels."""


@dataclass(frozen=True, kw_only=True)
class _BuiltIn(CandidateGenerator):
    miss_rate: Share | None = None


@checked
@dataclass(frozen=True, kw_only=True)
class Uniform(_BuiltIn):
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
class Flip(_BuiltIn):
    """Each wrong class joins with probability q. With `at_least_one`, no set stays a singleton."""

    q: Probability = 0.3
    at_least_one: bool = False

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        added = (rng.random(truth.shape) < self.q) & ~truth
        return added | _draw(truth, ~added.any(axis=1) & self.at_least_one, rng)


@checked
@dataclass(frozen=True, kw_only=True)
class Pair(_BuiltIn):
    """Class (y + 1) mod K joins with probability q."""

    q: Probability = 0.5

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.roll(truth, 1, axis=1) & (rng.random((len(truth), 1)) < self.q)


@checked
@dataclass(frozen=True, kw_only=True)
class Controlled(_BuiltIn):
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
class Coupled(_BuiltIn):
    """One wrong class: (y + 1) mod K with probability eps, else any of the others (Cour et al., 2011)."""

    eps: Probability = 0.5

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if truth.shape[1] < 3:
            raise CandorError("Coupled candidate sets need at least 3 classes. Use Pair for two.")
        partner = np.roll(truth, 1, axis=1)
        other = _draw(truth | partner, np.ones(len(truth)), rng)
        return np.where(rng.random((len(truth), 1)) < self.eps, partner, other)


@checked
@dataclass(frozen=True, kw_only=True)
class Instance(_BuiltIn):
    """Wrong classes that the row resembles are the likelier to join (Xu et al., 2021).

    Args:
        q: The mean chance of a wrong class. No chance exceeds 1, so the sets come out somewhat smaller.
        resemblance: (n, K) a classifier's probabilities, to which the chances are in proportion. A data module gets
            them from a small network that it trains on the true labels.
    """

    q: Probability = 0.4
    resemblance: np.ndarray | None = None

    def distractors(self, truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if self.resemblance is None or self.resemblance.shape != truth.shape:
            raise CandorError("Give Instance its resemblance: a probability for each row and class.")
        wrong = np.where(truth, 0, self.resemblance + 1e-30)
        return rng.random(truth.shape) < self.q * (truth.shape[1] - 1) * wrong / wrong.sum(axis=1, keepdims=True)


def generated_sets(
    generator: CandidateGenerator,
    labels: np.ndarray,
    features: Any,
    *,
    seed: int,
    classes: int | None = None,
    training_rows: int | None = None,
) -> np.ndarray:
    """Sets (n, K) for a data set. With `training_rows`, only the labels of that many first rows shape other sets."""
    classes = classes or int(labels.max()) + 1
    if isinstance(generator, Instance) and generator.resemblance is None:
        vectors = np.nan_to_num(vectors_of(features)).reshape(len(labels), -1)
        generator = replace(generator, resemblance=_resemblance(vectors, labels[:training_rows], classes, seed))
    return generator(labels, classes=classes, seed=seed)


def _resemblance(vectors: np.ndarray, labels: np.ndarray, classes: int, seed: int) -> np.ndarray:
    """`labels` are those of the first rows. The network trains briefly, so that it still doubts."""
    from sklearn.neural_network import MLPClassifier
    from sklearn.preprocessing import scale

    vectors = scale(vectors.astype(np.float64))
    rng, network = np.random.default_rng(seed), MLPClassifier(learning_rate_init=3e-3, random_state=seed)
    with limited_threads(1):  # the sets must not depend on how a sum is split
        for rows in rng.integers(len(labels), size=(_STEPS, 200)):
            network.partial_fit(vectors[rows], labels[rows], classes=np.arange(classes))
        return network.predict_proba(vectors)


def _draw(excluded: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pick counts[i] distinct classes for row i, uniformly among those not excluded."""
    order = (rng.random(excluded.shape) + excluded).argsort(axis=1).argsort(axis=1)
    return order < counts[:, None]
