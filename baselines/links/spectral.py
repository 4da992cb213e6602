"""Spectral heuristics as methods. The validation edges choose their settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Annotated, get_args

from pydantic import BeforeValidator, Field

from candor.contracts import FitContext
from candor.evaluation.top import SIZES
from candor.graphs.deflated_ease import affordable_rank
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.structure import structure_of
from candor.options import Count, Natural, NonNegative, Positive, checked
from candor.ranking.feature_sets import can_be_filtered
from candor.ranking.filters import ChebyshevFormula, GfCfFormula
from candor.ranking.heuristics import EaseFormula, Formula, LowRankFormula, RegressedSide
from candor.ranking.retrieval import best_nearby, best_of_all
from candor.ranking.retrievers import ALL_PAIRS_UP_TO
from candor.ranking.top_k import TopK
from candor.runtime.stages import counted

_LIST_OF_A_NODE = 20
_ONE_OR_MORE = (Field(min_length=1), BeforeValidator(lambda v: [v] if isinstance(v, int | float) else v))


@checked
@dataclass(frozen=True, kw_only=True)
class Ease:
    """Each column of A is regressed on the others, with a ridge λ (Steck, 2019). The validation edges choose λ.

    The score of (u, v) is (AB)_uv + (AB)_vu, where P = (A² + λI)⁻¹, B_ij = −P_ij / P_jj and B_jj = 0. In a bipartite
    graph either term alone is tried too. The inverse takes cubic time, so beyond `exact_up_to` nodes up to 1,024
    leading singular vectors are treated exactly and the rest as three-step paths. That is close unless λ is far below
    the square of the last of those singular values.

    Args:
        ridge: λ, the penalty. Given several, the validation edges choose.
        exact_up_to: The most nodes for an exact inverse. In a bipartite graph, only the rarer type counts.
    """

    ridge: Annotated[list[Positive], *_ONE_OR_MORE] = field(default_factory=lambda: [3.0, 10.0, 30.0, 100.0, 300.0])
    exact_up_to: Natural = 10_000  # nodes with edges; in a bipartite graph, on the smaller side

    takes_direction = fits_for_the_list = True

    def formulas(self, graph: Graph) -> list[EaseFormula]:
        block = structure_of(graph.cover).block
        rank = 0 if len(block.columns) <= self.exact_up_to else affordable_rank(block)
        settings = product(self.ridge, _sides(graph))
        return [EaseFormula(ridge=ridge, exact=not rank, over=side, rank=rank) for ridge, side in settings]

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
        return _best_at_the_top(self.formulas(graph), graph, validation, context)


@checked
@dataclass(frozen=True, kw_only=True)
class LowRank:
    """A truncated singular value decomposition (Cremonesi, Koren and Turrin, 2010). Validation chooses the rank.

    Args:
        rank: How many singular vectors are kept. Given several, the validation edges choose.
    """

    rank: Annotated[list[Count], *_ONE_OR_MORE] = field(default_factory=lambda: [4, 8, 16, 32, 64, 128])

    takes_direction = fits_for_the_list = True

    def formulas(self, graph: Graph) -> list[LowRankFormula]:
        return [LowRankFormula(rank=rank) for rank in self.rank]

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
        return _best_at_the_top(self.formulas(graph), graph, validation, context)


@checked
@dataclass(frozen=True, kw_only=True)
class GfCf:
    """A linear filter, and an ideal low-pass one of some `rank` and `weight` (Shen et al., 2021).

    The score of (u, v) is entry v of x G + w x D^(−½) V Vᵀ D^(½). Here x is u's row of links, G = NᵀN for the
    degree-normalised matrix N, V holds the leading eigenvectors of G, and w is the weight.

    Args:
        weight: The weight of the low-pass filter. Given several, the validation edges choose.
        rank: The rank of the low-pass filter. Given several, the validation edges choose.
    """

    weight: Annotated[list[NonNegative], *_ONE_OR_MORE] = field(default_factory=lambda: [0.0, 0.3, 1.0])
    rank: Annotated[list[Count], *_ONE_OR_MORE] = field(default_factory=lambda: [16, 64, 256])

    takes_direction = fits_for_the_list = True

    def formulas(self, graph: Graph) -> list[GfCfFormula]:
        over = _filtered_side(graph)
        return [
            GfCfFormula(weight=weight, rank=rank, over=over) for weight, rank in _low_passes(self.weight, self.rank)
        ]

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
        return _best_at_the_top(self.formulas(graph), graph, validation, context)


@checked
@dataclass(frozen=True, kw_only=True)
class Chebyshev:
    """A polynomial filter of some `order`, an ideal low-pass one, and a `power` of the degrees (Kim et al., 2025).

    The score of (u, v) is entry v of x D^(−β) (h(G) + w V Vᵀ) D^β, in the notation of `GfCf`. The polynomial h has a
    middle as flat as `flatness` says, and β is the power.

    Args:
        order: The degree of the polynomial.
        flatness: How flat its middle is; 1 gives a linear filter. Given several, the validation edges choose.
        power: The power of the nodes' degrees. Given several, the validation edges choose.
        weight: The weight of the low-pass filter. Given several, the validation edges choose.
        rank: The rank of the low-pass filter. Given several, the validation edges choose.
    """

    flatness: Annotated[list[Positive], *_ONE_OR_MORE] = field(default_factory=lambda: [1.0, 1.5, 4.0])
    power: Annotated[list[NonNegative], *_ONE_OR_MORE] = field(default_factory=lambda: [0.0, 0.2, 0.4])
    weight: Annotated[list[NonNegative], *_ONE_OR_MORE] = field(default_factory=lambda: [0.0, 0.3])
    rank: Annotated[list[Count], *_ONE_OR_MORE] = field(default_factory=lambda: [64, 256])
    order: Count = 8

    takes_direction = fits_for_the_list = True

    def formulas(self, graph: Graph) -> list[ChebyshevFormula]:
        over = _filtered_side(graph)
        return [
            ChebyshevFormula(flatness=flatness, power=power, weight=weight, rank=rank, order=self.order, over=over)
            for flatness, power, (weight, rank) in product(
                self.flatness, self.power, _low_passes(self.weight, self.rank)
            )
        ]

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Formula:
        return _best_at_the_top(self.formulas(graph), graph, validation, context)


def _sides(graph: Graph) -> Sequence[RegressedSide]:
    return ["both"] if graph.cover.sides is None or graph.sides_follow_edges else get_args(RegressedSide)


def _filtered_side(graph: Graph) -> RegressedSide:
    return "targets" if "targets" in _sides(graph) else "both"


def _low_passes(weights: list[float], ranks: list[int]) -> list[tuple[float, int]]:
    """With a weight of 0, all ranks are alike."""
    return [(weight, rank) for weight in weights for rank in (ranks if weight else ranks[:1])]


def _best_at_the_top(
    formulas: Sequence[Formula], graph: Graph, validation: LabelledPairs, context: FitContext
) -> Formula:
    """The one that lists the validation edges earliest, in the kind of list that was asked for."""
    top_k = TopK(size=_LIST_OF_A_NODE if context.per_node else max(SIZES), per_node=context.per_node)
    query = replace(top_k.sample_query(graph, graph), overall=0 if top_k.per_node else top_k.size)
    nearby = None
    if graph.num_nodes > ALL_PAIRS_UP_TO and not (top_k.per_node and can_be_filtered(graph)):
        nearby = best_nearby(graph, replace(query, overall=100 * query.overall, per_node=5 * query.per_node))

    def recall(formula: Formula) -> float:
        pairs = best_of_all(formula, graph, query) if nearby is None else nearby
        return top_k.credits(graph, pairs, validation.positives, [formula.values(graph, pairs)], query.nodes)[0].sum()

    best = max(counted(formulas, "Trying settings"), key=recall) if len(formulas) > 1 else formulas[0]
    context.notes.update(vars(best))
    return best
