"""Splits a ranked list of pairs into one list for each node."""

from typing import Literal

import numpy as np

from candor.graphs.graph import Graph

PerNode = bool | Literal["source", "target"]


def owners_of(graph: Graph, per_node: PerNode) -> np.ndarray:
    """(n, 2) bool: whether a node's list takes the pairs of which it is the first endpoint, and the second.

    Without a direction, or two sides that have names, every node is a source and a target.
    """
    is_owner = np.full((graph.num_nodes, 2), bool(per_node))
    if isinstance(per_node, str) and graph.directed:
        is_owner[:, int(per_node == "source")] = False
    elif isinstance(per_node, str) and graph.sides is not None and not graph.sides_follow_edges:
        is_owner[graph.sides != (per_node == "target")] = False
    return is_owner


def owning_endpoints(pairs: np.ndarray, is_owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each endpoint that owns a list: the index of its pair, and its node."""
    pair, endpoint = np.nonzero(is_owner[pairs, [0, 1]])
    return pair, pairs[pair, endpoint]


def entries_of(
    pairs: np.ndarray, is_owner: np.ndarray, competes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The entries of all lists, by owner and best first: the pair's index, the owner, and the competitors ahead."""
    pair, owner = owning_endpoints(pairs, is_owner)
    order = np.argsort(owner, kind="stable")
    pair, owner = pair[order], owner[order]
    counts = np.ones(len(pair), dtype=int) if competes is None else competes[pair]
    ahead = np.cumsum(counts) - counts
    return pair, owner, ahead - ahead[np.searchsorted(owner, owner)]


def places_within(groups: np.ndarray) -> np.ndarray:
    """For sorted group numbers, each entry's place in its group."""
    counts = np.bincount(groups)
    return np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]
