"""A parsed table before its header is found. Only the code that looks for headers and layouts sees one."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas
from pandas import DataFrame, Series

from candor.tabular.columns import as_text, cells_of, integers, is_numeric, text_column
from candor.tabular.frames import new_frame, plain_cells
from candor.tabular.numbers import parse_numbers
from candor.tabular.source import Source, source_of

COMMENT_MARKS = ("#", "%", "//")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(COMMENT_MARKS)


class RawTable(NamedTuple):
    """Titles, comments and ragged lines fit no DataFrame, so the top of a file is held as rows of text.

    Args:
        rows: The first rows, or all of a short or irregular file, without the empty ones.
        body: The regular rows below them, which are all data. Its columns are numbered from 0.
        has_header: Whether the format itself names the columns. `rows` is then that header alone.
    """

    rows: list[Row]
    body: DataFrame
    has_header: bool = False

    @classmethod
    def of_rows(cls, rows: list[Row], source: Source) -> Self:
        return cls(rows, new_frame({}, [], source))

    @classmethod
    def of_frame(cls, frame: DataFrame, source: Source) -> Self:
        """From any DataFrame. Its rows count from 1."""
        columns = {place: plain_cells(values) for place, (_, values) in enumerate(frame.items())}
        header = Row(0, list(map(as_text, frame.columns)))
        return cls([header], new_frame(columns, np.arange(len(frame)) + 1, source), has_header=True)

    @property
    def source(self) -> Source:
        return source_of(self.body)

    @property
    def uncommented(self) -> list[Row]:
        return [row for row in self.rows if not row.is_comment]

    def body_rows(self) -> Iterator[Row]:
        columns = (cells_of(values) for _, values in self.body.items())
        return (Row(line, cells) for line, *cells in zip(self.body.index, *columns, strict=True))

    def frame(self, rows: list[Row], labels: Sequence[Hashable]) -> DataFrame:
        """Some of `rows` above the body, cut or padded to one column for each of the `labels`."""
        width, lines = len(labels), np.concatenate([np.array([row.line for row in rows], int), self.body.index])
        padded = (row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width] for row in rows)
        tops = list(zip(*padded, strict=True)) or [()] * width
        places = {row.line: place for place, row in enumerate(rows)}
        source = replace(self.source, as_typed=(as_typed := {}), first_cells=(first_cells := {}), first_lines=places)
        columns, blank = {}, text_column([""] * len(self.body) * (width > self.body.shape[1]))
        for place, (label, top) in enumerate(zip(labels, tops, strict=True)):
            below = self.body[place] if place < self.body.shape[1] else blank
            columns[label] = _stacked(top, below)
            if place in self.source.as_typed or (top and columns[label].dtype.kind == "f"):
                as_typed[label], first_cells[label] = cache(partial(_as_typed, top, below, lines)), top
        return new_frame(columns, lines, source)

    def columns(self, rows: list[Row], width: int) -> list[Series]:
        return [values for _, values in self.frame(rows, range(width)).items()]


def _stacked(top: Sequence[str], below: Series) -> Any:
    """As numbers, if both parts are."""
    if not top:
        return below.values
    if len(below) and not is_numeric(below):
        return pandas.concat([Series(top, dtype=below.dtype), below]).values
    if is_numeric(below):
        whole = integers(text_column(top)) if below.dtype.kind == "i" else None
        numbers = parse_numbers(top, "point") if whole is None else whole
        if not np.isinf(numbers).any() and "," not in "".join(top):
            return np.concatenate([numbers, below.to_numpy()])
    return np.concatenate([np.array(top, dtype=object), cells_of(below)])


def _as_typed(top: Sequence[str], below: Series, lines: np.ndarray) -> Series:
    return Series(np.concatenate([np.array(top, dtype=object), cells_of(below)]), index=lines, dtype=object)
