"""Training examples from the top of the list: hide some edges, and look for them among the retrieved pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from candor.graphs.graph import Graph
from candor.graphs.non_edges import count_non_edges, random_non_edges
from candor.graphs.structure import RIDGES, structure_of
from candor.ranking.heuristics import EaseFormula
from candor.ranking.linear_stack import StackModel, fit_linear_stack
from candor.ranking.retrieval import Query, best_nearby, best_of_all, most_popular, united
from candor.ranking.retrievers import against_the_direction
from candor.runtime.stages import counted

_PARTS = 10  # a round hides one of them
_ENOUGH_LINKS = 50_000
_FEWEST = 2000  # retrieved pairs, and uniform ones
_QUICK_UP_TO = 6000  # nodes for which a look at all pairs is cheap enough for every round


@dataclass(frozen=True, kw_only=True)
class Examples:
    features: np.ndarray  # (m, s)
    labels: np.ndarray  # (m,) bool
    offsets: np.ndarray  # (m,), from the log odds of a link against a uniform non-edge to those in this sample


def quick_stack(graph: Graph, *, seed: int) -> StackModel | None:
    """The linear stack for `quick_retrieval`, if the graph is small enough for it."""
    return fit_linear_stack(graph, seed=seed) if graph.num_nodes <= _QUICK_UP_TO else None


def quick_retrieval(stack: StackModel | None, graph: Graph, count: int) -> np.ndarray:
    """Most of what `GraphRetriever` would return, at a fraction of its cost."""
    whole, half, eighth = (Query(barred=graph, overall=count // part) for part in (1, 2, 8))
    found, is_small = [best_nearby(graph, whole), most_popular(graph, eighth)], graph.num_nodes <= _QUICK_UP_TO
    if graph.directed:
        found.append(against_the_direction(stack if is_small else None, graph, half))
    elif is_small and stack is not None:
        found.append(best_of_all(stack, graph, whole))
    if is_small and structure_of(graph.cover).is_worth_inverting:
        found.append(best_of_all(EaseFormula(ridge=RIDGES[0], exact=True), graph, half))
    return united(graph, found)


def hidden_rounds(
    stack: StackModel | None,
    graph: Graph,
    describe: Callable[[Graph, np.ndarray], np.ndarray],
    *,
    rounds: int,
    seed: int,
) -> Examples:
    """Each round has its hidden edges, all the retrieved non-edges, and a uniform sample of the others."""
    rng, size = np.random.default_rng(seed), min(max(1, len(graph.edges) // _PARTS), _ENOUGH_LINKS)
    rounds, unlinked = min(rounds, _ENOUGH_LINKS // size), count_non_edges(graph)
    order = np.concatenate([rng.permutation(len(graph.edges)) for _ in range(rounds // _PARTS + 1)])
    parts = []
    for hidden in map(np.unique, counted(list(np.resize(order, (rounds, size))), "Making examples")):
        seen, draws = graph.without(hidden), max(_FEWEST, size)
        retrieved = graph.with_edges(quick_retrieval(stack, seen, max(_FEWEST, 3 * size)))
        others = random_non_edges(graph, draws, rng)
        negatives = [retrieved.edges[~graph.has_edges(retrieved.edges)], others[~retrieved.has_edges(others)]]
        pairs = np.concatenate([graph.edges[hidden], *negatives])
        offsets = np.log(len(hidden) / np.where(retrieved.has_edges(pairs), unlinked, draws))
        parts.append((describe(seen, pairs), np.arange(len(pairs)) < len(hidden), offsets))
    features, labels, offsets = map(np.concatenate, zip(*parts, strict=True))
    return Examples(features=features, labels=labels, offsets=offsets)
