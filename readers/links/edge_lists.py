"""From a table with one row for each edge to a listing."""

import re
from dataclasses import replace

import numpy as np

from candor.errors import CandorError, listed, names, warning
from candor.readers.links.edge_tables import EdgeTable
from candor.readers.links.ends import FEW, Ends, is_text
from candor.readers.links.listing import EdgeOptions, Listing
from candor.readers.links.logs import ends_beside, events_of, time_column
from candor.readers.links.neighbour_lists import one_row_for_each_neighbour
from candor.readers.links.row_meanings import of_one_relation
from candor.readers.links.two_kinds import are_two_kinds
from candor.tabular.columns import Column, overlap
from candor.tabular.numbers import as_whole


def table_listing(table: EdgeTable, options: EdgeOptions) -> Listing:
    ends = ends_beside(time_column(table, options), table, options)
    if table.header or ends != (0, 1):
        table.remarks.append(f"Read the pairs from the columns {_called(table, ends)} of {table.path.name}.")
    table, alone = one_row_for_each_neighbour(of_one_relation(table, ends, options.relation), ends)
    require_ids(table, ends)
    table, verdicts, unused, timing = events_of(table, ends, options)
    if unused := [n for n in unused if any(table.columns[n].sample)]:
        table.remarks.append(f"Set aside weights and other columns: {names(list(map(table.called, unused)))}.")
    if is_text(table.columns[ends[1]]) and (further := [n for n in unused if _holds_nodes(table, n, ends[1])]):
        table.remarks.append(
            warning(
                f"In {table.path.name}, nodes also seem to be in {names(list(map(table.called, further)))}, and those "
                "were set aside. If they are further neighbours, keep only the columns of nodes."
            )
        )
    listing = ends_listing(table, ends, options, alone=alone)
    listing.keep_links(verdicts)
    is_directed = any(table.columns[n].sample[0] == "Directed" for n in unused)  # as Gephi writes it
    return replace(listing, timing=timing, direction="all" if is_directed else None)


def ends_listing(table: EdgeTable, ends: Ends, options: EdgeOptions, *, alone: list[str]) -> Listing:
    """`alone` are nodes of the first column that have no edge."""
    sources, targets = _spelled_alike([table.columns[end] for end in ends], table)
    kinds = list(map(table.name, ends)) if all(map(table.name, ends)) else None
    about = {"path": table.path, "remarks": table.remarks, "kinds": kinds, "columns": ends}
    merged = Listing.of_ids(sources, targets, others=alone, **about)  # type: ignore[arg-type]
    in_first = np.zeros(len(merged.ids), dtype=bool)
    in_first[merged.pairs[:, 0]] = True
    if not in_first[merged.pairs[:, 1]].any():
        return merged
    if options.bipartite != "columns" and not (options.bipartite == "auto" and are_two_kinds(table, ends, merged)):
        return merged
    table.remarks.append(
        f"The columns {' and '.join(map(table.called, ends))} are two kinds of node, so an id that both have names "
        "two nodes; dataset.bipartite=false takes it for one."
    )
    apart = Listing.of_kinds(sources.below(alone), targets.below(targets[:1] * len(alone)), **about)  # type: ignore[arg-type]
    return replace(apart, pairs=apart.pairs[len(alone) :])


def require_ids(table: EdgeTable, ends: Ends) -> None:
    if len(broken := table.lines[table.columns[ends[0]].blank() | table.columns[ends[1]].blank()]):
        raise CandorError(f"{table.path} lacks a node id in {listed(broken, 'line')}. Complete or remove it.")


def _holds_nodes(table: EdgeTable, number: int, like: int) -> bool:
    column = table.columns[number]
    return is_text(column) and len(column.distinct) > FEW and overlap(column, table.columns[like]) > 0.3


def _called(table: EdgeTable, ends: Ends) -> str:
    return ", ".join(table.name(end) or str(end + 1) for end in ends)


def _spelled_alike(columns: list[Column], table: EdgeTable) -> list[Column]:
    """7 and 7.0 are one node, unless other ids show that decimals count, as in the codes 250, 250.0 and 250.1."""
    if not any(its.integers is None and its.sample[0].lstrip("-")[:1].isdigit() for its in columns):
        return columns
    ids = {name for column in columns for name in column.texts}
    changed = {name: whole for name in ids if (whole := as_whole(name)) != name}
    if ids.isdisjoint(changed.values()) or any(re.fullmatch(r"\d+\.\d+", name) for name in ids - changed.keys()):
        return columns
    example = min(name for name, whole in changed.items() if whole in ids)
    table.remarks.append(f"Took ids such as {example} and {changed[example]} for the same node.")
    return [column.map(as_whole) for column in columns]
