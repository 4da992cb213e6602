"""From a graph to its likeliest links, in three replaceable stages: retrieve, score, calibrate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from candor.contracts import LinkModel
from candor.errors import refusal
from candor.evaluation.uncertainty import PairScores, combine_passes, joined
from candor.graphs.graph import Graph, holds
from candor.ranking.cold_start import ColdStart, cold_probability
from candor.ranking.retrieval import Query, Retriever, united, with_excluded
from candor.ranking.top_k import POOL, Recommendations, TopK, ranked

Calibration = Callable[[np.ndarray], np.ndarray]  # from a scorer's logits to probabilities among all unlinked pairs


@dataclass(frozen=True, kw_only=True)
class Recommender:
    """Recommends links by node numbers. A `LinkTask` builds it.

    Args:
        graph: All known edges.
        retriever: Finds the pairs that are worth scoring.
        scorer: Ranks them: the method's model, a further fit of it, or a heuristic.
        calibration: Gives them probabilities. None if no list was asked for.
        top_k: The list that was asked for.
        excluded: Pairs (m, 2) that are known not to be links.
        cold_start: Stands in for all three stages where a pair has an endpoint among the `cold_nodes`.
        cold_nodes: Those with features, whose links are all still to find.
        repeat_calibration: For the pairs of an event log that have linked before.
        listed: The list that the task made. None once the graph has grown.
        listed_repeats: The same for the repeats.
    """

    graph: Graph
    retriever: Retriever
    scorer: LinkModel
    calibration: Calibration | None = None
    top_k: TopK = field(default_factory=TopK)
    excluded: np.ndarray | None = None
    cold_start: ColdStart | None = None
    cold_nodes: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    repeat_calibration: Calibration | None = None
    listed: Recommendations | None = None
    listed_repeats: Recommendations | None = None

    @cached_property
    def is_cold(self) -> np.ndarray:
        """(n,) bool."""
        return np.isin(np.arange(self.graph.num_nodes), self.cold_nodes)

    def shortlist(self) -> Recommendations:
        """The list that `top_k` describes."""
        if self.listed is not None:
            return self.listed
        found = self.rank(self.top_k.size, self.top_k.owners(self.graph))
        return found.take(self.top_k.keeps(self.graph, found.pairs))

    def repeats(self) -> Recommendations:
        """The same kind of list, of the pairs of an event log that have linked before."""
        if self.repeat_calibration is None:
            raise refusal("repeats() needs timestamped edges. Fit again with `dataset.time=COLUMN`.")
        if self.listed_repeats is not None:
            return self.listed_repeats
        pairs, scores = ranked(self.graph.edges, self.score(self.graph.edges))
        found = Recommendations(pairs, scores, self.repeat_calibration(scores.logit)).take(~self._is_excluded(pairs))
        return found.take(self.top_k.keeps(self.graph, found.pairs))

    def rank(self, k: int, nodes: np.ndarray | None = None) -> Recommendations:
        """All the pairs that are retrieved for the top `k` of each of the `nodes`, or else overall, best first.

        Without a calibration their probabilities are None.
        """
        pairs = self._retrieve(k, nodes)
        pairs, scores = ranked(pairs, self.score(pairs))
        if self.calibration is None:
            return Recommendations(pairs, scores, np.full(len(pairs), None))
        found = Recommendations(pairs, scores, self._if_unlinked(pairs, scores.logit, self.calibration))
        return self.interleaved(found, self.calibration(scores.logit)) if len(self.cold_nodes) else found

    def interleaved(self, found: Recommendations, if_warm: np.ndarray) -> Recommendations:
        """By probability, since cold-start pairs have logits on another scale. `if_warm` (m,) is that of the others."""
        probability = np.where(self.is_cold[found.pairs].any(axis=1), cold_probability(found.scores.logit), if_warm)
        return found.take(np.argsort(-probability, kind="stable"))

    def score(self, pairs: np.ndarray) -> PairScores:
        has_cold = self.is_cold[pairs].any(axis=1)
        warm = [] if has_cold.all() else [self.scorer.predict(self.graph, pairs[~has_cold])]
        cold = np.empty(0)
        if self.cold_start is not None and has_cold.any():
            cold = self.cold_start.logits_at(self.graph, pairs[has_cold], self.is_cold)
        return joined([*warm, combine_passes(cold[None])]).take(np.argsort(np.argsort(has_cold, kind="stable")))

    def probability(self, pairs: np.ndarray) -> np.ndarray:
        """(m,), for any pairs. A known edge gets 1, or in an event log the probability that it repeats."""
        assert self.calibration is not None
        logits = self.score(pairs).logit
        if_linked = self.repeat_calibration(logits) * ~self._is_excluded(pairs) if self.repeat_calibration else 1.0
        return np.where(self.graph.has_edges(pairs), if_linked, self._if_unlinked(pairs, logits, self.calibration))

    def _retrieve(self, k: int, nodes: np.ndarray | None) -> np.ndarray:
        barred, found = with_excluded(self.graph, self.excluded), [self.graph.edges[:0]]
        overall, per_node = (max(POOL, 2 * k), 0) if nodes is None else (0, 2 * k)
        warm = None if nodes is None else nodes[~self.is_cold[nodes]]
        if has_warm := warm is None or len(warm):
            query = Query(barred=barred, overall=overall, per_node=per_node, nodes=warm, list_size=k)
            pairs = self.retriever.retrieve(self.graph, query)
            found.append(pairs[~self.is_cold[pairs].any(axis=1)])
        if self.cold_start is not None and len(self.cold_nodes):
            cold = self.cold_nodes if has_warm else nodes
            query = Query(barred=barred, overall=min(overall, k), per_node=per_node, nodes=cold)
            found.append(self.cold_start.retrieve(self.graph, query))
        pairs = united(self.graph, found)
        return pairs if nodes is None else pairs[np.isin(pairs, nodes).any(axis=1)]

    def _if_unlinked(self, pairs: np.ndarray, logits: np.ndarray, calibration: Calibration) -> np.ndarray:
        probability = calibration(logits)
        if self.listed is not None:  # a listed pair keeps its figure
            keys, listed = self.graph.keys_of(pairs), self.graph.keys_of(self.listed.pairs)
            order = np.argsort(listed)
            is_listed = holds(listed[order], keys)
            probability[is_listed] = self.listed.probability[order[np.searchsorted(listed[order], keys[is_listed])]]
        probability = np.where(self.is_cold[pairs].any(axis=1), cold_probability(logits), probability)
        return probability * (self.graph.could_link(*pairs.T) & ~self._is_excluded(pairs))

    def _is_excluded(self, pairs: np.ndarray) -> np.ndarray:
        excluded = pairs[:0] if self.excluded is None else self.excluded
        return np.isin(self.graph.keys_of(pairs), self.graph.keys_of(excluded))
