"""Candidate sets as people write them: one column of names, or one yes-or-no column for each class."""

import ast
import json
import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

import numpy as np

from candor.errors import CandorError, listed, suggest
from candor.readers.sheets.cells import as_text
from candor.readers.sheets.sheet import Sheet

_YES = {"1", "1.0", "1,0", "true", "t", "yes", "y", "x"}
_NO = {"0", "0.0", "0,0", "false", "f", "no", "n", ""}


def candidate_columns(sheet: Sheet, wanted: str | Sequence[str]) -> dict[str, str]:
    """The columns that a name, a list of names or a pattern such as is_* picks, each with its class's name."""
    if not isinstance(wanted, str):
        return {found: found for found in sheet.spellings(wanted, "named in dataset.candidates").values()}
    if "*" not in wanted or sheet.find(wanted):
        return candidate_columns(sheet, [wanted])
    start, end = wanted.index("*"), len(wanted) - wanted.rindex("*") - 1
    matches = [name for name in sheet.columns if fnmatchcase(name.casefold(), wanted.casefold())]
    if len(matches) < 2:
        raise CandorError(
            f"{wanted} should match two or more columns of {sheet.path}. {suggest(wanted, sheet.columns)}"
        )
    return {name: name[start : len(name) - end] for name in matches}


def read_sets(
    sheet: Sheet, columns: dict[str, str], separator: str | None, known: Sequence[object] = ()
) -> list[list[str]]:
    if len(columns) == 1:
        return split_sets(sheet.columns[next(iter(columns))], separator, known)
    sets: list[list[str]] = [[] for _ in range(len(sheet))]
    for column, name in columns.items():
        cells = [cell.casefold() for cell in sheet.columns[column]]
        if odd := [row for row, cell in enumerate(cells) if cell not in _YES and cell not in _NO]:
            raise CandorError(
                f"Column {column} of {sheet.path} should say yes or no, but "
                f"{listed([sheet.lines[r] for r in odd], 'line')} has {cells[odd[0]]!r}. Write 1 or 0 there."
            )
        for row in (row for row, cell in enumerate(cells) if cell in _YES):
            sets[row].append(name)
    return sets


def split_sets(cells: Sequence[str], separator: str | None = None, known: Sequence[object] = ()) -> list[list[str]]:
    """A cell is a JSON or Python list, or names joined by the first of | ; , in use that no `known` class has."""
    lists = {cell: _as_list(cell) for cell in set(cells)}
    plain = [cell for cell, items in lists.items() if items is None]
    free = [mark for mark in "|;," if not any(mark in str(name) for name in known)]
    used = [mark for mark in free if any(mark in cell for cell in plain)]
    mark = separator or (used or free or ["|"])[0]
    sets = {
        cell: list(
            dict.fromkeys(filter(None, map(str.strip, _unwrapped(cell).split(mark) if items is None else items)))
        )
        for cell, items in lists.items()
    }
    classes = {name for names in sets.values() for name in names}
    for name in sorted(classes) if separator is None and len(used) > 1 else []:
        if len(parts := re.split(r"\s*[;,]\s*", name)) > 1 and classes.issuperset(parts):
            raise CandorError(
                f"The candidates are split at {mark!r}, but {name!r} looks like several too. Use one separator "
                f"""throughout, or set "dataset.candidate_separator='{mark}'" if it is one name."""
            )
    return [sets[cell] for cell in cells]


def indicators(sets: Sequence[Iterable[object]], classes: Sequence[object]) -> np.ndarray:
    """(n, K). Names that are not among the classes are ignored."""
    number = {name: index for index, name in enumerate(classes)}
    matrix = np.zeros((len(sets), len(classes)), dtype=bool)
    for row, names in zip(matrix, sets, strict=True):
        row[[number[name] for name in names if name in number]] = True
    return matrix


def _as_list(cell: str) -> list[str] | None:
    if re.fullmatch(r"""\[\s*(('[^']*'|"[^"]*"|-?[\d.]+)(\s+|(?=\])))+\]""", cell):  # as NumPy prints an array
        return sorted(shlex.split(cell[1:-1]))
    for parse in (json.loads, ast.literal_eval) if cell.startswith(("[", "{", "(")) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            if isinstance(items := parse(cell), list | set | tuple):
                return sorted(map(as_text, items))
    return None


def _unwrapped(cell: str) -> str:
    return cell[1:-1] if re.fullmatch(r"\[[^][]*\]|\{[^{}]*\}", cell) else cell
