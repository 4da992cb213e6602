"""The methods that predict from a row's neighbours: PL-KNN, IPAL and GM-PLL."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from candor.baselines.partial_labels.neighbours import nearest, neighbour_graph, reconstruction_weights
from candor.contracts import Classifier, FitContext
from candor.evaluation.partial_labels import best_candidate
from candor.labels.classical import ClassicalMethod, normalised
from candor.labels.scaling import ScalingName
from candor.options import Count, Share, checked


@dataclass(frozen=True, kw_only=True)
class NeighbourVote:
    points: np.ndarray
    candidates: np.ndarray
    k: int

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        distances, neighbours = nearest(self.points, self.k, features)
        weights = 1 - normalised(distances) if distances.shape[1] > 1 else np.ones_like(distances)
        return normalised(np.einsum("qk,qkc->qc", weights.astype(float), self.candidates[neighbours]))


@checked
@dataclass(frozen=True, kw_only=True)
class PlKnn(ClassicalMethod):
    """Hüllermeier and Beringer (2006): neighbour j votes for all its candidates, with weight 1 − r_j / Σ r.

    Args:
        k: How many nearest neighbours each row has.
    """

    scaling: ScalingName = "none"
    k: Count = 10

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        return NeighbourVote(points=features, candidates=candidates, k=self.k)


@dataclass(frozen=True, kw_only=True)
class SmallestResidual:
    """Predicts the class whose neighbours alone best rebuild the row."""

    points: np.ndarray
    labels: np.ndarray  # resolved by the fit
    classes: int
    k: int

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        _, neighbours = nearest(self.points, self.k, features)
        weights = reconstruction_weights(self.points, neighbours, features)
        residuals = np.ones((len(features), self.classes))  # relative to |x|, which a class without neighbours leaves
        for row, x, near, w in zip(residuals, features, neighbours, weights, strict=True):
            present = np.unique(self.labels[near])
            rebuilt = ((self.labels[near] == present[:, None]) * w) @ self.points[near]
            row[present] = np.linalg.norm(x - rebuilt, axis=1) / (np.linalg.norm(x) or 1)
        return softmax(-10 * residuals, axis=1)


@checked
@dataclass(frozen=True, kw_only=True)
class Ipal(ClassicalMethod):
    """Zhang and Yu (2015): label weights spread along reconstruction weights, P ← a V P + (1 − a) U.

    Args:
        k: How many nearest neighbours each row has.
        alpha: a, the share of a row's label weights that comes from its neighbours.
        rounds: The most rounds of spreading.
    """

    scaling: ScalingName = "unit"
    k: Count = 10
    alpha: Share = 0.95
    rounds: Count = 100

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        _, neighbours = nearest(features, self.k)
        graph = neighbour_graph(neighbours, normalised(reconstruction_weights(features, neighbours, features)))
        weights = uniform = normalised(candidates)
        for _ in range(self.rounds):
            weights = normalised((self.alpha * (graph @ weights) + (1 - self.alpha) * uniform) * candidates)
        class_mass = uniform.sum(axis=0) / weights.sum(axis=0).clip(min=1e-300)
        labels = best_candidate(weights * class_mass, candidates)
        return SmallestResidual(points=features, labels=labels, classes=candidates.shape[1], k=self.k)


@checked
@dataclass(frozen=True, kw_only=True)
class GmPll(ClassicalMethod):
    """In the style of Lyu et al. (2019): giving similar rows the same class, as a graph matching.

    Args:
        k: How many nearest neighbours each row has.
        rounds: The rounds of matching.
    """

    scaling: ScalingName = "zscore_unit"
    k: Count = 10
    rounds: Count = 20

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        _, neighbours = nearest(features, self.k)
        unit = normalize(features)
        cosines = np.stack([(unit * unit[column]).sum(axis=1) for column in neighbours.T], axis=1)
        graph = neighbour_graph(neighbours, cosines.clip(min=0))
        graph = graph.maximum(graph.T)
        weights, boost = normalised(candidates), np.ones(candidates.shape)
        for _ in range(self.rounds):
            updated = normalised(boost * (graph @ weights) * candidates, fallback=weights)
            boost *= np.divide(updated, weights, out=np.zeros_like(weights), where=weights > 0)
            weights = updated
        labels = best_candidate(weights, candidates)
        return SmallestResidual(points=features, labels=labels, classes=candidates.shape[1], k=self.k)
