"""Distribution shifts: ways to change a graph after a model was fitted to it."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from candor.graphs.graph import Graph


def with_corrupted_features(graph: Graph, chosen: np.ndarray, rng: np.random.Generator) -> Graph:
    """Each of the `chosen` (n,) nodes keeps its values, but in other columns, drawn for it alone."""
    old = sparse.coo_array(graph.features)
    places = rng.permutation(old.shape[1])  # neighbouring columns may be related
    moved = places[(old.col + rng.integers(old.shape[1], size=graph.num_nodes)[old.row]) % old.shape[1]]
    columns = np.where(chosen[old.row], moved, old.col).astype(old.col.dtype)
    return replace(graph, features=sparse.csr_array((old.data, (old.row, columns)), shape=old.shape))


def with_fewer_edges(graph: Graph, chosen: np.ndarray, rng: np.random.Generator) -> Graph:
    """Each edge of a `chosen` (n,) node goes with probability a half."""
    return graph.without(np.flatnonzero(chosen[graph.edges].any(axis=1) & (rng.random(len(graph.edges)) < 0.5)))


def subgraph(graph: Graph, nodes: np.ndarray) -> Graph:
    """Those nodes, numbered in that order, with the edges among them."""
    edges = numbers_among(nodes, graph.num_nodes)[graph.edges]
    return Graph.from_pairs(
        edges[(edges >= 0).all(axis=1)],
        num_nodes=len(nodes),
        features=None if graph.features is None else graph.features[nodes],
        sides=None if graph.sides is None else graph.sides[nodes],
    )


def numbers_among(nodes: np.ndarray, num_nodes: int) -> np.ndarray:
    """(n,): each node's place in `nodes`, or −1."""
    numbers = np.full(num_nodes, -1)
    numbers[nodes] = np.arange(len(nodes))
    return numbers
