"""Spectral heuristics as methods. The validation edges choose their settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from candor.contracts import FitContext
from candor.evaluation.top import SIZES, credit
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.structure import structure_of
from candor.options import Count, Natural, Positive, checked
from candor.ranking.heuristics import EaseFormula, Formula, LowRankFormula, RegressedSide
from candor.ranking.retrieval import Query, best_nearby, best_of_all
from candor.ranking.retrievers import ALL_PAIRS_UP_TO

_ONE_OR_MORE = (Field(min_length=1), BeforeValidator(lambda v: [v] if isinstance(v, int | float) else v))


@checked
@dataclass(frozen=True, kw_only=True)
class Ease:
    """Each column of A is regressed on the others, with a ridge λ (Steck, 2019). The validation edges choose λ."""

    ridge: Annotated[list[Positive], *_ONE_OR_MORE] = field(default_factory=lambda: [3.0, 10.0, 30.0, 100.0, 300.0])
    exact_up_to: Natural = 10_000  # nodes with edges; in a bipartite graph, on the smaller side

    takes_direction = True

    def formulas(self, graph: Graph) -> list[EaseFormula]:
        exact = len(structure_of(graph.cover).block.columns) <= self.exact_up_to
        sides: Any = ["both"] if graph.cover.sides is None or graph.sides_follow_edges else get_args(RegressedSide)
        return [EaseFormula(ridge=ridge, exact=exact, over=side) for ridge in self.ridge for side in sides]

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
        return _best_at_the_top(self.formulas(graph), graph, validation, context)


@checked
@dataclass(frozen=True, kw_only=True)
class LowRank:
    """A truncated singular value decomposition (Cremonesi, Koren and Turrin, 2010). Validation chooses the rank."""

    rank: Annotated[list[Count], *_ONE_OR_MORE] = field(default_factory=lambda: [4, 8, 16, 32, 64, 128])

    takes_direction = True

    def formulas(self, graph: Graph) -> list[LowRankFormula]:
        return [LowRankFormula(rank=rank) for rank in self.rank]

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
        return _best_at_the_top(self.formulas(graph), graph, validation, context)


def _best_at_the_top(
    formulas: Sequence[Formula], graph: Graph, validation: LabelledPairs, context: FitContext
) -> Formula:
    hidden, size = graph.with_edges(validation.positives), max(SIZES)
    nearby = None if graph.num_nodes <= ALL_PAIRS_UP_TO else best_nearby(graph, Query(barred=graph, overall=100 * size))

    def recall(formula: Formula) -> float:
        pairs = best_of_all(formula, graph, Query(barred=graph, overall=size)) if nearby is None else nearby
        return credit(formula.values(graph, pairs))[hidden.has_edges(pairs)].sum()

    best = max(formulas, key=recall) if len(formulas) > 1 else formulas[0]
    context.notes.update(vars(best))
    return best
