"""From a user's nodes and edges as they were listed to a graph, with an account of what was done."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from candor.errors import CandorError
from candor.graphs.bipartite import find_sides
from candor.graphs.graph import Graph
from candor.readers.links.graph_files import Listing
from candor.readers.links.node_tables import NodeEncoding


@dataclass(frozen=True, kw_only=True)
class OwnGraph:
    graph: Graph
    encoding: NodeEncoding | None
    remarks: list[str]


def own_graph(
    listing: Listing, features: Any, encoding: NodeEncoding | None, *, name: str, bipartite: bool | Literal["auto"]
) -> OwnGraph:
    """`features` has one row for each of the listing's ids. Messages call the source `name`."""
    pairs = listing.pairs
    graph = Graph.from_pairs(pairs, num_nodes=len(listing.ids), features=features, node_ids=listing.ids)
    links = pairs[pairs[:, 0] != pairs[:, 1]]
    sides = find_sides(graph, links, insist=bipartite is True) if bipartite and len(links) else None
    if sides is None and bipartite is True:
        raise CandorError(
            f"The graph in {name} has no two sides. If one id can mean a node of either side, as with user 1 and "
            "item 1, give each side's ids a prefix; otherwise drop dataset.bipartite=true."
        )
    width = 0 if graph.features is None else graph.features.shape[1]
    remarks = [
        f"Read {graph.num_nodes:,} nodes, {len(graph.edges):,} edges and {width:,} features from {name}.",
        *listing.remarks,
        *_set_aside(graph, pairs, links),
    ]
    if sides is not None:
        remarks.append(
            f"The graph looks bipartite, with {(~sides).sum():,} and {sides.sum():,} nodes, so only pairs "
            "across are proposed; dataset.bipartite=false allows all."
        )
        if (sides[links[:, 0]] != sides[links[0, 0]]).any() or (graph.degrees == 0).any():
            remarks.append(
                "For nodes outside the main component, which side is which is a guess. List every edge from the "
                "same side to settle it."
            )
    return OwnGraph(graph=replace(graph, sides=sides), encoding=encoding, remarks=remarks)


def _set_aside(graph: Graph, pairs: np.ndarray, links: np.ndarray) -> list[str]:
    directed = len(np.unique(links[:, 0] * graph.num_nodes + links[:, 1]))
    counts = {
        "Dropped {:,} self-loops.": len(pairs) - len(links),
        "Merged {:,} duplicate edges.": len(links) - directed,
        "Merged {:,} edges that were listed in both directions.": directed - len(graph.edges),
        "Kept {:,} nodes that have no edge.": (graph.degrees == 0).sum(),
    }
    return ["Edges count as undirected.", *(text.format(count) for text, count in counts.items() if count)]
