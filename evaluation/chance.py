"""What guessing would score, and whether a model is clearly above that.

A report warns unless the model is above chance by a one-sided test at 1%, so a very small file may draw the warning
although there is something to learn. For labels, chance is to name the commonest candidate every time, and the test is
McNemar's. For links, the test is Mann and Whitney's, and the AUROC must also reach 0.55.
"""

from typing import Any

import numpy as np
import scipy

from candor.evaluation.links import aupr

_LEVEL = 0.01
_LEAST_AUROC = 0.55  # that a node is in an edge list at all says a little about its held-out links
_FEWEST_GROUPS = 20
_MOST_RESAMPLED = 4000


def link_chance(scores: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """By a one-sided Mann-Whitney test of the links' scores against the non-links'."""
    links, others = scores[labels == 1], scores[labels == 0]
    test = scipy.stats.mannwhitneyu(links, others, alternative="greater")
    is_above = test.pvalue < _LEVEL and test.statistic >= _LEAST_AUROC * len(links) * len(others)
    return {"aupr": float(labels.mean()), "auroc": 0.5, "tested": len(links), "is_above": bool(is_above)}


def label_chance(
    predicted: np.ndarray, candidates: np.ndarray, labels: np.ndarray, groups: np.ndarray | None
) -> dict[str, Any]:
    """Chance is to name the commonest candidate every time. The test is McNemar's, on the sets alone.

    The rows of a group count as one observation.
    """
    guessed, covered = candidates[:, candidates.sum(axis=0).argmax()], candidates[np.arange(len(predicted)), predicted]
    lead = covered.astype(float) - guessed
    if groups is not None and len(np.unique(groups)) >= _FEWEST_GROUPS:
        lead = np.bincount(groups, weights=lead)
    known = labels[labels >= 0]
    return {
        "covering_rate": float(guessed.mean()),
        "accuracy": float(np.bincount(known).max() / len(known)) if len(known) else None,
        "tested": len(predicted),
        "is_above": bool(lead.sum() > scipy.stats.norm.isf(_LEVEL) * np.linalg.norm(lead)),
    }


def accuracy_interval(right: np.ndarray) -> list[float]:
    """Wilson's, at 95%."""
    interval = scipy.stats.binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    return [float(interval.low), float(interval.high)]


def aupr_margin(scores: np.ndarray, rivals: np.ndarray, labels: np.ndarray) -> float:
    """Two standard errors of the difference between two AUPRs on the same pairs, by the bootstrap."""
    rng, size = np.random.default_rng(0), min(len(labels), _MOST_RESAMPLED)
    draws = [rng.integers(len(labels), size=size) for _ in range(50)]
    leads = [aupr(scores[i], labels[i]) - aupr(rivals[i], labels[i]) for i in draws if labels[i].any()]
    return float(2 * np.std(leads) * np.sqrt(size / len(labels)))
