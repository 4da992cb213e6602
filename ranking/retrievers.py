"""The retrievers. Each returns the pairs that any heuristic would put near its top. `retriever_for` chooses one."""

from dataclasses import dataclass, replace

import numpy as np

from candor.contracts import LinkModel
from candor.graphs.graph import Graph
from candor.graphs.recency import HALF_LIVES, recency_of
from candor.graphs.structure import RIDGES, structure_of
from candor.ranking.heuristics import EaseFormula, Formula, heuristics_for, recency_formulas
from candor.ranking.linear_stack import StackModel, fit_linear_stack
from candor.ranking.retrieval import Query, Retriever, best_nearby, best_of_all, most_popular, united

ALL_PAIRS_UP_TO = 30_000  # nodes, by default
_MOST_ENTRIES = 20_000_000_000  # that EASE looks at in a large graph with a small side
_MINOR_SHARE = 20  # each of the many heuristics passes this fraction of what a main search does


def retriever_for(graph: Graph, scorer: LinkModel | None = None, *, all_pairs: bool, seed: int = 0) -> Retriever:
    """The retriever for a `scorer` that was fitted on `graph`. Without `all_pairs`, its time grows with the edges."""
    if graph.history is not None:
        return EventRetriever(scorer if all_pairs and isinstance(scorer, Formula) else None)
    if not all_pairs:
        return GraphRetriever()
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
