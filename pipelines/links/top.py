"""How a fit does at the top of the list of all unlinked pairs, and how the simple rules do there."""

from dataclasses import replace
from typing import Any

import numpy as np

from candor.baselines.links.heuristics import Formula
from candor.contracts import LinkModel
from candor.evaluation.chance import aupr_margin, link_chance
from candor.evaluation.links import aupr
from candor.evaluation.top import SIZES, best_first, clear_winner, credit, top_metrics
from candor.graphs.graph import EdgeSplit
from candor.graphs.lists import owners_of, owning_ends
from candor.models.shortlist import ShortlistOptions
from candor.pipelines.links.shortlisting import screened
from candor.pipelines.pipeline import prefixed
from candor.ranking.retrieval import united
from candor.ranking.retrievers import AnyScreen, simple_rules
from candor.reporting.records import Metrics


class TopOfTheList:
    """One ranking, from the training edges, serves both parts. To validation, a test edge is any unlinked pair."""

    def __init__(
        self, split: EdgeSplit, screens: list[AnyScreen], options: ShortlistOptions, excluded: np.ndarray | None
    ) -> None:
        self.split, self.options, graph = split, options, split.train
        barred = graph if excluded is None else graph.plus(excluded)
        wanted = replace(options, size=max(SIZES), per_node=False)
        self.pairs = united(graph, [screened(screen, graph, barred, wanted) for screen in screens])
        self._of_nodes = lambda: screened(screens[0], graph, barred, options)
        self._is_validation, self._is_test = (
            graph.with_edges(part.positives).has_edges(self.pairs) for part in (split.validation, split.test)
        )
        self._scores: dict[int, tuple[LinkModel, np.ndarray]] = {}  # a model need not be hashable

    def metrics(self, model: LinkModel) -> Metrics:
        """The list for the test edges leaves out the validation edges, which are known by then."""
        order, split = best_first(self._scored(model)), self.split
        validation = top_metrics(self._is_validation[order], len(split.validation.positives))
        test = top_metrics(self._is_test[order][~self._is_validation[order]], len(split.test.positives))
        return prefixed("val", dict(validation)) | prefixed("test", dict(test))

    def best_rule(self, model: LinkModel, test_logits: np.ndarray) -> tuple[Formula, dict[str, Any]]:
        """The best on the validation edges, for the kind of list that was asked for, and how it compares."""
        graph, test = self.split.train, self.split.test
        rules = simple_rules(graph)
        ours, *theirs = self._credits([model, *rules])
        number = int(np.argmax([its.sum() for its in theirs]))
        rule, logits = rules[number], rules[number].values(graph, test.pairs)
        holds_as_many = np.count_nonzero(theirs[number]) >= np.count_nonzero(ours)  # in the list as a whole
        return rule, {
            "name": rule.name,
            "wins": bool(clear_winner([ours, theirs[number]]) and holds_as_many),
            "is_above_chance": link_chance(logits, test.labels)["is_above"],
            "aupr": aupr(logits, test.labels),
            "margin": aupr_margin(test_logits, logits, test.labels),
            "held_out": len(test.positives),
            "metrics": self.metrics(rule),
        }

    def _scored(self, model: LinkModel) -> np.ndarray:
        if id(model) not in self._scores:
            self._scores[id(model)] = model, model.predict(self.split.train, self.pairs).logit
        return self._scores[id(model)][1]

    def _credits(self, models: list[Any]) -> list[np.ndarray]:
        graph, options = self.split.train, self.options
        if not options.per_node or not options.size:
            size = max(options.size or max(SIZES), min(SIZES))
            return [credit(self._scored(model), size=size)[self._is_validation] for model in models]
        pairs = self._of_nodes()
        pair, owners = owning_ends(pairs, owners_of(graph, options.per_node))
        is_hidden = graph.with_edges(self.split.validation.positives).has_edges(pairs[pair])
        scores = (model.predict(graph, pairs).logit[pair] for model in models)
        return [credit(its, size=options.size, owners=owners)[is_hidden] for its in scores]
