"""Adjacency lists: a node and all its neighbours, on one line or in one cell."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from candor.readers.links import column_names
from candor.readers.links.edge_tables import NUMBER, EdgeTable
from candor.readers.links.ends import Ends, is_fractional
from candor.readers.links.listing import EdgeOptions
from candor.readers.printed_lists import parse_list
from candor.readers.sheets.cells import Cells, is_comment
from candor.readers.sheets.delimited import Row
from candor.tabular.columns import Column, overlap

_FEWEST_LISTS = 5


def neighbours_by_line(cells: Cells, options: EdgeOptions, *, for_sure: bool) -> tuple[EdgeTable, list[str]] | None:
    """One row for each neighbour, and the nodes that have none. None if the lines are no such lists."""
    rows = [row for row in cells.rows if not is_comment(row)]
    if not for_sure and (cells.has_header or len({row.cells[0] for row in rows[:200]}) < len(rows[:200])):
        return None
    if not for_sure and cells.rest and len(cells.rest) < 3 and ":" not in rows[-1].cells[0]:
        return None
    rows = [Row(row.line, names) for row in rows if (names := _names(row.cells))]
    header = rows.pop(0).cells if rows and _has_header(rows, options) else None
    if not for_sure and header and len({column_names.noun(name) for name in header[1:]}) > 1:
        return None  # its further columns are not more of the second
    if not for_sure and not (_are_ragged_lists(rows) or _are_even_lists(rows, cells, header)):
        return None
    rows += (Row(row.line, _names(row.cells)) for row in cells.rest_rows())
    cells.remarks.append(f"Read each line of {cells.path.name} as a node and its neighbours.")
    return spread(rows, cells, header=header and header[:2])


def spread(rows: list[Row], cells: Cells, *, header: list[str] | None, leading: int = 1) -> tuple[EdgeTable, list[str]]:
    """Each cell after the `leading` ones gets a row with them. Also the first cells of the rows that have no such."""
    counts = [max(0, len(row.cells) - leading) for row in rows]
    repeated = np.repeat(np.arange(len(rows)), counts)
    columns = [Column.of([(row.cells + [""] * n)[n] for row in rows]).take(repeated) for n in range(leading)]
    table = EdgeTable(
        path=cells.path,
        header=header,
        columns=[*columns, Column.of([name for row in rows for name in row.cells[leading:]])],
        lines=np.array([row.line for row in rows], dtype=int)[repeated],
        settable=cells.settable,
        remarks=cells.remarks,
    )
    return table, [row.cells[0] for row, count in zip(rows, counts, strict=True) if not count]


def one_row_for_each_neighbour(table: EdgeTable, ends: Ends) -> tuple[EdgeTable, list[str]]:
    """Splits the second end if its cells are lists. Also gives the nodes whose list is empty."""
    nodes, cells = (table.columns[end] for end in ends)
    if cells.integers is not None or (lists := _lists_in(cells, nodes)) is None:
        return table, []
    counts = np.array(list(map(len, lists)))[cells.codes]
    table.remarks.append(f"Read each cell of {table.called(ends[1])} as a list of neighbours.")
    long = table.take(np.repeat(np.arange(len(counts)), counts))
    columns = list(long.columns)
    columns[ends[1]] = Column.of([name for code in cells.codes for name in lists[code]])
    return replace(long, columns=columns), list(nodes.take(counts == 0))


def _lists_in(cells: Column, nodes: Column) -> list[list[str]] | None:
    if all(cell[:1] in "[{" for cell in cells.sample):
        printed = [its for cell in cells.texts if (its := parse_list(cell or "[]")) is not None]
        if len(printed) == len(cells.texts):
            return printed
    for mark in (mark for mark in "|;, " if sum(mark in cell for cell in cells.sample) > len(cells.sample) / 10):
        lists = [[name for part in cell.strip("[]{}").split(mark) if (name := part.strip())] for cell in cells.texts]
        several = [(cell, its) for cell, its in zip(cells.texts, lists, strict=True) if len(its) > 1]
        parts = Counter(name for _, its in several for name in its)
        known = {*nodes.texts, *(its[0] for its in lists if len(its) == 1)}
        if len(several) < _FEWEST_LISTS or sum(cell in known for cell, _ in several) > len(several) / 10:
            continue  # names such as "Fox, George"
        are_nodes = sum(name in known for name in parts) >= len(parts) / 2
        are_reused = (mark in "|;" or all(map(str.isdigit, parts))) and parts.total() >= 1.5 * len(parts)
        is_uneven = mark != " " and len({len(its) for _, its in several}) > 1 and parts.total() >= 2 * len(parts)
        if (are_nodes and (nodes.never_repeats or mark != " ")) or ((are_reused or is_uneven) and nodes.never_repeats):
            return lists
    return None


def _names(cells: list[str]) -> list[str]:
    """Without the punctuation of `a: b c`, `a -> b c` and `1: [2, 3]`, and without empty cells at the end."""
    first, *others = cells
    if marked := re.fullmatch(r"(.+?)\s*(?::(?:\s+|$)|\s->\s*)(.*)|(\d+)[: ]\[?(\d+\]?)", first):
        first, others = marked[1] or marked[3], [marked[2] or marked[4] or "", *others]
    if marked or others[:1] in ([":"], ["->"]):
        others = [name for cell in others if (name := cell.strip("[]{},' ")) and name not in (":", "->")]
    while others and not others[-1]:
        others.pop()
    return [first, *others]


def _has_header(rows: list[Row], options: EdgeOptions) -> bool:
    if options.header is not None:
        return options.header
    first, elsewhere = rows[0].cells, {name for row in rows[1:] for name in row.cells}
    is_above_numbers = all(map(NUMBER.fullmatch, elsewhere)) and not NUMBER.fullmatch(first[0])
    is_worded = column_names.read_as_a_header(first) or column_names.named_ends(first, None, None) is not None
    names_the_node = column_names.kind_of(first[0]) is not None or column_names.is_row_id(first[0])
    return elsewhere.isdisjoint(first) and (is_above_numbers or is_worded or (names_the_node and first[0].isalpha()))


def _are_ragged_lists(rows: list[Row]) -> bool:
    """Rows of many lengths, whose further cells are the nodes that other rows have in other places."""
    widths, firsts = Counter(len(row.cells) for row in rows[1:]), {row.cells[0] for row in rows}
    longer = [row.cells for row in rows if len(row.cells) > max(2, min(widths, default=0))]
    if len(firsts) < len(rows) or len(longer) < 3 or any("" in row.cells for row in rows):
        return False
    places = Counter(name for _, name in {its for row in rows for its in enumerate(row.cells)})
    further = [name for row in longer for name in row[2:]]
    if sum(name in firsts or places[name] > 1 for name in further) < len(further) / 2:
        return False
    # With few lengths, a last number may be an optional weight. Those take few values.
    last = {row[-1] for row in longer}
    is_varied = not all(map(NUMBER.fullmatch, last)) or len(last) >= 0.6 * min(len(longer), len(rows) / 2)
    are_neighbours_too = len(firsts & {name for row in rows for name in row.cells[1:]}) >= 0.8 * len(firsts)
    return len(widths) > 2 or (is_varied and (min(widths) <= 2 or are_neighbours_too))


def _are_even_lists(rows: list[Row], cells: Cells, header: list[str] | None) -> bool:
    """Each node with its k nearest, say. A row's number and an edge differ: they have far more rows than nodes."""
    widths = {len(row.cells) for row in rows}
    if len(widths) != 1 or (width := widths.pop()) < 3 or len(rows) < _FEWEST_LISTS:
        return False
    if any(row.cells[0] in row.cells[1:] for row in rows) or (
        header and column_names.is_row_id(header[0]) and width == 3
    ):
        return False
    first, *others = cells.columns(rows, width)
    if not first.never_repeats or any(map(is_fractional, others)):
        return False
    least = 0.6 if width == 3 and first.integers is not None else 0.3
    if any(overlap(first, column) < least for column in others):
        return False
    return overlap(first, Column.of([name for column in others for name in column.texts])) >= 0.8
