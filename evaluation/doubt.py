"""Whether an uncertainty score points at a link model's errors, or at the pairs that a shift has touched.

The scores are `confidence`, `degree`, `sigma` and `sigma_given_p`. σ is largest near a probability of 0.5 whatever the
model knows, so the last is σ's rank among the pairs of about the same probability.

For each score, `error_auroc` says how well it finds the wrongly classified pairs, and `shift_auroc` those with a
shifted endpoint; 0.5 is chance. `aurc` is the area under the curve of risk against coverage, and lower is better.
`platt_with_sigma/brier` shows whether σ improves on `platt/brier`. Its control, `platt_with_decoy/brier`, uses the σ of
the next pair in the ranking.
"""

import numpy as np
from scipy.special import expit
from scipy.stats import mannwhitneyu, rankdata

from candor.evaluation.reliability import ece

COVERAGES = np.linspace(0.05, 1, 20)
DEGREES = {"0": (0, 0), "1": (1, 1), "2-3": (2, 3), "4+": (4, np.inf)}
_BINS = 20


def doubts(logits: np.ndarray, sigma: np.ndarray, degrees: np.ndarray) -> dict[str, np.ndarray]:
    """Each uncertainty score (m,), where higher is more doubtful. `degrees` (m,) is each pair's lower degree."""
    scores = {"confidence": -np.abs(logits), "degree": -degrees}
    if sigma.any():
        scores |= {"sigma": sigma, "sigma_given_p": rank_among_equals(sigma, logits)}
    return scores


def rank_among_equals(values: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Each value's rank from 0 to 1, among the twentieth of the pairs with about the same probability.

    σ of probabilities is largest near 0.5 whatever the model knows, so it mimics confidence. The rank removes that.
    """
    bins, ranks = (rankdata(logits, "min") - 1) * _BINS // len(logits), np.empty(len(values))
    for same in (bins == number for number in np.unique(bins)):
        ranks[same] = (rankdata(values[same]) - 0.5) / same.sum()
    return ranks


def swapped_with_neighbour(values: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """A decoy: each pair gets the value of one beside it in the ranking, which keeps only what follows from p."""
    order, swapped = np.argsort(logits, kind="stable"), np.empty_like(values)
    swapped[order] = values[order[np.minimum(np.arange(len(order)) ^ 1, len(order) - 1)]]
    return swapped


def detection(doubt: np.ndarray, is_target: np.ndarray) -> float | None:
    """The AUROC of finding the targets by their doubt; undefined unless there are both kinds."""
    targets, others = doubt[is_target], doubt[~is_target]
    pairs = len(targets) * len(others)
    return float(mannwhitneyu(targets, others, method="asymptotic").statistic / pairs) if pairs else None


def selective_risks(doubt: np.ndarray, is_wrong: np.ndarray) -> np.ndarray:
    """(m,): the error rate among the 1, 2, ... least doubted pairs. Tied pairs share their errors."""
    _, level, counts = np.unique(doubt, return_inverse=True, return_counts=True)
    errors = np.repeat(np.bincount(level, is_wrong) / counts, counts)
    return errors.cumsum() / np.arange(1, len(errors) + 1)


def risk_curve(risks: np.ndarray) -> list[float]:
    """`selective_risks` at each of `COVERAGES`."""
    return risks[np.maximum(np.rint(COVERAGES * len(risks)).astype(int), 1) - 1].tolist()


def calibration_errors(logits: np.ndarray, labels: np.ndarray) -> dict[str, float | None]:
    if not len(labels):
        return {"ece": None, "brier": None}
    return {"ece": ece(expit(logits), labels), "brier": float(np.mean((expit(logits) - labels) ** 2))}
