"""How a fit does at the top of the list of all unlinked pairs, and how the heuristics do there."""

from dataclasses import replace

import numpy as np

from candor.contracts import LinkModel
from candor.evaluation.chance import aupr_margin, link_chance
from candor.evaluation.links import aupr
from candor.evaluation.top import SIZES, best_first, clear_winner, top_metrics
from candor.pipelines.pipeline import prefixed
from candor.ranking.feature_sets import FeatureSet
from candor.ranking.heuristics import Formula, heuristics_for
from candor.ranking.retrieval import Retriever, united, with_excluded
from candor.ranking.retrievers import FilterRetriever
from candor.ranking.tasks import LinkTask
from candor.ranking.top_k import TopK
from candor.reporting.records import Metrics
from candor.reporting.statements import HeuristicFinding


class TopOfTheList:
    """One ranking, from the training edges, serves both parts. To validation, a test edge is any unlinked pair."""

    def __init__(self, task: LinkTask, scorer: LinkModel, retrievers: list[Retriever]) -> None:
        self.task, self.split, self.scorer, self.retriever = task, task.data.split, scorer, retrievers[0]
        graph = self.split.train
        self.barred = with_excluded(graph, task.data.excluded)
        query = replace(task.top_k, size=max(SIZES), per_node=False).query(graph, self.barred)
        self.pairs = united(graph, [retriever.retrieve(graph, query) for retriever in retrievers])
        self.logits = scorer.predict(graph, self.pairs).logit

    def metrics(self, logits: np.ndarray) -> Metrics:
        """The list for the test edges leaves out the validation edges, which are known by then."""
        graph, validation, test = self.split.train, self.split.validation.positives, self.split.test.positives
        pairs = self.pairs[best_first(logits)]
        is_validation, is_test = (graph.with_edges(links).has_edges(pairs) for links in (validation, test))
        metrics = prefixed("val", dict(top_metrics(is_validation, len(validation))))
        return metrics | prefixed("test", dict(top_metrics(is_test[~is_validation], len(test))))

    def best_heuristic(self, test_logits: np.ndarray) -> tuple[Formula, HeuristicFinding]:
        """The best on the validation edges, for the kind of list that was asked for, and how it compares."""
        graph, test, top_k = self.split.train, self.split.test, self.task.top_k
        ease_rank = getattr(self.scorer, "feature_set", FeatureSet()).ease_rank
        heuristics, nodes = heuristics_for(graph, ease_rank=ease_rank), None
        if isinstance(self.retriever, FilterRetriever):
            heuristics.append(self.retriever.main)
        if per_node := top_k.per_node and top_k.size:
            query = top_k.sample_query(graph, self.barred)
            pairs, nodes = self.retriever.retrieve(graph, query), query.nodes
            own = self.scorer.predict(graph, pairs).logit
        else:
            pairs, own, top_k = self.pairs, self.logits, TopK(size=max(top_k.size or max(SIZES), min(SIZES)))
        rankings = [heuristic.predict(graph, pairs).logit for heuristic in heuristics]
        ours, *theirs = top_k.credits(graph, pairs, self.split.validation.positives, [own, *rankings], nodes)
        best = int(np.argmax([credit.sum() for credit in theirs]))
        heuristic, values = heuristics[best], heuristics[best].values(graph, test.pairs)
        holds_as_many = np.count_nonzero(theirs[best]) >= np.count_nonzero(ours)  # in the list as a whole
        wins = bool(clear_winner([ours, theirs[best]]) and holds_as_many)
        return heuristic, HeuristicFinding(
            name=heuristic.name,
            wins=wins,
            is_above_chance=link_chance(values, test.labels)["is_above"],
            aupr=aupr(values, test.labels),
            margin=aupr_margin(test_logits, values, test.labels),
            held_out=len(test.positives),
            metrics=self.metrics(heuristic.predict(graph, self.pairs).logit if per_node else rankings[best]),
            makes_the_list=wins and self.task.may_replace(self.scorer),
        )
