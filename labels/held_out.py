"""Choices within one fit, by the likelihood of rows that were held out of it. None needs a true label."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import log_softmax, softmax

from candor.contracts import Classifier, FitContext, PartialLabelMethod
from candor.evaluation.partial_labels import cc_risk, log_of
from candor.labels.classical import normalised
from candor.tabular.data import CandidateRows

_PARTS = 5
_ENOUGH_ROWS = 200
_MOST_ROWS = 2000
_NOT_MISSED = 0.1  # a fit that lacks at most this share of the rows is not worth repeating on all
_MATCHING_ROUNDS = 20
_RARE = 1e-4
_LEAST_CHANCE = 1e-4  # so that no single row decides
_LEAST_ERROR = 0.005  # so that a steady lead counts only if it is also large enough to matter


@dataclass(frozen=True)
class Trial:
    """A learner's probabilities for the held-out rows, and the rest of its fit, which is run only if it is wanted."""

    probabilities: np.ndarray
    finish: Callable[[], Classifier]


@dataclass(frozen=True)
class HeldOut:
    """Disjoint parts of a fit's rows, each held out in turn. One fifth is enough unless the table is small."""

    parts: list[np.ndarray]
    count: int  # of all rows

    @classmethod
    def of(cls, rows: CandidateRows, context: FitContext, *, fewest_parts: int = _PARTS) -> Self:
        """A group stays in one part, or a learner would gain from knowing it by heart."""
        groups = _groups(len(rows), context)
        shuffled = np.random.default_rng(context.seed).permutation(groups.max() + 1)
        part_of = shuffled[groups] % max(fewest_parts, len(rows) // _MOST_ROWS)
        parts: list[np.ndarray] = []
        for number in np.unique(part_of):
            if sum(map(len, parts)) < _ENOUGH_ROWS:
                parts.append(np.flatnonzero(part_of == number))
        return cls(parts, len(rows))

    @property
    def rows(self) -> np.ndarray:
        return np.concatenate(self.parts)

    @property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The rows to train on and those to judge by, for each part."""
        return [(np.setdiff1d(np.arange(self.count), part), part) for part in self.parts]

    @property
    def needs_refit(self) -> bool:
        return len(self.parts) > 1 or len(self.parts[0]) > _NOT_MISSED * self.count

    def trial(self, method: PartialLabelMethod, rows: CandidateRows, context: FitContext) -> Trial:
        """Of a method that has nothing to choose by the held-out rows."""
        probabilities = []
        for train, part in self.splits:
            model = method.fit(rows.take(train), context)
            probabilities.append(model.predict_proba(rows.features[part]))
        return Trial(np.vstack(probabilities), lambda: method.fit(rows, context) if self.needs_refit else model)


def _groups(count: int, context: FitContext) -> np.ndarray:
    """Numbered from 0. Without enough groups to hold out, each row is its own."""
    data = getattr(context.datamodule, "data", None)
    if data is not None and data.groups is not None and len(data.groups) == count + len(context.validation or ()):
        groups = np.unique(data.groups[:count], return_inverse=True)[1]
        if groups.max() + 1 >= _PARTS:
            return groups
    return np.arange(count)


def calibrating_factor(scores: np.ndarray, likelihood: np.ndarray) -> tuple[float, float]:
    """The factor on held-out scores (n, K) that minimises −log Σ p L, and that minimum.

    One further row, of any class, keeps the factor finite where no held-out row is wrong.
    """

    def risk(log_factor: float) -> float:
        log_p = log_softmax(np.exp(log_factor) * scores, axis=1)
        return cc_risk(np.exp(log_p), likelihood) - float(log_p.mean()) / (len(scores) + 1)

    best = scipy.optimize.minimize_scalar(risk, bounds=(-2, 2), options={"xatol": 0.02})
    return float(np.exp(best.x)), float(best.fun)


def with_class_shares(probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The probabilities (n, K) with each class rescaled, so that their mean over the rows comes close to `shares`."""
    for _ in range(_MATCHING_ROUNDS):
        probabilities = normalised(probabilities * (shares + _RARE) / (probabilities.mean(axis=0) + _RARE))
    return probabilities


def weights_by_evidence(learners: list[np.ndarray], likelihood: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Weights (m,) ∝ prior × exp(z), where z is a learner's lead over the first in log-likelihood, in standard errors.

    The mixture of the greatest likelihood would also reward a worse learner for knowing which classes share sets,
    which says nothing of the true class.

    Args:
        learners: The probabilities (n, K) of each for the held-out rows.
        likelihood: (n, K), of those rows.
        prior: (m,), the weights of learners that do equally well.
    """
    logs = np.log([(p * likelihood).sum(axis=1).clip(min=_LEAST_CHANCE) for p in learners])
    leads = logs - logs[0]
    errors = leads.std(axis=1) / np.sqrt(leads.shape[1])
    return softmax(log_of(prior) + leads.mean(axis=1) / errors.clip(min=_LEAST_ERROR))
