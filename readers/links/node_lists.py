"""Finds the nodes that one column of ids names in a known graph."""

from pathlib import Path
from typing import Any

import numpy as np

from candor.errors import CandorError
from candor.graphs.graph import Graph
from candor.readers.links import column_names
from candor.readers.links.pair_files import node_lookups, node_numbers
from candor.readers.sheets.cells import Cells, is_comment, read_cells
from candor.readers.sheets.sheet import matching_form
from candor.tabular.columns import Column

_IN_NO_ID = "\x1f"
ID_NAMES = ("id", "ids", "node", "nodes", "node id", "name", "source", "target")


def cells_about(path: Path, graph: Graph, **reading: Any) -> Cells:
    """Like `read_cells`, but a space or a comma in the graph's ids is not mistaken for the separator of one column."""
    cells = read_cells(path, options=list(reading), **reading)
    if reading.get("separator") or not cells.separator or cells.separator not in "".join(graph.ids):
        return cells
    whole = read_cells(path, options=list(reading), **reading | {"separator": _IN_NO_ID})
    as_whole, as_split = (sum(row.cells[0] in graph.numbers for row in its.rows) for its in (whole, cells))
    is_quoted = any(" " in cell for row in cells.rows for cell in row.cells)
    return whole if as_whole > as_split or (cells.separator == " " and not as_split and not is_quoted) else cells


def read_nodes(cells: Cells, graph: Graph) -> tuple[np.ndarray, Column, bool]:
    """Their numbers, with −1 for an unknown one; their ids as they were given; and whether they are headed targets."""
    lookups = node_lookups(graph)
    known = lookups[0].keys() | lookups[1].keys()
    rows = [row for row in cells.rows if not is_comment(row) or row.cells[0] in known] or cells.rows
    first, width = rows[0].cells, max(len(rows[0].cells), len(cells.rest))
    names_ids = [cell not in known and _is_a_name_for_ids(cell, graph) for cell in first]
    is_row = (node_numbers(Column.of(first), dict.fromkeys(known, 0)) >= 0).any()
    has_header = (
        cells.has_header or any(names_ids) or (len(first) > 1 and not is_row and not any(map(str.isdigit, first[0])))
    )
    columns = cells.columns(rows[has_header:], width)
    place = max(range(width), key=lambda n: (names_ids[n : n + 1] == [True], len(known & set(columns[n].texts)), -n))
    if width > 1:
        cells.remarks.append(f"Read the nodes from column {first[place] if has_header else place + 1}.")
    ids, side = columns[place].take(~columns[place].blank()), side_named(first[place], graph) if has_header else None
    if lookups[0] is not lookups[1] and side is None and (of_second := node_numbers(ids, lookups[1]) >= 0).any():
        first_kind, second_kind = graph.kinds or ["source", "target"]
        raise CandorError(
            f"An id such as {ids[int(of_second.argmax())]} may name a node on either side. Put the header "
            f"{first_kind} or {second_kind} above those in {cells.path}."
        )
    return node_numbers(ids, node_lookups(graph, by_kind=side is not None)[bool(side)]), ids, bool(side)


def side_named(name: str, graph: Graph) -> bool | None:
    """True if a column of that name holds nodes of the second side."""
    for key, kinds in ((matching_form, graph.kinds), (column_names.noun, graph.kinds), (column_names.noun, None)):
        first, second = (key(name) == key(kind) != "" for kind in kinds or ("source", "target"))
        if first != second:
            return second
    return None


def _is_a_name_for_ids(cell: str, graph: Graph) -> bool:
    is_word = not any(map(str.isdigit, cell)) and len(column_names.words_of(cell)) <= 2
    is_kind = column_names.kind_of(cell) is not None or side_named(cell, graph) is not None
    return matching_form(cell) in (*ID_NAMES, *map(matching_form, graph.kinds or [])) or (is_word and is_kind)
