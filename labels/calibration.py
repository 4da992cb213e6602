"""Temperatures for class probabilities (n, K), fitted on true labels."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import scipy
from scipy.special import log_softmax, softmax

from candor.evaluation.blocks import LARGE, by_rows
from candor.evaluation.learnability import has_candidate_among, shadows
from candor.evaluation.partial_labels import floored_log

FEWEST_TO_CALIBRATE = 20
_PRIOR_WRONG_SET = 0.05
_FOLDS = 10
_FEWEST_IN_A_GROUP = 8


@dataclass(frozen=True, kw_only=True)
class Temperatures:
    """Rows with a shadowed candidate are far more overconfident than the rest, so they get their own."""

    usual: float = 1.0
    shadowed: float = 1.0
    shadowed_classes: list[int] = field(default_factory=list)

    def within_sets(self, probabilities: np.ndarray, candidates: np.ndarray, *, confined: bool = True) -> np.ndarray:
        """The probabilities (n, K) at each row's temperature. If `confined`, they are 0 outside the sets."""

        def of_block(p: np.ndarray, sets: np.ndarray) -> np.ndarray:
            temperature = np.where(has_candidate_among(sets, self.shadowed_classes), self.shadowed, self.usual)
            return softmax(np.where(sets | (not confined), floored_log(p) / temperature[:, None], -np.inf), axis=1)

        return by_rows(of_block, probabilities, candidates, width=candidates.shape[1])


def suspicion(probabilities: np.ndarray, candidates: np.ndarray, temperature: float) -> np.ndarray:
    """(n,) the chance that a row's set misses its true label.

    A low p(S) alone flags far too many rows, since any one set is unlikely to be wrong to begin with.

    With a prior of 5% that a set S is wrong, it is v / (u + v), where u = 0.95 p(S) / |S| and v = 0.05 (1 − p(S)) / (K
    − |S|).
    """

    def of_block(p: np.ndarray, sets: np.ndarray) -> np.ndarray:
        p, size = softmax(floored_log(p) / temperature, axis=1), sets.sum(axis=1)
        right = (1 - _PRIOR_WRONG_SET) * (p * sets).sum(axis=1) / size
        wrong = _PRIOR_WRONG_SET * (p * ~sets).sum(axis=1) / np.maximum(sets.shape[1] - size, 1)
        return wrong / (right + wrong)

    return by_rows(of_block, probabilities, candidates, width=candidates.shape[1])


def calibrating_rows(allowed: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The rows with several `allowed` classes (n, K), one of which is known to be true."""
    return np.flatnonzero((labels >= 0) & allowed[np.arange(len(labels)), labels] & (allowed.sum(axis=1) > 1))


def calibrate(
    probabilities: np.ndarray, candidates: np.ndarray, labels: np.ndarray, *, confined: bool = True
) -> tuple[np.ndarray, Temperatures]:
    """Probabilities within the sets at the temperatures that fit the true labels, and those temperatures.

    They are cross-fitted: a labelled row gets the temperatures of other rows, so that none grades itself.
    """
    classes = list(shadows(candidates))
    is_shadowed, allowed = has_candidate_among(candidates, classes), candidates | (not confined)

    def temperature(rows: np.ndarray) -> float:
        rows = rows[_thinned(len(rows), candidates.shape[1])]
        return _label_temperature(probabilities[rows], allowed[rows], labels[rows])

    def fit(rows: np.ndarray) -> Temperatures:
        usual, shadowed = rows[~is_shadowed[rows]], rows[is_shadowed[rows]]
        if min(len(usual), len(shadowed)) < _FEWEST_IN_A_GROUP:
            return Temperatures(usual=(shared := temperature(rows)), shadowed=shared, shadowed_classes=classes)
        return Temperatures(usual=temperature(usual), shadowed=temperature(shadowed), shadowed_classes=classes)

    rows = calibrating_rows(allowed, labels)
    temperatures = fit(rows)
    calibrated = temperatures.within_sets(probabilities, candidates, confined=confined)
    for held_out in (rows[fold::_FOLDS] for fold in range(_FOLDS)):
        calibrated[held_out] = fit(np.setdiff1d(rows, held_out)).within_sets(
            probabilities[held_out], candidates[held_out], confined=confined
        )
    return calibrated, temperatures


def _label_temperature(probabilities: np.ndarray, candidates: np.ndarray, labels: np.ndarray) -> float:
    # Slightly soft targets keep a faultless sample from driving the temperature to zero.
    softness = 1 / (len(labels) + 2)
    targets = softness * candidates / candidates.sum(axis=1, keepdims=True)
    targets[np.arange(len(labels)), labels] += 1 - softness
    logs = np.where(candidates, floored_log(probabilities), -np.inf)
    return _best_temperature(lambda t: -(targets[candidates] * log_softmax(logs / t, axis=1)[candidates]).sum())


def _thinned(rows: int, classes: int) -> slice:
    """All rows, unless the matrix is large. One number needs no more."""
    return np.s_[:: 1 + (rows * classes - 1) // LARGE]


def _best_temperature(loss: Callable[[float], float]) -> float:
    return float(np.exp(scipy.optimize.minimize_scalar(lambda log: loss(np.exp(log)), bounds=(-1.5, 4)).x))
