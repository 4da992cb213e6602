"""From class probabilities (n, K) and candidate sets to each row's label, its probability, and doubts about its set."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from candor.evaluation.partial_labels import cc_risk

FEWEST_TO_CALIBRATE = 20
_PRIOR_WRONG_SET = 0.05
_FOLDS = 10


def within_sets(probabilities: np.ndarray, candidates: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    return softmax(np.where(candidates, _logs(probabilities) / temperature, -np.inf), axis=1)


def suspicion(probabilities: np.ndarray, candidates: np.ndarray, temperature: float) -> np.ndarray:
    """The chance that a row's set misses its true label.

    A low p(S) alone flags far too many rows, since any one set is unlikely to be wrong to begin with.
    """
    p, size = softmax(_logs(probabilities) / temperature, axis=1), candidates.sum(axis=1)
    right = (1 - _PRIOR_WRONG_SET) * (p * candidates).sum(axis=1) / size
    wrong = _PRIOR_WRONG_SET * (p * ~candidates).sum(axis=1) / np.maximum(candidates.shape[1] - size, 1)
    return wrong / (right + wrong)


def set_temperature(probabilities: np.ndarray, candidates: np.ndarray) -> float:
    """The temperature that best explains the held-out sets. It needs no true label."""
    if candidates.all():
        return 1.0
    return _best_temperature(lambda t: cc_risk(softmax(_logs(probabilities) / t, axis=1), candidates))


def calibrating_rows(candidates: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The ambiguous rows whose true label is known and is one of their candidates."""
    return np.flatnonzero((labels >= 0) & candidates[np.arange(len(labels)), labels] & (candidates.sum(axis=1) > 1))


def calibrate(probabilities: np.ndarray, candidates: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Probabilities within the sets at the temperature that fits the true labels, and that temperature.

    A labelled row gets the temperature of the other labelled rows, so that none grades itself.
    """
    rows = calibrating_rows(candidates, labels)

    def fit(rows: np.ndarray) -> float:
        # Slightly soft targets keep a faultless sample from driving the temperature to zero.
        inside, softness = candidates[rows], 1 / (len(rows) + 2)
        targets = softness * inside / inside.sum(axis=1, keepdims=True)
        targets[np.arange(len(rows)), labels[rows]] += 1 - softness
        logs = _logs(probabilities[rows])
        return _best_temperature(
            lambda t: -(targets[inside] * log_softmax(np.where(inside, logs / t, -np.inf), axis=1)[inside]).sum()
        )

    temperature = fit(rows)
    calibrated = within_sets(probabilities, candidates, temperature)
    for fold in range(_FOLDS):
        held_out = rows[fold::_FOLDS]
        calibrated[held_out] = within_sets(
            probabilities[held_out], candidates[held_out], fit(np.setdiff1d(rows, held_out))
        )
    return calibrated, temperature


def _best_temperature(loss: Callable[[float], float]) -> float:
    return float(np.exp(minimize_scalar(lambda log: loss(np.exp(log)), bounds=(-1.5, 4)).x))


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, 1e-30))
