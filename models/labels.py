"""A saved partial-label model, and the columns in which resolved labels are reported."""

from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from candor.contracts import Classifier
from candor.datamodules.partial_labels import matrices
from candor.datamodules.partial_labels.candidate_text import indicators, read_sets
from candor.datamodules.sheets.cells import read_cells
from candor.datamodules.sheets.features import FeatureEncoding
from candor.datamodules.sheets.numbers import Decimal, is_missing
from candor.datamodules.sheets.sheet import Sheet
from candor.errors import CandorError, suggest
from candor.evaluation.resolution import Temperatures


@dataclass(frozen=True, kw_only=True)
class LabelModel:
    classifier: Classifier
    classes: list[str]
    features: int
    encoding: FeatureEncoding | None = None  # for a table with named columns
    medians: np.ndarray | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    candidate_separator: str | None = None
    temperatures: Temperatures = field(default_factory=Temperatures)

    def predict_proba(self, features: np.ndarray, candidates: np.ndarray | None = None) -> np.ndarray:
        """(n, K), confined to the candidate sets if given."""
        probabilities = self.classifier.predict_proba(features)
        allowed = np.ones(probabilities.shape, dtype=bool) if candidates is None else candidates
        return self.temperatures.within_sets(probabilities, allowed)

    def predict_file(self, path: Path, *, decimal: Decimal | None = None, **reading: Any) -> dict[str, Any]:
        """Resolve the rows of a file. One without candidates may be of any class."""
        if self.encoding is None:
            ids, features, candidates = self._read_matrices(path)
        else:
            sheet = Sheet.of(read_cells(path, **reading), expected=[column.name for column in self.encoding.columns])
            id_column = sheet.find(*self.columns["id"], "id")
            ids = list(sheet.columns[id_column]) if id_column else None
            features, candidates = self.encoding(sheet, decimal=decimal), self._sets(sheet)
            for remark in sheet.remarks:
                print(remark)
        candidates[~candidates.any(axis=1)] = True
        columns = label_columns(self.predict_proba(features, candidates), candidates, self.classes)
        return {"id": ids or range(1, len(features) + 1), **columns}

    def _sets(self, sheet: Sheet) -> np.ndarray:
        wanted = self.columns["candidates"]
        if not sheet.find(*wanted):
            return np.ones((len(sheet), len(self.classes)), dtype=bool)
        found = sheet.spellings(wanted, "though it has the model's other candidate columns").values()
        sets = read_sets(sheet, dict(zip(found, self.classes, strict=False)), self.candidate_separator, self.classes)
        known = set(self.classes)
        for line, names in zip(sheet.lines, sets, strict=True):
            for name in filterfalse(is_missing, set(names) - known):
                raise CandorError(
                    f"Line {line} of {sheet.path} names the class {name!r}, new to the model. "
                    f"{suggest(name, self.classes)}"
                )
        return indicators(sets, self.classes)

    def _read_matrices(self, path: Path) -> tuple[None, np.ndarray, np.ndarray]:
        if path.suffix.lower() not in matrices.SUFFIXES:
            raise CandorError(
                f"This model was fitted on a matrix without column names, so {path} should be .mat or .npz."
            )
        file = matrices.Matrices(path)
        given = {role: next((name for name in its if name in file.arrays), None) for role, its in self.columns.items()}
        if file.name_of("features", given.get("features")) is None:
            raise CandorError(
                f"{path} should hold the rows in a variable named {self.columns.get('features', ['X'])[0]}."
            )
        features, name = file.features(given.get("features")), file.name_of("candidates", given.get("candidates"))
        if features.shape == (self.features, 1):  # one row, which MATLAB files squeeze
            features = features.T
        if self.medians is not None and features.shape[1] == self.features:
            features = np.where(np.isnan(features), self.medians, features)
        shape = (len(features), len(self.classes))
        candidates = np.ones(shape, dtype=bool) if name is None else file.by_row(name, len(features)) > 0
        if features.shape[1] != self.features or candidates.shape != shape or not np.isfinite(features).all():
            raise CandorError(
                f"The rows of {path} should have {self.features} finite features, and sets over {shape[1]} classes."
            )
        return None, features.astype(np.float32), candidates


def label_columns(probabilities: np.ndarray, candidates: np.ndarray, classes: list[str]) -> dict[str, Any]:
    """`probabilities` are those within the sets."""
    names = np.array(classes, dtype=object)
    order = np.argsort(np.where(candidates, -probabilities, np.inf), axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(probabilities, order, axis=1).T
    alone = candidates.sum(axis=1) == 1
    return {
        "label": names[order[:, 0]],
        "probability": np.minimum(first, 0.9999),  # even a lone candidate may be a mistake
        "candidates": ["|".join(names[row]) for row in candidates],
        "runner_up": np.where(alone, "", names[order[:, 1]]),
        "runner_up_probability": [None if lone else share for lone, share in zip(alone, second, strict=True)],
    }
