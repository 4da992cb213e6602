"""SURE and SDIM: kernel ridge regression and the label weights that it is fitted to, improved in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from candor.contracts import Classifier, FitContext
from candor.evaluation.partial_labels import best_candidate
from candor.labels.classical import ClassicalMethod, normalised, one_hot
from candor.labels.kernels import KernelClassifier, kernel_ridge
from candor.options import Count, NonNegative, Positive, checked


@dataclass(frozen=True, kw_only=True)
class _Alternating(ClassicalMethod):
    """Improves a kernel regression and the label weights that it is fitted to, in turn.

    Args:
        ridge: The penalty of the kernel regression.
        rounds: The most turns.
    """

    ridge: Positive = 0.05
    rounds: Count = 50

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        regression, step = kernel_ridge(features, self.ridge, context), self.weight_step(candidates)
        weights = normalised(candidates)
        for _ in range(self.rounds):
            previous, weights = weights, step(regression.training_scores(weights))
            if np.abs(weights - previous).max() <= 1e-4:
                break
        return KernelClassifier(scores=regression.fit(weights))

    def weight_step(self, candidates: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """The map from the regression's scores Q to the best label weights P."""
        raise NotImplementedError


@checked
@dataclass(frozen=True, kw_only=True)
class Sure(_Alternating):
    """Feng and An (AAAI 2019): rewards max_k P_ik by λ. A projection solves its quadratic programme exactly.

    Args:
        reward: λ, the reward for a row's largest label weight.
    """

    reward: NonNegative = 0.3

    def weight_step(self, candidates: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        return lambda scores: project(scores + self.reward / 2 * _leader(scores, candidates), candidates)


@checked
@dataclass(frozen=True, kw_only=True)
class Sdim(_Alternating):
    """Feng and An (IJCAI 2019), re-implemented: pushes apart the weights of rows whose sets are disjoint.

    Such weights are orthogonal, so the reward is β Σ D_i |P_i|² with D_i such rows for row i, and splits by row.

    Args:
        reward: β times the number of rows.
    """

    reward: NonNegative = 0.3  # β n

    def weight_step(self, candidates: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        convexity = 1 - self.reward * disjoint_rows(candidates)[:, None] / len(candidates)
        return lambda scores: np.where(
            convexity > 0, project(scores / convexity.clip(min=1e-9), candidates), _leader(scores, candidates)
        )


def project(values: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """For each row, the distribution on its candidates that is nearest to its values."""
    masked = np.where(candidates, values, -np.inf)
    ordered = -np.sort(-masked, axis=1)[:, : candidates.sum(axis=1).max()]
    # The shift that makes the j largest sum to 1 peaks at the last j whose entry stays positive.
    shifts = (ordered.cumsum(axis=1) - 1) / np.arange(1, ordered.shape[1] + 1)
    return np.maximum(masked - shifts.max(axis=1, keepdims=True), 0)


def disjoint_rows(candidates: np.ndarray) -> np.ndarray:
    """For each row, how many rows share no candidate with it."""
    sets, index, counts = np.unique(candidates, axis=0, return_inverse=True, return_counts=True)
    sets = sets.astype(np.float32)
    return np.concatenate([(sets[part] @ sets.T == 0) @ counts for part in gen_batches(len(sets), 1000)])[index]


def _leader(scores: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    return one_hot(best_candidate(scores, candidates), candidates.shape[1])
