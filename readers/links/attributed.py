"""From a parsed graph with attributes to a listing."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from candor.errors import names
from candor.readers.links.edge_tables import EdgeTable
from candor.readers.links.listing import EdgeOptions, Listing
from candor.readers.links.logs import events_of
from candor.readers.links.row_meanings import of_one_relation
from candor.readers.user_file import Settable
from candor.tabular.columns import Column, as_text

# What a drawing program stores about a node is no feature, and a layout would give the edges away.
_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "color", "colour", "graphics", "label", "shape_type", "viz", "spells"}
_DRAWING |= {"index", "vx", "vy", "fx", "fy", "suid", "selected"}  # d3's and Cytoscape's
_GENERATED_ID = re.compile(r"n?\d+(::n?\w+)*")


def graph_listing(graph: Any, path: Path, options: EdgeOptions, remarks: list[str], *, labels_first: bool) -> Listing:
    """Nodes go by their names where the file's ids are only running numbers, or where its labels come first."""
    ids = {node: as_text(node) for node in graph}
    key, called = _names(graph, ("label", "name") if labels_first else ("name", "label", "Label", "Name"))
    is_generated = all(map(_GENERATED_ID.fullmatch, ids.values()))
    name, alias = (called, ids) if key and (is_generated or (labels_first and key == "label")) else (ids, called)
    if name is called and called != ids:
        remarks.append(f"Nodes go by their attribute {key}.")
    if key is None and any("label" in its for _, its in graph.nodes(data=True)):
        remarks.append("Nodes go by their ids, since some have no label or share one.")
    listing = edges_listing(graph.edges(data=True), name, path, options, remarks)
    nodes = {its: node for node, its in name.items()}
    if alias and set(alias.values()).isdisjoint(nodes):
        listing.aliases = [alias[nodes[its]] for its in listing.ids]
    values = [graph.nodes[nodes[its]] for its in listing.ids]
    for attribute in sorted({k for its in values for k in its if k.casefold() not in _DRAWING and k != key}):
        listing.attributes[attribute] = [as_text(its.get(attribute)) for its in values]
    listing.sides = declared_sides(listing, listing.attributes)
    return replace(listing, direction=declared_direction(graph))


def declared_direction(graph: Any) -> Any:
    """A parser's own word counts first, since networkx has no graph with edges of both kinds."""
    return graph.graph.get("direction") or ("all" if graph.is_directed() else "none")


def edges_listing(
    edges: Iterable[tuple[Any, Any, Mapping[Any, Any]]],
    name: Mapping[Any, str],
    path: Path,
    options: EdgeOptions,
    remarks: list[str],
) -> Listing:
    """The edges' attributes are read like the columns of a table."""
    edges = list(edges)
    keys = sorted({key for *_, its in edges for key in its} - {"id", "networkx_key"}, key=str)
    ends = [Column.of([name[edge[end]] for edge in edges]) for end in (0, 1)]
    attributes = {str(key): Column.of([as_text(its.get(key)) for *_, its in edges]) for key in keys}
    return columns_listing(ends, attributes, name.values(), path, options, remarks)


def columns_listing(
    ends: list[Column],
    attributes: Mapping[str, Column],
    ids: Iterable[str],
    path: Path,
    options: EdgeOptions,
    remarks: list[str],
) -> Listing:
    """`ids` are those of all nodes, with or without edges."""
    table = EdgeTable(
        path=path,
        header=["source", "target", *attributes],
        columns=[*ends, *attributes.values()],
        lines=np.arange(len(ends[0])) + 1,
        settable=Settable(),
        remarks=remarks,
    )
    table = of_one_relation(table, (0, 1), options.relation)
    table, verdicts, unused, timing = events_of(table, (0, 1), options)
    if unused:
        remarks.append(f"Set aside what the file says about each edge: {names(list(map(table.called, unused)))}.")
    listing = Listing.of_ids(*table.columns[:2], others=ids, path=path)
    listing.keep_links(verdicts)
    return replace(listing, remarks=remarks, timing=timing)


def declared_sides(listing: Listing, attributes: Mapping[str, list[str]]) -> np.ndarray | None:
    """From networkx's `bipartite` or igraph's `type`, if that has two values and every edge joins them."""
    for values in (Column.of(attributes[key]) for key in ("bipartite", "type") if key in attributes):
        u, v = values.codes[listing.pairs.T]
        if len(values.texts) == 2 and "" not in values.texts and len(u) and (u != v).all():
            return values.codes != u[0]
    return None


def _names(graph: Any, keys: tuple[str, ...]) -> tuple[str | None, dict[Any, str]]:
    """The first attribute that gives each node a name of its own."""
    for key in keys:
        called = {node: as_text(values.get(key)) for node, values in graph.nodes(data=True)}
        if all(called.values()) and len(set(called.values())) == len(called):
            return key, called
    return None, {}
