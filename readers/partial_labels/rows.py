"""Rows with candidate sets. What a method is given has no place for a true label."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from candor.errors import CandorError, listed
from candor.readers.sheets.features import LARGEST, FeatureEncoding, check_size

__all__ = ["CandidateRows", "checked_data"]

UNKNOWN = -1  # the true label of a row that has none
MOST_CLASSES = 5000

EmptySets = Literal["error", "drop", "unlabelled"]


@dataclass(frozen=True)
class CandidateRows:
    """What a partial-label method learns from.

    Args:
        features: (n, d) float32.
        candidates: (n, K) bool, with at least one in each row.
    """

    features: np.ndarray
    candidates: np.ndarray

    def __len__(self) -> int:
        return len(self.features)

    def take(self, index: np.ndarray | slice) -> Self:
        return type(self)(self.features[index], self.candidates[index])


@dataclass(frozen=True, kw_only=True)
class PartialLabelData:
    """A whole data set. `labels` serve evaluation only."""

    rows: CandidateRows
    labels: np.ndarray  # (n,) class numbers, or UNKNOWN
    classes: list[str]
    ids: list[str]  # of all input rows, dropped ones too
    kept: np.ndarray  # (n,) the places of `rows` among them
    groups: np.ndarray | None = None  # (n,) rows with the same number stay in one fold
    encoding: FeatureEncoding | None = None  # for a table with named columns
    medians: np.ndarray | None = None  # for a matrix: what fills its gaps
    columns: dict[str, list[str]] = field(default_factory=dict)  # the columns or variables read, by role
    remarks: list[str] = field(default_factory=list)  # what the reader did, for the user

    @classmethod
    def of(cls, rows: CandidateRows) -> Self:
        """Without true labels, and with rows and classes named by their numbers from 1."""
        ids, classes = ([str(number + 1) for number in range(count)] for count in rows.candidates.shape)
        return cls(rows=rows, labels=np.full(len(rows), UNKNOWN), classes=classes, ids=ids, kept=np.arange(len(rows)))

    def counted(self, source: str) -> Self:
        """With its sizes as the first remark."""
        rows, features = self.rows.features.shape
        read = f"Read {rows:,} rows, {features:,} features and {len(self.classes):,} classes from {source}."
        return replace(self, remarks=[read, *self.remarks])

    def unlabelled_part(self, index: np.ndarray) -> Self:
        return replace(
            self,
            rows=self.rows.take(index),
            labels=np.full(len(index), UNKNOWN),
            kept=self.kept[index],
            groups=None if self.groups is None else self.groups[index],
        )


def checked_data(
    features: np.ndarray,
    candidates: np.ndarray,
    labels: np.ndarray | None = None,
    *,
    source: str,
    empty_sets: EmptySets = "error",
    lines: list[int] | None = None,
) -> PartialLabelData:
    """Check raw arrays, and return them as a data set.

    Args:
        features: (n, d), finite.
        candidates: (n, K), true where a class is in the row's set.
        labels: (n,) true class numbers, and −1 where unknown. They only measure.
        source: What messages call the data.
        empty_sets: Refuse a row without candidates, drop it, or allow it every class.
        lines: Where each row is in a file, for messages. By default rows count from 1.
    """

    def where(rows: Any) -> str:
        return listed(np.flatnonzero(rows) + 1, "row") if lines is None else listed(np.array(lines)[rows], "line")

    features = np.ascontiguousarray(features, dtype=np.float32)
    candidates = np.array(candidates, dtype=bool, order="C")
    labels = np.full(len(features), UNKNOWN) if labels is None else np.asarray(labels, dtype=np.int64)
    if not len(features) == len(candidates) == len(labels):
        raise CandorError(
            f"{source} has {len(features)} rows of features, {len(candidates)} candidate sets and "
            f"{len(labels)} labels. Give one of each for every row."
        )
    check_size(*features.shape, source=source)
    check_classes(len(features), candidates.shape[1], source=source)
    if (unusable := ~np.isfinite(features).all(axis=1)).any():
        raise CandorError(f"{source} has a missing or infinite feature in {where(unusable)}. Fill it in or remove it.")
    if (huge := (features.max(axis=1, initial=0) > LARGEST) | (features.min(axis=1, initial=0) < -LARGEST)).any():
        raise CandorError(f"{source} has a feature beyond ±{LARGEST:g} in {where(huge)}. If it marks a gap, write NaN.")
    empty = ~candidates.any(axis=1)
    if empty.any() and empty_sets == "error":
        raise CandorError(
            f"{source} has no candidate label in {where(empty)}. Set dataset.empty_sets=drop to leave such rows "
            "out, or dataset.empty_sets=unlabelled to allow them every class."
        )
    candidates[empty] = True
    kept = np.flatnonzero(~empty | (empty_sets != "drop"))
    fate = "left out of the fit and left unresolved" if empty_sets == "drop" else "allowed every class"
    return replace(
        PartialLabelData.of(CandidateRows(features, candidates)),
        rows=CandidateRows(features[kept], candidates[kept]),
        labels=labels[kept],
        kept=kept,
        remarks=[f"Without candidates, and so {fate}: {where(empty)}."] if empty.any() else [],
    )


def check_classes(rows: int, classes: int, *, source: str) -> None:
    if not 2 <= classes <= MOST_CLASSES:
        raise CandorError(
            f"{source} has {classes:,} classes, and Candor takes 2 to {MOST_CLASSES:,}. Check that dataset.candidates "
            "names the right column, and that dataset.candidate_separator splits it."
        )
    check_size(rows, classes, source=source)
