"""Finds the header and the rows of a table of edges, among its titles and comments."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import combinations, takewhile
from pathlib import Path
from typing import Self

import numpy as np

from candor.errors import CandorError, listed, names
from candor.readers.links import column_names
from candor.readers.links.column_names import named_ends
from candor.readers.links.listing import EdgeOptions
from candor.readers.sheets.cells import Cells, is_comment
from candor.readers.sheets.delimited import Row
from candor.readers.sheets.sheet import repeats_of
from candor.readers.user_file import Settable
from candor.tabular.columns import Column, overlap
from candor.tabular.times import holds_times, is_time

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_PRINTED_NUMBER = re.compile(r"'(\w+)':\s+(?:np\.\w+\()?(-?\d[\d.e+-]*|True|False)")
_MOST_EXTRA_CELLS = 20  # beyond the usual width, as in networkx's dictionaries of edge data


@dataclass(frozen=True, kw_only=True)
class EdgeTable:
    path: Path
    header: list[str] | None
    columns: list[Column]
    lines: np.ndarray
    settable: Settable
    remarks: list[str]

    def name(self, number: int) -> str:
        """Empty if it has none, or only the number that pandas gives it."""
        name = self.header[number].lstrip("#% ") if self.header and number < len(self.header) else ""
        return "" if name.isdigit() else name

    def called(self, number: int) -> str:
        return self.name(number) or f"column {number + 1}"

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, columns=[column.take(rows) for column in self.columns], lines=self.lines[rows])


def edge_table(cells: Cells, options: EdgeOptions, *, nodes: Collection[str] = ()) -> EdgeTable:
    """`nodes` are ids that are known already."""
    header: list[str] | None
    if cells.has_header:
        header, rows, width = cells.rows[0].cells, [], len(cells.rest)
    else:
        rows = _without_titles(_without_comments(cells, options), cells, options, nodes)
        width = min(max(len(row.cells) for row in rows), usual_width(rows) + _MOST_EXTRA_CELLS)
        header, rows = (rows[0].cells, rows[1:]) if _has_header(rows, cells, options, nodes) else (None, rows)
        rows = [row for row in rows if not set("".join(row.cells)) <= set("-:") or cells.separator != "|"]  # Markdown's
    columns = _without_brackets(cells.columns(rows, width))
    if header and _start_with_their_numbers(header, rows, columns):
        header = ["", *header]
        cells.remarks.append(f"The header of {cells.path.name} is one cell short, so each row starts with its number.")
    if width < 2:
        raise _no_pairs(cells)
    _check_widths(rows, len(header) if header else min(len(row.cells) for row in rows), cells)
    about = {"path": cells.path, "settable": cells.settable, "remarks": cells.remarks}
    table = EdgeTable(header=header, columns=columns, lines=cells.lines(rows), **about)  # type: ignore[arg-type]
    repeats = repeats_of(header, columns) if header and not cells.has_header and not header[0].isdigit() else None
    return _with_printed_attributes(table if repeats is None or not repeats.any() else table.take(~repeats))


def usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows[:1000]).most_common(1)[0][0] if rows else 0


def is_by_number(options: EdgeOptions, width: int) -> bool:
    return all(name and name.isdecimal() and 0 < int(name) <= width for name in (options.source, options.target))


def _without_brackets(columns: list[Column]) -> list[Column]:
    """For lines such as (1, 2), as Python prints a pair."""
    if len(columns) < 2 or not all(
        a[:1] + b[-1:] in ("()", "[]") for a, b in zip(columns[0].sample, columns[-1].sample, strict=False)
    ):
        return columns
    is_split = not any(cell.endswith((")", "]")) for cell in columns[0].sample)
    return [column.map(lambda cell: cell.strip("()[]'")) for column in columns] if is_split else columns


def _with_printed_attributes(table: EdgeTable) -> EdgeTable:
    """With a column for each number in lines such as `1 2 {'weight': -1}`, which networkx writes."""
    if table.header or len(table.columns) < 3 or not all(cell.startswith("{") for cell in table.columns[2].sample):
        return table
    printed = Column.of(list(map(" ".join, zip(*table.columns[2:], strict=True))))
    found = [dict(_PRINTED_NUMBER.findall(text)) for text in printed.texts]
    if not (keys := sorted(set().union(*found))):
        return table
    columns = [Column.of([numbers.get(key, "") for numbers in found]).take(printed.codes) for key in keys]
    return replace(table, header=["source", "target", *keys], columns=[*table.columns[:2], *columns])


def _no_pairs(cells: Cells) -> CandorError:
    remedy = cells.settable.remedy("Put a comma between them", "separator")
    return CandorError(f"{cells.path} should have two node ids on each line. {remedy}")


def _names_columns(words: list[str], options: EdgeOptions) -> bool:
    return named_ends(words, options.source, options.target) is not None or column_names.read_as_a_header(words)


def _without_comments(cells: Cells, options: EdgeOptions) -> list[Row]:
    """The last comment above the edges may be their header, and an id such as #tag is no comment."""
    plain = [row for row in cells.rows if not is_comment(row)]
    if len(plain) == len(cells.rows):
        return plain
    start, width = cells.rows.index(plain[0]) if plain else 0, usual_width(plain or cells.rows)
    ids = {cell for row in plain for cell in row.cells}

    def is_edge(number: int, row: Row) -> bool:
        looks_right = len(row.cells) == width and all(row.cells[:2]) and re.fullmatch(r"[#%]\w\S*", row.cells[0])
        placed = cells.separator not in (" ", "\t") or (cells.separator == "\t" and number > start)
        return bool(looks_right) and width > 1 and (placed or row.cells[0] in ids)

    rows = [row for number, row in enumerate(cells.rows) if not is_comment(row) or is_edge(number, row)]
    if start and options.header is not False and rows[0] is plain[0] and not _names_columns(plain[0].cells, options):
        line, (first, *rest) = cells.rows[start - 1]
        words = rest if len(rest) == width and first in ("#", "%") else [first.lstrip("#% "), *rest]
        data_follows = any(cell in plain[0].cells[:3] for row in plain[1:] for cell in row.cells[:3])
        ends_in_a_measure = column_names.is_measure(words[-1]) and width > 2 and NUMBER.fullmatch(plain[0].cells[-1])
        is_named = _names_columns(words, options) or ends_in_a_measure
        if len(words) == width and (is_named or (options.header and data_follows)):
            rows.insert(0, Row(line, words))
    if skipped := len(cells.rows) - len(rows):
        cells.remarks.append(f"Skipped {skipped:,} comment lines of {cells.path.name}.")
    return rows


def _without_titles(rows: list[Row], cells: Cells, options: EdgeOptions, nodes: Collection[str]) -> list[Row]:
    width, seen = usual_width(rows), {cell for row in rows[10:] for cell in row.cells[:2]}

    def is_title(place: int) -> bool:
        """It has another width than the rows below, and is neither a header nor an edge with or without a weight."""
        row = rows[place].cells
        if sum(map(bool, row)) < 2:
            return True
        is_known = all(cell in seen or cell in nodes for cell in row[:2])
        is_edge = is_known or (len(row) > 2 and all(map(NUMBER.fullmatch, row[2:])))
        is_above_row_numbers = len(row) == width - 1 and [r.cells[0] for r in rows[place + 1 : place + 4]] == [*"123"]
        return len(row) != width and not (is_edge or is_above_row_numbers or _names_columns(row, options))

    if titles := [rows[place].line for place in takewhile(is_title, range(min(10, len(rows) - 1)))]:
        cells.remarks.append(f"Skipped {listed(titles, 'line')} of {cells.path.name} as a title.")
    if not rows or width < 2:
        raise _no_pairs(cells)
    return rows[len(titles) :]


def _has_header(rows: list[Row], cells: Cells, options: EdgeOptions, nodes: Collection[str]) -> bool:
    first, rest = rows[0].cells, rows[1:]
    if options.header is not None:
        return options.header
    # A first edge such as 2,3 only looks like the names of columns that are given by number.
    if not is_by_number(options, usual_width(rows)) and named_ends(first, options.source, options.target):
        return True
    if not first[0] and len(first) > 2:  # above pandas' row numbers
        return True
    if any(cell in nodes for cell in first[:2]) or any(cell in first[:2] for row in rest for cell in row.cells[:2]):
        return False
    if len(first) == usual_width(rows) - 1 and not any(map(NUMBER.fullmatch, first)) and len(rest) > 3:
        return True
    below = [[row.cells[n] for row in rest[:1000] if n < len(row.cells)] for n in range(len(first))]
    for cell, column in zip(first, below, strict=True):
        if column and all(map(NUMBER.fullmatch, column)):
            return not NUMBER.fullmatch(cell)
        if holds_times(column):
            return not is_time(cell)
    if any(cell in column.texts for column in cells.rest[:2] for cell in first[:2]):
        return False
    if column_names.read_as_a_header(first) or nodes or _has_numbered_names(first, below):
        return len(rest) > 0
    in_lists = {name for cell in below[1] for name in re.split(r"[|;, ]", cell)}
    if first[0] in in_lists or any(cell in column for cell in first[2:3] for column in below):
        return False
    raise CandorError(
        f"Line {rows[0].line} of {cells.path} ({names(first)}) could be a header or an edge. "
        + cells.settable.remedy("Name the two columns source and target", "header=true", "header=false")
    )


def _has_numbered_names(first: list[str], below: list[list[str]]) -> bool:
    """As protein1 and protein2, above ids that do not look like that."""
    twins = [pair for pair in combinations(range(len(first)), 2) if column_names.are_twins(*(first[n] for n in pair))]
    return any(len(first[a]) > 3 and not any(c.startswith(first[a][:-1]) for c in below[a]) for a, _ in twins)


def _start_with_their_numbers(header: list[str], rows: list[Row], columns: list[Column]) -> bool:
    """As R's write.table has it. A header may also be short because it does not name the weights."""
    if not rows or any(len(row.cells) != len(header) + 1 or not row.cells[-1] for row in rows) or len(columns) < 3:
        return False
    if (numbers := columns[0].integers) is None or not columns[0].never_repeats:
        return False
    as_it_is, shifted = overlap(*columns[:2]), overlap(*columns[1:3])
    return np.array_equal(numbers, np.arange(len(numbers)) + 1) or as_it_is < 0.3 or shifted > as_it_is


def _check_widths(rows: list[Row], width: int, cells: Cells) -> None:
    """Further cells may be a weight or a comment. Words there mean that an id was split."""
    optional = re.compile(rf"({NUMBER.pattern})?|[#{{].*")
    if split := [row.line for row in rows if len(row.cells) > width and not optional.fullmatch(row.cells[width])]:
        raise CandorError(
            f"{cells.path} has more cells than usual in {listed(split, 'line')}. "
            + cells.settable.remedy("Put quotes around ids that hold the separator", "separator")
        )
