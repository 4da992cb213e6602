"""PL-ECOC (Zhang, Yu and Tang, 2017): binary SVMs on the rows whose whole set falls on one side of a class split."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.svm import SVC

from candor.baselines.partial_labels.linear import fit_linear
from candor.contracts import Classifier, FitContext
from candor.errors import CandorError
from candor.labels import kernels
from candor.labels.classical import ClassicalMethod, normalised
from candor.labels.kernels import KernelExpansion, Landmarks
from candor.labels.scaling import ScalingName
from candor.options import Positive, checked

_MOST_FAILURES = 10_000


@dataclass(frozen=True, kw_only=True)
class CodeClassifier:
    outputs: KernelExpansion  # f, one for each column of the code
    code: np.ndarray  # B (K, L), of ±1
    reliability: np.ndarray  # H (K, L)

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        """The class that minimises Σ_l H_cl exp(−B_cl f_l) comes first."""
        outputs = self.outputs(features).clip(-30, 30)
        losses = sum(np.exp(-sign * outputs) @ (self.reliability * (self.code == sign)).T for sign in (-1, 1))
        # A class that was in no training set has no loss at all, and must not win by it.
        return softmax(np.where(self.reliability.any(axis=1), -10 * losses, -np.inf), axis=1)


@checked
@dataclass(frozen=True, kw_only=True)
class Ecoc(ClassicalMethod):
    """PL-ECOC (Zhang, Yu and Tang, 2017): Gaussian SVMs on the rows whose whole set falls on one side of a class split.

    Above 5,000 training rows it fits linear SVMs on 2,000 landmark rows.

    Args:
        c: C, the SVMs' cost of an error.
    """

    scaling: ScalingName = "zscore_unit"
    c: Positive = 10.0

    def fit_scaled(self, features: np.ndarray, candidates: np.ndarray, context: FitContext) -> Classifier:
        code = _draw_code(candidates, np.random.default_rng(context.seed))
        sides = _sides(candidates, code)
        gamma = float(1 / (features.shape[1] * features.var() or 1))
        if len(features) <= kernels.MOST_EXACT_ROWS:
            outputs = self._kernel_svms(features, sides, gamma)
        else:
            outputs = self._linear_svms(Landmarks(features, gamma, context), sides)
            context.notes["approximation"] += ", with squared-hinge linear SVMs"
        positive = (outputs(features) > 0).astype(float)
        agreeing = np.where(code > 0, candidates.T @ positive, candidates.T @ (1 - positive))
        return CodeClassifier(outputs=outputs, code=code, reliability=normalised(agreeing))

    def _kernel_svms(self, features: np.ndarray, sides: np.ndarray, gamma: float) -> KernelExpansion:
        coefficients, intercept = np.zeros(sides.shape), np.zeros(sides.shape[1])
        for column, side in enumerate(sides.T):
            used = np.flatnonzero(side)
            svm = SVC(C=self.c, gamma=gamma).fit(features[used], side[used])
            coefficients[used[svm.support_], column], intercept[column] = svm.dual_coef_[0], svm.intercept_[0]
        return KernelExpansion(points=features, gamma=gamma, coefficients=coefficients, intercept=intercept)

    def _linear_svms(self, landmarks: Landmarks, sides: np.ndarray) -> KernelExpansion:
        def loss(outputs: np.ndarray) -> tuple[float, np.ndarray]:
            shortfall = np.maximum(0, 1 - sides * outputs) * (sides != 0)
            return np.square(shortfall).sum(dtype=float), -2 * sides * shortfall

        fitted = fit_linear(landmarks.centred, sides.shape[1], loss, penalty=1 / self.c, iterations=100)
        return landmarks.expansion(fitted.weights, fitted.intercept)


def _sides(candidates: np.ndarray, code: np.ndarray) -> np.ndarray:
    """+1 or −1 where the code has that sign on all of a row's candidates, and otherwise 0."""
    balance = candidates.astype(np.float32) @ code.astype(np.float32)
    return np.sign(balance) * (np.abs(balance) == candidates.sum(axis=1, keepdims=True))


def _draw_code(candidates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows, classes = candidates.shape
    sets, counts = np.unique(candidates, axis=0, return_counts=True)
    columns: dict[bytes, np.ndarray] = {}
    failures = 0
    while len(columns) < math.ceil(10 * math.log2(classes)) and failures < _MOST_FAILURES:
        column = rng.choice([-1, 1], classes)
        column *= column[0]  # a column and its negation are the same split
        failures += 1
        if column.tobytes() not in columns:
            side = _sides(sets, column[:, None])[:, 0]
            if side.min() < 0 < side.max() and counts[side != 0].sum() >= rows / 10:
                columns[column.tobytes()], failures = column, 0
    if not columns:
        raise CandorError("The candidate sets are too large for ECOC to split the classes. Choose another method.")
    return np.stack(list(columns.values()), axis=1)
