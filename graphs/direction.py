"""What the directions of a graph's edges say about an ordered pair."""

import numpy as np
from scipy import sparse

from candor.graphs.graph import Graph
from candor.graphs.products import row_products, scaled_columns

DIRECTION_WIDTH = 20
_LEVEL_STEPS = 12


def direction_signals(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """(b, DIRECTION_WIDTH): A_vu, each end's role, and entry (u, v) of AAᵀ, AA, AᵀAᵀ and AᵀA, raw and normalised."""
    ways, shares = (graph.arcs, graph.arcs.T.tocsr()), (1 / graph.degrees.clip(1)).astype(np.float32)
    degrees = np.stack([np.diff(its.indptr) for its in ways], axis=1)
    mutual, level = degrees.sum(axis=1) - graph.degrees, _levels(graph)
    roles = np.column_stack([np.log1p(degrees), (mutual[:, None] + 0.5) / (degrees + 1), level])
    columns = [graph.has_edges(pairs[:, ::-1]), *(roles[end] for end in pairs.T), np.diff(level[pairs])]
    for left in ways:
        for right in ways:
            columns.append(np.log1p(row_products(left, right, pairs)))
            columns.append(np.sqrt(row_products(scaled_columns(left, shares), right, pairs)))
    return np.column_stack(columns).astype(np.float32)


def two_sided(forward: sparse.csr_array, backward: sparse.csr_array) -> sparse.csr_array:
    """Among the nodes of a cover: `forward` from sources to targets, and `backward` from targets to sources."""
    return sparse.block_array([[None, forward], [backward, None]], format="csr")


def _levels(graph: Graph) -> np.ndarray:
    """Heights at which a target is about one above its source, as a cited paper is older (De Bacco et al., 2018)."""
    into, out = graph.arcs.sum(axis=0), graph.arcs.sum(axis=1)
    level = np.zeros(graph.num_nodes)
    for _ in range(_LEVEL_STEPS):
        level = (graph.arcs @ level + level @ graph.arcs + into - out + level) / (into + out + 1.5)
    return level
