"""Leak-free edge splits. torch-geometric's RandomLinkSplit passes messages over validation edges at test time."""

import numpy as np

from candor.errors import CandorError
from candor.graphs.bipartite import with_its_own_sides
from candor.graphs.graph import EdgeSplit, Graph, LabelledPairs
from candor.graphs.non_edges import distinct_non_edges
from candor.moves import moved_names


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
        train=with_its_own_sides(graph.with_edges(edges[held_out:])),
        validation=LabelledPairs(edges[test:held_out], negatives[test:]),
        test=LabelledPairs(edges[:test], negatives[:test]),
    )


__getattr__ = moved_names(__name__)
