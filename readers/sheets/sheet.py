"""Cells under a header: named columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from candor.errors import CandorError, listed, suggest
from candor.readers.sheets.cells import Cells, Row, is_comment

_ROWS_TO_SEARCH = 100


def matching_form(name: str) -> str:
    """Headers and categories match whatever their case and spacing."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


@dataclass(frozen=True, kw_only=True)
class Sheet:
    path: Path
    columns: dict[str, Sequence[str]]
    lines: list[int]  # where each row is in the file
    separator: str | None = None
    remarks: list[str]

    @classmethod
    def of(cls, cells: Cells, *, expected: Iterable[str] = ()) -> Self:
        """The header is the first full row with an `expected` name, or else the first full row."""
        wanted, first = set(map(matching_form, expected)), cells.rows[:_ROWS_TO_SEARCH]
        usual = Counter(sum(map(bool, row.cells)) for row in first if not is_comment(row) or len(first) < 3)
        width = max(usual, key=lambda width: (usual[width], width), default=1)
        full = [n for n, row in enumerate(first) if sum(map(bool, row.cells)) >= max(min(width, 2), width - 1)]
        named = [n for n in full if wanted & {matching_form(cell.lstrip("#")) for cell in first[n].cells}]
        start = (named or [n for n in full if not is_comment(first[n])] or [0])[0]
        header = first[start].cells
        remarks = [
            *cells.remarks,
            *([f"Skipped {start} lines above the header of {cells.path.name}."] if start else []),
        ]
        return cls.under(
            [re.sub(r"^#\s+(?=\S+$)", "", header[0]), *header[1:]], cells.rows[start + 1 :], cells, remarks
        )

    @classmethod
    def under(cls, header: list[str], rows: list[Row], cells: Cells, remarks: list[str]) -> Self:
        path, width = cells.path, len(header)
        named = max(number for number, name in enumerate(header, start=1) if name)
        comments = [
            row.line
            for row in rows
            if named > 1 and is_comment(row) and (len(row.cells) < named or not any(row.cells[1:]))
        ]
        repeats = [row.line for row in rows if row.cells == header]
        for lines, what in ((comments, "comments"), (repeats, "the header repeated")):
            if lines:
                remarks.append(f"Skipped {what} in {listed(lines, 'line')} of {path.name}.")
        skipped = {*comments, *repeats}
        rows = [row for row in rows if row.line not in skipped]
        if not rows:
            raise CandorError(f"{path} has a header but no rows. Check that all of it was saved.")
        if misfits := [row.line for row in rows if any(row.cells[width:]) or len(row.cells) < named]:
            if misfits == [rows[-1].line] and len(rows[-1].cells) < named:
                raise CandorError(
                    f"{path} may be cut short: its last row, line {misfits[0]}, has {len(rows[-1].cells)} of "
                    f"{named} cells. Get a whole copy, or complete or remove that line."
                )
            raise CandorError(
                f"The header of {path} has {named} columns, but not so {listed(misfits, 'line')}. Give every row one "
                "cell for each column, put quotes around cells that hold the separator, or set dataset.separator."
            )
        columns: dict[str, Sequence[str]] = {}
        values = zip(*(row.cells[:width] + [""] * (width - len(row.cells)) for row in rows), strict=True)
        for number, (name, column) in enumerate(zip(header, values, strict=True), start=1):
            if name or any(column):
                columns[name or f"Unnamed: {number}"] = column
        if twice := [key for key, count in Counter(map(matching_form, filter(None, header))).items() if count > 1]:
            raise CandorError(f"{path} has more than one column named {twice[0]}. Give each its own name.")
        return cls(
            path=path, columns=columns, lines=[row.line for row in rows], separator=cells.separator, remarks=remarks
        )

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> str | None:
        """The file's own spelling of the first of these names that it has."""
        spelling = {matching_form(name): name for name in self.columns}
        return next((spelling[matching_form(name)] for name in names if matching_form(name) in spelling), None)

    def require(self, name: str, purpose: str) -> str:
        return self.spellings([name], purpose)[name]

    def spellings(self, names: Sequence[str], purpose: str) -> dict[str, str]:
        spelling = {matching_form(name): name for name in self.columns}
        for name in names:
            if matching_form(name) not in spelling:
                raise CandorError(f"{self.path} has no column {name}, {purpose}. {suggest(name, self.columns)}")
        return {name: spelling[matching_form(name)] for name in names}
