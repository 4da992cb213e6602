"""Keeps copies of a row in one fold, where each would otherwise grade a model that has seen the others."""

from dataclasses import replace

import numpy as np
import pandas

from candor.errors import warning
from candor.tabular.data import LabelData
from candor.tabular.inputs import identities_of

_ENOUGH_TO_MATTER = 0.05
_SAMPLE = 2000


def with_copies_together(data: LabelData, *, folds: int) -> LabelData:
    """Rows that are equal only because their features take few values are independent, and are left alone."""
    features, sets = identities_of(data.rows.features), data.rows.candidates
    if data.groups is not None or not features.size:
        return data
    keys = _row_hashes(features)
    if len(pandas.unique(keys)) > (1 - _ENOUGH_TO_MATTER) * len(keys):
        return data
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[groups] != np.arange(len(keys)))
    some, ambiguous = features[first[:: max(1, len(first) // _SAMPLE)]], copies[sets[copies].sum(axis=1) > 1][:_SAMPLE]
    by_chance = len(keys) / 2 * np.prod([np.square(np.unique(c, return_counts=True)[1] / len(c)).sum() for c in some.T])
    have_equal_sets = len(ambiguous) >= 10 and (sets[ambiguous] == sets[first[groups[ambiguous]]]).all()
    are_rare_values = by_chance < len(copies) / len(keys) / 5 and not np.isin(some, (0, 1)).all()
    if not (have_equal_sets or are_rare_values):
        return data
    found = f"{len(copies):,} rows have the same features as an earlier one"
    if len(first) < 2 * folds:
        notice = warning(
            "{found}, so a model is graded on rows that it has seen, and its figures run high.", found=found
        )
        return replace(data, notices=[*data.notices, notice])
    groups = np.argsort(np.argsort(first))[groups]
    return replace(data, groups=groups, notices=[*data.notices, f"{found}. Equal rows stay in one fold."])


def _row_hashes(features: np.ndarray) -> np.ndarray:
    """A hash of each row's bits."""
    weights = np.random.default_rng(0).integers(2**63, size=features.shape[1], dtype=np.uint64) * 2 + 1
    step = max(1, 2**18 // features.shape[1])
    return np.concatenate([features[n : n + step].view(np.uint32) @ weights for n in range(0, len(features), step)])
