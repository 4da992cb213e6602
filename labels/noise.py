"""How often the given labels are wrong, or the sets miss the truth, found without any true label.

A classifier's held-out probabilities p stand for the true classes. Noise shows as wrong labels that remain however sure
p is. A free temperature sharpens p, or a timid classifier would explain those errors away.

The temperature and the miss rate ε maximise Σ log Σ_k p_k L_k. ε is taken as 0 unless it gains 2.5 in log-likelihood,
and for sets unless it is at least 2%. A confusion matrix replaces ε if it gains a further 0.06 for each row. Before
each fit on single labels, a kernel regression on at most 1,500 training rows gives the same estimate, and the method
trains on that L.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import softmax

from candor.contracts import FitContext
from candor.labels.classical import normalised
from candor.labels.kernels import kernel_ridge
from candor.labels.likelihood import confused_labels, missing_sets
from candor.labels.scaling import Scaling
from candor.tabular.data import CandidateRows
from candor.tabular.inputs import vectors_of

_MOST_VALUES = 10**6  # of rows × classes; a few numbers need no more
_KERNEL_ROWS = 1500
_MOST_CLASSES = 200  # for a matrix, and for the estimate before a fit
_LEAST_GAIN = 2.5  # in log-likelihood over clean labels, which chance gives about once in a hundred times
_LEAST_GAIN_OF_A_MATRIX = 0.06  # for each row; a smaller one comes from the classifier's own confusions too
_LEAST_MISS_RATE = 0.02  # of sets; an overconfident classifier alone gives about half of that
_SHARPEST = 2.5  # how far the log-temperature may fall below that for clean labels


@dataclass(frozen=True)
class Noise:
    rate: float = 0.0  # ε
    temperature: float = 1.0  # at which p best stands for the true classes
    matrix: np.ndarray | None = None  # (K, K) the chance of each label for each true class, unless errors are uniform

    def likelihood(self, candidates: np.ndarray) -> np.ndarray:
        """L (n, K)."""
        return confused_labels(candidates, self.rate, self.matrix)


class _Fit(NamedTuple):
    noise: Noise
    log_likelihood: float


def has_single_labels(candidates: np.ndarray) -> bool:
    """Whether nearly every row with a label has just one."""
    sizes = candidates.sum(axis=1)
    sizes = sizes[sizes < candidates.shape[1]]
    return len(sizes) > 0 and bool((sizes == 1).mean() >= 0.95)


def estimate_noise(scores: np.ndarray, candidates: np.ndarray, *, rate: float | None = None) -> Noise:
    """From held-out `scores` (n, K), such as log p. If the `rate` is known, only the temperature is fitted."""
    rows = np.flatnonzero(~candidates.all(axis=1))
    rows = rows[:: 1 + len(rows) * candidates.shape[1] // _MOST_VALUES]
    if not len(rows):
        return Noise(rate or 0.0)
    scores, candidates = scores[rows].astype(np.float64), candidates[rows]
    if rate is not None:
        return _at_rate(scores, candidates, rate).noise
    clean = _at_rate(scores, candidates, 0.0)
    uniform = _uniform(scores, candidates, clean.noise)
    best = uniform if uniform.log_likelihood > clean.log_likelihood + _LEAST_GAIN else clean
    if not has_single_labels(candidates):
        return best.noise if best.noise.rate >= _LEAST_MISS_RATE else clean.noise
    if candidates.shape[1] <= _MOST_CLASSES:
        by_class = _by_class(scores, candidates, clean.noise, uniform.noise)
        needed = max(_LEAST_GAIN_OF_A_MATRIX * len(rows), 3 * _LEAST_GAIN)
        best = by_class if by_class.log_likelihood > best.log_likelihood + needed else best
    return best.noise


def noise_before_a_fit(rows: CandidateRows, *, seed: int) -> Noise:
    """By a kernel regression, whose scores for each row without the row's own label have a closed form."""
    if rows.candidates.shape[1] > _MOST_CLASSES:
        return Noise()
    sample = rows.take(np.random.default_rng(seed).permutation(len(rows))[:_KERNEL_ROWS])
    vectors = vectors_of(sample.features)
    regression = kernel_ridge(Scaling.fit("zscore", vectors)(vectors), 0.5, FitContext(seed=seed))
    return estimate_noise(10 * regression.leave_one_out(normalised(sample.candidates)), sample.candidates)


def _log_likelihood(scores: np.ndarray, likelihood: np.ndarray, log_temperature: float) -> float:
    return np.log(np.vecdot(softmax(scores / np.exp(log_temperature), axis=1), likelihood) + 1e-12).sum()


def _best_temperature(scores: np.ndarray, likelihood: np.ndarray, bounds: tuple[float, float]) -> tuple[float, float]:
    """With its log-likelihood. The `bounds` are on its log."""
    best = scipy.optimize.minimize_scalar(
        lambda log: -_log_likelihood(scores, likelihood, log), bounds=bounds, options={"xatol": 0.01}
    )
    return float(np.exp(best.x)), -best.fun


def _at_rate(scores: np.ndarray, candidates: np.ndarray, rate: float) -> _Fit:
    temperature, log_likelihood = _best_temperature(scores, missing_sets(candidates, rate), (-2.5, 4))
    return _Fit(Noise(rate, temperature), log_likelihood)


def _uniform(scores: np.ndarray, candidates: np.ndarray, clean: Noise) -> _Fit:
    """Wrong labels are spread evenly. A set must still be likelier to hold the truth than any other set of its size."""
    start, highest = np.log(clean.temperature), min(0.6, 0.9 * (1 - candidates.mean()))
    inside, outside = missing_sets(candidates, 0.0).astype(np.float64), missing_sets(candidates, 1.0)
    best = scipy.optimize.minimize(
        lambda x: -_log_likelihood(scores, inside + x[1] * (outside - inside), x[0]),
        [start - 0.5, min(0.1, highest)],
        bounds=[(start - _SHARPEST, start + 1), (1e-4, max(highest, 1e-4))],
        tol=1e-7,
    )
    return _Fit(Noise(float(best.x[1]), float(np.exp(best.x[0]))), -best.fun)


def _by_class(scores: np.ndarray, candidates: np.ndarray, clean: Noise, uniform: Noise) -> _Fit:
    """A confusion matrix, by EM, drawn towards even errors. Each label is judged by a matrix of the other rows."""
    labels, classes = normalised(candidates), candidates.shape[1]
    bounds = np.log(clean.temperature) - _SHARPEST, np.log(clean.temperature)
    temperature = min(uniform.temperature, clean.temperature / 2)
    likelihood = missing_sets(candidates, max(uniform.rate, 0.1))
    for _ in range(5):
        p = softmax(scores / temperature, axis=1)
        for _ in range(4):
            posterior = normalised(p * likelihood)
            counts = posterior.T @ labels
            rate = max(1 - np.trace(counts) / len(labels), 1e-4)
            # Half a wrong label in each cell.
            counts += np.where(np.eye(classes), 1 - rate, rate / (classes - 1)) * classes / 2 / max(rate, 0.05)
            likelihood = (labels @ counts.T - posterior).clip(min=1e-9) / (counts.sum(axis=1) - posterior)
        temperature, log_likelihood = _best_temperature(scores, likelihood, bounds)
    return _Fit(Noise(float(rate), temperature, normalised(counts)), log_likelihood)
