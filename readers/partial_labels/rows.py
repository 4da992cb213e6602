"""Checks arrays of features and candidate sets."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from candor.errors import CandorError, Notice, listed, refusal
from candor.tabular.data import UNKNOWN, CandidateRows, EmptySets, LabelData
from candor.tabular.inputs import Inputs, vectors_of
from candor.tabular.limits import LARGEST, check_size
from candor.tabular.pixels.columns import PixelEncoding
from candor.tabular.pixels.pictures import Pictures, are_pictures
from candor.tabular.tuning import TunableRows

__all__ = ["CandidateRows", "checked_data"]

MOST_CLASSES = 5000
CHECK_THE_SETS = Notice(
    "Check that `dataset.candidates` names the right column, and that `dataset.candidate_separator` splits it.",
    python="Check that y holds the sets, and that `dataset.candidate_separator` splits them.",
)


def checked_data(
    features: Any,
    candidates: np.ndarray,
    labels: np.ndarray | None = None,
    *,
    source: str,
    empty_sets: EmptySets = "error",
    lines: list[int] | None = None,
    ids: list[str] | None = None,
) -> LabelData:
    """Check raw arrays, and return them as a data set.

    Args:
        features: (n, d), finite. Or pictures: an array (n, H, W), (n, C, H, W) or (n, H, W, C), or a Dataset.
        candidates: (n, K), true where a class is in the row's set.
        labels: (n,) true class numbers, and −1 where unknown. They only measure.
        source: What messages call the data.
        empty_sets: Refuse a row without candidates, drop it, or allow it every class.
        lines: Where each row is in a file, for messages. By default rows count from 1.
        ids: The rows' names; by default their numbers from 1.
    """

    def where(rows: Any) -> str:
        return listed(np.flatnonzero(rows) + 1, "row") if lines is None else listed(np.array(lines)[rows], "line")

    if not isinstance(features, Inputs):
        features = Pictures.of(features) if are_pictures(features) else np.array(features, dtype=np.float32, order="C")
    candidates = np.array(candidates, dtype=bool, order="C")
    labels = np.full(len(features), UNKNOWN) if labels is None else np.asarray(labels, dtype=np.int64)
    if not len(features) == len(candidates) == len(labels):
        raise CandorError(
            f"{source} has {len(features)} rows of features, {len(candidates)} candidate sets and "
            f"{len(labels)} labels. Give one of each for every row."
        )
    check_classes(len(features), candidates.shape[1], source=source)
    if isinstance(features, np.ndarray | TunableRows):
        _check_values(vectors_of(features), source, where)
    empty: Any = ~candidates.any(axis=1)
    if empty.any() and empty_sets == "error":
        template = (
            "{source} has no candidate label in {at}. Set `dataset.empty_sets=drop` to leave such rows out, or "
            "`dataset.empty_sets=unlabelled` to have the model label them."
        )
        raise refusal(template, source=source, at=where(empty))
    candidates[empty] = True
    kept = np.flatnonzero(~empty | (empty_sets != "drop"))
    fate = "left out of the fit and left unresolved" if empty_sets == "drop" else "left unlabelled"
    return LabelData(
        rows=CandidateRows(features, candidates).take(kept if len(kept) < len(features) else np.s_[:]),
        classes=list(map(str, range(1, candidates.shape[1] + 1))),
        ids=ids or list(map(str, range(1, len(features) + 1))),
        labels=labels[kept],
        kept=kept,
        encoding=PixelEncoding(names=[], format=features.format) if isinstance(features, Pictures) else None,
        is_blank=empty if empty.any() and empty_sets == "unlabelled" else None,
        notices=[f"Without candidates, and so {fate}: {where(empty)}."] if empty.any() else [],
    )


def _check_values(features: np.ndarray, source: str, where: Callable[[Any], str]) -> None:
    check_size(*features.shape, source=source)
    if not np.isfinite(largest := np.maximum(features.max(initial=0), -features.min(initial=0))):
        unusable = ~np.isfinite(features).all(axis=1)
        raise CandorError(f"{source} has a missing or infinite feature in {where(unusable)}. Fill it in or remove it.")
    if largest > LARGEST:
        huge = (np.abs(features) > LARGEST).any(axis=1)
        raise CandorError(
            f"{source} has a feature beyond ±{LARGEST:g} in {where(huge)}. If it means missing, write NaN."
        )


def matrix_data(
    features: np.ndarray, sets: np.ndarray, labels: np.ndarray | None, *, source: str, empty_sets: EmptySets
) -> LabelData:
    """Like `checked_data`, but a missing value is filled with its column's median."""
    if are_pictures(features):
        return checked_data(features, sets, labels, source=source, empty_sets=empty_sets)
    missing, notices = np.isnan(features), []
    medians = np.nanmedian(np.where(missing.all(axis=0), 0, features), axis=0)
    if missing.any():
        features = np.where(missing, medians, features)
        notices.append(f"Filled {missing.sum():,} missing values with their column's median.")
    data = checked_data(features, sets, labels, source=source, empty_sets=empty_sets)
    filled = {int(n): np.flatnonzero(missing[data.kept, n]) for n in np.flatnonzero(missing.any(axis=0))}
    return replace(data, medians=medians, missing_rows=filled, notices=notices + data.notices)


def check_classes(rows: int, classes: int, *, source: str) -> None:
    if not 2 <= classes <= MOST_CLASSES:
        problem = f"{source} has {classes:,} classes, and Candor takes 2 to {MOST_CLASSES:,}."
        raise refusal("{problem} {remedy}", problem=problem, remedy=CHECK_THE_SETS)
    check_size(rows, classes, source=source, unit="classes")
