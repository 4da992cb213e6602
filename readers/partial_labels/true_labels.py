"""Columns of true labels."""

from collections.abc import Sequence

import numpy as np

from candor.errors import CandorError, listed, suggest
from candor.readers.sheets.sheet import Sheet
from candor.runtime.formulas import unescaped
from candor.tabular.data import UNKNOWN
from candor.tabular.numbers import is_missing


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
    plain = dict(zip(texts := sheet.columns[column].texts, unescaped(texts), strict=True))
    cells = sheet.columns[column].map(lambda c: next((its for its in (plain[c], c) if its in number), _loosely(c)))
    if len(odd := np.flatnonzero(cells.where(lambda cell: cell not in number and not is_missing(cell)))):
        label = sheet.columns[column][odd[0]]
        raise CandorError(
            f"The true label in {listed(sheet.lines[odd], 'line')} of {sheet.path} ({label!r}) "
            f"is in no candidate set. Correct it or leave it empty. {suggest(label, classes)}"
        )
    return np.array([number.get(cell, UNKNOWN) for cell in cells.texts])[cells.codes]
