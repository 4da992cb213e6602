"""Makes a shortlist: screens the unlinked pairs, ranks them, and rehearses that on held-out edges."""

from dataclasses import replace

import numpy as np

from candor.contracts import LinkModel
from candor.errors import CandorError
from candor.evaluation.top import best_first
from candor.evaluation.uncertainty import PairScores, combine_passes, joined
from candor.graphs.bipartite import with_its_own_sides
from candor.graphs.graph import Graph
from candor.graphs.lists import are_listed, owners_of, owning_nodes
from candor.graphs.non_edges import count_non_edges
from candor.models.shortlist import Shortlist, ShortlistOptions
from candor.ranking.cold_start import Newcomers, probability_of
from candor.ranking.recall import HeldOutRanks
from candor.ranking.retrievers import AnyScreen, candidates, screen_for


def make_shortlist(
    model: LinkModel,
    *,
    seen: Graph,
    known: Graph,
    held_out: np.ndarray,
    options: ShortlistOptions,
    excluded: np.ndarray | None = None,
    seed: int = 0,
    screen: AnyScreen = None,
    new: np.ndarray | None = None,
    final: LinkModel | None = None,
) -> Shortlist:
    """List pairs that are not edges of `known`, nor `excluded`, and have no end among the `new` nodes.

    `model` was fitted on `seen`, and the edges `held_out` had no part in its fit, not even in early stopping. Where
    they rank, with the model kept from seeing them, gives each rank its probability. The list itself then uses every
    known edge, and the `final` model if there is one: a calibration of ranks survives that, where one of scores would
    not.
    """
    barred = known if excluded is None else known.plus(excluded)
    require_unlinked(barred)
    screen = screen or screen_for(model, seen, all_pairs_up_to=options.all_pairs_up_to, seed=seed)

    def ranked(model: LinkModel, graph: Graph, barred: Graph) -> tuple[np.ndarray, PairScores]:
        pairs = screened(screen, graph, barred, options)
        pairs = pairs if new is None else pairs[~np.isin(pairs, new).any(axis=1)]
        scores = model.predict(graph, pairs)
        order = best_first(scores.logit, seed=seed)
        return pairs[order], scores.take(order)

    without = with_its_own_sides(_minus(known, held_out))
    rehearsal, _ = ranked(model, without, _minus(barred, held_out))
    is_held_out = known.has_edges(rehearsal)
    listed = are_listed(rehearsal, options.size, owners_of(without, options.per_node), ~is_held_out)
    pairs, scores = ranked(final or model, known, barred)
    chosen = np.flatnonzero(are_listed(pairs, options.size, owners_of(known, options.per_node)))
    in_pool = _ranks(is_held_out, len(held_out))
    places, density = in_pool.density(len(pairs), count_non_edges(barred))
    return Shortlist(
        pairs=pairs[chosen],
        scores=scores.take(chosen),
        held_out=_ranks(is_held_out[listed], len(held_out)),
        excluded=excluded,
        all_pairs=screen is not None,
        edges=len(known.edges),
        unlinked=count_non_edges(barred),
        missing_share=options.missing_share,
        ceiling=in_pool.ceiling(),
        pool_logits=scores.logit[places][::-1],
        pool_density=density[::-1],
        per_node=options.per_node,
        size=options.size,
        directed=known.directed,
    )


def require_unlinked(barred: Graph) -> None:
    if not count_non_edges(barred):
        raise CandorError("Every pair of nodes is already linked or excluded, so there is nothing to list.")


def screened(screen: AnyScreen, graph: Graph, barred: Graph, options: ShortlistOptions) -> np.ndarray:
    if not options.per_node:
        return candidates(screen, graph, barred=barred, overall=max(options.pool, 2 * options.size), size=options.size)
    owners = owning_nodes(owners_of(graph, options.per_node))
    return candidates(screen, graph, barred=barred, overall=options.pool, per_node=options.size, nodes=owners)


def with_new_nodes(shortlist: Shortlist, newcomers: Newcomers, known: Graph, new: np.ndarray) -> Shortlist:
    """Their pairs compete with the listed ones by probability."""
    barred, size = known if shortlist.excluded is None else known.plus(shortlist.excluded), shortlist.size or 0
    overall, per_node = (0, size) if shortlist.per_node else (size, 0)
    theirs = newcomers.best_pairs(known, new, barred=barred, overall=overall, per_node=per_node)
    logits = newcomers.logits_at(known, theirs, np.isin(np.arange(known.num_nodes), new))
    pairs, scores = np.vstack([shortlist.pairs, theirs]), joined([shortlist.scores, combine_passes(logits[None])])
    own = np.append(np.full(len(shortlist.pairs), np.nan), probability_of(logits))
    order = np.argsort(-np.append(shortlist.probability, probability_of(logits)), kind="stable")
    order = order[are_listed(pairs[order], size, owners_of(known, shortlist.per_node))]
    return replace(shortlist, pairs=pairs[order], scores=scores.take(order), own_probability=own[order])


def _minus(graph: Graph, edges: np.ndarray) -> Graph:
    return graph.without(np.searchsorted(graph.keys, graph.keys_of(edges)))


def _ranks(is_held_out: np.ndarray, total: int) -> HeldOutRanks:
    return HeldOutRanks(ranks=np.cumsum(~is_held_out)[is_held_out], held_out=total)
