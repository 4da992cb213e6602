"""Finds out whether a graph has two sides with links only across."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from candor.graphs.graph import Graph

_CONVINCING_CYCLES = 5  # trees and near-trees can be coloured in two whatever they describe


def find_sides(graph: Graph, listed: np.ndarray, *, insist: bool = False) -> np.ndarray | None:
    """(n,) bool, or None. `listed` are the edges in the direction in which the user gave them."""
    is_source, is_target = (np.isin(np.arange(graph.num_nodes), column) for column in listed.T)
    if not (is_source & is_target).any():
        return is_target
    # In the graph's double cover, a node meets its own copy exactly when it lies near an odd cycle.
    cover = sparse.block_array([[None, graph.adjacency], [graph.adjacency, None]])
    count, labels = connected_components(cover, directed=False)
    own, copy = np.split(labels, 2)
    cycles = len(graph.edges) - graph.num_nodes + count // 2
    return own > copy if (own != copy).all() and (insist or cycles >= _CONVINCING_CYCLES) else None
