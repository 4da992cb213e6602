"""Rows whose candidate set a feature dictates, as a word dictates its possible parts of speech."""

import numpy as np
from scipy import sparse

from candor.baselines.partial_labels.linear import Clpl
from candor.contracts import FitContext
from candor.evaluation.blocks import by_rows
from candor.evaluation.partial_labels import best_candidate
from candor.labels.classical import one_hot
from candor.tabular.data import CandidateRows

_FEWEST_ROWS = 5
_AGREEMENT = 0.95


def with_dictated_sets_settled(rows: CandidateRows, context: FitContext) -> CandidateRows:
    """If most ambiguous rows are dictated, each of those keeps only the candidate that a linear model prefers.

    That model cannot learn a word by heart, so it has to go by what the candidates look like in other sets.
    """
    dictated, ambiguous = dictated_rows(rows.features, rows.candidates), _is_ambiguous(rows.candidates).sum()
    if 2 * dictated.sum() <= ambiguous:
        return rows
    context.notes["dictated_share"] = float(dictated.sum() / ambiguous)
    candidates, classes = rows.candidates.copy(), rows.candidates.shape[1]
    guesses = by_rows(Clpl().fit(rows, context).predict_proba, rows.features[dictated], width=classes)
    guesses = guesses * rows.likelihood_or_sets[dictated]
    candidates[dictated] = one_hot(best_candidate(guesses, candidates[dictated]), classes)
    likelihood = None if rows.likelihood is None else np.where(dictated[:, None], candidates, rows.likelihood)
    return CandidateRows(rows.features, candidates, likelihood)


def dictated_rows(features: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """(n,) bool: the ambiguous rows with a nonzero feature whose rows nearly all have that same set.

    Such rows never meet another set, so −log p(S) is content with any one candidate for all of them.
    """
    _, set_of = np.unique(np.packbits(candidates, axis=1), axis=0, return_inverse=True)
    set_of, uses = set_of.ravel(), np.count_nonzero(features, axis=0)
    columns = np.flatnonzero((uses >= _FEWEST_ROWS) & (uses <= len(features) / 2))
    rows, active = np.nonzero((features != 0)[:, columns])
    counts = sparse.csr_array((np.ones(len(rows)), (active, set_of[rows])), shape=(len(columns), set_of.max() + 1))
    dictated = np.zeros(len(features), dtype=bool)
    if len(rows):
        agreeing, shares = counts[active, set_of[rows]], np.bincount(set_of) / len(set_of)
        # The rows of a rare feature may all have a common set by luck.
        is_beyond_luck = len(columns) * shares[set_of[rows]] ** agreeing < 1
        dictated[rows[(agreeing >= _AGREEMENT * uses[columns][active]) & is_beyond_luck]] = True
    return dictated & _is_ambiguous(candidates)


def _is_ambiguous(candidates: np.ndarray) -> np.ndarray:
    """A row that allows every class is unlabelled: the loss ignores it, so a guess would only add errors."""
    return (candidates.sum(axis=1) > 1) & ~candidates.all(axis=1)
