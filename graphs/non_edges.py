"""Draws unlinked pairs. torch-geometric's sampler uses Python's global generator, and may return too few."""

import numpy as np

from candor.errors import CandorError
from candor.graphs.graph import Graph, holds, key_pairs


def count_non_edges(graph: Graph) -> int:
    nodes = int(graph.is_present.sum())
    if graph.sides is not None:
        second = int(graph.sides[graph.is_present].sum())
        return second * (nodes - second) - len(graph.edges)
    return nodes * (nodes - 1) // orders_per_pair(graph) - len(graph.edges)


def orders_per_pair(graph: Graph) -> int:
    """How many orders of its endpoints mean the same pair."""
    return 1 if graph.directed else 2


def random_non_edges(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` independent uniform draws (count, 2) from the unlinked pairs."""
    _require_non_edges(graph, 1)
    nodes = np.flatnonzero(graph.is_present)
    acceptance = orders_per_pair(graph) * count_non_edges(graph) / len(nodes) ** 2
    keys = np.empty(0, dtype=np.int64)
    while len(keys) < count:
        draws = min(int(1.02 * (count - len(keys)) / acceptance) + 16, 4_000_000)
        pairs = nodes[rng.integers(len(nodes), size=(draws, 2))]
        drawn = graph.keys_of(pairs)[graph.could_link(*pairs.T)]
        keys = np.concatenate([keys, drawn[~holds(graph.keys, drawn)]])
    return key_pairs(keys[:count], graph.num_nodes)


def nearby_non_edges(graph: Graph, draws: int, rng: np.random.Generator) -> np.ndarray:
    """The unlinked endpoints of `draws` two-step walks. A walk goes from u to v with chance RA(u, v) / Σ d.

    RA is resource allocation: a walk picks its middle w in proportion to d_w, and two neighbours uniformly.
    """
    endpoints = graph.undirected.edges.ravel()
    middle = endpoints[rng.integers(len(endpoints), size=draws)]
    offsets = rng.integers(graph.degrees[middle, None], size=(draws, 2))
    pairs = graph.adjacency.indices[graph.adjacency.indptr[middle, None] + offsets].astype(np.int64)
    return pairs[graph.could_link(*pairs.T) & ~graph.has_edges(pairs)]


def distinct_non_edges(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """A uniform sample (count, 2) of the unlinked pairs, without replacement."""
    _require_non_edges(graph, count)
    keys = np.empty(0, dtype=np.int64)
    while len(keys) < count:
        keys = np.union1d(keys, graph.keys_of(random_non_edges(graph, count, rng)))
    return key_pairs(rng.permutation(keys)[:count], graph.num_nodes)


def _require_non_edges(graph: Graph, count: int) -> None:
    if (available := count_non_edges(graph)) < count:
        raise CandorError(
            f"The graph has too few non-edges: {count} are needed as negatives and {available} exist. "
            "Hold out a smaller share of the edges, or use a sparser graph."
        )
