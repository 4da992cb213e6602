"""From a table with one row for each edge, and its schema, to a listing."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pandas import DataFrame, Series

from candor.readers.links.edge_headers import called, label_called, title
from candor.readers.links.events import endpoints_of, events_of, of_relation
from candor.readers.links.listing import EdgeOptions, Listing, as_ids
from candor.readers.links.neighbour_lists import one_row_for_each_neighbour
from candor.readers.links.two_kinds import are_two_kinds
from candor.tabular.columns import distinct, is_blank, is_numeric, map_cells, sample
from candor.tabular.numbers import as_whole
from candor.tabular.schema import Schema
from candor.tabular.source import Source, source_of


def table_listing(frame: DataFrame, schema: Schema, options: EdgeOptions) -> Listing:
    frame = of_relation(frame, schema.name("relation"), options.relation)
    frame, alone = one_row_for_each_neighbour(frame, *endpoints_of(frame, schema))
    require_ids(endpoints_of(frame, schema))
    frame, signs, timing = events_of(frame, schema, options)
    listing = pairs_listing(frame, schema, options, alone=alone)
    listing.keep_links(signs)
    is_directed = any(sample(frame[label_called(frame, name)], 1) == ["Directed"] for name in schema.names("ignored"))
    return replace(
        listing,
        columns=[frame.columns.get_loc(end.name) for end in endpoints_of(frame, schema)],
        timing=timing,
        direction="all" if is_directed else None,  # as Gephi writes it
    )


def pairs_listing(frame: DataFrame, schema: Schema, options: EdgeOptions, *, alone: list[str]) -> Listing:
    """Every row is an edge. `alone` are nodes of the first column that have none."""
    source, ends = source_of(frame), endpoints_of(frame, schema)
    labels, ids = [end.name for end in ends], _spelled_alike(list(map(as_ids, ends)), source)
    kinds = list(map(title, labels)) if all(map(title, labels)) else None
    merged = Listing.of_ids(*ids, others=alone, source=source, schema=schema, kinds=kinds)
    in_first = np.zeros(len(merged.ids), dtype=bool)
    in_first[merged.pairs[:, 0]] = True
    if not in_first[merged.pairs[:, 1]].any():
        return merged
    if options.bipartite != "columns" and not (options.bipartite == "auto" and are_two_kinds(labels, merged)):
        return merged
    source.note(
        "The columns {columns} are two kinds of node, so an id that both have names two nodes; "
        "`dataset.bipartite=false` takes it for one.",
        columns=" and ".join(map(called, labels)),
    )
    return Listing.of_kinds(*ids, others=alone, source=source, schema=schema, kinds=kinds)


def require_ids(ends: Sequence[Series]) -> None:
    if len(broken := ends[0].index[is_blank(ends[0]) | is_blank(ends[1])]):
        source = source_of(ends[0])
        raise source.error("{path} lacks a node id in {at}. Complete or remove it.", at=source.at(broken))


def _spelled_alike(ends: list[Series], source: Source) -> list[Series]:
    """7 and 7.0 are one node, unless other ids show that decimals count, as in the codes 250, 250.0 and 250.1."""
    if not any(not is_numeric(end) and cell.lstrip("-")[:1].isdigit() for end in ends for cell in sample(end, 1)):
        return ends
    ids = {name for end in ends for name in distinct(end)}
    changed = {name: whole for name in ids if (whole := as_whole(name)) != name}
    if ids.isdisjoint(changed.values()) or any(re.fullmatch(r"\d+\.\d+", name) for name in ids - changed.keys()):
        return ends
    example = min(name for name, whole in changed.items() if whole in ids)
    source.notices.append(f"Took ids such as {example} and {changed[example]} for the same node.")
    return [map_cells(end, as_whole) for end in ends]
