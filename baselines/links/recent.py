"""Rules that forecast a log from its recent events, and the pairs that they would put first."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from candor.baselines.links.heuristics import Formula, require_direction
from candor.graphs.direction import two_sided
from candor.graphs.graph import Graph
from candor.graphs.products import row_products
from candor.graphs.recency import HALF_LIVES, recency_of
from candor.options import Positive, checked
from candor.ranking.retrieval import Rows, screen, screen_nearby, screen_popular, united

RecentScore = Literal["activity", "partners", "neighbours", "replies"]


@checked
@dataclass(frozen=True, kw_only=True)
class Recent(Formula):
    """An event counts half after `half_life` horizons. A pair that has linked before scores the count of its events.

    A new pair scores the product of its ends' events or of their new partners, resource allocation on the events, or
    the events in the other direction.
    """

    score: RecentScore
    half_life: Positive = 1.0

    @property
    def name(self) -> str:
        return f"recent_{self.score}"

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        recency, is_repeat = recency_of(graph), graph.has_edges(pairs)
        if self.score == "neighbours":
            new = row_products(*recency.steps(self.half_life), pairs)
        elif self.score == "replies":
            require_direction(graph, self.name)
            new = recency.at(pairs[:, ::-1], recency.weights(self.half_life))
        else:
            new = self.of_nodes(graph)[graph.in_cover(pairs)].prod(axis=1)
        return np.where(is_repeat, recency.at(pairs, recency.weights(self.half_life)), new)

    def of_nodes(self, graph: Graph) -> np.ndarray:
        recency = recency_of(graph)
        if self.score == "partners":
            return recency.new_partners(self.half_life)
        return recency.of_nodes(recency.weights(self.half_life))

    def against_all(self, graph: Graph) -> Rows:
        if self.score == "neighbours":
            first, second = recency_of(graph).steps(self.half_life)
            if graph.directed:
                first, second = sparse.block_diag([first, first], format="csr"), two_sided(second, second)
            return lambda nodes: first[nodes] @ second
        if self.score == "replies":
            weights = graph.arcs.copy()
            weights.data = recency_of(graph).weights(self.half_life)
            return two_sided(weights.T, weights).__getitem__
        counts = self.of_nodes(graph)
        return lambda nodes: np.outer(counts[nodes], counts)


def recency_rules(graph: Graph) -> list[Recent]:
    scores: Any = ["activity", "partners", *["neighbours"] * (graph.sides is None), *["replies"] * graph.directed]
    return [Recent(score=score, half_life=half_life) for score in scores for half_life in HALF_LIVES[:-1]]


def recent_candidates(graph: Graph, *, nodes: np.ndarray | None = None, **wanted: Any) -> np.ndarray:
    """The top of each rule's list but for replies, and the pairs within three recent steps."""
    recent, found = recency_of(graph).recent, []
    active = np.flatnonzero(recent.degrees) if nodes is None else nodes
    for rule in recency_rules(graph):
        if rule.score == "neighbours":
            found.append(screen(rule, graph, nodes=active, **wanted))
        elif rule.score != "replies":
            found.append(screen_popular(graph, weights=rule.of_nodes(graph), nodes=nodes, **wanted))
    for edges in [recent] if nodes is None else [recent, graph]:  # a quiet node has only its old neighbours
        found.append(screen_nearby(edges, nodes=active, **wanted))
    return united(graph, found)


def likeliest_repeats(graph: Graph, count: int) -> np.ndarray:
    """The numbers of the edges with most recent events."""
    return np.sort(np.argsort(-recency_of(graph).weights(HALF_LIVES[2]), kind="stable")[:count])
