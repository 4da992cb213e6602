"""Before a fit: what it is told of its training rows. That is their sets, their likelihood and any verified labels."""

import numpy as np

from candor.labels.classical import one_hot
from candor.labels.likelihood import observed_miss_rate, scaled_likelihood
from candor.labels.noise import Noise, has_single_labels, noise_before_a_fit
from candor.labels.options import ResolveOptions
from candor.tabular.data import NO_CLASS, CandidateRows, LabelData
from candor.tabular.inputs import vectors_of


def known_miss_rate(data: LabelData, given: float | None, rows: np.ndarray) -> float | None:
    """The share of sets that miss the truth: as given, or else among those rows' random checks, if checks train."""
    if data.votes is not None:  # a vote model already allows for wrong votes
        return 0.0
    if given is not None or not data.checks_train:
        return given
    return observed_miss_rate(data.rows.candidates[rows], data.random_checks[rows]) or None


def is_untaught(data: LabelData) -> np.ndarray:
    """(n,) bool: if checks train, the rows of no class. Their sets are wrong, so a fit is told nothing of them."""
    return (data.answers == NO_CLASS) & data.checks_train


def training_rows(
    rows: CandidateRows, places: np.ndarray, data: LabelData, options: ResolveOptions, *, seed: int, is_own: bool
) -> CandidateRows:
    """`rows`, which are those at `places` in `data`, with their likelihood. A label that trains replaces its set.

    Only a user's own labels are suspected of noise.
    """
    verified = one_hot(data.training_labels[places], len(data.classes))
    told = verified | is_untaught(data)[places, None]
    is_told = told.any(axis=1, keepdims=True)
    candidates = np.where(is_told, told, rows.candidates) if is_told.any() else rows.candidates
    noise = Noise((rate := known_miss_rate(data, options.miss_rate, places)) or 0.0)
    if rate is None and is_own and has_single_labels(rows.candidates):
        noise = noise_before_a_fit(rows, seed=seed)
    if data.votes is not None and rows.features.size:
        votes = data.votes.take(places)
        log_likelihood = options.chosen_aggregator.training_log_likelihood(
            votes, vectors_of(rows.features), verified, seed=seed
        )
    elif noise.rate:
        log_likelihood = np.log(noise.likelihood(rows.candidates))
    else:
        return CandidateRows(rows.features, candidates)
    return CandidateRows(rows.features, candidates, np.where(is_told, told, scaled_likelihood(log_likelihood)))
