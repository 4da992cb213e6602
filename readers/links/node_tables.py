"""Joins a table of node features to a graph by id."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from candor.errors import CandorError, names
from candor.graphs.bipartite import listed_sides
from candor.readers.links import column_names
from candor.readers.links.ends import is_fractional
from candor.readers.links.listing import Listing
from candor.readers.sheets.cells import Cells, is_comment
from candor.readers.sheets.sheet import Sheet, matching_form
from candor.tabular.columns import Column
from candor.tabular.numbers import as_whole


@dataclass(frozen=True)
class NodeTable:
    sheet: Sheet  # one row for each node so far, empty where the table has none, and without the id
    described: np.ndarray  # the same nodes: which of them the table is about
    id_column: str | None = None


def join_node_table(cells: Cells, listing: Listing, id_column: str | None) -> Sheet:
    return joined_table(cells, listing, id_column).sheet


def joined_table(cells: Cells, listing: Listing, id_column: str | None, *, may_have_sides: bool = False) -> NodeTable:
    """The table's further nodes join `listing`."""
    spellings = {name: name for name in listing.ids} | dict(zip(listing.aliases or [], listing.ids, strict=False))
    sheet, id_column = read_node_table(cells, spellings, id_column)
    rows = sheet.columns[id_column].map(lambda name: spellings.get(name) or spellings.get(as_whole(name), name))
    if twice := [name or "(empty)" for name, count in Counter(rows).items() if count > 1 or not name]:
        raise CandorError(
            f"Column {id_column} of {sheet.path} should name each node once, unlike {names(twice)}. "
            "Correct it, or set dataset.node_id."
        )
    place = {name: row for row, name in enumerate(rows)}
    described = side_of_table(listing, id_column, str(sheet.path), "Name its id column", listed=place)
    described = only_side(listing, place) if may_have_sides and described.all() else described
    ids = [name for name, its in zip(listing.ids, described, strict=True) if its]
    if len(absent := [name for name in ids if name not in place]) > len(ids) / 2:
        raise CandorError(
            f"Column {id_column} of {sheet.path} lacks most of the graph's nodes ({names(absent)}). "
            "Set dataset.node_id."
        )
    sheet.remarks.append(f"Joined {sheet.path.name} by its column {id_column}.")
    if absent:
        sheet.remarks.append(f"Not in {sheet.path.name}, so their features count as missing: {names(absent)}.")
    further = sorted(place.keys() - set(ids))
    order = [place.get(name, -1) if its else -1 for name, its in zip(listing.ids, described, strict=True)]
    order += map(place.__getitem__, further)
    listing.add_nodes(further, like=int(described.argmax()))
    columns = {name: its.below([""]).take(np.add(order, 1)) for name, its in sheet.columns.items() if name != id_column}
    sheet = replace(sheet, columns=columns, lines=np.append(sheet.lines, 0)[order])
    return NodeTable(sheet, np.append(described, [True] * len(further)).astype(bool), id_column)


def only_side(listing: Listing, listed: Collection[str]) -> np.ndarray:
    """The nodes of one side, if a table has none of the other; and else all. That settles the sides of `listing`."""
    pairs = np.concatenate([listing.pairs, listing.non_links])
    sides = listed_sides(pairs, len(listing.ids)) if listing.sides is None else listing.sides
    if sides is None or len(its := set(sides[[name in listed for name in listing.ids]].tolist())) != 1:
        return np.ones(len(listing.ids), dtype=bool)
    listing.sides = sides
    return sides == its.pop()


def read_node_table(cells: Cells, ids: Collection[str], id_column: str | None) -> tuple[Sheet, str]:
    """The table and its id column: the one named, or the one that holds the most of the graph's ids."""
    first = next((row for row in cells.rows if not is_comment(row)), cells.rows[0])
    if id_column is None and first.cells[0] in ids and not cells.has_header:
        header = ["id", *(f"column {number + 2}" for number in range(len(first.cells) - 1))]
        sheet = Sheet.under(header, cells.rows[cells.rows.index(first) :], cells, list(cells.remarks))
    else:
        sheet = Sheet.of(cells, expected=[id_column or "id"])
    if id_column is None:
        matches = {
            name: 0 if is_fractional(column) and name != next(iter(sheet.columns)) else _known(column, ids)
            for name, column in sheet.columns.items()
        }
        named = sheet.find("id", "node", "node_id", "name")
        best = [name for name, count in matches.items() if count == max(matches.values())]
        best = [name for name in best if not name.startswith("Unnamed: ")] or best  # pandas' row numbers
        if named and matches[named] >= min(len(ids), 2 * matches[best[0]]) / 2:
            best = [named]
        if matches[best[0]] and len({tuple(sheet.columns[name]) for name in best}) > 1:
            raise CandorError(
                f"Any of the columns {names(best)} of {sheet.path} could hold the ids. Set dataset.node_id."
            )
        id_column = best[0]
    return sheet, sheet.require(id_column, "named in dataset.node_id")


def _known(column: Column, ids: Collection[str]) -> int:
    return sum(name in ids or as_whole(name) in ids for name in column.texts)


def side_of_table(
    listing: Listing, id_name: str, table: str, advice: str, *, listed: Collection[str] = ()
) -> np.ndarray:
    """Which nodes a table of features can describe: all of them, unless one id may name a node on each side."""
    sides = listing.sides
    if sides is None or len(set(listing.ids)) == len(listing.ids):
        return np.ones(len(listing.ids), dtype=bool)
    kinds = listing.kinds or ["source", "target"]
    is_named = [
        matching_form(id_name) == matching_form(kind) or column_names.noun(id_name) == column_names.noun(kind) != ""
        for kind in kinds
    ]
    ids = np.array(listing.ids, dtype=object)
    is_equal = [set(ids[side]) == set(listed) for side in (~sides, sides)]
    for first, second in (is_named, is_equal):
        if first != second:
            return sides if second else ~sides
    raise CandorError(
        f"An id may name a node on either side of the graph. Which side is described by {table}? {advice} "
        f"{' or '.join(kinds)}."
    )
