"""A saved partial-label model, and the columns in which resolved labels are reported."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from candor.contracts import Classifier
from candor.errors import CandorError
from candor.evaluation.blocks import by_rows
from candor.evaluation.resolution import Temperatures
from candor.readers.partial_labels.objects import candidates_among
from candor.readers.sheets.features import FeatureEncoding
from candor.readers.sheets.frames import frame_sheet, has_named_columns

__all__ = ["LabelModel"]


@dataclass(frozen=True, kw_only=True)
class LabelModel:
    """A classifier with all that it takes to apply it to new rows.

    Args:
        classifier: What the method's `fit` returned.
        classes: The K names, in the order of the columns of `predict_proba`.
        features: d, the number of features that `classifier` takes.
        encoding: From named columns to those features, if the model was fitted on a table.
        medians: (d,), what fills the gaps of a matrix.
        columns: The id and candidate columns of a file, by role.
        candidate_separator: What joins the names in a set, if it had to be given.
        temperatures: The calibration.
        frame_columns: All the columns of the DataFrame that it was fitted on, which an array may stand for.
    """

    classifier: Classifier
    classes: list[str]
    features: int
    encoding: FeatureEncoding | None = None
    medians: np.ndarray | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    candidate_separator: str | None = None
    temperatures: Temperatures = field(default_factory=Temperatures)
    frame_columns: list[str] | None = None

    def predict_proba(self, features: Any, candidates: Any = None) -> np.ndarray:
        """Calibrated probabilities (n, K).

        Args:
            features: A DataFrame with the model's columns, in any order, or an array (n, d).
            candidates: Confines each row to its set: a matrix (n, K), or one set of class names for each row.
        """
        is_matrix = isinstance(candidates, np.ndarray) and candidates.dtype == bool
        if candidates is not None and not is_matrix:
            candidates = candidates_among(candidates, self.classes, self.candidate_separator)
        return self.within_sets(self.encoded(features), candidates)

    def within_sets(self, encoded: np.ndarray, candidates: np.ndarray | None) -> np.ndarray:
        """The same for features (n, d) that are encoded already. A row without candidates may be of any class."""

        def of_block(features: np.ndarray, sets: np.ndarray) -> np.ndarray:
            probabilities = self.classifier.predict_proba(features)
            return self.temperatures.within_sets(probabilities, sets | ~sets.any(axis=1, keepdims=True))

        allowed = np.ones((len(encoded), len(self.classes)), dtype=bool) if candidates is None else candidates
        return by_rows(of_block, encoded, allowed, width=len(self.classes))

    def encoded(self, rows: Any) -> np.ndarray:
        rows = rows.toarray() if sparse.issparse(rows) else rows
        if self.encoding is not None and has_named_columns(rows):
            return self.encoding(frame_sheet(rows, "X"))
        if self.encoding is not None and self.frame_columns and np.shape(rows)[1:] == (len(self.frame_columns),):
            import pandas

            frame = pandas.DataFrame(np.asarray(rows), columns=self.frame_columns).infer_objects()
            return self.encoding(frame_sheet(frame, "X"))
        matrix = np.asarray(rows, dtype=np.float32)
        if matrix.shape[1:] != (self.features,):
            raise CandorError(
                f"The model takes rows of {self.features} features, not an array of shape {matrix.shape}."
            )
        return matrix if self.medians is None else np.where(np.isnan(matrix), self.medians, matrix).astype(np.float32)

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
        )

    def predict_file(self, path: Path, **reading: Any) -> dict[str, Any]:
        """The columns that `predict.py` writes. Released programs ask the model; the work is a pipeline's."""
        return import_module("candor.pipelines.applying").apply_to_file(self, path, **reading).columns


@dataclass(frozen=True, kw_only=True)
class Reordered:
    classifier: Classifier
    order: list[int]

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return self.classifier.predict_proba(features)[:, self.order]


def _best_two(probabilities: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    return np.argsort(np.where(candidates, -probabilities, np.inf), axis=1, kind="stable")[:, :2]


def label_columns(probabilities: np.ndarray, candidates: np.ndarray, classes: list[str]) -> dict[str, Any]:
    """`probabilities` are those within the sets."""
    names = np.array(classes, dtype=object)
    order = by_rows(_best_two, probabilities, candidates, width=len(classes))
    first, second = np.take_along_axis(probabilities, order, axis=1).T.astype(np.float64)
    alone = candidates.sum(axis=1) == 1
    return {
        "label": names[order[:, 0]],
        "probability": np.minimum(first, 0.9999),  # even a lone candidate may be a mistake
        "candidates": ["|".join(names[row]) for row in candidates],
        "runner_up": np.where(alone, "", names[order[:, 1]]),
        "runner_up_probability": [None if lone else share for lone, share in zip(alone, second, strict=True)],
    }
