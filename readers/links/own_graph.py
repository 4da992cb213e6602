"""From a user's nodes and edges as they were listed to a graph, with an account of what was done."""

from dataclasses import replace
from typing import Any

import numpy as np

from candor.errors import CandorError, warning
from candor.graphs.bipartite import coloured_sides, listed_sides
from candor.graphs.data import LinkData
from candor.graphs.graph import Graph, distinct, key_pairs, pair_keys
from candor.graphs.history import History
from candor.readers.links.listing import EdgeOptions, Listing
from candor.readers.links.pair_files import node_lookups, node_numbers
from candor.readers.links.plausibility import doubts_about
from candor.tabular.node_encodings import NodeEncoding, SideEncodings


def own_graph(
    listing: Listing, features: Any, encoding: NodeEncoding | SideEncodings | None, *, name: str, options: EdgeOptions
) -> LinkData:
    """`features` has one row for each of the listing's ids. Messages call the source `name`."""
    pairs, ids, bipartite = listing.pairs, listing.ids, options.bipartite
    _check_options(listing, options, name)
    nodes = Graph.from_pairs([], num_nodes=len(ids), features=features, node_ids=ids, aliases=listing.aliases)
    loops = pairs[:, 0] == pairs[:, 1]
    links = pairs[~loops] if loops.any() else pairs
    directed = distinct(2 * pair_keys(links, len(ids)) + (links[:, 0] > links[:, 1]))  # one sort serves both counts
    graph = replace(nodes, edges=key_pairs(distinct(directed >> 1, is_sorted=True), len(ids)))
    of_sides: list[str] = []
    if len(links) and (bipartite or (listing.sides is not None and len(set(ids)) < len(ids))):
        graph = _with_sides(graph, listing, links, of_sides, options)
    if options.directed and graph.sides is None:
        graph = replace(nodes, directed=True, kinds=listing.kinds).plus(links)
    if (timing := listing.timing) is not None:
        about = {"now": timing.now, "horizon": timing.horizon, "clock": timing.clock}
        graph = graph.with_history(History.of(pairs, timing.times, **about))  # type: ignore[arg-type]
    of_both: list[str] = []
    listed_edges = len(graph.edges)
    non_links = standing_non_links(graph, listing.non_links, listing.is_negative, of_both)
    if len(non_links) and not len((graph := graph.without_links(non_links)).edges):
        raise CandorError(
            f"Every pair in {name} has a zero or a negative value, so there is no link. If (u, v) and (v, u) are two "
            "pairs, set dataset.directed=true. If the sign does not matter, set dataset.label=false."
        )
    width = 0 if graph.features is None else graph.features.shape[1]
    remarks = [
        f"Read {graph.num_nodes:,} nodes, {len(graph.edges):,} edges and {width:,} features from {name}.",
        *doubts_about(listing),
        *listing.remarks,
        *_about_direction(graph, listing, options),
        *_set_aside(graph, listed=len(pairs), links=len(links), directed=len(directed), edges=listed_edges),
        *of_both,
        *of_sides,
    ]
    if graph.sides is None and bipartite in (True, "columns"):
        raise CandorError(
            f"The graph in {name} has no two sides. If one id can mean a node of either side, as with user 1 and "
            "item 1, list the edges in two columns and set dataset.bipartite=columns; otherwise leave that option out."
        )
    read = LinkData(graph=graph, node_encoding=encoding, non_links=non_links, notices=remarks)
    if timing is None or timing.following is None:
        return read
    following = np.stack(list(map(node_numbers, timing.following, node_lookups(graph))), axis=1)
    return replace(read, following=following)


def standing_non_links(graph: Graph, pairs: np.ndarray, is_negative: np.ndarray, remarks: list[str]) -> np.ndarray:
    """Those of the listed non-links that hold, given the links of `graph`.

    A negative value outweighs a link of the same pair. A zero does not: a log of impressions has many before a click.
    """
    is_possible = graph.could_link(*pairs.T)
    pairs, is_negative = pairs[is_possible], is_negative[is_possible]
    is_edge = graph.has_edges(pairs)
    outweighed = distinct(graph.keys_of(pairs[is_edge & is_negative]))
    if len(outweighed):
        remarks.append(f"{len(outweighed):,} pairs have both a link and a negative value, and count as non-links.")
    if kept := len(np.setdiff1d(graph.keys_of(pairs[is_edge]), outweighed)):
        remarks.append(f"{kept:,} pairs are listed both as links and as non-links, and count as links.")
    return pairs[is_negative | ~is_edge]


def _check_options(listing: Listing, options: EdgeOptions, name: str) -> None:
    if options.time and listing.timing is None:
        raise CandorError(f"{name} has no column for dataset.time. List one event in each row, with its time.")
    if not options.time and (options.horizon or options.until):
        raise CandorError("Only a log has a horizon or an end. Set dataset.time to the column of its times.")
    if options.directed and listing.direction in ("none", "some"):
        raise CandorError(
            f"In {name}, {'the' if listing.direction == 'none' else 'some'} edges have no direction. Leave out "
            "dataset.directed, or list each edge from its source to its target in two columns."
        )


def _about_direction(graph: Graph, listing: Listing, options: EdgeOptions) -> list[str]:
    if graph.directed and len(graph.edges) == 2 * len(graph.undirected.edges):
        return [warning("Every edge is listed in both directions. If they have none, leave out dataset.directed.")]
    if graph.directed:
        mutual = 2 * (len(graph.edges) - len(graph.undirected.edges))
        return [f"Edges go from the source to the target, and {mutual:,} of them are returned."]
    if options.directed:
        return ["Edges go from one side to the other, so the sides give their direction."]
    is_lost = options.directed is None and listing.direction in ("all", "some")
    return [
        "Edges count as undirected.",
        *["Set aside the edges' directions; dataset.directed=true keeps them."] * is_lost,
    ]


def _with_sides(graph: Graph, listing: Listing, links: np.ndarray, remarks: list[str], options: EdgeOptions) -> Graph:
    """The file's own word counts first, then the column that a node is listed in, and last the shape of the graph."""
    insist = options.bipartite in (True, "columns")
    sides, listed = listing.sides, np.concatenate([links, listing.non_links]) if len(listing.non_links) else links
    for pairs in (listed, links)[: 1 + bool(len(listing.non_links))]:
        sides = listed_sides(pairs, graph.num_nodes) if sides is None else sides
    if options.directed and (sides is None or len(np.unique(sides[links[:, 0]])) > 1):
        if insist or len(set(listing.ids)) < len(listing.ids):
            raise CandorError("Two sides take a direction only if all edges start on one. Set dataset.bipartite=false.")
        return graph
    if sides is not None:
        graph = replace(graph, sides=sides, kinds=listing.kinds)
    elif (insist or not options.time) and (sides := coloured_sides(graph, insist=insist)) is not None:
        graph = replace(graph, sides=sides, sides_follow_edges=not options.time)
    else:
        return graph
    remarks.append(
        f"The graph looks bipartite, with {(~sides).sum():,} and {sides.sum():,} nodes, so only pairs "
        "across are proposed; dataset.bipartite=false allows all."
    )
    is_unlisted = np.bincount(listed.ravel(), minlength=graph.num_nodes) == 0
    if graph.sides_follow_edges or (listing.sides is None and is_unlisted.any()):
        remarks.append(
            "For nodes outside the main component, which side is which is a guess. List every edge from the "
            "same side to settle it."
        )
    return graph


def _set_aside(graph: Graph, *, listed: int, links: int, directed: int, edges: int) -> list[str]:
    counts = {
        "Dropped {:,} self-loops.": listed - links,
        "Merged {:,} duplicate edges.": (links - directed) * (graph.history is None),
        "Merged {:,} edges that were listed in both directions.": directed - edges,
        "Kept {:,} nodes that have no edge.": (graph.degrees == 0).sum(),
    }
    remarks = [text.format(count) for text, count in counts.items() if count]
    if (history := graph.history) is not None and links:
        remarks.append(
            f"The log has {links:,} events from {history.moment(history.times[0])} to {history.moment(history.now)}, "
            f"and the horizon is {history.clock.duration(history.horizon)}."
        )
    return remarks
