"""Before a fit: what it is told of its training rows. That is their sets, their likelihood and any verified labels."""

import numpy as np

from candor.labels.classical import one_hot
from candor.labels.likelihood import missing_sets, observed_miss_rate, scaled_likelihood
from candor.labels.options import ResolveOptions
from candor.tabular.data import UNKNOWN, CandidateRows, LabelData


def miss_rate_of(data: LabelData, given: float | None, rows: np.ndarray | slice = np.s_[:]) -> float:
    """The share of sets that miss the truth: as given, or else among the random checks of those rows."""
    if data.votes is not None:  # a vote model already allows for wrong votes
        return 0.0
    if given is not None or data.checks is None:
        return given or 0.0
    labels = np.where(data.checks.is_random, data.checks.labels, UNKNOWN)
    return observed_miss_rate(data.rows.candidates[rows], labels[rows])


def training_rows(
    rows: CandidateRows, places: np.ndarray, data: LabelData, options: ResolveOptions, *, seed: int
) -> CandidateRows:
    """`rows`, which are those at `places` in `data`, with their likelihood. A verified label replaces its set."""
    miss_rate = miss_rate_of(data, options.miss_rate, places)
    if data.votes is None and data.checks is None and not miss_rate:
        return rows
    verified = one_hot(data.verified[places], len(data.classes))
    is_verified = verified.any(axis=1, keepdims=True)
    candidates = np.where(is_verified, verified, rows.candidates)
    if data.votes is not None and rows.features.size:
        votes = data.votes.take(places)
        log_likelihood = options.aggregator.training_log_likelihood(votes, rows.features, verified, seed=seed)
    elif miss_rate:
        log_likelihood = np.log(missing_sets(rows.candidates, miss_rate))
    else:
        return CandidateRows(rows.features, candidates)
    return CandidateRows(rows.features, candidates, np.where(is_verified, verified, scaled_likelihood(log_likelihood)))
