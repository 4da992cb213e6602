"""Lists of pairs that are best first: overall, or for each node."""

from typing import Literal

import numpy as np

from candor.graphs.graph import Graph

PerNode = bool | Literal["source", "target"]


def owners_of(graph: Graph, per_node: PerNode) -> np.ndarray:
    """(n, 2) bool: whether a node's list takes the pairs of which it is the first end, and the second.

    Without a direction, or two sides that have names, every node is a source and a target.
    """
    is_owner = np.full((graph.num_nodes, 2), bool(per_node))
    if isinstance(per_node, str) and graph.directed:
        is_owner[:, int(per_node == "source")] = False
    elif isinstance(per_node, str) and graph.sides is not None and not graph.sides_follow_edges:
        is_owner[graph.sides != (per_node == "target")] = False
    return is_owner


def owning_nodes(is_owner: np.ndarray) -> np.ndarray:
    return np.flatnonzero(is_owner.any(axis=1))


def owning_ends(pairs: np.ndarray, is_owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each end that owns a list: the place of its pair, and itself."""
    pair, end = np.nonzero(is_owner[pairs, [0, 1]])
    return pair, pairs[pair, end]


def entries_of(
    pairs: np.ndarray, is_owner: np.ndarray, competes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each end that owns a list, by owner and best first: its pair, itself, and the competitors ahead of it."""
    pair, owner = owning_ends(pairs, is_owner)
    order = np.argsort(owner, kind="stable")
    pair, owner = pair[order], owner[order]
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
