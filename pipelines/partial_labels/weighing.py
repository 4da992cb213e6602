"""What a fit is told of its training rows: their sets, the likelihood of what was said, and checked labels."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from candor.contracts import FitContext
from candor.labels.aggregation.dawid_skene import ROUNDS, Weighing
from candor.labels.base import one_hot
from candor.labels.kernels import kernel_ridge
from candor.labels.leave_one_out import best_sharpness
from candor.labels.likelihood import missing_sets, observed_miss_rate, overlap, scaled_likelihood
from candor.labels.scaling import Scaling
from candor.tabular.data import UNKNOWN, CandidateRows, LabelData
from candor.tabular.votes import Votes

_RIDGE = 1.0


def miss_rate_of(data: LabelData, given: float | None, rows: np.ndarray | slice = np.s_[:]) -> float:
    """ε, from the random checks among those rows unless it is given. The model of votes has no need of it."""
    if data.votes is not None or given is not None or data.checks is None:
        return (data.votes is None and given) or 0.0
    labels = np.where(data.checks.is_random, data.checks.labels, UNKNOWN)
    return observed_miss_rate(data.rows.candidates[rows], labels[rows])


def training_rows(
    rows: CandidateRows, votes: Votes | None, answers: np.ndarray | None, *, miss_rate: float, seed: int
) -> CandidateRows:
    """`answers` (n,) are the checked labels of those rows."""
    if votes is None and answers is None and not miss_rate:
        return rows
    certain = one_hot(np.full(len(rows), UNKNOWN) if answers is None else answers, rows.candidates.shape[1])
    is_checked, likelihood = certain.any(axis=1, keepdims=True), None
    if votes is not None and rows.features.size:
        likelihood = _of_votes(rows.features, votes, certain, seed)
    elif miss_rate:
        likelihood = scaled_likelihood(np.log(missing_sets(rows.candidates, miss_rate)))
    return replace(
        rows,
        candidates=np.where(is_checked, certain, rows.candidates),
        likelihood=None if likelihood is None else np.where(is_checked, certain, likelihood),
    )


def _of_votes(features: np.ndarray, votes: Votes, certain: np.ndarray, seed: int) -> np.ndarray:
    """Learns people's reliability together with a classifier (Raykar et al., 2010).

    That is a kernel regression, whose opinion of each row without the row's own votes has a closed form.
    """
    regression = kernel_ridge(Scaling.fit("sphere", features)(features), _RIDGE, FitContext(seed=seed))
    beliefs, is_checked = votes.shares(), certain.any(axis=1, keepdims=True)
    weighing = Weighing(votes, beliefs.mean(axis=0))
    for _ in range(ROUNDS):
        beliefs = np.where(is_checked, certain, beliefs)
        log_likelihood, scores = weighing.step(beliefs)[1], regression.leave_one_out(beliefs)
        sharpness, _ = best_sharpness(scores, scaled_likelihood(log_likelihood))
        beliefs = softmax(sharpness * scores + log_likelihood, axis=1)
    return scaled_likelihood(log_likelihood / overlap(scores, log_likelihood))
