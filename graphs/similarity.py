"""Which nodes are alike, by their links and by their features. Nothing is fitted, so it serves any model.

Three quarters of the similarity is the cosine of the two nodes' weighted links, in which a hub counts for less. The
rest is the other node's mean cosine with the nodes that are most like the first. The cosine of the features is mixed in
with the share 2 / (2 + d), where the first node has d links.
"""

import numpy as np
from scipy import sparse

from candor.graphs.content import content_of
from candor.graphs.graph import Graph

_INDIRECT = 0.25  # the share of the likeness that comes from resembling a node's similar nodes
_LINKS_AS_GOOD_AS_FEATURES = 2
_ENTRIES_AT_ONCE = 2_000_000


def most_similar(graph: Graph, nodes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of the `nodes` (b,): other nodes of its type (b, count), best first, and their similarities.

    A similarity lies between 0 and 1. Where too few nodes have anything in common with it, the last are 0.
    """
    count, size = min(count, graph.num_nodes), 1 + _ENTRIES_AT_ONCE // graph.num_nodes
    others, values = np.zeros((len(nodes), count), dtype=np.int64), np.zeros((len(nodes), count))
    for block in (np.s_[start : start + size] for start in range(0, len(nodes), size)):
        table = _similarities(graph, nodes[block])
        best = np.sort(np.argpartition(-table, count - 1, axis=1)[:, :count], axis=1)
        order = np.argsort(-np.take_along_axis(table, best, axis=1), axis=1, kind="stable")
        others[block] = np.take_along_axis(best, order, axis=1)
        values[block] = np.take_along_axis(table, others[block], axis=1)
    return others, values


def _similarities(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """(b, n). The fewer links a node has, the more its features count."""
    rows = graph.cached(_link_rows, _link_rows)
    is_peer = graph.is_present & (np.arange(graph.num_nodes) != nodes[:, None])
    if graph.sides is not None:
        is_peer &= graph.sides[nodes, None] == graph.sides
    direct = (rows[nodes] @ rows.T).toarray() * is_peer
    shares = direct**2 / (direct**2).sum(axis=1, keepdims=True).clip(min=1e-12)
    table = (1 - _INDIRECT) * direct + _INDIRECT * (rows @ (rows.T @ shares.T)).T
    if (content := content_of(graph)) is not None and _features_differ(graph, nodes).any():
        cosines = (content.tfidf @ content.tfidf[nodes].toarray().T).T.clip(0, 1)
        share = _features_differ(graph, nodes) / (1 + graph.degrees[nodes] / _LINKS_AS_GOOD_AS_FEATURES)
        table += share[:, None] * (cosines - table)
    return table * is_peer


def _link_rows(graph: Graph) -> sparse.csr_array:
    """Each node's weighted links, in which a hub counts for less, scaled so that their products are cosines.

    In a graph of one type, a node is its own neighbour, so that a link between two nodes counts too. Each length
    includes one further link, or two nodes with only the same link would be more alike than any others.
    """
    rows, n = graph.cover.weighted_adjacency, graph.num_nodes
    if graph.directed:  # the links out of a node, beside those into it
        rows = rows[:n] + rows[n:]
    if graph.sides is None:
        own = sparse.diags_array((graph.degrees > 0).astype(np.float32))
        rows = rows + (sparse.hstack([own, own]) if graph.directed else own)
    rarity = 1 / np.log2(2 + graph.cover.degrees)
    rows = rows @ sparse.diags_array(np.sqrt(rarity))
    squares = rows.power(2).sum(axis=1)
    one_link = squares.sum() / max(rows.nnz, 1)
    return sparse.csr_array(sparse.diags_array((squares + one_link).clip(min=1e-12) ** -0.5) @ rows, dtype=np.float32)


def _features_differ(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """(b,) bool. Where a table describes only one node type, all nodes of the other have the same row."""

    def by_type(graph: Graph) -> np.ndarray:
        assert graph.features is not None
        sides = np.zeros(graph.num_nodes, dtype=bool) if graph.sides is None else graph.sides
        parts = (graph.features[np.flatnonzero(sides == side)] for side in (False, True))
        differ = [part.shape[0] > 1 and (part[1:] != part[:-1]).nnz > 0 for part in parts]
        return np.array(differ)[sides.astype(int)]

    return graph.cached(_features_differ, by_type)[nodes]
