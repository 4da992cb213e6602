"""What the classical methods share: scaling inside the fit, and mixtures of classifiers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from candor.contracts import Classifier, FitContext
from candor.labels.scaling import Scaling, ScalingName
from candor.tabular.data import CandidateRows


@dataclass(frozen=True, kw_only=True)
class Scaled:
    scaling: Scaling
    classifier: Classifier

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return self.classifier.predict_proba(self.scaling(features))


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """A weighted mean of classifiers."""

    members: list[Classifier]
    weights: list[float]

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return np.average([member.predict_proba(features) for member in self.members], axis=0, weights=self.weights)


@dataclass(frozen=True, kw_only=True)
class ClassicalMethod(ABC):
    """A method without gradient steps, which scales its features inside the fit.

    Args:
        scaling: How the features are scaled, such as `zscore`, `unit` or `none`.
    """

    scaling: ScalingName = "zscore"

    takes_likelihood: ClassVar[bool] = False  # whether `fit_scaled` can have it in place of the sets

    def fit(self, rows: CandidateRows, context: FitContext) -> Scaled:
        scaling = Scaling.fit(self.scaling, rows.features)
        sets = rows.likelihood_or_sets if self.takes_likelihood else rows.candidates
        return Scaled(scaling=scaling, classifier=self.fit_scaled(scaling(rows.features), sets, context))

    @abstractmethod
    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier: ...


def normalised(weights: np.ndarray, fallback: np.ndarray | float = 0.0) -> np.ndarray:
    """Rows scaled to sum 1; a row of zeros takes `fallback`."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.where(totals > 0, weights / np.where(totals > 0, totals, 1), fallback)


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return labels[:, None] == np.arange(classes)
