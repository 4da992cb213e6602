"""The guarantees, applied to resolved rows: which can be accepted unseen, and a set of labels for each."""

from typing import TypedDict

import numpy as np

from candor.labels.guarantees import accept_threshold, checks_that_would_help, coverage_threshold, fewest_to_accept
from candor.labels.resolution import Resolution
from candor.tabular.data import NO_CLASS, UNKNOWN, LabelData


class Backing(TypedDict):
    """Counts of rows."""

    sample: int  # the random true labels behind the guarantee
    on_trust: int  # with one candidate, and so outside it
    not_random: int  # true labels that cannot back it
    without_class: int  # in the sample, and answered with "Can't tell" or "None of these"


class Acceptance(Backing):
    precision: float
    threshold: float | None  # None if no probability is high enough
    accepted: int
    to_review: int
    fewest: int  # the smallest sample that could show that precision
    ambiguous_share: float
    would_help: tuple[int, int] | None  # further checks, and the rows that they would add


class LabelSets(Backing):
    coverage: float
    threshold: float
    mean_size: float
    holds: bool  # False if even all the candidates miss the truth too often
    lacks_classes: bool  # True if the rows `without_class` alone are too many for that coverage


class Decisions:
    """A lone candidate is taken on trust, unless there is reason to think that sets can miss the truth.

    A random check that names no class counts against each guarantee: the label of a row of no class is wrong, and that
    of an undecided row may be.
    """

    def __init__(self, data: LabelData, resolution: Resolution) -> None:
        self.data, self.probabilities, self.confined = data, resolution.probabilities, resolution.confined
        candidates, known = data.rows.candidates, data.labels != UNKNOWN
        self.sets_hold = bool(candidates[known, data.labels[known]].all())
        self.trusts_sets = self.confined and self.sets_hold and NO_CLASS not in data.answers
        self.ambiguous = (candidates.sum(axis=1) > 1) | (not self.trusts_sets)
        self.unverified, self.sample = data.answers == UNKNOWN, self.ambiguous & data.random_sample
        self.has_class = known[self.sample]
        self.backing = Backing(
            sample=int(self.sample.sum()),
            on_trust=int((~self.ambiguous & self.unverified).sum()),
            not_random=int((known & ~data.random_sample).sum()),
            without_class=int((~self.has_class).sum()),
        )

    def accept(self, precision: float) -> tuple[np.ndarray, Acceptance]:
        """(n,) bool: rows among which at least that share of the labels is right."""
        top, sample = self.probabilities.max(axis=1), self.sample
        right = (self.probabilities.argmax(axis=1) == self.data.labels)[sample]
        threshold = accept_threshold(top[sample], right, precision)
        accept, others = ~self.ambiguous | (top >= threshold), top[self.ambiguous & ~sample]
        return accept, Acceptance(
            **self.backing,
            precision=precision,
            threshold=threshold if np.isfinite(threshold) else None,
            accepted=int((accept & self.unverified).sum()),
            to_review=int((~accept & self.unverified).sum()),
            fewest=fewest_to_accept(precision),
            ambiguous_share=float(self.ambiguous.mean()),
            would_help=checks_that_would_help(top[sample], right, others, precision, has_class=self.has_class),
        )

    def label_sets(self, coverage: float) -> tuple[np.ndarray, LabelSets]:
        """(n, K) bool: sets that hold the truth that often."""
        of_the_truth = np.where(self.has_class, self.probabilities[self.sample, self.data.labels[self.sample]], -np.inf)
        threshold = coverage_threshold(of_the_truth, coverage)
        lacks_classes, threshold = threshold < 0, max(threshold, 0.0)
        members = (self.probabilities >= threshold) & (self.data.rows.candidates | (not self.confined))
        members[np.arange(len(members)), self.probabilities.argmax(axis=1)] = True
        return members, LabelSets(
            **self.backing,
            coverage=coverage,
            threshold=threshold,
            mean_size=float(members[self.unverified].sum() / max(1, self.unverified.sum())),
            holds=not lacks_classes and (threshold > 0 or self.sets_hold or not self.confined),
            lacks_classes=lacks_classes,
        )
