"""Each class's share of the rows, by prediction-powered inference (Angelopoulos et al., 2023).

Counting resolved labels is biased. The random checks measure that bias, and the probabilities narrow the interval.

Over all N rows and the n random checks, a class's share is λ mean_N(q) + mean_n(Y − λ q). Here q is the class's
probability, Y marks its rows, and λ is the slope of Y on q. The variance is (var_n(Y − λ q) + 1/n)(1 − n/N) / n, and
the interval is Student's.
"""

from typing import NamedTuple

import numpy as np
import scipy

from candor.labels.classical import one_hot

FEWEST_CHECKS = 5  # for an interval; with fewer, only what is known for sure bounds the share


class Shares(NamedTuple):
    """Each (K,). The 95% interval is None without random checks."""

    share: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None


class ClassShares:
    """Estimates for all rows, or for any group of them that was not chosen by its true labels.

    Args:
        probabilities: (n, K). No row's own true label may have informed them.
        labels: (n,) the true labels, or −1.
        is_random: (n,) bool: the checked rows that are a random sample. One without a true label could not be decided.
            The share takes its probabilities for it, and the interval allows for it being of any class.
    """

    def __init__(self, probabilities: np.ndarray, labels: np.ndarray, is_random: np.ndarray) -> None:
        self.probabilities, self.labels, self.is_random = probabilities, labels, is_random
        self.slope = np.ones(probabilities.shape[1])  # λ: how far each class's probabilities follow the truth
        if (decided := is_random & (labels >= 0)).any():
            centred = probabilities[decided] - probabilities[decided].mean(axis=0)
            covariance = (centred * one_hot(labels[decided], len(self.slope))).sum(axis=0)
            # One check's worth of trust, for a class that the sample hardly holds.
            self.slope = ((covariance + 0.25) / ((centred**2).sum(axis=0) + 0.25)).clip(0, 1.5)

    def of(self, rows: np.ndarray | slice = np.s_[:]) -> Shares:
        q, is_random = self.probabilities[rows], self.is_random[rows]
        truth = one_hot(self.labels[rows], q.shape[1])
        is_known, total, count = truth.any(axis=1), len(q), int(is_random.sum())
        least = truth.mean(axis=0)
        most, plain = least + (~is_known).mean(), least + q[~is_known].sum(axis=0, dtype=np.float64) / total
        if not self.is_random.any():
            return Shares(plain)
        if count < FEWEST_CHECKS:
            return Shares(plain, least, most)
        predicted = self.slope * q.mean(axis=0, dtype=np.float64)
        undecided = self.labels[rows][is_random, None] < 0

        def estimate(if_undecided: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
            """With its margin of error."""
            errors = np.where(undecided, if_undecided, truth[is_random]) - self.slope * q[is_random]
            # 1/n stands for the errors that a small sample has not met, and 1 − n/N for the rows that it has used up.
            variance = (errors.var(axis=0, ddof=1) + 1 / count) * (1 - count / total) / count
            margin = scipy.stats.t.ppf(0.975, count - 1) * np.sqrt(variance)
            return (predicted + errors.mean(axis=0)).clip(least, most), margin

        (share, _), (lowest, below), (highest, above) = estimate(q[is_random]), estimate(0.0), estimate(1.0)
        whole = share / share.sum()
        low, high = np.minimum(lowest - below, whole), np.maximum(highest + above, whole)
        return Shares(whole, low.clip(least, most), high.clip(least, most))
