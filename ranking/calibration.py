"""Post-hoc calibrators. Each is fitted on held-out pairs and maps a model's scores to calibrated logits."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import scipy
from scipy.special import expit, log_expit, logit

from candor.evaluation.uncertainty import PairScores


class Calibrator(Protocol):
    @classmethod
    def fit(cls, scores: PairScores, labels: np.ndarray) -> Self: ...

    def __call__(self, scores: PairScores) -> np.ndarray: ...


@dataclass(frozen=True)
class Uncalibrated:
    @classmethod
    def fit(cls, scores: PairScores, labels: np.ndarray) -> Self:
        return cls()

    def __call__(self, scores: PairScores) -> np.ndarray:
        return scores.logit


@dataclass(frozen=True)
class Temperature:
    """sig(s / T) (Guo et al., 2017). It cannot move a pair across 0.5, so it cannot remove a bias."""

    temperature: float

    @classmethod
    def fit(cls, scores: PairScores, labels: np.ndarray) -> Self:
        best = scipy.optimize.minimize_scalar(
            lambda t: _cross_entropy(scores.logit / np.exp(t), labels), bounds=(-3, 8)
        )
        return cls(float(np.exp(best.x)))

    def __call__(self, scores: PairScores) -> np.ndarray:
        return scores.logit / self.temperature


@dataclass(frozen=True)
class Platt:
    """sig(a s + b) with a > 0 (Platt, 1999). scikit-learn's is private, and lets a turn negative."""

    weights: np.ndarray

    @staticmethod
    def terms(scores: PairScores) -> np.ndarray:
        return np.stack([scores.logit, np.ones_like(scores.logit)], axis=1)

    @classmethod
    def fit(cls, scores: PairScores, labels: np.ndarray) -> Self:
        links, others = (labels == 1).sum(), (labels == 0).sum()
        targets = np.where(labels == 1, (links + 1) / (links + 2), 1 / (others + 2))  # they keep the fit finite
        terms = cls.terms(scores)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            return _cross_entropy(terms @ weights, targets), terms.T @ (expit(terms @ weights) - targets) / len(terms)

        bounds = [(1e-6, None)] + [(None, None)] * (terms.shape[1] - 1)
        return cls(scipy.optimize.minimize(loss, np.zeros(terms.shape[1]), jac=True, bounds=bounds, tol=1e-12).x)

    def __call__(self, scores: PairScores) -> np.ndarray:
        return self.terms(scores) @ self.weights


@dataclass(frozen=True)
class PlattWithSigma(Platt):
    """sig(a s + b + c σ + e s σ). Its gain over Platt shows what σ knows that the mean does not."""

    @staticmethod
    def terms(scores: PairScores) -> np.ndarray:
        return np.hstack([Platt.terms(scores), Platt.terms(scores) * scores.sigma[:, None]])


@dataclass(frozen=True)
class Isotonic:
    """The nearest non-decreasing curve (Zadrozny and Elkan, 2002), constant beyond its ends."""

    logits: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def fit(cls, scores: PairScores, labels: np.ndarray) -> Self:
        logits, index, counts = np.unique(scores.logit, return_inverse=True, return_counts=True)
        curve = scipy.optimize.isotonic_regression(np.bincount(index, labels) / counts, weights=counts).x
        least = 1 / (len(labels) + 2)  # so many pairs cannot show anything more certain
        return cls(logits, curve.clip(least, 1 - least))

    def __call__(self, scores: PairScores) -> np.ndarray:
        return logit(np.interp(scores.logit, self.logits, self.probabilities))


CALIBRATORS: dict[str, type[Calibrator]] = {
    "none": Uncalibrated,
    "temperature": Temperature,
    "platt": Platt,
    "isotonic": Isotonic,
}


def cross_fitted(kind: type[Calibrator], scores: PairScores, labels: np.ndarray, *, folds: int = 5) -> np.ndarray:
    """Calibrated logits of the very pairs that fit the calibrator, none of which helps to calibrate itself."""
    logits, fold = np.empty(len(labels)), np.arange(len(labels)) % folds
    for held_out in (fold == number for number in np.unique(fold)):
        logits[held_out] = kind.fit(scores.take(~held_out), labels[~held_out])(scores.take(held_out))
    return logits


def _cross_entropy(logits: np.ndarray, targets: np.ndarray) -> float:
    return float(-np.mean(targets * log_expit(logits) + (1 - targets) * log_expit(-logits)))
