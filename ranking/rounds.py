"""Examples from where a shortlist is used: hide some edges, and look for them among the best-looking other pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from candor.baselines.links.spectral import EaseRule
from candor.graphs.graph import Graph
from candor.graphs.non_edges import count_non_edges, random_non_edges
from candor.graphs.structure import RIDGES, structure_of
from candor.ranking.linear_stack import StackModel, fit_linear_stack
from candor.ranking.retrieval import screen, screen_nearby, screen_popular, united
from candor.ranking.retrievers import against_the_direction
from candor.runtime.stages import counted

_PARTS = 10  # a round hides one of them
_ENOUGH_LINKS = 50_000
_FEWEST = 2000  # pairs from a screen, and uniform ones
_QUICK_UP_TO = 6000  # nodes for which a look at all pairs is cheap enough for every round


@dataclass(frozen=True, kw_only=True)
class Examples:
    signals: np.ndarray  # (m, s)
    labels: np.ndarray  # (m,) bool
    offsets: np.ndarray  # (m,), from the log odds of a link against a uniform non-edge to those in this sample


def quick_screen(graph: Graph, *, seed: int) -> StackModel | None:
    return fit_linear_stack(graph, seed=seed) if graph.num_nodes <= _QUICK_UP_TO else None


def quick_candidates(stack: StackModel | None, graph: Graph, count: int) -> np.ndarray:
    """Most of what the shortlist's screens would pass, at a fraction of their cost."""
    found = [screen_nearby(graph, barred=graph, overall=count), screen_popular(graph, barred=graph, overall=count // 8)]
    is_small = graph.num_nodes <= _QUICK_UP_TO
    if graph.directed:
        found.append(against_the_direction(stack if is_small else None, graph, barred=graph, overall=count // 2))
    elif is_small and stack is not None:
        found.append(screen(stack, graph, barred=graph, overall=count))
    if is_small and structure_of(graph.cover).is_worth_inverting:
        found.append(screen(EaseRule(ridge=RIDGES[0], exact=True), graph, barred=graph, overall=count // 2))
    return united(graph, found)


def hidden_rounds(
    stack: StackModel | None,
    graph: Graph,
    describe: Callable[[Graph, np.ndarray], np.ndarray],
    *,
    rounds: int,
    seed: int,
) -> Examples:
    """Each round has its hidden edges, all the non-edges that pass the screens, and a uniform sample of the others."""
    rng, size = np.random.default_rng(seed), min(max(1, len(graph.edges) // _PARTS), _ENOUGH_LINKS)
    rounds, unlinked = min(rounds, _ENOUGH_LINKS // size), count_non_edges(graph)
    order = np.concatenate([rng.permutation(len(graph.edges)) for _ in range(rounds // _PARTS + 1)])
    parts = []
    for hidden in map(np.unique, counted(list(np.resize(order, (rounds, size))), "Making examples")):
        seen, draws = graph.without(hidden), max(_FEWEST, size)
        passed = graph.with_edges(quick_candidates(stack, seen, max(_FEWEST, 3 * size)))
        others = random_non_edges(graph, draws, rng)
        negatives = [passed.edges[~graph.has_edges(passed.edges)], others[~passed.has_edges(others)]]
        pairs = np.concatenate([graph.edges[hidden], *negatives])
        offsets = np.log(len(hidden) / np.where(passed.has_edges(pairs), unlinked, draws))
        parts.append((describe(seen, pairs), np.arange(len(pairs)) < len(hidden), offsets))
    signals, labels, offsets = map(np.concatenate, zip(*parts, strict=True))
    return Examples(signals=signals, labels=labels, offsets=offsets)
