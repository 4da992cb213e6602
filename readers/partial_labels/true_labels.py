"""True labels in a user's table or in a checked sample. They serve evaluation and calibration, never a fit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from candor.errors import CandorError, listed, suggest
from candor.readers.partial_labels.rows import UNKNOWN, PartialLabelData
from candor.readers.sheets.cells import read_cells
from candor.readers.sheets.numbers import is_missing
from candor.readers.sheets.sheet import Sheet


def looks_like_labels(cells: Sequence[str], sets: list[list[str]]) -> bool:
    filled = inside = 0
    for cell, its in zip(cells, sets, strict=False):
        if not is_missing(cell):
            filled, inside = filled + 1, inside + (_loosely(cell) in map(_loosely, its))
        if filled - inside > len(cells) / 10:
            return False
    return bool(filled) and inside >= 0.9 * filled


def _loosely(label: str) -> str:
    return label.casefold().removeprefix("'").removesuffix(".0")


def class_numbers(sheet: Sheet, column: str, classes: list[str]) -> np.ndarray:
    number = {name: index for index, name in enumerate(classes)}
    number = {_loosely(name): index for name, index in number.items()} | number
    cells = sheet.columns[column].map(lambda cell: cell if cell in number else _loosely(cell))
    if len(odd := np.flatnonzero(cells.where(lambda cell: cell not in number and not is_missing(cell)))):
        label = sheet.columns[column][odd[0]]
        raise CandorError(
            f"The true label in {listed(sheet.lines[odd], 'line')} of {sheet.path} ({label!r}) "
            f"is in no candidate set. Correct it or leave it empty. {suggest(label, classes)}"
        )
    return np.array([number.get(cell, UNKNOWN) for cell in cells.texts])[cells.codes]


def with_checked_labels(data: PartialLabelData, path: Path) -> PartialLabelData:
    """Add the labels of a filled-in to_check.csv, which a spreadsheet may have saved with 007 as 7."""
    sheet = Sheet.of(read_cells(path, options=()), expected=["label"])
    ids = sheet.columns[sheet.require("id", "which dataset.checked needs")]
    labels = class_numbers(sheet, sheet.require("label", "which dataset.checked needs"), data.classes)
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for row, place in enumerate(data.kept):
        exact.setdefault(data.ids[place], []).append(row)
        loose.setdefault(data.ids[place].lstrip("'0"), []).append(row)
    merged = data.labels.copy()
    for line, name, label in zip(sheet.lines, ids, labels, strict=True):
        if len(rows := exact.get(name) or loose.get(name.lstrip("'0"), [])) != 1:
            raise CandorError(
                f"The id {name!r} in line {line} of {path} matches {len(rows)} rows. It should match one."
            )
        if label != UNKNOWN:
            merged[rows[0]] = label
    remark = f"Took {(labels != UNKNOWN).sum():,} true labels from {path.name}."
    return replace(data, labels=merged, remarks=[*data.remarks, remark])
