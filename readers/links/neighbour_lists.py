"""Adjacency lists: a node and all its neighbours, on one line or in one cell."""

import re
from collections import Counter

import numpy as np
from pandas import DataFrame, Series

from candor.readers.links import column_names
from candor.readers.links.edge_headers import Label, called, labels_for
from candor.readers.links.listing import EdgeOptions
from candor.readers.printed_lists import parse_list
from candor.readers.raw_table import RawTable, Row
from candor.tabular.columns import (
    cells_of,
    distinct,
    factorized,
    integers,
    is_fractional,
    is_numeric,
    never_repeats,
    overlap,
    sample,
    text_column,
)
from candor.tabular.frames import new_frame
from candor.tabular.numbers import NUMBER
from candor.tabular.source import Source, source_of

_FEWEST_LISTS = 5


def neighbours_by_line(raw: RawTable, options: EdgeOptions, *, for_sure: bool) -> tuple[DataFrame, list[str]] | None:
    """One row for each neighbour, and the nodes that have none. None if the lines are no such lists."""
    if not for_sure and not _may_be_lists(raw):
        return None
    rows = [Row(row.line, _names(row.cells)) for row in raw.uncommented]
    header = rows.pop(0).cells if rows and _has_header(rows, options) else []
    if not for_sure and len(set(map(column_names.noun, header[1:]))) > 1:
        return None  # its further columns are not more of the second
    if not for_sure and not (_are_ragged_lists(rows) or _are_even_lists(rows, raw, header)):
        return None
    rows += (Row(row.line, _names(row.cells)) for row in raw.body_rows())
    return spread(rows, raw.source, labels_for(header, 2))


def spread(rows: list[Row], source: Source, labels: list[Label]) -> tuple[DataFrame, list[str]]:
    """A row for each neighbour, which goes in the last of the columns. Also the nodes that have none."""
    leading = len(labels) - 1
    long = [(row.line, *row.cells[:leading], name) for row in rows for name in row.cells[leading:]]
    lines, *columns = map(list, zip(*long, strict=True)) if long else [[]] * (leading + 2)
    frame = new_frame(dict(zip(labels, columns, strict=True)), lines, source)
    return frame, [row.cells[0] for row in rows if len(row.cells) <= leading]


def one_row_for_each_neighbour(frame: DataFrame, nodes: Series, cells: Series) -> tuple[DataFrame, list[str]]:
    """Splits the column `cells` if it holds lists. Also gives the `nodes` whose list is empty."""
    if is_numeric(cells) or not (lists := _lists_in(cells, nodes)):
        return frame, []
    source_of(frame).notices.append(f"Read each cell of {called(cells.name)} as a list of neighbours.")
    codes = factorized(cells)[0]
    counts = np.array(list(map(len, lists)))[codes]
    long = frame.iloc[np.repeat(np.arange(len(counts)), counts)]
    columns = {label: values.to_numpy() for label, values in long.items()}
    columns[cells.name] = [name for code in codes for name in lists[code]]
    return new_frame(columns, long.index, source_of(frame)), cells_of(nodes)[counts == 0].tolist()


def _may_be_lists(raw: RawTable) -> bool:
    firsts = [row.cells[0] for row in raw.uncommented]
    if raw.has_header or len(set(firsts[:200])) < len(firsts[:200]):
        return False
    return raw.body.empty or raw.body.shape[1] > 2 or ":" in firsts[-1]


def _lists_in(cells: Series, nodes: Series) -> list[list[str]] | None:
    """One for each distinct cell."""
    first = sample(cells)
    if all(cell[:1] in "[{" for cell in first):
        printed = [parse_list(cell or "[]") for cell in distinct(cells)]
        if None not in printed:
            return [items or [] for items in printed]
    marks = (mark for mark in "|;, " if sum(mark in cell for cell in first) > len(first) / 10)
    return next(filter(None, (_joined_by(mark, distinct(cells), nodes) for mark in marks)), None)


def _joined_by(mark: str, texts: list[str], nodes: Series) -> list[list[str]] | None:
    lists = [list(filter(None, map(str.strip, cell.strip("[]{}").split(mark)))) for cell in texts]
    several = {cell: items for cell, items in zip(texts, lists, strict=True) if len(items) > 1}
    known = {*distinct(nodes), *(items[0] for items in lists if len(items) == 1)}
    if len(several) < _FEWEST_LISTS or len(known & several.keys()) > len(several) / 10:
        return None  # names such as "Fox, George"
    parts = Counter(name for items in several.values() for name in items)
    are_nodes = len(known & parts.keys()) >= len(parts) / 2
    are_reused = (mark in "|;" or all(map(str.isdigit, parts))) and parts.total() >= 1.5 * len(parts)
    is_uneven = mark != " " and len(set(map(len, several.values()))) > 1 and parts.total() >= 2 * len(parts)
    is_list = any((are_nodes, are_reused, is_uneven)) if never_repeats(nodes) else are_nodes and mark != " "
    return lists if is_list else None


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
    is_worded = column_names.read_as_a_header(first) or column_names.named_endpoints(first) is not None
    names_the_node = column_names.kind_of(first[0]) is not None or column_names.is_row_id(first[0])
    return elsewhere.isdisjoint(first) and (is_above_numbers or is_worded or (names_the_node and first[0].isalpha()))


def _are_ragged_lists(rows: list[Row]) -> bool:
    """Rows of many lengths, whose further cells are the nodes that other rows have in other places."""
    lines = [row.cells for row in rows]
    widths, firsts = set(map(len, lines[1:])), {cells[0] for cells in lines}
    longer = [cells for cells in lines if len(cells) > max(2, min(widths, default=0))]
    if len(firsts) < len(lines) or len(longer) < 3 or not all(map(all, lines)) or not _recur(longer, lines, firsts):
        return False
    # With few lengths, a last number may be an optional weight. Those take few values.
    last = {cells[-1] for cells in longer}
    is_varied = not all(map(NUMBER.fullmatch, last)) or len(last) >= 0.6 * min(len(longer), len(lines) / 2)
    are_neighbours_too = len(firsts & {name for cells in lines for name in cells[1:]}) >= 0.8 * len(firsts)
    return len(widths) > 2 or (is_varied and (min(widths) <= 2 or are_neighbours_too))


def _recur(longer: list[list[str]], lines: list[list[str]], firsts: set[str]) -> bool:
    places = Counter(name for _, name in {pair for cells in lines for pair in enumerate(cells)})
    further = [name for cells in longer for name in cells[2:]]
    return sum(name in firsts or places[name] > 1 for name in further) >= len(further) / 2


def _are_even_lists(rows: list[Row], raw: RawTable, header: list[str]) -> bool:
    """Each node with its k nearest, say. A row's number and an edge differ: they have far more rows than nodes."""
    widths = {len(row.cells) for row in rows}
    if len(widths) != 1 or (width := widths.pop()) < 3 or len(rows) < _FEWEST_LISTS:
        return False
    is_numbered = width == 3 and any(map(column_names.is_row_id, header[:1]))
    if is_numbered or any(row.cells[0] in row.cells[1:] for row in rows):
        return False
    first, *others = raw.columns(rows, width)
    if not never_repeats(first) or any(map(is_fractional, others)):
        return False
    least = 0.6 if width == 3 and integers(first) is not None else 0.3
    if any(overlap(first, values) < least for values in others):
        return False
    return overlap(first, text_column([name for values in others for name in distinct(values)])) >= 0.8
