"""Rows with candidate sets. What a method is given has no place for a true label."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from candor.tabular.encodings import FeatureEncoding
from candor.tabular.inputs import vectors_of
from candor.tabular.pixels.columns import PixelEncoding
from candor.tabular.schema import Schema
from candor.tabular.tuning import TunableRows
from candor.tabular.votes import Votes

UNKNOWN = -1  # the true label of a row that has none
UNDECIDED = -2  # the answer "Can't tell"
NO_CLASS = -3  # the answer "None of these"

EmptySets = Literal["error", "drop", "unlabelled"]
Layout = Literal["sets", "indicators", "votes", "counts"]


@dataclass(frozen=True)
class CandidateRows:
    """What a partial-label method learns from.

    Args:
        features: (n, d) float32. A method that sets `takes_pictures` gets `Pictures` instead.
        candidates: (n, K) bool, with at least one in each row.
        likelihood: (n, K) float32, L: the chance of what was said of a row, were it of each class, scaled to a largest
            of 1. It is there for votes and for sets that may miss the truth. A method is free to ignore it.
    """

    features: Any
    candidates: np.ndarray
    likelihood: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.features)

    def take(self, index: np.ndarray | slice) -> Self:
        likelihood = None if self.likelihood is None else self.likelihood[index]
        return type(self)(self.features[index], self.candidates[index], likelihood)

    @property
    def likelihood_or_sets(self) -> np.ndarray:
        """L, of which the sets are the case of zeros and ones."""
        return self.candidates if self.likelihood is None else self.likelihood


@dataclass(frozen=True)
class Checks:
    """The labels that someone has verified."""

    labels: np.ndarray  # (n,) class numbers, UNDECIDED or NO_CLASS; UNKNOWN for a row without an answer
    chosen: np.ndarray  # (n,) bool: it is not known to be part of a random sample

    @property
    def is_random(self) -> np.ndarray:
        return (self.labels != UNKNOWN) & ~self.chosen


@dataclass(frozen=True, kw_only=True)
class Shown:
    """What an annotator needs to judge a row."""

    values: dict[str, Any]  # an array over all input rows, by column
    pictures: list[str]  # those of the columns that name files
    table: Path
    hashes: np.ndarray  # of all input rows, by which a check finds its row again


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How the answers were read, so that a model reads those of new rows alike."""

    layout: Layout
    columns: dict[str, str]  # those with the answers, each with the class that it would stand for
    abstain: list[str] = field(default_factory=list)  # the answers that are no vote
    has_all_classes: bool = False  # the user listed them, so any other answer is no vote


@dataclass(frozen=True)
class Unlabelled:
    """Rows without an answer. No fit sees them, but they are resolved and can be checked like the others."""

    whole: "LabelData"  # the data with them
    is_aside: np.ndarray  # bool, for each of its rows


@dataclass(frozen=True, kw_only=True)
class LabelData:
    """A whole data set. `labels` serve evaluation only; a user's `checks` also correct the other rows' labels."""

    rows: CandidateRows
    labels: np.ndarray  # (n,) class numbers, or UNKNOWN
    classes: list[str]
    ids: list[str]  # of all input rows, dropped ones too
    kept: np.ndarray  # (n,) the places of `rows` among them
    groups: np.ndarray | None = None  # (n,) rows with the same number stay in one fold
    encoding: FeatureEncoding | PixelEncoding | None = None  # for a table with named columns, and for pictures
    medians: np.ndarray | None = None  # for a matrix: what fills its missing values
    missing_rows: dict[int, np.ndarray] = field(default_factory=dict)  # the rows that were filled in, by feature
    columns: dict[str, list[str]] = field(default_factory=dict)  # the columns or variables read, by role
    schema: Schema | None = None  # for a user's own data
    notices: list[str] = field(default_factory=list)  # what the reader did, for the user
    votes: Votes | None = None  # if the sets are those of several annotators' answers
    checks: Checks | None = None
    shown: Shown | None = None
    leaves: dict[str, list[str]] = field(default_factory=dict)  # of each coarse label
    is_declared_random: bool = False  # the user says that the rows with a true label were drawn at random
    reading: Reading | None = None
    is_blank: np.ndarray | None = None  # (n,) bool: the rows that allow every class for want of an answer
    unlabelled: Unlabelled | None = None  # those rows, once they are set aside
    checks_train: bool = False  # the fits learn from `checks`
    strata: np.ndarray | None = None  # for all input rows: the group whose class shares are wanted

    @classmethod
    def of(cls, rows: CandidateRows) -> Self:
        """Without true labels, and with rows and classes named by their numbers from 1."""
        ids, classes = ([str(number + 1) for number in range(count)] for count in rows.candidates.shape)
        return cls(rows=rows, labels=np.full(len(rows), UNKNOWN), classes=classes, ids=ids, kept=np.arange(len(rows)))

    @property
    def answers(self) -> np.ndarray:
        """(n,) the labels of `checks`, and UNKNOWN for the other rows."""
        return np.full(len(self.rows), UNKNOWN) if self.checks is None else self.checks.labels

    @property
    def verified(self) -> np.ndarray:
        """(n,) those of the `answers` that are classes, and UNKNOWN for the other rows."""
        return np.maximum(self.answers, UNKNOWN)

    @property
    def truth(self) -> np.ndarray:
        """(n,) `labels`, with the random checks that name no class. Dropping those would leave only the easy rows."""
        if self.checks is None:
            return self.labels
        return np.where((self.labels == UNKNOWN) & self.checks.is_random, self.checks.labels, self.labels)

    @property
    def training_labels(self) -> np.ndarray:
        """(n,) the verified labels that the fits learn from."""
        return self.verified if self.checks_train else np.full(len(self.rows), UNKNOWN)

    @property
    def random_checks(self) -> np.ndarray:
        """(n,) the verified labels of rows that were drawn at random."""
        return self.verified if self.checks is None else np.where(self.checks.is_random, self.verified, UNKNOWN)

    @property
    def whole(self) -> "LabelData":
        """With the unlabelled rows."""
        return self if self.unlabelled is None else self.unlabelled.whole

    @property
    def random_sample(self) -> np.ndarray:
        """(n,) bool: the rows whose `truth` may back a guarantee."""
        known = self.truth != UNKNOWN
        if self.is_declared_random or known.all():
            return known
        return np.zeros_like(known) if self.checks is None else self.checks.is_random

    @cached_property
    def favourites(self) -> np.ndarray:
        """(n, K) bool: the candidates, or the classes with the most votes. The union of many votes says nothing."""
        if self.votes is None:
            return self.rows.candidates
        counts = self.votes.counts()
        return counts >= counts.max(axis=1, keepdims=True) - 1e-9

    def with_unlabelled_aside(self) -> Self:
        """Without the blank rows in `rows`, bar those with a verified label that trains."""
        if self.is_blank is None or not (aside := self.is_blank & (self.training_labels == UNKNOWN)).any():
            return self
        stay, place = np.flatnonzero(~aside), np.cumsum(~aside) - 1
        return replace(
            self.unlabelled_part(stay),
            labels=self.labels[stay],
            missing_rows={feature: place[rows[~aside[rows]]] for feature, rows in self.missing_rows.items()},
            checks=self.checks and Checks(self.checks.labels[stay], self.checks.chosen[stay]),
            unlabelled=Unlabelled(self, aside),
        )

    @property
    def sizes(self) -> str:
        rows, features = len(self.rows), self.rows.features
        if isinstance(self.encoding, PixelEncoding):
            return f"{rows:,} pictures of {self.encoding.format}, and {len(self.classes):,} classes"
        return f"{rows:,} rows, {features.shape[1]:,} features and {len(self.classes):,} classes"

    def counted(self, source: str) -> Self:
        """With its sizes and its schema as the first notices."""
        read = f"Read {self.whole.sizes} from {source}."
        return replace(self, notices=[read, *(self.schema.lines() if self.schema else ()), *self.notices])

    def filled_from(self, training: np.ndarray) -> Self:
        """With each missing value filled by the median of those rows alone."""
        if not self.missing_rows:
            return self
        features = vectors_of(given := self.rows.features).copy()
        for feature, rows in self.missing_rows.items():
            known = features[np.setdiff1d(training, rows), feature]
            features[rows, feature] = np.median(known) if len(known) else 0
        filled = given.with_vectors(features) if isinstance(given, TunableRows) else features
        return replace(self, rows=replace(self.rows, features=filled), missing_rows={})

    def unlabelled_part(self, index: np.ndarray) -> Self:
        return replace(
            self,
            rows=self.rows.take(index),
            labels=np.full(len(index), UNKNOWN),
            kept=self.kept[index],
            missing_rows={},
            groups=None if self.groups is None else self.groups[index],
            votes=self.votes and self.votes.take(index),
            checks=None,
            shown=None,
            is_blank=None,
            unlabelled=None,
        )
