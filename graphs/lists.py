"""Lists of pairs that are best first: overall, or for each node."""

from typing import Literal

import numpy as np

from candor.graphs.graph import Graph

PerNode = bool | Literal["source", "target"]


def owners_of(graph: Graph, per_node: PerNode) -> np.ndarray:
    """(n,) bool: the nodes that get a list. Without two sides that have names, every node is a source and a target."""
    if graph.sides is None or graph.sides_follow_edges or isinstance(per_node, bool):
        return np.full(graph.num_nodes, bool(per_node))
    return graph.sides == (per_node == "target")


def entries_of(
    pairs: np.ndarray, is_owner: np.ndarray, competes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each end that owns a list, by owner and best first: its pair, itself, and the competitors ahead of it."""
    pair, end = np.nonzero(is_owner[pairs])
    order = np.argsort(pairs[pair, end], kind="stable")
    pair, owner = pair[order], pairs[pair, end][order]
    counts = np.ones(len(pair), dtype=int) if competes is None else competes[pair]
    ahead = np.cumsum(counts) - counts
    return pair, owner, ahead - ahead[np.searchsorted(owner, owner)]


def are_listed(pairs: np.ndarray, size: int, is_owner: np.ndarray, competes: np.ndarray | None = None) -> np.ndarray:
    """Which pairs have fewer than `size` competitors ahead: at one of their owners, or overall if there are none."""
    competes = np.ones(len(pairs), dtype=bool) if competes is None else competes
    if not is_owner.any():
        return np.cumsum(competes) - competes < size
    pair, _, ahead = entries_of(pairs, is_owner, competes)
    return np.bincount(pair[ahead < size], minlength=len(pairs)) > 0
