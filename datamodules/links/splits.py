"""Leak-free edge splits and negative sampling.

torch-geometric's RandomLinkSplit passes messages over validation edges at test time, and its sampler draws
from Python's global generator and may return too few pairs.
"""

from dataclasses import dataclass

import numpy as np

from candor.datamodules.links.graph import Graph, LabelledPairs, holds, key_pairs, pair_keys
from candor.errors import CandorError


@dataclass(frozen=True, kw_only=True)
class EdgeSplit:
    train: Graph  # all that a model sees, at validation and test time too
    validation: LabelledPairs
    test: LabelledPairs
    hard_negatives: np.ndarray | None = None  # (p, h, 2): each test edge's own


def split_edges(graph: Graph, *, validation_share: float, test_share: float, seed: int) -> EdgeSplit:
    """Hold out shares of the edges, each with as many distinct non-edges."""
    total = len(graph.edges)
    validation, test = (max(1, round(share * total)) for share in (validation_share, test_share))
    held_out = validation + test
    if held_out >= total:
        raise CandorError(
            f"Holding out {held_out} of {total} edges leaves none to train on. Lower dataset.validation_share "
            "and dataset.test_share, or use a larger graph."
        )
    rng = np.random.default_rng(seed)
    edges = graph.edges[rng.permutation(total)]
    negatives = distinct_non_edges(graph, held_out, rng)
    return EdgeSplit(
        train=graph.with_edges(edges[held_out:]),
        validation=LabelledPairs(edges[test:held_out], negatives[test:]),
        test=LabelledPairs(edges[:test], negatives[:test]),
    )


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
