"""Linear scores fitted by L-BFGS, and the two methods that rest on them: CLPL and CORD."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from candor.contracts import Classifier, FitContext
from candor.evaluation.partial_labels import best_candidate
from candor.labels.classical import ClassicalMethod, Mixture, normalised, one_hot
from candor.labels.scaling import ScalingName
from candor.options import Count, NonNegative, Positive, checked

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # scores to the loss and its gradient in them


@dataclass(frozen=True, kw_only=True)
class LinearClassifier:
    weights: np.ndarray
    intercept: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.intercept

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.scores(features), axis=1)


def fit_linear(
    features: np.ndarray,
    outputs: int,
    loss: Loss,
    *,
    penalty: float,
    iterations: int,
    start: LinearClassifier | None = None,
) -> LinearClassifier:
    """Minimise loss(X W + b) + penalty |W|² / 2, from zero or `start`. Products in float32 take half the time."""
    features = features.astype(np.float32, copy=False)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, intercept = np.split(flat.reshape(-1, outputs), [-1])
        value, slope = loss(features @ weights.astype(np.float32) + intercept.astype(np.float32))
        slope = slope.astype(np.float32, copy=False)
        gradient = np.vstack([features.T @ slope + penalty * weights, slope.sum(axis=0)])
        return value + penalty * np.square(weights).sum() / 2, gradient.ravel()

    first = np.zeros((features.shape[1] + 1) * outputs) if start is None else np.append(start.weights, start.intercept)
    best = minimize(objective, first, jac=True, method="L-BFGS-B", options={"maxiter": iterations}).x
    return LinearClassifier(weights=best[:-outputs].reshape(-1, outputs), intercept=best[-outputs:])


@checked
@dataclass(frozen=True, kw_only=True)
class Clpl(ClassicalMethod):
    """Cour, Sapp and Taskar (2011): |W|² / 2 + C Σ [h(mean z over S) + Σ h(−z) outside S], h(t) = max(0, 1 − t)².

    Args:
        c: C, the weight of the loss against the penalty.
        iterations: The most iterations of L-BFGS in a fit.
    """

    scaling: ScalingName = "zscore_unit"
    c: Positive = 1.0
    iterations: Count = 200

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        uniform = normalised(candidates).astype(np.float32)

        def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
            inside = np.maximum(0, 1 - (scores * uniform).sum(axis=1, keepdims=True))
            outside = np.maximum(0, 1 + scores) * ~candidates
            value = np.square(inside).sum(dtype=float) + np.square(outside).sum(dtype=float)
            return value, 2 * (outside - inside * uniform)

        return fit_linear(features, candidates.shape[1], loss, penalty=1 / self.c, iterations=self.iterations)


@checked
@dataclass(frozen=True, kw_only=True)
class Cord(ClassicalMethod):
    """Tang and Zhang (2017), re-implemented: boosting of softmax models, with label weights that sharpen.

    Args:
        rounds: The most rounds of boosting.
        beta: How far each round sharpens the label weights.
        penalty: The ridge penalty of each model.
        iterations: The most iterations of L-BFGS in a fit.
    """

    rounds: Count = 10
    beta: NonNegative = 0.5
    penalty: Positive = 0.003
    iterations: Count = 60

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        rows, classes = candidates.shape
        row_weights, label_weights = np.full(rows, 1 / rows), normalised(candidates)
        members: list[Classifier] = []
        votes: list[float] = []
        for _ in range(self.rounds):
            loss = _weighted_likelihood(row_weights, label_weights)
            member = fit_linear(features, classes, loss, penalty=self.penalty, iterations=self.iterations)
            p = member.predict_proba(features)
            margins = (p * candidates).max(axis=1) - (p * ~candidates).max(axis=1)
            vote = float(np.arctanh(np.clip(row_weights @ margins, -1 + 1e-9, 1 - 1e-9)))
            if vote <= 0:
                return Mixture(members=members, weights=votes) if members else member
            members.append(member)
            votes.append(vote)
            row_weights = softmax(np.log(row_weights) - vote * margins)
            label_weights = normalised(
                label_weights * np.exp(self.beta * one_hot(best_candidate(p, candidates), classes))
            )
        return Mixture(members=members, weights=votes)


def _weighted_likelihood(row_weights: np.ndarray, label_weights: np.ndarray) -> Loss:
    """−Σ_i w_i log Σ_k P_ik p_k(x_i)."""
    w, label_weights = row_weights.astype(np.float32)[:, None], label_weights.astype(np.float32)

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        p = softmax(scores, axis=1)
        joint = label_weights * p
        likelihood = joint.sum(axis=1, keepdims=True).clip(min=1e-30)
        return -(w * np.log(likelihood)).sum(dtype=float), w * (p - joint / likelihood)

    return loss
