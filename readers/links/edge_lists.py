"""Reads pairs of node ids from a table, with or without a header."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise, takewhile

from candor.errors import CandorError, listed, names, suggest
from candor.readers.sheets.cells import Cells, Row, is_comment
from candor.readers.sheets.sheet import matching_form

_ENDS = (
    re.compile(r"(source|from|src|head|citing)( ?(node)? ?n?(id|name)?)|u|(node|id|vertex) ?[1a]"),
    re.compile(r"(target|to|dst|dest|destination|tail|cited)( ?(node)? ?n?(id|name)?)|v|(node|id|vertex) ?[2b]"),
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True, kw_only=True)
class EdgeList:
    sources: list[str]
    targets: list[str]
    lines: list[int]
    remarks: list[str]


def read_edge_list(
    cells: Cells,
    *,
    source: str | None = None,
    target: str | None = None,
    header: bool | None = None,
    nodes: Collection[str] = (),
) -> EdgeList:
    """The ends are the columns named, or those with the usual names, or the first two. `nodes` are known ids."""
    path, remarks = cells.path, cells.remarks
    rows = _without_comments(cells, source, target, header)
    if skipped := len(cells.rows) - len(rows):
        remarks.append(f"Skipped {skipped:,} comment lines of {path.name}.")
    width = _usual_width(rows)
    seen = {cell for row in rows[10:] for cell in row.cells[:2]} | set(nodes)

    def is_title(row: Row) -> bool:
        """It has another width than the rows below, and is neither a header nor an edge with or without a weight."""
        if sum(map(bool, row.cells)) < 2:
            return True
        is_edge = seen.issuperset(row.cells[:2]) or (len(row.cells) > 2 and all(map(_NUMBER.fullmatch, row.cells[2:])))
        return len(row.cells) != width and not is_edge and not _named_ends(row.cells, source, target)

    titles = len(list(takewhile(is_title, rows[: min(10, len(rows) - 1)])))
    if titles:
        remarks.append(f"Skipped {listed([row.line for row in rows[:titles]], 'line')} of {path.name} as a title.")
    if not (rows := rows[titles:]) or width < 2:
        raise CandorError(f"{path} should have two node ids on each line. If it does, set dataset.separator.")

    first = rows[0].cells
    ends = _named_ends(first, source, target) if header is not False else None
    numbered = all(name and name.isdecimal() and 0 < int(name) <= width for name in (source, target))
    if by_number := numbered and not (header and ends):
        ends = None  # a first edge such as 2,3 only looks like those columns' names
    if ends is None and (source or target) and not by_number:
        raise CandorError(
            f"{path} lacks the column {source} or {target}. Set both dataset.source and dataset.target. "
            f"{suggest('', first)}"
        )
    if header is None:
        header = ends is not None or _is_header(rows, nodes, cells)
    if by_number:
        ends = int(source or 1) - 1, int(target or 2) - 1
    u, v = ends or _first_two(rows, header, cells)
    if header:
        rows = [row for row in rows[1:] if row.cells != first]
        remarks.append(
            f"Read the pairs from the columns {names([first[n] for n in (u, v) if n < len(first)])} of {path.name}."
        )
    if broken := [row.line for row in rows if len(row.cells) <= max(u, v) or not (row.cells[u] and row.cells[v])]:
        raise CandorError(f"{path} lacks a node id in {listed(broken, 'line')}. Complete or remove it.")
    _check_widths(rows, len(first) if header else min(len(row.cells) for row in rows), cells)
    columns = range(max((len(row.cells) for row in rows), default=0))
    if extra := [n for n in columns if n not in (u, v) and any(row.cells[n] for row in rows if n < len(row.cells))]:
        unused = [first[n] if header and n < len(first) and first[n] else f"column {n + 1}" for n in extra]
        remarks.append(f"Set aside weights and other columns: {names(unused)}.")
    sources, targets = ([row.cells[end] for row in rows] for end in (u, v))
    return EdgeList(sources=sources, targets=targets, lines=[row.line for row in rows], remarks=remarks)


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows[:1000]).most_common(1)[0][0] if rows else 0


def _without_comments(cells: Cells, source: str | None, target: str | None, header: bool | None) -> list[Row]:
    """The last comment above the edges may be their header, and an id such as #tag is no comment."""
    plain = [row for row in cells.rows if not is_comment(row)]
    start, width = cells.rows.index(plain[0]) if plain else 0, _usual_width(plain or cells.rows)
    ids = {cell for row in plain for cell in row.cells}

    def is_edge(number: int, row: Row) -> bool:
        looks_right = len(row.cells) == width and all(row.cells[:2]) and re.fullmatch(r"[#%]\w\S*", row.cells[0])
        placed = cells.separator not in (" ", "\t") or (cells.separator == "\t" and number > start)
        return bool(looks_right) and width > 1 and (placed or row.cells[0] in ids)

    rows = [row for number, row in enumerate(cells.rows) if not is_comment(row) or is_edge(number, row)]
    if start and header is not False and rows[0] is plain[0] and not _named_ends(plain[0].cells, source, target):
        line, (first, *rest) = cells.rows[start - 1]
        words = rest if len(rest) == width and first in ("#", "%") else [first.lstrip("#% "), *rest]
        data_follows = any(cell in plain[0].cells[:2] for row in plain[1:] for cell in row.cells[:2])
        if len(words) == width and (_named_ends(words, source, target) or (header and data_follows)):
            return [Row(line, words), *rows]
    return rows


def _first_two(rows: list[Row], header: bool, cells: Cells) -> tuple[int, int]:
    """The first two columns, past pandas' unnamed row numbers, unless the next two look more like the ends."""
    start = int(header and len(rows[0].cells) > 2 and not rows[0].cells[0])
    columns = [{row.cells[n] for row in rows[header:] if n < len(row.cells)} - {""} for n in range(start, start + 3)]
    these, next_two = (len(a & b) / max(1, len(a | b)) for a, b in pairwise(columns))
    if next_two > max(these, 0.3):
        raise CandorError(
            f"Which two columns of {cells.path} ({names(rows[0].cells)}) hold an edge's ends? Set dataset.source and "
            "dataset.target to their names, or to their numbers from 1."
        )
    return start, start + 1


def _named_ends(cells: list[str], source: str | None, target: str | None) -> tuple[int, int] | None:
    keys = [matching_form(cell.lstrip("#")) for cell in cells]
    found = [
        next((n for n, key in enumerate(keys) if (key == matching_form(name) if name else usual.fullmatch(key))), None)
        for name, usual in zip((source, target), _ENDS, strict=True)
    ]
    return None if found[0] is None or found[1] is None else (found[0], found[1])


def _is_header(rows: list[Row], nodes: Collection[str], cells: Cells) -> bool:
    first, rest = rows[0].cells, rows[1:]
    if any(cell in nodes for cell in first[:2]) or any(cell in first[:2] for row in rest for cell in row.cells[:2]):
        return False
    for number, cell in enumerate(first):
        if rest and all(_NUMBER.fullmatch(row.cells[number]) for row in rest[:1000] if number < len(row.cells)):
            return not _NUMBER.fullmatch(cell)
    if nodes:
        return len(rest) > 0
    raise CandorError(
        f"Line {rows[0].line} of {cells.path} ({names(first)}) could be a header or an edge. "
        "Set dataset.header=true or dataset.header=false."
    )


def _check_widths(rows: list[Row], width: int, cells: Cells) -> None:
    """Further cells may be a weight or a comment. Words there mean that an id was split."""
    optional = re.compile(rf"({_NUMBER.pattern})?|[#{{].*")
    if split := [row.line for row in rows if len(row.cells) > width and not optional.fullmatch(row.cells[width])]:
        raise CandorError(
            f"{cells.path} has more cells than usual in {listed(split, 'line')}. Put quotes around ids that hold "
            "the separator, or set dataset.separator."
        )
