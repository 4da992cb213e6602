"""Is one method better than another? Two-sided p-values, and ranks."""

from collections.abc import Sequence

import numpy as np
from scipy import stats


def welch(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Welch's unpaired test, as in DNPL's Table 1. It takes folds for independent, so it overstates."""
    if min(len(first), len(second)) < 2:
        return None
    if np.ptp(first) == np.ptp(second) == 0:
        return 1.0 if first[0] == second[0] else None
    summaries = [(np.mean(values), np.std(values, ddof=1), len(values)) for values in (first, second)]
    return float(stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False).pvalue)


def paired_t(differences: Sequence[float], *, test_to_train: float = 0.0) -> float | None:
    """The paired t-test; None if it is undefined.

    For k-fold cross-validation, `test_to_train` = 1 / (k − 1) gives the corrected resampled test of Nadeau and
    Bengio (2003), which allows for the overlap between training folds. SciPy has no such test.
    """
    count = len(differences)
    if count < 2:
        return None
    if np.ptp(differences) < 1e-12:
        return 1.0 if abs(differences[0]) < 1e-12 else None
    t = np.mean(differences) / np.sqrt((1 / count + test_to_train) * np.var(differences, ddof=1))
    return float(2 * stats.t.sf(abs(t), count - 1))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's adjustment for testing several rivals at once."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def ranks(scores: Sequence[float]) -> list[int]:
    """1 for the highest. Tied scores share the worse rank, as in DNPL's Table 1."""
    return stats.rankdata(-np.round(scores, 12), method="max").astype(int).tolist()
