"""Any table as cells of text, so that `007` and `NA` stay as typed. What its rows mean is not yet known."""

import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from candor.errors import CandorError
from candor.readers.formats import TABLES, format_of
from candor.readers.sheets import delimited, records
from candor.readers.sheets.delimited import Row
from candor.readers.user_file import Settable, UserFile
from candor.tabular.columns import SAMPLE, Column, NumberColumn, as_text
from candor.tabular.limits import MOST_VALUES, check_size
from candor.tabular.numbers import parse_numbers

_FIRST_ROWS = 1000
_FIRST_ROWS_IF_WIDE = 150


@dataclass(kw_only=True)
class Cells:
    """Titles, comments and the header are among `rows`. The `rest` follows them, and is all data."""

    path: Path
    rows: list[Row]  # without the empty ones
    rest: list[Column] = field(default_factory=list)
    rest_line: int = 0  # where its first row is
    has_header: bool = False  # for sure, since the format names its columns; `rows` is then that header alone
    categories: list[str] = field(default_factory=list)  # columns that the format declares to be so
    index: list[str] = field(default_factory=list)  # columns that only name the rows
    separator: str | None = None  # None for a file that is not text
    settable: Settable = field(default_factory=Settable)
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of_frame(cls, frame: Any, path: Path, **fields: Any) -> Self:
        """Its rows count from 1."""
        header = Row(0, [as_text(name) for name in frame.columns])
        rest = [series_column(values) for _, values in frame.items()]
        return cls(path=path, rows=[header], rest=rest, rest_line=1, has_header=True, **fields)

    def columns(self, rows: list[Row], width: int) -> list[Column]:
        """Some of `rows`, cut or padded to `width`, and the rest below them."""
        padded = (row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width] for row in rows)
        first = list(zip(*padded, strict=True)) or [()] * width
        if not self.rest:
            return list(map(Column.of, first))
        blank = Column(np.zeros(self.rest_size, dtype=np.intp), [""])
        return [_joined(list(cells), self.rest[n] if n < len(self.rest) else blank) for n, cells in enumerate(first)]

    def lines(self, rows: list[Row]) -> np.ndarray:
        """Where the rows of those columns are in the file."""
        lines = np.arange(self.rest_line - len(rows), self.rest_line + self.rest_size, dtype=np.int32)
        lines[: len(rows)] = [row.line for row in rows]
        return lines

    @property
    def rest_size(self) -> int:
        return len(self.rest[0]) if self.rest else 0

    def rest_rows(self) -> Iterator[Row]:
        return (Row(line, list(its)) for line, its in enumerate(zip(*self.rest, strict=True), start=self.rest_line))


def read_cells(
    path: Path,
    *,
    separator: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    options: Collection[str] | None = None,
) -> Cells:
    """Messages name only the `options` under `dataset.` that apply to this file; all of them by default."""
    return cells_of(UserFile.open(path, encoding=encoding, options=options), separator=separator, sheet=sheet)


def cells_of(file: UserFile, *, separator: str | None = None, sheet: str | None = None) -> Cells:
    about: dict[str, Any] = {"path": file.path, "settable": file.settable, "remarks": file.remarks}
    match format_of(file, among=TABLES, wanted="a table"):
        case "a spreadsheet":
            from candor.readers.sheets.workbooks import workbook_rows

            cells = Cells(rows=[row for row in workbook_rows(file, sheet) if any(row.cells)], **about)
        case "Parquet":
            frame, index = records.parquet_frame(file)
            cells = Cells.of_frame(frame, index=index, **about)
        case "JSON":
            cells = Cells.of_frame(records.json_frame(file, records.json_content(file)), **about)
        case "ARFF":
            frame = records.arff_frame(file)
            cells = Cells.of_frame(frame, categories=declared_categories(frame), **about)
        case _:
            cells = delimited_cells(file, separator)
    if not cells.rows or (cells.has_header and not cells.rest):
        raise CandorError(f"{file.path} is empty. Check that it was saved.")
    return cells


def delimited_cells(file: UserFile, separator: str | None, *, ragged: bool = False) -> Cells:
    """With `ragged`, rows may well differ in length."""
    if len(file.content) > MOST_VALUES and b'"' not in file.content:  # before it is held a second time, as text
        marks, lines = (max(delimited.count_of(its, file.content) for its in same) for same in ("\t;,", "\n\r"))
        check_size(lines - 1, marks // max(lines, 1) - 1, source=str(file.path))
    text = file.text()
    if (hint := text[:8].partition("\n")[0].strip('"'))[:-1] == "sep=":  # Excel's
        separator, text = separator or hint[-1], text[text.find("\n") :]
    mark = delimited.SEPARATOR_NAMES.get(separator or "", separator) or delimited.find_separator(text, ragged=ragged)
    if mark == "::":
        mark, text = "\t", text.replace("::", "\t")
    if len(mark) != 1:
        raise CandorError(f"The separator should be one character, or one of {', '.join(delimited.SEPARATOR_NAMES)}.")
    whole = text.rstrip("\n").encode()
    del text
    data, lines = io.BytesIO(whole), delimited.count_of("\n", whole) + 1
    rows = (row for row in delimited.split_rows(map(bytes.decode, data), mark, file.path) if any(row.cells))
    cells = Cells(path=file.path, rows=[], separator=mark, settable=file.settable, remarks=file.remarks)
    cells.rows += islice(rows, _FIRST_ROWS_IF_WIDE)
    width = min((len(row.cells) for row in cells.rows[-50:]), default=0)
    check_size(lines - 1, width - 2, source=str(file.path))  # two may be the id and the candidates
    cells.rows += islice(rows, (_FIRST_ROWS - _FIRST_ROWS_IF_WIDE) * (width < 50))
    rest, above, like = whole[data.tell() :], whole.count(b"\n", 0, data.tell()), cells.rows[100:]
    if rest and mark.isascii() and (columns := delimited.regular_columns(rest, lines - above, mark, like)):
        cells.rest, cells.rest_line = columns, above + 1
    else:
        cells.rows += rows
    return cells


def is_comment(row: Row) -> bool:
    return row.cells[0].startswith(delimited.COMMENT_MARKS)


def series_column(values: Any) -> Column:
    """From a pandas Series."""

    def typed(part: Any = values) -> Column:
        if part.dtype == object:
            return Column.of(list(map(as_text, part.tolist())))
        codes, distinct = part.factorize(use_na_sentinel=False)
        return Column(codes, distinct.tolist()).map(as_text)

    if values.dtype.kind == "m":
        return series_column(values.dt.total_seconds())
    if values.dtype.kind not in "iuf":
        return typed()
    whole = values.dtype.kind == "i" and not values.hasnans
    numbers = values.to_numpy(dtype=np.int64) if whole else values.to_numpy(dtype=np.float64, na_value=np.nan)
    sample = list(map(as_text, values.iloc[: SAMPLE // 4].tolist()))
    return NumberColumn(numbers, typed, sample=sample, plain=True, exact=True)


def declared_categories(frame: Any) -> list[str]:
    return [str(column) for column, dtype in frame.dtypes.items() if dtype.name == "category"]


def _joined(first: list[str], rest: Column) -> Column:
    if not first:
        return rest
    if isinstance(rest, NumberColumn):
        integers = Column.of(first).integers if rest.numbers.dtype.kind == "i" else None
        numbers = parse_numbers(first, "point") if integers is None else integers
        if not np.isinf(numbers).any() and "," not in "".join(first):
            joined = np.concatenate([numbers, rest.numbers])
            return NumberColumn(joined, lambda: rest.below(first), sample=first, plain=rest.is_plain)
    return rest.below(first)


def read_text(path: Path, encoding: str | None = None) -> str:
    return UserFile.open(path, encoding=encoding).text()
