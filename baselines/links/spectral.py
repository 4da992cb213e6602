"""Rules from the whole adjacency matrix: EASE, and its nearest matrix of low rank."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import BeforeValidator, Field

from candor.baselines.links.heuristics import Formula
from candor.contracts import FitContext
from candor.evaluation.top import SIZES, credit
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.structure import structure_of
from candor.options import Count, Natural, Positive, checked
from candor.ranking.retrieval import Rows, screen, screen_nearby

ALL_PAIRS_UP_TO = 30_000  # nodes
Over = Literal["both", "targets", "sources"]
_ONE_OR_MORE = (Field(min_length=1), BeforeValidator(lambda its: [its] if isinstance(its, int | float) else its))


@dataclass(frozen=True, kw_only=True)
class EaseRule(Formula):
    ridge: float
    exact: bool
    over: Over = "both"  # the side whose nodes are regressed on one another

    @property
    def name(self) -> str:
        return "ease"

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        graph, pairs = graph.cover, graph.in_cover(pairs)
        ease = structure_of(graph).ease(self.ridge, exact=self.exact)
        return ease.at(pairs) * self._scales(graph)[pairs].sum(axis=1)

    def against_all(self, graph: Graph) -> Rows:
        ease, scales = structure_of(graph.cover).ease(self.ridge, exact=self.exact), self._scales(graph.cover)
        return lambda nodes: ease.against_all(nodes) * (scales[nodes, None] + scales)

    def _scales(self, graph: Graph) -> np.ndarray:
        scales = 1 / structure_of(graph).ease(self.ridge, exact=self.exact).diagonal
        return scales if self.over == "both" else scales * (graph.sides == (self.over == "targets"))


@dataclass(frozen=True, kw_only=True)
class LowRankRule(Formula):
    rank: int

    @property
    def name(self) -> str:
        return "low_rank"

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        spectrum = structure_of(graph.cover).spectrum(self.rank)
        return spectrum.at(graph.in_cover(pairs), spectrum.leading(self.rank)[:, None])[:, 0]

    def against_all(self, graph: Graph) -> Rows:
        spectrum = structure_of(graph.cover).spectrum(self.rank)
        return lambda nodes: spectrum.against_all(nodes, spectrum.leading(self.rank))


@checked
@dataclass(frozen=True, kw_only=True)
class Ease:
    """Each column of A is regressed on the others, with a ridge λ (Steck, 2019). The validation edges choose λ."""

    ridge: Annotated[list[Positive], *_ONE_OR_MORE] = field(default_factory=lambda: [3.0, 10.0, 30.0, 100.0, 300.0])
    exact_up_to: Natural = 10_000  # nodes with edges; given two sides, on the smaller one

    takes_direction = True

    def rules(self, graph: Graph) -> list[EaseRule]:
        exact = len(structure_of(graph.cover).block.columns) <= self.exact_up_to
        overs: Any = ["both"] if graph.cover.sides is None or graph.sides_follow_edges else get_args(Over)
        return [EaseRule(ridge=ridge, exact=exact, over=over) for ridge in self.ridge for over in overs]

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
        return _best_at_the_top(self.rules(graph), graph, validation, context)


@checked
@dataclass(frozen=True, kw_only=True)
class LowRank:
    """A truncated singular value decomposition (Cremonesi, Koren and Turrin, 2010). Validation chooses the rank."""

    rank: Annotated[list[Count], *_ONE_OR_MORE] = field(default_factory=lambda: [4, 8, 16, 32, 64, 128])

    takes_direction = True

    def rules(self, graph: Graph) -> list[LowRankRule]:
        return [LowRankRule(rank=rank) for rank in self.rank]

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
        return _best_at_the_top(self.rules(graph), graph, validation, context)


def _best_at_the_top(rules: Iterable[Formula], graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
    hidden, rules, size = graph.with_edges(validation.positives), list(rules), max(SIZES)
    nearby = None if graph.num_nodes <= ALL_PAIRS_UP_TO else screen_nearby(graph, barred=graph, overall=100 * size)

    def recall(rule: Formula) -> float:
        pairs = screen(rule, graph, barred=graph, overall=size) if nearby is None else nearby
        return credit(rule.values(graph, pairs))[hidden.has_edges(pairs)].sum()

    best = max(rules, key=recall) if len(rules) > 1 else rules[0]
    context.notes.update(vars(best))
    return best
