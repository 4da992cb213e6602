"""Leak-free edge splits. torch-geometric's RandomLinkSplit passes messages over validation edges at test time."""

import numpy as np

from candor.errors import refusal
from candor.graphs.bipartite import with_inferred_sides
from candor.graphs.graph import EdgeSplit, Graph, LabelledPairs
from candor.graphs.non_edges import distinct_non_edges
from candor.graphs.windows import Window, earlier_windows, history_of, too_little_history

_ENOUGH_NEW_PAIRS = 30


def split_edges(graph: Graph, *, validation_share: float, test_share: float, seed: int) -> EdgeSplit:
    """Hold out shares of the edges, each with as many distinct non-edges."""
    total = len(graph.edges)
    validation, test = (max(1, round(share * total)) for share in (validation_share, test_share))
    held_out = validation + test
    if held_out >= total:
        raise refusal(
            "Holding out {held_out} of {total} edges leaves none to train on. Lower `dataset.validation_share` "
            "and `dataset.test_share`, or use a larger graph.",
            python="Holding out {held_out} of {total} edges leaves none to train on. Use a larger graph.",
            held_out=held_out,
            total=total,
        )
    rng = np.random.default_rng(seed)
    edges = graph.edges[rng.permutation(total)]
    negatives = distinct_non_edges(graph, held_out, rng)
    return EdgeSplit(
        train=with_inferred_sides(graph.with_edges(edges[held_out:])),
        validation=LabelledPairs(edges[test:held_out], negatives[test:]),
        test=LabelledPairs(edges[:test], negatives[:test]),
    )


def split_by_time(graph: Graph, *, validation_share: float, test_share: float, seed: int) -> EdgeSplit:
    """Train on an event log without its last horizon, and deal the new pairs since then to validation and test.

    The cutoff is earlier where the log ends quietly.
    """
    for window in earlier_windows(graph):
        since = Window(graph, window.history, history_of(graph).pairs[window.events_before :])
        if len(since.new) >= _ENOUGH_NEW_PAIRS:
            break
    else:
        raise too_little_history(graph)
    rng, test = np.random.default_rng(seed), round(len(since.new) * test_share / (validation_share + test_share))
    edges, test = rng.permutation(since.new), np.clip(test, 1, len(since.new) - 1)
    negatives = distinct_non_edges(since.before.plus(edges), len(edges), rng)
    return EdgeSplit(
        train=since.before,
        validation=LabelledPairs(edges[test:], negatives[test:]),
        test=LabelledPairs(edges[:test], negatives[:test]),
    )
