"""Takes a graph from the objects of other libraries, as it would be read from a file of the same content."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.graphs.graph import Graph
from candor.readers.links.graph_files import Listing, id_order
from candor.readers.links.node_tables import encode_nodes
from candor.readers.links.own_graph import OwnGraph, own_graph
from candor.readers.sheets.cells import as_text
from candor.readers.sheets.frames import declared_categories, frame_sheet


def read_object(
    source: Any,
    features: Any = None,
    *,
    bipartite: bool | None = None,
    categorical: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> tuple[OwnGraph, list[Any]]:
    """The graph and its nodes, from networkx, from torch-geometric or from a DataFrame of edges."""
    given, edges = _nodes_and_edges(source)
    if features is None and getattr(source, "x", None) is not None and hasattr(source, "edge_index"):
        features = source.x.detach().cpu().to_dense().numpy()
    order = sorted(range(len(given)), key=lambda place: id_order(as_text(given[place])))
    nodes, encoding, remarks = [given[place] for place in order], None, []
    if hasattr(features, "reindex"):
        table = features.to_frame() if features.ndim == 1 else features
        nodes += _further_nodes(table, nodes)
        sheet = frame_sheet(table.reindex(nodes), "features")
        encoding, features = encode_nodes(sheet, ignore=ignore, categorical=[*categorical, *declared_categories(table)])
        remarks = sheet.remarks
    elif features is not None:
        if np.shape(features)[:1] != (len(nodes),):
            raise CandorError(f"Give one row of finite features for each of the {len(nodes)} nodes.")
        features = sparse.csr_array(features, dtype=np.float32)[order]
    pairs = numbered_pairs(edges, {node: number for number, node in enumerate(nodes)})
    listing = Listing(ids=list(map(as_text, nodes)), pairs=pairs, remarks=remarks)
    sides: Any = "auto" if bipartite is None else bipartite
    return own_graph(listing, features, encoding, name="the graph", bipartite=sides), nodes


def as_graph(source: Any, features: Any = None, *, bipartite: bool | None = None) -> tuple[Graph, list[Any]]:
    read, nodes = read_object(source, features, bipartite=bipartite)
    return read.graph, nodes


def numbered_pairs(pairs: Any, numbers: Mapping[Any, int], *, key: Callable[[Any], Any] = lambda n: n) -> np.ndarray:
    """(m, 2), from a list, an array or a DataFrame of nodes."""
    rows = pairs.itertuples(index=False) if hasattr(pairs, "itertuples") else pairs
    rows = rows.tolist() if hasattr(rows, "tolist") else rows
    try:
        return np.array([(numbers[key(u)], numbers[key(v)]) for u, v in rows], dtype=np.int64).reshape(-1, 2)
    except KeyError as error:
        raise CandorError(f"The graph has no node {error}. Add it and fit again.") from None


def _nodes_and_edges(source: Any) -> tuple[list[Any], list[Any]]:
    """The nodes are in the order that an array of features follows."""
    if hasattr(source, "edge_index"):
        return list(range(source.num_nodes)), source.edge_index.T.tolist()
    if hasattr(source, "columns"):
        named = {str(name).casefold(): name for name in source.columns}
        ends = (
            source[[named["source"], named["target"]]] if {"source", "target"} <= named.keys() else source.iloc[:, :2]
        )
        if ends.shape[1] < 2 or ends.isna().any(axis=None):
            raise CandorError("A DataFrame of edges needs two columns of node ids without gaps.")
        edges = list(ends.itertuples(index=False))
        return sorted({node for edge in edges for node in edge}, key=lambda node: (isinstance(node, str), node)), edges
    if hasattr(source, "nodes"):
        return list(source.nodes), list(source.edges())
    raise CandorError(f"Give a networkx graph, a torch-geometric Data or a DataFrame of edges, not {type(source)}.")


def _further_nodes(table: Any, nodes: list[Any]) -> list[Any]:
    if 2 * table.index.isin(nodes).sum() < len(nodes):
        raise CandorError(
            f"The features' index lacks most of the graph's nodes. It has {list(table.index[:3])} where the "
            f"graph has {nodes[:3]}. Index them by node, with ids of the same type."
        )
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()][0]
        raise CandorError(f"The features' index has the node {twice} more than once. Give each node one row.")
    return sorted(set(table.index) - set(nodes), key=as_text)
