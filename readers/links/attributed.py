"""From a networkx graph with attributes to a listing."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from candor.readers.links.edge_headers import labels_for
from candor.readers.links.events import endpoints_of, events_of, of_relation
from candor.readers.links.listing import EdgeOptions, Listing
from candor.readers.links.roles import infer_edge_schema
from candor.tabular.columns import as_text
from candor.tabular.frames import new_frame
from candor.tabular.source import Source

# What a drawing program stores about a node is no feature, and a layout would give the edges away.
_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "color", "colour", "graphics", "label", "shape_type", "viz", "spells"}
_DRAWING |= {"index", "vx", "vy", "fx", "fy", "suid", "selected"}  # d3's and Cytoscape's
_GENERATED_ID = re.compile(r"n?\d+(::n?\w+)*")


def graph_listing(graph: Any, source: Source, options: EdgeOptions) -> Listing:
    """Of a parsed file, whose nodes' attributes are kept."""
    key, name, alias = _node_names(graph, source)
    listing, nodes = edges_listing(graph, name, source, options), {text: node for node, text in name.items()}
    if alias and set(alias.values()).isdisjoint(nodes):
        listing.aliases = [alias[nodes[text]] for text in listing.ids]
    rows = [graph.nodes[nodes[text]] for text in listing.ids]
    for attribute in sorted({k for row in rows for k in row if k.casefold() not in _DRAWING and k != key}):
        listing.attributes[attribute] = [as_text(row.get(attribute)) for row in rows]
    return replace(listing, sides=declared_sides(listing, listing.attributes))


def edges_listing(graph: Any, name: Mapping[Any, str], source: Source, options: EdgeOptions) -> Listing:
    """The edges' attributes are read like the columns of a table."""
    edges = list(graph.edges(data=True))
    keys = sorted({key for *_, values in edges for key in values} - {"id", "networkx_key"}, key=str)
    ends = [[name[edge[end]] for edge in edges] for end in (0, 1)]
    attributes = {str(key): [as_text(values.get(key)) for *_, values in edges] for key in keys}
    # A parser's own word counts first, since networkx has no graph with edges of both kinds.
    direction: Any = graph.graph.get("direction") or ("all" if graph.is_directed() else "none")
    return replace(columns_listing(ends, attributes, name.values(), source, options), direction=direction)


def columns_listing(
    ends: Any, attributes: Mapping[str, Any], ids: Iterable[str], source: Source, options: EdgeOptions
) -> Listing:
    """`ids` are those of all nodes, with or without edges."""
    labels = labels_for(["source", "target", *attributes], 2 + len(attributes))
    frame = new_frame(
        dict(zip(labels, [*ends, *attributes.values()], strict=True)), np.arange(len(ends[0])) + 1, source
    )
    schema = infer_edge_schema(frame, options, declared="the graph says so")
    frame, signs, timing = events_of(of_relation(frame, schema.name("relation"), options.relation), schema, options)
    listing = Listing.of_ids(*endpoints_of(frame, schema), others=ids, source=source, schema=schema, timing=timing)
    listing.keep_links(signs)
    return listing


def declared_sides(listing: Listing, attributes: Mapping[str, list[str]]) -> np.ndarray | None:
    """From networkx's `bipartite` or igraph's `type`, if that has two values and every edge joins them."""
    for values in (attributes[key] for key in ("bipartite", "type") if key in attributes):
        if len(set(values)) == 2 and "" not in values and len(listing.pairs):
            sides = np.array(values, dtype=object) != values[listing.pairs[0, 0]]
            if np.not_equal(*sides[listing.pairs.T]).all():
                return sides
    return None


def _node_names(graph: Any, source: Source) -> tuple[str | None, dict[Any, str], dict[Any, str]]:
    """The attribute that names the nodes, what they go by, and their aliases.

    They go by their names where the file's ids are only running numbers, or where its format puts labels first.
    """
    ids, labels_first = {node: as_text(node) for node in graph}, graph.graph.get("labels_first")
    for key in ("label", "name") if labels_first else ("name", "label", "Label", "Name"):
        names = {node: as_text(values.get(key)) for node, values in graph.nodes(data=True)}
        if not all(names.values()) or len(set(names.values())) < len(names):
            continue
        if names == ids or not ((labels_first and key == "label") or all(map(_GENERATED_ID.fullmatch, ids.values()))):
            return key, ids, names
        source.note("Nodes go by their attribute {key}.", key=key)
        return key, names, ids
    if any("label" in values for _, values in graph.nodes(data=True)):
        source.note("Nodes go by their ids, since some have no label or share one.")
    return None, ids, {}
