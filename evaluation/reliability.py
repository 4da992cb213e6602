"""Binary calibration error. torchmetrics gives a probability of exactly 1 a bin of its own, so we bin here."""

from typing import NamedTuple

import numpy as np

BINS = 15


class Reliability(NamedTuple):
    """One entry for each bin that holds a pair."""

    predicted: np.ndarray
    observed: np.ndarray
    size: np.ndarray


def reliability(probabilities: np.ndarray, labels: np.ndarray, *, bins: int = BINS) -> Reliability:
    """Equal-width bins, closed on the left; the last is closed on the right too."""
    index = np.minimum((probabilities * bins).astype(int), bins - 1)
    count = np.bincount(index)
    used = count > 0
    predicted, observed = (np.bincount(index, values)[used] / count[used] for values in (probabilities, labels))
    return Reliability(predicted, observed, count[used])


def ece(probabilities: np.ndarray, labels: np.ndarray, *, bins: int = BINS) -> float:
    """Σ_b (n_b / n) |mean y − mean p|."""
    predicted, observed, count = reliability(probabilities, labels, bins=bins)
    return float(np.average(np.abs(observed - predicted), weights=count))


def ece_floor(probabilities: np.ndarray, *, bins: int = BINS, draws: int = 200) -> float:
    """The ECE that chance alone would give if these probabilities were exactly right."""
    rng = np.random.default_rng(0)
    ordered = np.sort(probabilities)
    return float(np.mean([ece(ordered, rng.random(len(ordered)) < ordered, bins=bins) for _ in range(draws)]))
