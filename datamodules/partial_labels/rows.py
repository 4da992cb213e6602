"""Rows with candidate sets. What a method is given has no place for a true label."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from candor.errors import CandorError

UNKNOWN = -1  # the true label of a row that has none


@dataclass(frozen=True)
class CandidateRows:
    features: np.ndarray  # (n, d) float32
    candidates: np.ndarray  # (n, K) bool

    def __len__(self) -> int:
        return len(self.features)

    def take(self, index: np.ndarray) -> Self:
        return type(self)(self.features[index], self.candidates[index])


@dataclass(frozen=True)
class PartialLabelData:
    """A whole data set. `labels` serve evaluation only."""

    rows: CandidateRows
    labels: np.ndarray  # (n,) class numbers, or UNKNOWN
    classes: list[str]


def checked_data(
    features: np.ndarray,
    candidates: np.ndarray,
    labels: np.ndarray | None = None,
    *,
    source: str,
    empty_sets: str = "error",
) -> PartialLabelData:
    """Check raw arrays. Rows without a candidate are an `error`, or to `drop`, or count as `unlabelled`."""
    features = np.ascontiguousarray(features, dtype=np.float32)
    candidates = np.array(candidates, dtype=bool, order="C")
    labels = np.full(len(features), UNKNOWN) if labels is None else np.asarray(labels, dtype=np.int64)
    if not len(features) == len(candidates) == len(labels):
        raise CandorError(
            f"{source} has {len(features)} rows of features, {len(candidates)} candidate sets and "
            f"{len(labels)} labels. Give one of each for every row."
        )
    if len(unusable := np.flatnonzero(~np.isfinite(features).all(axis=1))):
        raise CandorError(
            f"{source} has a missing or infinite feature in {name_rows(unusable + 1)}. Fill it in or remove the row."
        )
    empty = ~candidates.any(axis=1)
    if empty.any() and empty_sets == "error":
        raise CandorError(
            f"{source} has no candidate label in {name_rows(np.flatnonzero(empty) + 1)}. Set "
            "dataset.empty_sets=drop to leave such rows out, or dataset.empty_sets=unlabelled to allow them "
            "every class."
        )
    candidates[empty] = True
    keep = ~empty if empty_sets == "drop" else np.ones_like(empty)
    classes = [str(number) for number in range(candidates.shape[1])]
    return PartialLabelData(CandidateRows(features[keep], candidates[keep]), labels[keep], classes)


def name_rows(numbers: np.ndarray, *, unit: str = "row") -> str:
    """'row 2', or 'rows 2, 5, 6, 7, 9 and 12 more'."""
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"{unit}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"
