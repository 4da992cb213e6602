"""Kernel ridge regression that judges and relabels each row by a fit on all the others. DNPL+ builds on it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy
from scipy.special import softmax

from candor.contracts import Classifier, FitContext
from candor.evaluation.partial_labels import cc_risk, log_of
from candor.labels.classical import ClassicalMethod, normalised
from candor.labels.kernels import KernelClassifier, kernel_ridge
from candor.options import Count, Positive, checked


@checked
@dataclass(frozen=True, kw_only=True)
class LeaveOneOutKernel(ClassicalMethod):
    """Unlike in plain self-training, a row's own label weights cannot confirm themselves."""

    ridge: Positive = 0.2
    narrowing: Positive = 3.0  # the kernel's γ, as a multiple of that for the mean distance
    rounds: Count = 10
    balanced: bool = False  # relabel by p / mean p, so that a class gains nothing from being common

    takes_likelihood: ClassVar[bool] = True

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        regression = kernel_ridge(features, self.ridge, context, narrowing=self.narrowing)
        weights = normalised(candidates)
        for _ in range(self.rounds):
            scores = regression.leave_one_out(weights)
            sharpness, _ = best_sharpness(scores, candidates)
            scores *= sharpness
            if self.balanced:
                scores -= np.log(softmax(scores, axis=1).mean(axis=0).clip(min=1e-300))
            weights = softmax(scores + log_of(candidates), axis=1)
        return KernelClassifier(scores=regression.fit(weights), sharpness=sharpness)

    def held_out_risk(self, features: np.ndarray, candidates: np.ndarray) -> float:
        """The leave-one-out mean of −log p(S) before any relabelling.

        It ranks scalings at a fraction of a network's cost, and with less noise than a validation split.
        """
        regression = kernel_ridge(features, self.ridge, FitContext(), narrowing=self.narrowing)
        return best_sharpness(regression.leave_one_out(normalised(candidates)), candidates)[1]


def best_sharpness(scores: np.ndarray, candidates: np.ndarray) -> tuple[float, float]:
    """The factor t that minimises −log p(S) under softmax(t × scores), and that minimum."""
    best = scipy.optimize.minimize_scalar(lambda t: cc_risk(softmax(t * scores, axis=1), candidates), bounds=(0, 60))
    return float(best.x), float(best.fun)
