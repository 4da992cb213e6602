"""The unlinked pairs most worth checking, with probabilities that hold among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from candor.baselines.links.stack import HeuristicStack, StackModel
from candor.contracts import FitContext, LinkModel
from candor.datamodules.links.graph import Graph, LabelledPairs, pair_keys
from candor.datamodules.links.splits import count_non_edges
from candor.errors import CandorError
from candor.evaluation.recall import HeldOutRanks, missing_links, missing_share
from candor.evaluation.uncertainty import PairScores
from candor.models.screening import candidates
from candor.options import Count, Natural, PositiveShare, checked

_OTHER_SHARES = (0.02, 0.1, 0.3)


@checked
@dataclass(frozen=True, kw_only=True)
class ShortlistOptions:
    size: Natural = 1000  # 0 for no list
    per_node: bool = False  # the best `size` of each node, rather than overall
    missing_share: PositiveShare = 0.1
    pool: Count = 100_000  # how many pairs pass each cheap screen and are scored in full
    all_pairs_up_to: Natural = 30_000  # nodes; in a larger graph only nearby pairs are screened


@dataclass(frozen=True, kw_only=True)
class Shortlist:
    pairs: np.ndarray  # (k, 2), best first
    scores: PairScores
    held_out: HeldOutRanks
    all_pairs: bool  # or only nearby ones
    edges: int  # how many are known
    unlinked: int
    missing_share: float
    ceiling: float  # the most links that can be missing
    # For pairs off the list: rising logits of the screened pairs, and the held-out edges per rank at each.
    pool_logits: np.ndarray
    pool_density: np.ndarray
    excluded: np.ndarray | None = None  # pairs known not to be links

    def missing(self, share: float | None = None) -> float:
        return min(missing_links(self.edges, share or self.missing_share), self.ceiling, self.unlinked)

    @property
    def probability(self) -> np.ndarray:
        return self._probabilities(self.missing())

    def _probabilities(self, missing: float) -> np.ndarray:
        """No listed pair is less likely than one drawn blindly, and together they hold no more than is missing."""
        each = np.maximum(self.held_out.probabilities(len(self.pairs), missing), min(missing / self.unlinked, 0.5))
        return each * min(1.0, missing / each.sum())

    def probability_of(self, pairs: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """For any unlinked pairs: a listed one's own probability, and for others that of the rank they would have."""
        listed = dict(zip(map(frozenset, self.pairs.tolist()), self.probability, strict=True))
        if self.excluded is not None:
            listed |= dict.fromkeys(map(frozenset, self.excluded.tolist()), 0.0)
        by_rank = np.interp(logits, self.pool_logits, self.pool_density) * self.missing() / self.held_out.held_out
        beyond = by_rank.clip(max=self.probability[0])
        return np.array(
            [listed.get(frozenset(pair), other) for pair, other in zip(pairs.tolist(), beyond, strict=True)]
        )

    def summary(self) -> dict[str, Any]:
        size = len(self.pairs)
        return {
            "size": size,
            "all_pairs": self.all_pairs,
            "held_out": self.held_out.held_out,
            "recall": self.held_out.recall(size),
            "missing_share": self.missing_share,
            "ceiling_share": missing_share(self.edges, min(self.ceiling, self.unlinked)),
            "counts": [
                {
                    "missing_share": share,
                    "expected": float(self._probabilities(self.missing(share)).sum()),
                    "at_least": self.held_out.at_least(size, self.missing(share)),
                }
                for share in dict.fromkeys([self.missing_share, *_OTHER_SHARES])
            ],
        }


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

    rehearsal, _ = ranked(_minus(known, held_out), _minus(barred, held_out))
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
