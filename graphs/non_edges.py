"""Draws unlinked pairs. torch-geometric's sampler uses Python's global generator, and may return too few."""

import numpy as np

from candor.errors import CandorError
from candor.graphs.graph import Graph, holds, key_pairs, pair_keys


def count_non_edges(graph: Graph) -> int:
    if graph.sides is not None:
        return int(graph.sides.sum()) * int((~graph.sides).sum()) - len(graph.edges)
    return graph.num_nodes * (graph.num_nodes - 1) // 2 - len(graph.edges)


def random_non_edges(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` independent uniform draws (count, 2) from the unlinked pairs."""
    _require_non_edges(graph, 1)
    acceptance = 2 * count_non_edges(graph) / graph.num_nodes**2
    keys = np.empty(0, dtype=np.int64)
    while len(keys) < count:
        draws = min(int(1.02 * (count - len(keys)) / acceptance) + 16, 4_000_000)
        pairs = rng.integers(graph.num_nodes, size=(draws, 2))
        drawn = pair_keys(pairs, graph.num_nodes)[graph.could_link(*pairs.T)]
        keys = np.concatenate([keys, drawn[~holds(graph.keys, drawn)]])
    return key_pairs(keys[:count], graph.num_nodes)


def nearby_non_edges(graph: Graph, draws: int, rng: np.random.Generator) -> np.ndarray:
    """The unlinked ends of `draws` two-step walks. Each walk finds a pair with chance RA(u, v) / |E|.

    RA is resource allocation: a walk picks its middle w in proportion to d_w, and two neighbours uniformly.
    """
    middle = graph.edges.ravel()[rng.integers(graph.edges.size, size=draws)]
    offsets = rng.integers(graph.degrees[middle, None], size=(draws, 2))
    pairs = graph.adjacency.indices[graph.adjacency.indptr[middle, None] + offsets].astype(np.int64)
    return pairs[graph.could_link(*pairs.T) & ~graph.has_edges(pairs)]


def distinct_non_edges(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """A uniform sample (count, 2) of the unlinked pairs, without replacement."""
    _require_non_edges(graph, count)
    keys = np.empty(0, dtype=np.int64)
    while len(keys) < count:
        keys = np.union1d(keys, pair_keys(random_non_edges(graph, count, rng), graph.num_nodes))
    return key_pairs(rng.permutation(keys)[:count], graph.num_nodes)


def _require_non_edges(graph: Graph, count: int) -> None:
    if (available := count_non_edges(graph)) < count:
        raise CandorError(
            f"The graph has too few non-edges: {count} are needed as negatives and {available} exist. "
            "Hold out a smaller share of the edges, or use a sparser graph."
        )
