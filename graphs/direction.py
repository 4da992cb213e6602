"""Pair features from the directions of the edges."""

from itertools import product

import numpy as np
from scipy import sparse

from candor.graphs.graph import Graph
from candor.graphs.products import row_products, scaled_columns

DIRECTION_WIDTH = 20
_LEVEL_STEPS = 12


def direction_features(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """(b, DIRECTION_WIDTH) for ordered pairs (u, v).

    The columns are A_vu; each endpoint's out- and in-degree, shares of mutual links and level; the difference of the
    levels; and entry (u, v) of AAᵀ, AA, AᵀAᵀ and AᵀA, both plain and with each middle node divided by its degree.
    """
    directions, shares = (graph.arcs, graph.arcs.T.tocsr()), (1 / graph.degrees.clip(1)).astype(np.float32)
    degrees = np.stack([np.diff(arcs.indptr) for arcs in directions], axis=1)
    mutual, level = degrees.sum(axis=1) - graph.degrees, _levels(graph)
    roles = np.column_stack([np.log1p(degrees), (mutual[:, None] + 0.5) / (degrees + 1), level])
    columns = [graph.has_edges(pairs[:, ::-1]), *roles[pairs.T], np.diff(level[pairs])]
    for left, right in product(directions, repeat=2):
        columns.append(np.log1p(row_products(left, right, pairs)))
        columns.append(np.sqrt(row_products(scaled_columns(left, shares), right, pairs)))
    return np.column_stack(columns).astype(np.float32)


def two_sided(forward: sparse.csr_array, backward: sparse.csr_array) -> sparse.csr_array:
    """(2n, 2n), for the nodes of `Graph.cover`: `forward` from sources to targets, and `backward` the other way."""
    return sparse.block_array([[None, forward], [backward, None]], format="csr")


def _levels(graph: Graph) -> np.ndarray:
    """(n,): a ranking in which each target is about one level above its source (De Bacco et al., 2018)."""
    into, out = graph.arcs.sum(axis=0), graph.arcs.sum(axis=1)
    level = np.zeros(graph.num_nodes)
    for _ in range(_LEVEL_STEPS):
        level = (graph.arcs @ level + level @ graph.arcs + into - out + level) / (into + out + 1.5)
    return level
