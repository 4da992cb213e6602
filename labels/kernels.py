"""Gaussian kernel ridge regression, factorised once and refitted cheaply. scikit-learn's would refactorise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.special import softmax

from candor.contracts import FitContext

MOST_EXACT_ROWS = 5000
LANDMARKS = 2000
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, kw_only=True)
class KernelExpansion:
    """f(x) = Σ_i a_i exp(−γ |x − x_i|²) + b."""

    points: np.ndarray
    gamma: float
    coefficients: np.ndarray
    intercept: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return kernel_product(features, self.points, self.gamma, self.coefficients) + self.intercept


@dataclass(frozen=True, kw_only=True)
class KernelClassifier:
    scores: KernelExpansion
    sharpness: float = 8.0  # regression outputs lie near [0, 1], too close together for a plain softmax

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * self.scores(features), axis=1)


# Not scikit-learn's `rbf_kernel`, whose import would slow down predict.py.
def gaussian_kernel(rows: np.ndarray, points: np.ndarray, gamma: float) -> np.ndarray:
    rows, points = np.asarray(rows, np.float64), np.asarray(points, np.float64)
    exponents = (2 * gamma * rows) @ points.T
    exponents -= gamma * np.vecdot(rows, rows)[:, None]
    exponents -= gamma * np.vecdot(points, points)
    return np.exp(exponents.clip(max=0, out=exponents), out=exponents)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE)]


def kernel_product(features: np.ndarray, points: np.ndarray, gamma: float, matrix: np.ndarray) -> np.ndarray:
    points, product = points.astype(np.float64), np.empty((len(features), *matrix.shape[1:]))
    for rows in _blocks(len(features)):
        product[rows] = gaussian_kernel(features[rows], points, gamma) @ matrix
    return product


def mean_distance_gamma(features: np.ndarray, rng: np.random.Generator) -> float:
    """γ = 1 / (2σ²), with σ the mean distance between rows."""
    first, second = rng.integers(len(features), size=(2, 10_000))
    return float(0.5 / (np.linalg.norm(features[first] - features[second], axis=1).mean() or 1) ** 2)


class Landmarks:
    """Nyström features F = G_nm G_mm^(-1/2), for which F Fᵀ approximates the kernel matrix."""

    def __init__(self, features: np.ndarray, gamma: float, context: FitContext) -> None:
        context.notes["approximation"] = f"kernel on {LANDMARKS} landmark rows"
        self.gamma = gamma
        self.points = features[np.random.default_rng(context.seed).permutation(len(features))[:LANDMARKS]]
        values, vectors = np.linalg.eigh(gaussian_kernel(self.points, self.points, gamma))
        kept = values > 1e-8 * values.max()
        self.whitening = vectors[:, kept] / np.sqrt(values[kept])
        mapped = kernel_product(features, self.points, gamma, self.whitening)
        self.centre = mapped.mean(axis=0)
        self.centred = np.subtract(mapped, self.centre, out=mapped)

    def expansion(self, weights: np.ndarray, intercept: np.ndarray) -> KernelExpansion:
        """The function whose values on the training rows are `centred @ weights + intercept`."""
        coefficients, intercept = self.whitening @ weights, intercept - self.centre @ weights
        return KernelExpansion(points=self.points, gamma=self.gamma, coefficients=coefficients, intercept=intercept)


class ExactRidge:
    """Minimises |G A + 1 bᵀ − T|² + ρ tr(Aᵀ G A), with a free intercept b."""

    def __init__(self, features: np.ndarray, gamma: float, ridge: float) -> None:
        self.points, self.gamma, self.ridge = features, gamma, ridge
        kernel = gaussian_kernel(features, features, gamma)
        kernel[np.diag_indices_from(kernel)] += ridge
        self.inverse = linalg.inv(kernel, overwrite_a=True, check_finite=False)
        self.u = self.inverse.sum(axis=1)

    def fit(self, targets: np.ndarray) -> KernelExpansion:
        intercept = self.u @ targets / self.u.sum()
        coefficients = self.inverse @ (targets - intercept)
        return KernelExpansion(points=self.points, gamma=self.gamma, coefficients=coefficients, intercept=intercept)

    def training_scores(self, targets: np.ndarray) -> np.ndarray:
        return targets - self.ridge * self.fit(targets).coefficients

    def leave_one_out(self, targets: np.ndarray) -> np.ndarray:
        """Each row's scores from a fit on all the others, in closed form."""
        return targets - self.fit(targets).coefficients / (self.inverse.diagonal() - self.u**2 / self.u.sum())[:, None]


class LandmarkRidge:
    """`ExactRidge` for many rows: linear ridge regression on landmark features."""

    def __init__(self, landmarks: Landmarks, ridge: float) -> None:
        self.landmarks = landmarks
        gram = landmarks.centred.T @ landmarks.centred
        self.factor = linalg.cho_factor(gram + ridge * np.eye(len(gram)))

    def fit(self, targets: np.ndarray) -> KernelExpansion:
        return self.landmarks.expansion(self._weights(targets), targets.mean(axis=0))

    def training_scores(self, targets: np.ndarray) -> np.ndarray:
        return self.landmarks.centred @ self._weights(targets) + targets.mean(axis=0)

    def leave_one_out(self, targets: np.ndarray) -> np.ndarray:
        return targets - (targets - self.training_scores(targets)) / (1 - self._leverages[:, None])

    @cached_property
    def _leverages(self) -> np.ndarray:
        """How much each row's target counts in its own score."""
        rows, (upper, _) = self.landmarks.centred, self.factor
        whitened = (linalg.solve_triangular(upper, rows[b].T, trans="T") for b in _blocks(len(rows)))
        return np.concatenate([(block**2).sum(axis=0) for block in whitened]) + 1 / len(rows)

    def _weights(self, targets: np.ndarray) -> np.ndarray:
        return linalg.cho_solve(self.factor, self.landmarks.centred.T @ targets)


def kernel_ridge(
    features: np.ndarray, ridge: float, context: FitContext, *, narrowing: float = 1.0
) -> ExactRidge | LandmarkRidge:
    gamma = narrowing * mean_distance_gamma(features, np.random.default_rng(context.seed))
    if len(features) <= MOST_EXACT_ROWS:
        return ExactRidge(features, gamma, ridge)
    return LandmarkRidge(Landmarks(features, gamma, context), ridge)
