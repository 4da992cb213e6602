"""From a user's nodes and edges as they were listed to a graph, with an account of what was done."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from candor.errors import CandorError
from candor.graphs.bipartite import coloured_sides, listed_sides
from candor.graphs.graph import Graph, distinct, key_pairs, pair_keys
from candor.readers.links.listing import Bipartite, Listing
from candor.readers.links.node_features import NodeEncoding, SideEncodings
from candor.readers.links.plausibility import doubts_about


@dataclass(frozen=True, kw_only=True)
class OwnGraph:
    graph: Graph
    encoding: NodeEncoding | SideEncodings | None
    non_links: np.ndarray  # (k, 2), as the file itself marks them
    remarks: list[str]


def own_graph(
    listing: Listing, features: Any, encoding: NodeEncoding | SideEncodings | None, *, name: str, bipartite: Bipartite
) -> OwnGraph:
    """`features` has one row for each of the listing's ids. Messages call the source `name`."""
    pairs, ids = listing.pairs, listing.ids
    nodes = Graph.from_pairs([], num_nodes=len(ids), features=features, node_ids=ids, aliases=listing.aliases)
    loops = pairs[:, 0] == pairs[:, 1]
    links = pairs[~loops] if loops.any() else pairs
    directed = distinct(2 * pair_keys(links, len(ids)) + (links[:, 0] > links[:, 1]))  # one sort serves both counts
    graph = replace(nodes, edges=key_pairs(distinct(directed >> 1, is_sorted=True), len(ids)))
    width = 0 if graph.features is None else graph.features.shape[1]
    remarks = [
        f"Read {graph.num_nodes:,} nodes, {len(graph.edges):,} edges and {width:,} features from {name}.",
        *doubts_about(listing),
        *listing.remarks,
        *_set_aside(graph, listed=len(pairs), links=len(links), directed=len(directed)),
    ]
    if len(links) and (bipartite or (listing.sides is not None and len(set(ids)) < len(ids))):
        graph = _with_sides(graph, listing, links, remarks, insist=bipartite in (True, "columns"))
    if graph.sides is None and bipartite in (True, "columns"):
        raise CandorError(
            f"The graph in {name} has no two sides. If one id can mean a node of either side, as with user 1 and "
            "item 1, list the edges in two columns and set dataset.bipartite=columns; otherwise leave that option out."
        )
    non_links = listing.non_links[graph.could_link(*listing.non_links.T)]
    if (both := graph.has_edges(non_links)).any():
        remarks.append(f"{both.sum():,} pairs are listed both as links and as non-links, and count as links.")
    return OwnGraph(graph=graph, encoding=encoding, non_links=non_links[~both], remarks=remarks)


def _with_sides(graph: Graph, listing: Listing, links: np.ndarray, remarks: list[str], *, insist: bool) -> Graph:
    """The file's own word counts first, then the column that a node is listed in, and last the shape of the graph."""
    sides, listed = listing.sides, np.concatenate([links, listing.non_links]) if len(listing.non_links) else links
    for pairs in (listed, links)[: 1 + bool(len(listing.non_links))]:
        sides = listed_sides(pairs, graph.num_nodes) if sides is None else sides
    if sides is not None:
        graph = replace(graph, sides=sides, kinds=listing.kinds)
    elif (sides := coloured_sides(graph, insist=insist)) is not None:
        graph = replace(graph, sides=sides, sides_follow_edges=True)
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


def _set_aside(graph: Graph, *, listed: int, links: int, directed: int) -> list[str]:
    counts = {
        "Dropped {:,} self-loops.": listed - links,
        "Merged {:,} duplicate edges.": links - directed,
        "Merged {:,} edges that were listed in both directions.": directed - len(graph.edges),
        "Kept {:,} nodes that have no edge.": (graph.degrees == 0).sum(),
    }
    return ["Edges count as undirected.", *(text.format(count) for text, count in counts.items() if count)]
