"""Makes a shortlist: screens the unlinked pairs, ranks them, and rehearses that on held-out edges."""

import numpy as np

from candor.baselines.links.stack import HeuristicStack, StackModel
from candor.contracts import FitContext, LinkModel
from candor.errors import CandorError
from candor.evaluation.recall import HeldOutRanks
from candor.evaluation.uncertainty import PairScores
from candor.graphs.bipartite import with_its_own_sides
from candor.graphs.graph import Graph, LabelledPairs, pair_keys
from candor.graphs.non_edges import count_non_edges
from candor.models.shortlist import Shortlist, ShortlistOptions
from candor.pipelines.links.screening import candidates


def make_shortlist(
    model: LinkModel,
    *,
    seen: Graph,
    known: Graph,
    held_out: np.ndarray,
    options: ShortlistOptions,
    excluded: np.ndarray | None = None,
    seed: int = 0,
) -> Shortlist:
    """List pairs that are not edges of `known`, nor `excluded`.

    `model` was fitted on `seen`, and the edges `held_out` had no part in its fit, not even in early stopping. Where
    they rank, with the model kept from seeing them, gives each rank its probability. The list itself then uses every
    known edge: a calibration of ranks survives that, where one of scores would not.
    """
    barred = known if excluded is None else known.plus(excluded)
    if not count_non_edges(barred):
        raise CandorError("Every pair of nodes is already linked or excluded, so there is nothing to list.")
    all_pairs = known.num_nodes <= options.all_pairs_up_to
    stack = _stack(model, seen, seed) if all_pairs else None

    def ranked(graph: Graph, barred: Graph) -> tuple[np.ndarray, PairScores]:
        overall, per_node = (
            (options.pool, 5 * options.size) if options.per_node else (max(options.pool, 2 * options.size), 0)
        )
        pairs = candidates(stack, graph, barred=barred, overall=overall, per_node=per_node)
        scores = model.predict(graph, pairs)
        order = np.lexsort((np.random.default_rng(seed).random(len(pairs)), -scores.logit))  # ties at random
        return pairs[order], scores.take(order)

    rehearsal, _ = ranked(with_its_own_sides(_minus(known, held_out)), _minus(barred, held_out))
    is_held_out = known.has_edges(rehearsal)
    listed = _listed(rehearsal, ~is_held_out, options)
    pairs, scores = ranked(known, barred)
    chosen = np.flatnonzero(_listed(pairs, np.ones(len(pairs), dtype=bool), options))
    in_pool = _ranks(is_held_out, len(held_out))
    places, density = in_pool.density(len(pairs), count_non_edges(barred))
    return Shortlist(
        pairs=pairs[chosen],
        scores=scores.take(chosen),
        held_out=_ranks(is_held_out[listed], len(held_out)),
        excluded=excluded,
        all_pairs=all_pairs,
        edges=len(known.edges),
        unlinked=count_non_edges(barred),
        missing_share=options.missing_share,
        ceiling=in_pool.ceiling(),
        pool_logits=scores.logit[places][::-1],
        pool_density=density[::-1],
    )


def _stack(model: LinkModel, seen: Graph, seed: int) -> StackModel:
    no_pairs = LabelledPairs(seen.edges[:0], seen.edges[:0])
    return model if isinstance(model, StackModel) else HeuristicStack().fit(seen, no_pairs, FitContext(seed=seed))


def _minus(graph: Graph, edges: np.ndarray) -> Graph:
    return graph.without(np.searchsorted(graph.keys, pair_keys(edges, graph.num_nodes)))


def _listed(pairs: np.ndarray, competes: np.ndarray, options: ShortlistOptions) -> np.ndarray:
    """Which of the ordered pairs have fewer than `size` competitors ahead, overall or at one of their ends."""
    if not options.per_node:
        return np.cumsum(competes) - competes < options.size
    ends = pairs.ravel()
    order = np.argsort(ends, kind="stable")
    counts = np.repeat(competes, 2)[order]
    ahead = np.cumsum(counts) - counts
    ahead -= ahead[np.searchsorted(ends[order], ends[order])]  # restart at each node
    return (ahead[np.argsort(order)] < options.size).reshape(-1, 2).any(axis=1)


def _ranks(is_held_out: np.ndarray, total: int) -> HeldOutRanks:
    return HeldOutRanks(ranks=np.cumsum(~is_held_out)[is_held_out], held_out=total)
