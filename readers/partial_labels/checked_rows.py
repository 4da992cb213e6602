"""Finds the row that each answer was given for, in a table whose rows may have moved since."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from candor.errors import CandorError
from candor.readers.partial_labels.row_keys import row_keys
from candor.runtime.formulas import unescaped
from candor.tabular.columns import as_text
from candor.tabular.data import LabelData
from candor.tabular.frames import matching_form
from candor.tabular.source import Source

GONE = -1  # the row of an answer that has left the table
_FORM_COLUMNS = ("id", "candidates", "label", "sample", "guess", "row key")
_FEWEST_TO_JUDGE = 10


def heading(name: str) -> str:
    """Of one of the user's columns in to_check.csv."""
    return f"row's {name}" if matching_form(name) in _FORM_COLUMNS else name


@dataclass(frozen=True, kw_only=True)
class Answers:
    """The answered lines of one form, and the table that they are to be found in."""

    cells: Mapping[str, Sequence[str]]  # by the `matching_form` of each column's name
    labels: np.ndarray  # class numbers, or negative for an answer that names no class
    lines: np.ndarray
    source: Source
    data: LabelData

    def rows(self, named: list[list[int]], *, by_number: bool) -> np.ndarray:
        """`named` are the rows that each line's id matches. `by_number` says that those ids are mere row numbers."""
        confirmed, twins = self.confirmed(named), self._twins
        moved = [line for line, row in enumerate(confirmed) if row == GONE and twins[line]]
        if not by_number:  # an id outranks values, which may have been corrected, unless it was given out anew
            are_renamed = np.mean(confirmed == GONE) > 0.5
            moved = [n for n in moved if (named[n] or are_renamed) and self._only_twin(n, strictly=True) != GONE]
        if moved:
            rows = np.array([self._only_twin(line) for line in range(len(named))])
            return self._all_found(rows if by_number else np.where(confirmed == GONE, rows, confirmed))
        rows = np.where(confirmed == GONE, [found[0] if len(found) == 1 else GONE for found in named], confirmed)
        return self._by_number(rows, confirmed) if by_number else self._by_id(rows, named)

    def confirmed(self, named: list[list[int]]) -> np.ndarray:
        """The named row if it has the line's values, and else GONE. Equal rows are told apart by their candidates."""
        found = [[row for row in rows if row in self._twins[line]] for line, rows in enumerate(named)]
        found = [
            [row for row in rows if len(self._twins[line]) == 1 or self._has_candidates(line, row)]
            for line, rows in enumerate(found)
        ]
        return np.array([rows[0] if len(rows) == 1 else GONE for rows in found], dtype=int)

    def _by_id(self, rows: np.ndarray, named: list[list[int]]) -> np.ndarray:
        """A row may have been removed. In a file that was typed by hand, the id is as likely to be a slip."""
        may_be_gone = "candidates" in self.cells and np.mean(rows == GONE) <= 0.5
        for line in np.flatnonzero(rows == GONE).tolist():
            if named[line] or not may_be_gone:
                name = f" {self.cells['id'][line]!r}" if "id" in self.cells else ""
                raise CandorError(
                    f"The id{name} in {self.source.at([self.lines[line]])} of {self.source.path} matches "
                    f"{len(named[line])} rows. It should match one. Correct it, or empty that answer."
                )
        return rows

    def _by_number(self, rows: np.ndarray, confirmed: np.ndarray) -> np.ndarray:
        """No row is known to have moved. One that was edited is where it was, if a later one is and its set fits."""
        last = confirmed.max(initial=GONE) if any(self._twins) else len(self.data.rows)
        fits = [GONE < row <= last and self._has_candidates(line, row) for line, row in enumerate(rows)]
        rows = self._all_found(np.where(confirmed != GONE, confirmed, np.where(fits, rows, GONE)))
        is_class = self.labels >= 0
        if "candidates" not in self.cells and not any(self._twins) and is_class.sum() >= _FEWEST_TO_JUDGE:
            sets, labels = self.data.rows.candidates, self.labels[is_class]
            inside, by_chance = sets[rows[is_class], labels].mean(), sets.mean(axis=0)[labels].mean()
            if inside - by_chance < (1 - by_chance) / 4:
                raise CandorError(
                    f"Only {inside:.0%} of the answers in {self.source.path} are among the candidates of the rows "
                    f"that they number, so the table's rows seem to have moved. {self._remedy}"
                )
        return rows

    def _all_found(self, rows: np.ndarray) -> np.ndarray:
        if (lost := rows == GONE).any():
            raise CandorError(
                f"The table has changed since {self.source.path} was made, and it is unclear which row was checked in "
                f"{self.source.at(self.lines[lost])}: no row has the same values, or several do. {self._remedy}"
            )
        return rows

    @property
    def _remedy(self) -> str:
        if any(self._twins) and len(set(self._values[1])) > 1:
            return "Empty those answers, or use the table as it was."
        return "Use the table as it was, or give it a column id with each row's earlier number, counted from 1."

    def _only_twin(self, line: int, *, strictly: bool = False) -> int:
        rows = list(self._twins[line])
        if strictly and len(rows) > 1:
            return GONE
        if strictly or len(rows) > 1:
            rows = [row for row in rows if self._has_candidates(line, row)]
        return rows[0] if len(rows) == 1 else GONE

    def _has_candidates(self, line: int, row: int) -> bool:
        if not (written := self._sets[line]):
            return True
        names = [self.data.classes[number] for number in np.flatnonzero(self.data.rows.candidates[row])]
        return _members(written) == _members("|".join(names))

    @cached_property
    def _sets(self) -> list[str]:
        return unescaped(self.cells.get("candidates", [""] * len(self.lines)))

    @cached_property
    def _twins(self) -> list[set[int]]:
        """The rows that have each line's values."""
        theirs, ours = self._values
        rows: dict[Hashable, set[int]] = {value: set() for value in theirs}
        for row, value in enumerate(ours):
            if value in rows:
                rows[value].add(row)
        return [rows[value] for value in theirs]

    @cached_property
    def _values(self) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
        """Of the lines and of the rows: their keys, or else the columns that the form shows and still has intact."""
        data = self.data
        if "row key" in self.cells:
            keys = self.cells["row key"], row_keys(data, np.arange(len(data.rows)))
            if _mostly_among(*keys):
                return keys
        values = data.shown.values if data.shown else {}
        shown = {matching_form(heading(name)): column[data.kept] for name, column in values.items()}
        columns = [
            ([_rounded(cell) for cell in unescaped(self.cells[name])], [_rounded(as_text(v)) for v in column])
            for name, column in shown.items()
            if name in self.cells
        ]
        if not (columns := [pair for pair in columns if _mostly_among(*pair)]):
            return [None] * len(self.lines), []
        theirs, ours = (list(zip(*side, strict=True)) for side in zip(*columns, strict=True))
        return theirs, ours


def _mostly_among(some: Sequence[Hashable], others: Sequence[Hashable]) -> bool:
    return 2 * sum(map(set(others).__contains__, some)) > len(some)


def _members(cell: str) -> set[str]:
    return {_rounded(name.casefold()) for name in cell.split("|")}


def _rounded(cell: str) -> str:
    """As a spreadsheet may have saved it."""
    with suppress(ValueError):
        return f"{float(cell.replace(',', '.')):.7g}"
    return " ".join(cell.split())
