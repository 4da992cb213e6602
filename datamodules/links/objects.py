"""Takes a graph from the objects of other libraries."""

from dataclasses import replace
from typing import Any

import numpy as np

from candor.datamodules.links.bipartite import find_sides
from candor.datamodules.links.graph import Graph
from candor.errors import CandorError


def as_graph(source: Any, features: Any = None, *, bipartite: bool | None = None) -> tuple[Graph, list[Any]]:
    """The graph and its nodes, from networkx, from torch-geometric or from a DataFrame of edges."""
    if hasattr(source, "edge_index"):
        nodes, edges = list(range(source.num_nodes)), source.edge_index.T.tolist()
        if features is None and source.x is not None:
            features = source.x.detach().cpu().to_dense().numpy()
    elif hasattr(source, "columns"):
        named = {str(name).casefold(): name for name in source.columns}
        ends = (
            source[[named["source"], named["target"]]] if {"source", "target"} <= named.keys() else source.iloc[:, :2]
        )
        if ends.shape[1] < 2 or ends.isna().any(axis=None):
            raise CandorError("A DataFrame of edges needs two columns of node ids without gaps.")
        edges = list(ends.itertuples(index=False))
        nodes = sorted({node for edge in edges for node in edge}, key=lambda node: (isinstance(node, str), node))
    elif hasattr(source, "nodes"):
        nodes, edges = list(source.nodes), list(source.edges())
    else:
        raise CandorError(f"Give a networkx graph, a torch-geometric Data or a DataFrame of edges, not {type(source)}.")
    if hasattr(features, "reindex"):
        if 2 * features.index.isin(nodes).sum() < len(nodes):
            raise CandorError(
                f"The features' index lacks most of the graph's nodes. It has {list(features.index[:3])} where the "
                f"graph has {nodes[:3]}. Index them by node, with ids of the same type."
            )
        nodes += list(features.index.difference(nodes))
        features = features.reindex(nodes, fill_value=0).to_numpy(dtype=np.float32)
    number = {node: index for index, node in enumerate(nodes)}
    pairs = np.array([(number[u], number[v]) for u, v in edges if u != v], dtype=np.int64).reshape(-1, 2)
    graph = Graph.from_pairs(pairs, num_nodes=len(nodes), features=features, node_ids=list(map(str, nodes)))
    sides = None if bipartite is False else find_sides(graph, pairs, insist=bool(bipartite))
    if bipartite and sides is None:
        raise CandorError("The graph has an odd cycle, so it has no two sides. Drop bipartite=True.")
    return replace(graph, sides=sides), nodes
