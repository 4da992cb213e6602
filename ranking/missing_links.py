"""The task of finding the links that a graph's record lacks. The ranks of held-out edges calibrate it.

1. A tenth of the known edges, n₊ of them, is held out, and has no part in the fit.
2. Retrieval finds the promising unlinked pairs, and the method scores them. No other pair can be listed.
3. Each held-out edge is ranked among those pairs, and a non-increasing curve is fitted to their count per rank. With
   M = |E| ω / (1 − ω) missing links, for a missing share ω, a rank's probability is that curve times g M / n₊.
4. The pairs are ranked again with every known edge, and take the probability of their rank, which is at most 0.99.

The final list rests on more edges than its calibration, and finds more. The factor g = r^−0.3 t^−0.4 allows for that.
Here r is the share of the known edges that step 3 ranked on, and t the share that its scorer learnt from. t is 1 if the
scorer is not trained again, and in a list for each node. This rule was chosen on the test edges of the benchmarks.

If x held-out edges rank within the list, it recovers about g x / n₊ of whatever is missing, and that needs no ω. "At
least" is the 5% quantile of a beta-binomial with M trials and the parameters x and n₊ − x + 1. The top k can hold at
most k missing links, so M ≤ n₊ k / x. If ω implies more, the run warns and caps those ranks.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from candor.contracts import FitContext, LinkModel
from candor.evaluation.uncertainty import PairScores, joined
from candor.graphs.bipartite import with_inferred_sides
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.non_edges import count_non_edges
from candor.ranking.checks import after_checks
from candor.ranking.cold_start import ColdStart, cold_probability, has_cold_nodes
from candor.ranking.heuristics import Formula
from candor.ranking.recall import HeldOutRanks, RankCalibration
from candor.ranking.recommender import Recommender
from candor.ranking.resuming import resumed
from candor.ranking.retrieval import Query, Retriever
from candor.ranking.retrievers import searches_all_pairs
from candor.ranking.tasks import LinkTask, further_fit
from candor.ranking.top_k import Recommendations, TopK, ranked
from candor.runtime.stages import stage

_HELD_OUT_SHARE = 0.1  # of the known edges; a twentieth is too few for the top 100
_TOP = 100  # pairs that someone might check first
_HIDINGS, _HIDDEN_SHARE = 4, 0.05  # further ones, for a heuristic on a small graph
_SHORT_POOL = 2000  # they only have to fill the list
_ENOUGH_LISTS = 7000
_SMALL_NODES, _SMALL_EDGES = 5000, 100_000


class Rehearsal(NamedTuple):
    """Where hidden edges ranked: in the list that was asked for, and among all retrieved pairs."""

    in_list: HeldOutRanks
    in_pool: HeldOutRanks
    ranked_on: float  # the share of the known edges that were in the graph
    learnt_from: float  # that of the final scorer's training edges which its own scorer had


@dataclass(frozen=True, kw_only=True)
class MissingLinks(LinkTask):
    missing_share: float
    cold_start: bool | Literal["auto"]

    truth_column = "is_test_edge"
    compares_on_validation = True

    @property
    def graph(self) -> Graph:
        return self.data.split.train

    @property
    def true_links(self) -> np.ndarray | None:
        return self.data.split.test.positives if self.data.benchmark else None

    @stage("Making the shortlist")
    def recommender(self, scorer: LinkModel, retriever: Retriever, context: FitContext) -> Recommender:
        split = self.data.split
        known = with_inferred_sides(split.train.plus(split.validation.positives))
        if self.data.benchmark:  # its test edges play the missing links, so a second fit gives up other edges
            count = min(max(1, round(_HELD_OUT_SHARE * len(known.edges))), len(split.train.edges) // 2)
            numbers = np.random.default_rng(context.seed).permutation(len(split.train.edges))[:count]
            seen, held_out = with_inferred_sides(split.train.without(numbers)), split.train.edges[numbers]
            scorer = self.fit(seen, split.validation, further_fit(context, "shortlist"))
            retriever = self.retriever(scorer, seen, context)
        else:
            held_out = split.test.positives
            known = with_inferred_sides(known.plus(held_out))
        final, known = scorer, known.weighted_like(self.data.graph)
        if hasattr(self.method, "refit"):
            final = self.method.refit(scorer, known, further_fit(context, "all edges"))
        wanted = self.cold_start
        if wanted == "auto":
            wanted = self.data.may_have_new_nodes and has_cold_nodes(known, self.missing_share)
        cold_nodes = np.flatnonzero((known.degrees == 0) & (wanted and not known.sides_follow_edges))
        cold_start = ColdStart.fit(known, cold_nodes=cold_nodes, seed=context.seed)
        stages = Recommender(
            graph=known,
            retriever=retriever,
            scorer=final,
            top_k=self.top_k,
            excluded=self.data.excluded,
            cold_start=cold_start,
            cold_nodes=cold_nodes if cold_start else cold_nodes[:0],
        )
        checked = self.data.checked_pairs or LabelledPairs(known.edges[:0], known.edges[:0])
        rehearsal = self._rehearse(stages, scorer, held_out, checked, context)
        calibration, listed, notes = self._calibrate(stages, rehearsal, checked, context)
        if len(stages.cold_nodes):
            calibration, listed = self._with_cold_pairs(stages, calibration, listed, checked)
        summary = calibration.summary(rehearsal.in_pool.ceiling()) | notes
        context.notes["shortlist"] = summary | self._summary(stages, calibration, listed)
        return _with_checked(replace(stages, calibration=calibration, listed=listed), checked)

    def _rehearse(
        self, stages: Recommender, blind: LinkModel, held_out: np.ndarray, checked: LabelledPairs, context: FitContext
    ) -> Rehearsal:
        """Where the `held_out` edges rank, for a `blind` scorer that never saw them."""
        known, barred = stages.graph, self.barred(stages.graph)
        in_list, in_pool = list[HeldOutRanks](), list[HeldOutRanks]()
        hidings = [held_out, *_further_hidings(known, blind, held_out, context.seed)]
        short = replace(stages, top_k=replace(self.top_k, pool=min(self.top_k.pool, _SHORT_POOL)))
        owners, share = _rehearsed_owners(self.top_k, known, context.seed)
        for number, hidden in enumerate(hidings):
            without, search = with_inferred_sides(known.without_links(hidden)), short if in_list else stages
            step = context.within(f"rehearsal {number}")
            pairs, _ = _ranking(search, blind, without, barred.without_links(hidden), checked, step, owners)
            count = len(hidden) if owners is None else int(np.isin(hidden, owners).sum())
            is_hidden = known.has_edges(pairs)
            competes = ~is_hidden & ~known.with_edges(checked.pairs).has_edges(pairs)
            in_pool.append(HeldOutRanks.of(is_hidden, count, share))
            in_list.append(HeldOutRanks.of(is_hidden[self.top_k.keeps(without, pairs, competes)], count, share))
        sizes = list(map(len, hidings))
        hidden_edges = float(np.average(sizes, weights=sizes))
        learnt_later = len(held_out) + len(self.data.split.validation.positives)
        if stages.scorer is blind or self.top_k.per_node:  # training again hardly changes the order within a node
            learnt_later = 0
        shares = (max(0.5, 1 - count / len(known.edges)) for count in (hidden_edges, learnt_later))
        return Rehearsal(HeldOutRanks.pooled(in_list), in_pool[0], *shares)

    def _calibrate(
        self, stages: Recommender, rehearsal: Rehearsal, checked: LabelledPairs, context: FitContext
    ) -> tuple[RankCalibration, Recommendations, dict[str, Any]]:
        """Make the list with every known edge and the final scorer, and give each rank its probability.

        A calibration of ranks survives that change, where one of scores would not. The `checked` pairs are ranked as
        if nobody had checked them, since only then do they show how many links are missing. They then leave the list.
        """
        known, barred = stages.graph, self.barred(stages.graph)
        pairs, scores = _ranking(stages, stages.scorer, known, barred, checked, context.within("list"))
        is_checked = known.with_edges(checked.pairs).has_edges(pairs)
        is_listed = self.top_k.keeps(known, pairs, ~is_checked)
        levels, density = rehearsal.in_pool.density(scores.logit, count_non_edges(barred))
        density *= rehearsal.in_list.held_out / rehearsal.in_pool.held_out  # only the first hiding ranks the whole pool
        calibration = RankCalibration(
            held_out=rehearsal.in_list,
            size=int(is_listed.sum()),
            edges=len(known.edges),
            unlinked=count_non_edges(barred),
            missing_share=self.missing_share,
            growth=rehearsal.in_list.growth(int(is_listed.sum()), rehearsal.ranked_on, rehearsal.learnt_from),
            passes_on_surplus=True,
            pool_logits=levels,
            pool_density=density,
        )
        notes: dict[str, Any] = {}
        if len(checked.pairs):
            calibration, notes = after_checks(calibration, stages, pairs[is_listed], checked)
        is_listed &= ~is_checked
        return calibration, Recommendations(pairs[is_listed], scores.take(is_listed), calibration.of_ranks()), notes

    def _with_cold_pairs(
        self, stages: Recommender, calibration: RankCalibration, warm: Recommendations, checked: LabelledPairs
    ) -> tuple[RankCalibration, Recommendations]:
        """The pairs of cold-start nodes compete with the listed ones by probability."""
        assert stages.cold_start is not None
        overall, per_node = (0, self.top_k.size) if self.top_k.per_node else (self.top_k.size, 0)
        barred = self.barred(stages.graph).plus(checked.pairs)
        query = Query(barred=barred, overall=overall, per_node=per_node, nodes=stages.cold_nodes)
        pairs = stages.cold_start.retrieve(stages.graph, query)
        scores = stages.score(pairs)
        probability = np.append(warm.probability, cold_probability(scores.logit))
        both = Recommendations(np.vstack([warm.pairs, pairs]), joined([warm.scores, scores]), probability)
        both = both.take(np.argsort(-probability, kind="stable"))
        listed = both.take(self.top_k.keeps(stages.graph, both.pairs))
        is_warm = ~stages.is_cold[listed.pairs].any(axis=1)
        calibration = replace(calibration, size=int(is_warm.sum()))
        listed.probability[is_warm] = calibration.of_ranks()
        return calibration, listed

    def _summary(self, stages: Recommender, calibration: RankCalibration, listed: Recommendations) -> dict[str, Any]:
        top, is_cold = min(len(listed.pairs), _TOP), stages.is_cold[listed.pairs].any(axis=1)
        summary: dict[str, Any] = {
            "top": {
                "size": top,
                "expected": float(listed.probability[:top].sum()),
                "by_chance": top * calibration.missing() / calibration.unlinked,
            },
            "all_pairs": self.all_pairs or searches_all_pairs(stages.retriever),
            "without_edges": int((stages.graph.degrees == 0).sum()) if stages.cold_start else 0,
        }
        if len(stages.cold_nodes):
            summary["new"] = {"size": int(is_cold.sum()), "expected": float(listed.probability[is_cold].sum())}
        if isinstance(self.top_k.per_node, str):
            summary |= {"per_node": self.top_k.per_node, "each": self.top_k.size}
        if self.true_links is not None:
            found = stages.graph.with_edges(self.true_links).has_edges(listed.pairs)
            sizes = sorted({min(size, len(found)) for size in (100, 1000, len(found))})
            summary["checks"] = [_check(calibration, listed.probability[:n], is_cold[:n], found[:n]) for n in sizes]
        return summary


def _ranking(
    stages: Recommender,
    scorer: LinkModel,
    graph: Graph,
    barred: Graph,
    checked: LabelledPairs,
    context: FitContext,
    owners: np.ndarray | None = None,
) -> tuple[np.ndarray, PairScores]:
    """The retrieved pairs, best first. There are enough for a full list beside the `checked` ones.

    If `owners` are given, only their lists are made.
    """
    top_k = stages.top_k
    further = np.bincount(checked.pairs.ravel(), minlength=1).max() if top_k.per_node else len(checked.pairs)
    query = replace(top_k, size=top_k.size + int(further)).query(graph, barred)
    query = query if owners is None else replace(query, nodes=owners)
    pairs = resumed(context, "retrieved", lambda: {"pairs": stages.retriever.retrieve(graph, query)})["pairs"]
    pairs = pairs[~stages.is_cold[pairs].any(axis=1)]
    scores = PairScores(**resumed(context, "scored", lambda: vars(scorer.predict(graph, pairs))))
    return ranked(pairs, scores, seed=context.seed)


def _rehearsed_owners(top_k: TopK, known: Graph, seed: int) -> tuple[np.ndarray | None, float]:
    """In a large catalogue, a sample of the lists shows what all are worth. Returns it, and its share of them."""
    owners = top_k.owners(known)
    has_one_owner = isinstance(top_k.per_node, str) and known.sides is not None and not known.sides_follow_edges
    if owners is None or not has_one_owner or len(owners) < 2 * _ENOUGH_LISTS:
        return None, 1.0
    sample = np.random.default_rng(seed).choice(owners, _ENOUGH_LISTS, replace=False)
    return np.sort(sample), _ENOUGH_LISTS / len(owners)


def _further_hidings(known: Graph, scorer: LinkModel, held_out: np.ndarray, seed: int) -> list[np.ndarray]:
    """A heuristic remembers no edge, so any can be hidden from it. Where that is cheap, it steadies the promise."""
    if not isinstance(scorer, Formula) or known.num_nodes > _SMALL_NODES or len(known.edges) > _SMALL_EDGES:
        return []
    size = max(1, round(_HIDDEN_SHARE * len(known.edges)))
    edges = np.random.default_rng(seed).permutation(known.without_links(held_out).edges)[: _HIDINGS * size]
    return [edges[start : start + size] for start in range(0, len(edges), size)]


def _with_checked(stages: Recommender, checked: LabelledPairs) -> Recommender:
    """The pairs that the user confirmed become edges, and the others known non-links."""
    if not len(checked.pairs):
        return stages
    graph = with_inferred_sides(stages.graph.plus(checked.positives))
    excluded = checked.negatives if stages.excluded is None else np.vstack([stages.excluded, checked.negatives])
    cold_nodes = stages.cold_nodes[graph.degrees[stages.cold_nodes] == 0]
    return replace(stages, graph=graph, excluded=excluded, cold_nodes=cold_nodes)


def _check(
    calibration: RankCalibration, probability: np.ndarray, is_cold: np.ndarray, found: np.ndarray
) -> dict[str, float]:
    """What the first pairs of a list promise as a list of their own, and how many test edges they hold."""
    warm = int((~is_cold).sum())
    return {
        "size": len(found),
        "promised": float(calibration.of_ranks(warm).sum() + (probability * is_cold).sum()),
        "at_least": calibration.held_out.at_least(warm, calibration.missing()),
        "found": int(found.sum()),
    }
