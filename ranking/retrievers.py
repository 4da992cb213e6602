"""The retrievers. Each returns the pairs that any heuristic would put near its top. `retriever_for` chooses one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from candor.contracts import LinkModel
from candor.graphs.filters import usual_rank
from candor.graphs.graph import Graph
from candor.graphs.recency import HALF_LIVES, recency_of
from candor.graphs.structure import RANKS, RIDGES, structure_of
from candor.ranking.feature_sets import FeatureSet, can_be_filtered
from candor.ranking.filters import GfCfFormula, GraphFilter
from candor.ranking.heuristics import (
    EaseFormula,
    Formula,
    LocalFormula,
    LowRankFormula,
    RegressedSide,
    heuristics_for,
    recency_formulas,
)
from candor.ranking.linear_stack import StackModel, fit_linear_stack
from candor.ranking.retrieval import Query, Retriever, best_nearby, best_of_all, most_popular, united

ALL_PAIRS_UP_TO = 30_000  # nodes, by default
_MOST_ENTRIES = 20_000_000_000  # that EASE looks at in a large graph with a small side
_MINOR_SHARE = 20  # each of the many heuristics passes this fraction of what a main search does
_FILTERS_SHARE = 10  # and each formula of a `FilterRetriever` this fraction
_FEWEST_FOR_A_NODE = 80
_EDGES_OF_A_LONER = 3
_DEFLATED_RIDGE = 30.0  # one search serves for both of the exact ones, since it takes longer


def retriever_for(graph: Graph, scorer: LinkModel | None = None, *, all_pairs: bool, seed: int = 0) -> Retriever:
    """The retriever for a `scorer` that was fitted on `graph`. Without `all_pairs`, its time grows with the edges."""
    if graph.history is not None:
        return EventRetriever(scorer if all_pairs and isinstance(scorer, Formula) else None)
    feature_set = getattr(scorer, "feature_set", FeatureSet())
    if feature_set.filters and (all_pairs or graph.sides is not None):
        stack = fit_linear_stack(graph, seed=seed) if all_pairs and graph.features is not None else None
        return FilterRetriever.suited_to(graph, stack, ease_rank=feature_set.ease_rank)
    if not all_pairs:
        is_catalogue = graph.sides is not None and can_be_filtered(graph)
        return GraphRetriever(scorer if is_catalogue and isinstance(scorer, GraphFilter | EaseFormula) else None)
    return GraphRetriever(scorer if isinstance(scorer, StackModel | Formula) else fit_linear_stack(graph, seed=seed))


@dataclass(frozen=True)
class GraphRetriever:
    """Nearby pairs, popular pairs, and the best of all pairs by `model`. A linear stack brings in every heuristic."""

    model: StackModel | Formula | None = None

    def retrieve(self, graph: Graph, query: Query) -> np.ndarray:
        main, minor = _main(query), _minor(query)
        found = [best_nearby(graph, main), most_popular(graph, minor)]
        stack = self.model if isinstance(self.model, StackModel) else None
        if graph.directed:
            found.append(against_the_direction(stack, graph, replace(main, overall=main.overall // 4)))
        if isinstance(self.model, Formula) or (self.model is not None and not graph.directed):
            found.append(best_of_all(self.model, graph, main))
        elif _has_a_small_side(graph, query):
            found.append(best_of_all(EaseFormula(ridge=RIDGES[1], exact=True), graph, main))
        if stack is not None:
            formulas = [formula for formula in heuristics_for(graph) if formula.name != "degree_product"]
            found += [best_of_all(formula, graph, minor) for formula in formulas]
        return united(graph, found)


@dataclass(frozen=True, kw_only=True)
class FilterRetriever:
    """The best of all pairs by GF-CF and by a few other formulas, a block of nodes at a time.

    Args:
        main: It supplies most of each node's pairs.
        others: Each adds a few for each node, and as many as `main` overall.
        overall: These only search for the best pairs of all.
        stack: Compares the node features, if there are any.
        nearby: Whether the pairs within three steps are searched too, as a sparse graph needs.
    """

    main: GfCfFormula
    others: list[Formula]
    overall: list[Formula]
    stack: StackModel | None
    nearby: bool

    @classmethod
    def suited_to(cls, graph: Graph, stack: StackModel | None, *, ease_rank: int = 0) -> Self:
        structure, has_types = structure_of(graph.cover), graph.sides is not None
        others: list[Formula] = [] if has_types else [LocalFormula(score="resource_allocation")]
        overall: list[Formula] = [LowRankFormula(rank=RANKS[0])] * (graph.num_nodes <= ALL_PAIRS_UP_TO)
        if structure.is_worth_inverting:
            others.append(EaseFormula(ridge=RIDGES[1], exact=True))
            overall.append(EaseFormula(ridge=RIDGES[0], exact=True))
        elif ease_rank:
            others.append(EaseFormula(ridge=_DEFLATED_RIDGE, exact=False, rank=ease_rank))
        over: RegressedSide = "targets" if graph.cover.sides is not None and not graph.sides_follow_edges else "both"
        main = GfCfFormula(rank=usual_rank(structure.block) // 2, over=over)
        return cls(main=main, others=others, overall=overall, stack=stack, nearby=graph.is_sparse and not has_types)

    def retrieve(self, graph: Graph, query: Query) -> np.ndarray:
        overall = min(query.overall, max(3 * query.list_size, query.overall // _FILTERS_SHARE))
        each = replace(query, overall=0 if query.per_node else overall)
        main = replace(each, per_node=query.per_node and max(_FEWEST_FOR_A_NODE, 2 * query.per_node))
        found = [best_of_all(self.main, graph, main), most_popular(graph, _for_loners(graph, each))]
        formulas = self.others if query.per_node else self.others + self.overall
        found += [best_of_all(formula, graph, each) for formula in formulas]
        if self.nearby:
            found.append(best_nearby(graph, _main(each)))
        if graph.directed:
            found.append(against_the_direction(self.stack, graph, each))
        elif self.stack is not None:
            found.append(best_of_all(self.stack, graph, _main(each)))
        return united(graph, found)


@dataclass(frozen=True)
class EventRetriever:
    """For an event log: the top of each recency heuristic and of `model`, and the pairs within three recent steps."""

    model: Formula | None = None

    def retrieve(self, graph: Graph, query: Query) -> np.ndarray:
        recent, minor = recency_of(graph).recent, replace(_minor(query), per_node=2 * query.per_node)
        of_active = replace(minor, nodes=np.flatnonzero(recent.degrees)) if query.nodes is None else minor
        found = [best_nearby(recent, of_active)]
        if query.nodes is not None:  # a quiet node has only its old neighbours
            found.append(best_nearby(graph, of_active))
        for formula in recency_formulas(graph):
            if formula.score == "neighbours":
                found.append(best_of_all(formula, graph, of_active))
            elif formula.score != "replies":
                found.append(most_popular(graph, minor, formula.of_nodes(graph)))
        if graph.directed:
            found.append(_reverse_edges(graph, query))
        if self.model is not None:
            found.append(best_of_all(self.model, graph, _main(query)))
        pairs = united(graph, found)
        return pairs[graph.could_link(*pairs.T)]


def searches_all_pairs(retriever: Retriever) -> bool:
    return isinstance(retriever, FilterRetriever) or getattr(retriever, "model", None) is not None


def likeliest_repeats(graph: Graph, count: int) -> np.ndarray:
    """The `count` edges of an event log with the most recent events."""
    return graph.edges[np.sort(np.argsort(-recency_of(graph).weights(HALF_LIVES[2]), kind="stable")[:count])]


def against_the_direction(stack: StackModel | None, graph: Graph, query: Query) -> np.ndarray:
    """Reverse edges, and both orders of the pairs that look best when directions are set aside."""
    plain = graph.undirected
    found = [best_nearby(plain, replace(query, barred=plain))]
    if stack is not None:
        found.append(best_of_all(stack, plain, replace(query, barred=plain)))
    pairs = np.concatenate([_reverse_edges(graph, query), *found, *(part[:, ::-1] for part in found)])
    return pairs[~query.barred.has_edges(pairs)]


def _reverse_edges(graph: Graph, query: Query) -> np.ndarray:
    pairs = graph.edges[:, ::-1]
    pairs = pairs[~query.barred.has_edges(pairs)]
    return pairs if query.nodes is None else pairs[np.isin(pairs, query.nodes).any(axis=1)]


def _for_loners(graph: Graph, query: Query) -> Query:
    """A filter finds little for a node with hardly any edges, so only those need the popular nodes."""
    if query.nodes is None or graph.directed:
        return query
    return replace(query, nodes=query.nodes[graph.degrees[query.nodes] <= _EDGES_OF_A_LONER])


def _main(query: Query) -> Query:
    return replace(query, per_node=3 * query.per_node)


def _minor(query: Query) -> Query:
    return replace(query, overall=min(query.overall, max(query.list_size, query.overall // _MINOR_SHARE)))


def _has_a_small_side(graph: Graph, query: Query) -> bool:
    """Whether EASE can score all pairs, however large the other side is."""
    if graph.sides is None or not structure_of(graph).is_worth_inverting:
        return False
    rows = min(graph.sides.sum(), (~graph.sides).sum()) if query.nodes is None else len(query.nodes)
    return rows * graph.num_nodes <= _MOST_ENTRIES
