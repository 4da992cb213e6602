"""Verified labels correct the other rows' labels, through a small softmax regression on what is known of each row.

With q the posterior before any check, the corrected logits are log q + Σ_f w_f log q_f + b + q B + Σ_j v_j [j voted for
the class] / √m, for m votes. The q_f are q itself, the classifier's probabilities and the aggregator's other opinions.
The weights minimise the cross-entropy on the random checks plus 0.7 ‖w‖² + 3 ‖b‖² + ‖B‖² + 0.5 ‖v‖², and B has a rank
of at most 30. Each checked row is graded by a fit on the other nine tenths.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from scipy import sparse
from scipy.special import log_softmax, softmax

from candor.labels.classical import one_hot
from candor.tabular.votes import Votes

_FLOOR = 0.01  # added to each probability, so that the checks can overrule any opinion
_MOST_DIRECTIONS = 30  # the rank of B
_FOLDS = 10
_MOST_VALUES = 200_000  # of rows × classes in one fit
# The ridge penalties on w, b, B and v.
_PENALTIES = np.array([0.7, 3.0, 1.0, 0.5])


@dataclass(frozen=True, kw_only=True)
class Opinions:
    """What is known of n rows before any verified label counts."""

    posterior: np.ndarray  # (n, K) q, which is 0 for a class that is ruled out
    others: list[np.ndarray]  # each (n, K): the posteriors of a classifier, of an aggregator's parts, and so on
    votes: Votes | None
    allowed: np.ndarray  # (n, K) bool

    def take(self, rows: np.ndarray) -> Self:
        others, votes = [other[rows] for other in self.others], self.votes and self.votes.take(rows)
        return type(self)(posterior=self.posterior[rows], others=others, votes=votes, allowed=self.allowed[rows])


@dataclass(frozen=True, kw_only=True)
class Correction:
    """The logits are log q + Σ_f w_f log q_f + b + q B + Σ_j v_j [j voted for the class] / √m, for m votes.

    With all weights at 0, where the penalties pull them, q stays as it is.
    """

    opinion_weights: np.ndarray  # (1 + F,) w, for q and each other opinion
    bias: np.ndarray  # (K,) b
    directions: np.ndarray  # (K, r) and
    confusion: np.ndarray  # (r, K), whose product is B
    annotators: list[str]
    annotator_weights: np.ndarray  # (annotators,) v

    @classmethod
    def fit(cls, opinions: Opinions, labels: np.ndarray) -> Self:
        """`labels` (n,) are the rows' true classes, which must be allowed."""
        classes, votes = opinions.posterior.shape[1], opinions.votes
        directions = np.linalg.svd(opinions.posterior, full_matrices=False)[2][:_MOST_DIRECTIONS].T
        annotators = [] if votes is None else np.array(votes.annotators)[votes.per_annotator > 0].tolist()
        design, truth = _Design(opinions, directions, annotators), one_hot(labels, classes)
        sizes = 1 + len(opinions.others), classes, directions.size, len(annotators)
        scale = np.repeat(_PENALTIES**-0.5, sizes)

        def parts(scaled: np.ndarray) -> list[np.ndarray]:
            return np.split(scale * scaled, np.cumsum(sizes)[:-1])

        def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            log_p = log_softmax(design.logits(*parts(scaled)), axis=1)
            return scaled @ scaled - log_p[truth].sum(), 2 * scaled + scale * design.gradient(np.exp(log_p) - truth)

        best = scipy.optimize.minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", tol=1e-7)
        w, b, confusion, v = parts(best.x)
        return cls(
            opinion_weights=w,
            bias=b,
            directions=directions,
            confusion=confusion.reshape(-1, classes),
            annotators=annotators,
            annotator_weights=v,
        )

    def __call__(self, opinions: Opinions) -> np.ndarray:
        """The corrected posterior (n, K)."""
        weights = self.opinion_weights, self.bias, self.confusion, self.annotator_weights
        return softmax(_Design(opinions, self.directions, self.annotators).logits(*weights), axis=1)

    def reordered(self, order: list[int]) -> Self:
        """With its class number `order[k]` as its k-th."""
        return replace(
            self, bias=self.bias[order], directions=self.directions[order], confusion=self.confusion[:, order]
        )


class _Design:
    """The inputs of the regression."""

    def __init__(self, opinions: Opinions, directions: np.ndarray, annotators: list[str]) -> None:
        posterior, self.shape = opinions.posterior, opinions.posterior.shape
        floor = _FLOOR * min(1, 10 / self.shape[1])  # or many classes together would hold much of the probability
        self.logs = np.log(np.stack([posterior, *opinions.others]) + floor)
        self.start = np.where(opinions.allowed, self.logs[0], -np.inf)
        self.along = posterior @ directions
        self.said = sparse.csr_array((posterior.size, len(annotators)))
        if (votes := opinions.votes) is not None:
            vote, annotator = votes.vote_of_mark, votes.annotators_among(annotators)
            is_known, cell = annotator[vote] >= 0, votes.item[vote] * votes.classes + votes.answers.indices
            marks = (votes.per_item[votes.item] ** -0.5 / votes.sizes)[vote][is_known]
            self.said = sparse.coo_array((marks, (cell[is_known], annotator[vote][is_known])), self.said.shape)

    def logits(self, w: np.ndarray, b: np.ndarray, confusion: np.ndarray, v: np.ndarray) -> np.ndarray:
        by_votes = np.reshape(self.said @ v, self.shape)
        return self.start + np.tensordot(w, self.logs, 1) + b + self.along @ confusion.reshape(-1, len(b)) + by_votes

    def gradient(self, errors: np.ndarray) -> np.ndarray:
        """For w, b, B and v in turn, from that for the logits."""
        parts = np.tensordot(self.logs, errors), errors.sum(axis=0), self.along.T @ errors, self.said.T @ errors.ravel()
        return np.concatenate([np.ravel(part) for part in parts])


def cross_fitted(opinions: Opinions, labels: np.ndarray) -> tuple[np.ndarray, Correction]:
    """The corrected posterior of the verified rows themselves, and the correction for all other rows.

    Each verified row is corrected by a fit on other rows, so that no check grades itself.
    """
    rows, corrected = np.arange(len(labels)), np.empty_like(opinions.posterior)
    used = np.random.default_rng(0).permutation(rows)[: max(100, _MOST_VALUES // opinions.posterior.shape[1])]
    for fold in range(_FOLDS):
        training = used[used % _FOLDS != fold]
        held_out = rows[fold::_FOLDS]
        corrected[held_out] = Correction.fit(opinions.take(training), labels[training])(opinions.take(held_out))
    return corrected, Correction.fit(opinions.take(used), labels[used])
