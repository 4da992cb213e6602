"""A saved partial-label model, and the columns in which resolved labels are reported."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from candor.contracts import Classifier
from candor.errors import CandorError
from candor.evaluation.blocks import by_rows
from candor.labels.calibration import Temperatures
from candor.labels.correction import Correction
from candor.labels.likelihood import Likelihood
from candor.labels.resolution import opinions
from candor.readers.partial_labels.aligning import aligned
from candor.readers.partial_labels.new_rows import KnownColumns
from candor.readers.partial_labels.objects import as_rows
from candor.readers.partial_labels.sets import Sets
from candor.tabular.data import Reading
from candor.tabular.encodings import FeatureEncoding
from candor.tabular.frames import from_python, has_named_columns
from candor.tabular.pixels.columns import PixelEncoding
from candor.tabular.pixels.pictures import Pictures, are_pictures
from candor.tabular.schema import Schema
from candor.tabular.votes import Votes

__all__ = ["LabelModel"]


@dataclass(frozen=True, kw_only=True)
class LabelModel:
    """A classifier with all that it takes to apply it to new rows.

    Args:
        classifier: What the method's `fit` returned.
        classes: The K names, in the order of the columns of `predict_proba`.
        features: d, the number of features that `classifier` takes.
        encoding: From named columns to those features, if the model was fitted on a table. For pictures, their format.
        medians: (d,), what fills the missing values of a matrix.
        columns: The id and candidate columns of a file, by role.
        candidate_separator: What joins the names in a set, if it had to be given.
        temperatures: The calibration.
        frame_columns: All the columns of the DataFrame that it was fitted on, which an array may stand for.
        likelihood: How much a set or an annotator's vote says.
        leaves: The classes that each coarse label stands for.
        schema: The role of each column that it was fitted on. None for a benchmark, and for older models.
        reading: The layout of its answers, and those that are no vote. None for the same models.
        correction: What the verified labels have changed, if there were enough.
    """

    classifier: Classifier
    classes: list[str]
    features: int
    encoding: FeatureEncoding | PixelEncoding | None = None
    medians: np.ndarray | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    candidate_separator: str | None = None
    temperatures: Temperatures = field(default_factory=Temperatures)
    frame_columns: list[str] | None = None
    likelihood: Likelihood = field(default_factory=Likelihood)
    leaves: dict[str, list[str]] = field(default_factory=dict)
    schema: Schema | None = None
    reading: Reading | None = None
    correction: Correction | None = None

    def predict_proba(self, features: Any, candidates: Any = None) -> np.ndarray:
        """Calibrated probabilities (n, K).

        Args:
            features: A DataFrame with the model's columns, in any order, or an array (n, d). A model of pixels takes
                pictures in any form that its fit would.
            candidates: What was said of each row: a matrix (n, K), a set of class names, or a column of votes for each
                annotator.
        """
        if candidates is None or (isinstance(candidates, np.ndarray) and candidates.dtype == bool):
            return self.within_sets(self.encoded(features), candidates)
        return self.within_sets(self.encoded(features), *self.said(aligned(candidates, features, "candidates")))

    def said(self, y: Any, *, aliases: Sequence[Any] = ()) -> tuple[np.ndarray, Votes | None]:
        """The sets (n, K) in Python's objects, and the votes behind them if the model weighs votes."""
        return self.evidence(self.known_columns.read_object(y, aliases))

    def evidence(self, sets: Sets) -> tuple[np.ndarray, Votes | None]:
        """`said`, from sets that have been read."""
        weighs = self.likelihood.vote_model is not None and sets.ballots
        return sets.indicators(self.classes), weighs.votes(self.classes, rows=len(sets)) if weighs else None

    @property
    def known_columns(self) -> KnownColumns:
        return KnownColumns(
            by_role=self.columns,
            features=self.encoding.names if self.encoding else [],
            classes=self.classes,
            leaves=self.leaves,
            separator=self.candidate_separator,
            reading=self.reading,
        )

    def within_sets(self, encoded: np.ndarray, candidates: np.ndarray | None, votes: Votes | None = None) -> np.ndarray:
        """`predict_proba` for encoded features (n, d). A row without candidates may be of any class."""

        def of_block(features: np.ndarray, sets: np.ndarray, rows: np.ndarray) -> np.ndarray:
            probabilities, sets = self.classifier.predict_proba(features), sets | ~sets.any(axis=1, keepdims=True)
            cast = votes and votes.take(rows)
            posterior = self.likelihood.posterior(probabilities, sets, cast)
            posterior = self.temperatures.within_sets(posterior, sets, confined=self.likelihood.confines(votes))
            if self.correction is None:
                return posterior
            return self.correction(opinions(posterior, probabilities, sets, cast, self.likelihood, self.temperatures))

        allowed = np.ones((len(encoded), len(self.classes)), dtype=bool) if candidates is None else candidates
        return by_rows(of_block, encoded, allowed, np.arange(len(encoded)), width=len(self.classes))

    def encoded(self, rows: Any) -> Any:
        if isinstance(self.encoding, PixelEncoding):
            return self._pictures(rows, self.encoding)
        rows = rows.toarray() if sparse.issparse(rows) else as_rows(rows)
        if self.encoding is not None and has_named_columns(rows):
            return self.encoding(from_python(rows, "X"))
        if self.encoding is not None and self.frame_columns and np.shape(rows)[1:] == (len(self.frame_columns),):
            import pandas

            frame = pandas.DataFrame(np.asarray(rows), columns=self.frame_columns).infer_objects()
            return self.encoding(from_python(frame, "X"))
        matrix = np.asarray(rows, dtype=np.float32)
        if matrix.shape[1:] != (self.features,):
            raise CandorError(
                f"The model takes rows of {self.features} features, not an array of shape {matrix.shape}."
            )
        return matrix if self.medians is None else np.where(np.isnan(matrix), self.medians, matrix).astype(np.float32)

    @staticmethod
    def _pictures(given: Any, encoding: PixelEncoding) -> Pictures:
        if are_pictures(given):
            return Pictures.of(given, encoding.format)
        if not has_named_columns(rows := as_rows(given)):
            raise CandorError(f"The model takes several pictures of {encoding.format}, or the names of their files.")
        return encoding(from_python(rows, "X"))

    def reordered(self, order: list[int]) -> Self:
        """The same model with its class number `order[k]` as its k-th."""
        if order == sorted(order):
            return self
        shadowed = sorted(map(order.index, self.temperatures.shadowed_classes))
        return replace(
            self,
            classifier=Reordered(classifier=self.classifier, order=order),
            classes=[self.classes[number] for number in order],
            temperatures=replace(self.temperatures, shadowed_classes=shadowed),
            likelihood=self.likelihood.reordered(order),
            correction=self.correction and self.correction.reordered(order),
        )


@dataclass(frozen=True, kw_only=True)
class Reordered:
    """A classifier with its class number `order[k]` as its k-th."""

    classifier: Classifier
    order: list[int]

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return self.classifier.predict_proba(features)[:, self.order]


def _best_two(probabilities: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    return np.argsort(np.where(candidates, -probabilities, np.inf), axis=1, kind="stable")[:, :2]


def label_columns(
    probabilities: np.ndarray, candidates: np.ndarray, classes: list[str], *, confined: bool = True
) -> dict[str, Any]:
    """Each row's two likeliest classes by the posterior (n, K); only among its candidates if `confined`."""
    names, allowed = np.array(classes, dtype=object), candidates | (not confined)
    order = by_rows(_best_two, probabilities, allowed, width=len(classes))
    first, second = np.take_along_axis(probabilities, order, axis=1).T.astype(np.float64)
    alone = allowed.sum(axis=1) == 1
    return {
        "label": names[order[:, 0]],
        "probability": np.minimum(first, 0.9999),  # even a lone candidate may be a mistake
        "candidates": ["|".join(names[row]) for row in candidates],
        "runner_up": np.where(alone, "", names[order[:, 1]]),
        "runner_up_probability": [None if lone else share for lone, share in zip(alone, second, strict=True)],
    }
