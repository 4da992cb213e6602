"""Finds the nodes that pairs of ids name in a known graph."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from candor.errors import CandorError, names, warning
from candor.graphs.graph import Graph
from candor.readers.links import column_names
from candor.readers.links.edge_lists import require_ids
from candor.readers.links.edge_tables import EdgeTable, edge_table
from candor.readers.links.ends import Ends, find_ends, is_text
from candor.readers.links.listing import EdgeOptions
from candor.readers.links.logs import ends_like
from candor.readers.sheets.cells import Cells
from candor.readers.sheets.sheet import matching_form
from candor.tabular.columns import Column
from candor.tabular.numbers import as_whole


def pair_table(cells: Cells, graph: Graph, *, like: EdgeOptions | None = None) -> tuple[EdgeTable, Ends]:
    """The table, and the columns of its two ends. What was skipped is added to `cells.remarks`.

    Edges to add are read `like` the graph's own, and their nodes may be new.
    """
    lookups = node_lookups(graph)
    table = edge_table(cells, EdgeOptions(), nodes=lookups[0].keys() | lookups[1].keys())
    by_kind = ends_by_kind(table.header or [], graph)
    ends = by_kind or (_ends(table, lookups) if like is None else ends_like(table, like))
    require_ids(table, ends)
    if table.header and not (cells.has_header or by_kind or _reads_as_names(table.header, graph)):
        cells.remarks.append(
            warning(
                f"The line {names(table.header)} of {cells.path.name} was taken for a header. If it is a pair, put "
                "the line source,target above it."
            )
        )
    if table.header or ends != (0, 1):
        cells.remarks.append(
            f"Read the pairs from the columns {', '.join(map(table.called, ends))} of {cells.path.name}."
        )
    return table, ends


def _reads_as_names(header: list[str], graph: Graph) -> bool:
    if column_names.named_ends(header, None, None) or column_names.read_as_a_header(header):
        return True
    return not any(map(str.isdigit, "".join(header))) and all(any(map(str.isdigit, its)) for its in graph.ids[:100])


def numbered_ends(table: EdgeTable, ends: Ends, lookups: Sequence[Mapping[str, int]]) -> np.ndarray:
    """(m, 2), with −1 for an unknown id."""
    return np.stack([node_numbers(table.columns[end], its) for end, its in zip(ends, lookups, strict=True)], axis=1)


def read_pairs(cells: Cells, graph: Graph) -> np.ndarray:
    """The pairs as node numbers (m, 2), which must all be known."""
    (table, ends), lookups = pair_table(cells, graph), node_lookups(graph)
    pairs = numbered_ends(table, ends, lookups)
    for row, end in np.argwhere(pairs < 0)[:1]:
        side = f" on its {('first', 'second')[end]} side" * (lookups[0] is not lookups[1])
        raise CandorError(
            f"Line {table.lines[row]} of {cells.path} names the node {table.columns[ends[end]][row]!r}, which the "
            f"graph lacks{side}. Correct or remove it."
        )
    return pairs


def node_lookups(graph: Graph, *, by_kind: bool = False) -> tuple[Mapping[str, int], Mapping[str, int]]:
    """For the first and the second of a pair. They differ only where one id names a node on each side.

    With `by_kind` they also differ where that could come about, since two kinds of node each have their numbers.
    """
    may_collide = by_kind and column_names.are_two_kinds(*graph.kinds or ["", ""]) and all(map(str.isdigit, graph.ids))
    if (len(graph.numbers) == graph.num_nodes and not may_collide) or graph.sides is None:
        both = dict(zip(graph.aliases or [], range(graph.num_nodes), strict=False)) | graph.numbers
        return both, both
    first, second = ({graph.ids[n]: n for n in np.flatnonzero(side).tolist()} for side in (~graph.sides, graph.sides))
    return first, second


def ends_by_kind(header: Sequence[str], graph: Graph) -> Ends | None:
    """Columns with the names that the graph's own two had, or with names of the same kinds, in whichever order."""
    for key in (matching_form, column_names.kind_of):
        titles, kinds = list(map(key, header)), list(map(key, graph.kinds or []))
        if None not in kinds and len(set(kinds) & set(titles)) == 2:
            return titles.index(kinds[0]), titles.index(kinds[1])
    return None


def _ends(table: EdgeTable, lookups: Sequence[Mapping[str, int]]) -> Ends:
    """The usual ones, unless one of them holds no node at all, or only numbers the rows."""
    usual = find_ends(table, EdgeOptions())
    titles = list(map(table.name, range(len(table.columns))))
    if column_names.named_ends(titles, None, None) or column_names.go_together(*(titles[end] for end in usual)):
        return usual

    def known(pair: Ends) -> list[np.ndarray]:
        return [node_numbers(table.columns[end], its) >= 0 for end, its in zip(pair, lookups, strict=True)]

    others = [pair for pair in combinations(range(min(len(titles), 6)), 2) if all(map(np.all, known(pair)))]
    others = [pair for pair in others if not any(column_names.is_measure(titles[end]) for end in pair)]
    named = [pair for pair in others if column_names.go_together(*(titles[end] for end in pair))]
    if named and table.columns[usual[0]].never_repeats:
        return named[0]
    has_words = any(is_text(table.columns[end]) and not its.any() for end, its in zip(usual, known(usual), strict=True))
    return others[0] if others and has_words else usual


def node_numbers(ids: Column, lookup: Mapping[str, int]) -> np.ndarray:
    """−1 for an unknown one. A spreadsheet may have added an apostrophe or .0."""
    found = [lookup.get(name, lookup.get(name.removeprefix("'"), lookup.get(as_whole(name), -1))) for name in ids.texts]
    return np.array(found, dtype=np.int64)[ids.codes]
