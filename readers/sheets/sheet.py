"""Cells under a header: named columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from candor.errors import CandorError, listed, suggest
from candor.readers.sheets.cells import Cells, is_comment
from candor.readers.sheets.delimited import Row
from candor.readers.user_file import Settable
from candor.tabular.columns import Column, NumberColumn

ROW_NAMES = "Unnamed: row names"
_ROWS_TO_SEARCH = 100


def matching_form(name: str) -> str:
    """Headers and categories match whatever their case and spacing."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


@dataclass(frozen=True, kw_only=True)
class Sheet:
    path: Path
    columns: Mapping[str, Any]  # each a Column; any list of cells becomes one
    lines: Any  # (n,) where each row is in the file
    separator: str | None = None
    categories: Sequence[str] = ()
    index: Sequence[str] = ()
    settable: Settable = field(default_factory=Settable)
    remarks: list[str]

    def __post_init__(self) -> None:
        vars(self).update(
            columns={name: Column.of(its) for name, its in self.columns.items()}, lines=np.array(self.lines)
        )

    @classmethod
    def of(cls, cells: Cells, *, expected: Iterable[str] = ()) -> Self:
        """The header is the first full row with an `expected` name, or else the first full row."""
        if cells.has_header:
            return cls.under(cells.rows[0].cells, [], cells, list(cells.remarks))
        wanted, first = set(map(matching_form, expected)), cells.rows[:_ROWS_TO_SEARCH]
        usual = Counter(sum(map(bool, row.cells)) for row in first if not is_comment(row) or len(first) < 3)
        width = max(usual, key=lambda width: (usual[width], width), default=1)
        full = [n for n, row in enumerate(first) if sum(map(bool, row.cells)) >= max(min(width, 2), width - 1)]
        named = (n for n in full if wanted & {matching_form(cell.lstrip("#")) for cell in first[n].cells})
        start = next(named, next((n for n in full if not is_comment(first[n])), 0))
        header, rows = first[start].cells, cells.rows[start + 1 :]
        header = [re.sub(r"^#\s+(?=\S+$)", "", header[0]), *header[1:]]
        if header[0] == "#" and cells.separator == " " and all(len(row.cells) < len(header) for row in rows):
            header = header[1:]
        remarks = [*cells.remarks, *[f"Skipped {start} lines above the header of {cells.path.name}."] * bool(start)]
        if _start_with_their_names(header, rows, cells):
            header = [ROW_NAMES, *header]
            remarks.append(f"The header of {cells.path.name} is one cell short, so each row starts with its name.")
        return cls.under(header, rows, cells, remarks)

    @classmethod
    def under(cls, header: list[str], rows: list[Row], cells: Cells, remarks: list[str]) -> Self:
        path, width = cells.path, len(header)
        named = max((number for number, name in enumerate(header, start=1) if name), default=0)
        comments = {
            row.line
            for row in rows
            if named > 1 and is_comment(row) and (len(row.cells) < named or not any(row.cells[1:]))
        }
        rows = [row for row in rows if row.line not in comments]
        _check_widths(rows, named, width, cells)
        values, lines = cells.columns(rows, width), cells.lines(rows)
        repeats = np.zeros(len(lines), dtype=bool) if cells.has_header else repeats_of(header, values)
        for skipped, what in ((sorted(comments), "comments"), (lines[repeats], "the header repeated")):
            if len(skipped):
                remarks.append(f"Skipped {what} in {listed(skipped, 'line')} of {path.name}.")
        if repeats.all():
            raise CandorError(f"{path} has a header but no rows. Check that all of it was saved.")
        if twice := [key for key, count in Counter(map(matching_form, filter(None, header))).items() if count > 1]:
            raise CandorError(f"{path} has more than one column named {twice[0]}. Give each its own name.")
        columns = {
            name or f"Unnamed: {number}": column
            for number, (name, column) in enumerate(zip(header, values, strict=True), start=1)
            if name or not column.blank().all()
        }
        about = {name: getattr(cells, name) for name in ("path", "separator", "categories", "index", "settable")}
        sheet = cls(columns=columns, lines=lines, remarks=remarks, **about)
        return sheet.take(~repeats) if repeats.any() else sheet

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

    def find(self, *names: str) -> str | None:
        """The file's own spelling of the first of these names that it has."""
        spelling = {matching_form(name): name for name in self.columns}
        return next((spelling[matching_form(name)] for name in names if matching_form(name) in spelling), None)

    def require(self, name: str, purpose: str) -> str:
        return self.spellings([name], purpose)[name]

    def spellings(self, names: Sequence[str], purpose: str, *, by_number: bool = True) -> dict[str, str]:
        """A number from 1 picks a column too, unless one has it as its name."""
        numbered = enumerate((name for name in self.columns if name != ROW_NAMES and by_number), start=1)
        spelling = {str(n): name for n, name in numbered} | {matching_form(name): name for name in self.columns}
        for name in names:
            if matching_form(name) not in spelling:
                raise CandorError(f"{self.path} has no column {name}, {purpose}. {suggest(name, self.columns)}")
        return {name: spelling[matching_form(name)] for name in names}


def repeats_of(header: list[str], columns: list[Column]) -> np.ndarray:
    """Which rows equal the header, as in files that were joined end to end."""
    same = np.ones(len(columns[0]), dtype=bool)
    for name, column in sorted(
        zip(header, columns, strict=False), key=lambda its: not isinstance(its[1], NumberColumn)
    ):
        if (isinstance(column, NumberColumn) and not name.isdigit()) or name not in column.texts:
            return ~same & same
        same &= column.codes == column.texts.index(name)
    return same


def _start_with_their_names(header: list[str], rows: list[Row], cells: Cells) -> bool:
    """As R's write.table has it. An id in the first column, with a cell split in two, must not pass for that."""
    rows = [row for row in rows if not is_comment(row)]
    if not rows or any(len(row.cells) != len(header) + 1 for row in rows) or not any(row.cells[-1] for row in rows):
        return False
    first, second = cells.columns(rows, 2)
    if not first.never_repeats or not all(header):
        return False
    if first.integers is not None and "id" not in matching_form(header[0]).split():
        return cells.separator in (" ", "\t") or _last_stands_alone(rows)
    return (second.never_repeats or cells.separator in (" ", "\t")) and _last_stands_alone(rows)


def _last_stands_alone(rows: list[Row]) -> bool:
    """The last two cells are not both halves of one set of names."""
    before, last = ({row.cells[n] for row in rows if not row.cells[n][:1].isdigit()} for n in (-2, -1))
    return 2 * len(before & last) <= min(len(before), len(last))


def _check_widths(rows: list[Row], named: int, width: int, cells: Cells) -> None:
    misfits = [row.line for row in rows if any(row.cells[width:]) or len(row.cells) < named]
    beyond = [np.flatnonzero(~column.blank()) for column in cells.rest[width:]]
    misfits += sorted({cells.rest_line + row for its in beyond for row in its.tolist()})
    if misfits and not cells.rest and misfits == [rows[-1].line] and len(rows[-1].cells) < named:
        raise CandorError(
            f"{cells.path} may be cut short: its last row, line {misfits[0]}, has {len(rows[-1].cells)} of "
            f"{named} cells. Get a whole copy, or complete or remove that line."
        )
    if misfits:
        advice = "Give every row one cell for each column, put quotes around cells that hold the separator"
        raise CandorError(
            f"The header of {cells.path} has {named} columns, but not so {listed(misfits, 'line')}. "
            + cells.settable.remedy(advice, "separator")
        )
