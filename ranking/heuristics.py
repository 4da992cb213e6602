"""Link heuristics: formulas with nothing to learn. They serve as methods, as retrievers and as a method's rivals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np
from scipy import sparse

from candor.contracts import FitContext
from candor.errors import refusal
from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.graphs.deflated_ease import DeflatedEase
from candor.graphs.direction import two_sided
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.products import row_products, scaled_columns
from candor.graphs.recency import HALF_LIVES, recency_of
from candor.graphs.structure import RANKS, RIDGES, Ease, structure_of
from candor.options import Positive
from candor.ranking.retrieval import OfTargets, Rows

LocalScore = Literal["common_neighbours", "adamic_adar", "resource_allocation", "degree_product", "three_step_paths"]
RegressedSide = Literal["both", "targets", "sources"]


class Formula(ABC):
    """A heuristic. It is a link method and its own fitted model, and it can score all pairs."""

    takes_direction = True

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        """The scores (m,) of `pairs` (m, 2)."""

    @abstractmethod
    def against_all(self, graph: Graph) -> Rows:
        """The same scores for a block of nodes against all, in `graph.cover`."""

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Self:
        return self

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        """The scores are no probabilities until calibrated. Their logarithm, with its sign, suits a calibrator."""
        return combine_passes(np.arcsinh(1000 * self.values(graph, pairs))[None])


@dataclass(frozen=True, kw_only=True)
class LocalFormula(Formula):
    """Σ over the common neighbours w of 1, of 1 / ln d_w or of 1 / d_w; or d_u d_v; or the paths of three steps.

    Only the last two say anything about a bipartite graph.
    In a directed graph, w lies on a path u → w → v, the degrees are those out of u and into v, and three steps are
    u → a ← b → v.
    """

    score: LocalScore

    @property
    def name(self) -> str:
        return self.score

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        if self.score == "degree_product":
            return graph.cover.degrees[graph.in_cover(pairs)].prod(axis=1, dtype=np.float64)
        if self.score == "three_step_paths":
            return structure_of(graph.cover).neighbourhoods.three_step_paths(graph.in_cover(pairs))
        if graph.directed:
            return row_products(scaled_columns(graph.arcs, self._weights(graph)), graph.arcs.T.tocsr(), pairs)
        return structure_of(graph).neighbourhoods.common_neighbours(pairs) @ self._weights(graph)

    def against_all(self, graph: Graph) -> Rows:
        cover = graph.cover
        if self.score == "degree_product":
            return lambda nodes: np.outer(cover.degrees[nodes], cover.degrees.astype(np.float32))
        if self.score == "three_step_paths":
            step = (sparse.diags_array(cover.degrees.clip(min=1) ** -0.5) @ cover.adjacency).tocsr()
            return lambda nodes: cover.adjacency[nodes] @ step @ step
        if graph.directed:
            first = sparse.block_diag([graph.arcs, graph.arcs.T], format="csr")
            first = scaled_columns(first, np.tile(self._weights(graph), 2))
            return lambda nodes: first[nodes] @ cover.adjacency
        step = (sparse.diags_array(self._weights(graph)) @ graph.adjacency).tocsr()
        return lambda nodes: graph.adjacency[nodes] @ step

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        return combine_passes(np.log(self.values(graph, pairs) + 0.01)[None])

    def _weights(self, graph: Graph) -> np.ndarray:
        degrees = np.maximum(graph.degrees, 2.0)  # a common neighbour has at least two
        weights = {
            "common_neighbours": degrees**0,
            "adamic_adar": 1 / np.log(degrees),
            "resource_allocation": 1 / degrees,
        }
        return weights[self.score]


@dataclass(frozen=True, kw_only=True)
class ReverseEdge(Formula):
    """1 for (u, v) if v links to u, and else 0."""

    name: ClassVar[str] = "link_back"

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        _require_direction(graph, self.name)
        return graph.has_edges(pairs[:, ::-1]).astype(np.float64)

    def against_all(self, graph: Graph) -> Rows:
        return two_sided(graph.arcs.T, graph.arcs).__getitem__


@dataclass(frozen=True, kw_only=True)
class EaseFormula(Formula):
    """EASE (Steck, 2019) with one ridge λ."""

    ridge: float
    exact: bool  # False takes the leading singular vectors in place of the inverse
    over: RegressedSide = "both"  # the side whose nodes are regressed on one another
    rank: int = 0  # how many of those; 0 is the cheap truncated form

    name: ClassVar[str] = "ease"

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        graph, pairs = graph.cover, graph.in_cover(pairs)
        return self._ease(graph).at(pairs) * self._scales(graph)[pairs].sum(axis=1)

    def against_all(self, graph: Graph) -> Rows:
        ease, scales = self._ease(graph.cover), self._scales(graph.cover)
        if not isinstance(ease, DeflatedEase):
            return lambda nodes: ease.against_all(nodes) * (scales[nodes, None] + scales)

        def rows(nodes: np.ndarray) -> OfTargets:
            targets, scores = ease.against_targets(nodes)
            scores *= (scales[targets, None] + scales[nodes]).T
            return OfTargets(targets, scores)

        return rows

    def _ease(self, graph: Graph) -> Ease:
        return structure_of(graph).ease(self.ridge, exact=self.exact, rank=self.rank)

    def _scales(self, graph: Graph) -> np.ndarray:
        scales = 1 / self._ease(graph).diagonal
        return scales if self.over == "both" else scales * (graph.sides == (self.over == "targets"))


@dataclass(frozen=True, kw_only=True)
class LowRankFormula(Formula):
    """The matrix of this rank that is nearest to the adjacency matrix."""

    rank: int

    name: ClassVar[str] = "low_rank"

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        spectrum = structure_of(graph.cover).spectrum(self.rank)
        return spectrum.at(graph.in_cover(pairs), spectrum.leading(self.rank)[:, None])[:, 0]

    def against_all(self, graph: Graph) -> Rows:
        spectrum = structure_of(graph.cover).spectrum(self.rank)
        return lambda nodes: spectrum.against_all(nodes, spectrum.leading(self.rank))


@dataclass(frozen=True, kw_only=True)
class RecencyFormula(Formula):
    """For an event log. An event's weight halves every `half_life` horizons.

    A pair that has linked before scores the weight of its events. A new pair scores the product of its endpoints'
    events or of their new partners, resource allocation on the events, or the events in the other direction.
    """

    score: Literal["activity", "partners", "neighbours", "replies"]
    half_life: Positive = 1.0

    @property
    def name(self) -> str:
        return f"recent_{self.score}"

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        recency, is_repeat = recency_of(graph), graph.has_edges(pairs)
        if self.score == "neighbours":
            new = row_products(*recency.steps(self.half_life), pairs)
        elif self.score == "replies":
            _require_direction(graph, self.name)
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


def heuristics_for(graph: Graph, *, ease_rank: int = 0) -> list[Formula]:
    """What a user might try instead of a method. Each is a rival in the report, and its best pairs are retrieved."""
    is_bipartite = graph.sides is not None  # then no pair has a common neighbour
    if graph.history is not None:
        timeless = LocalFormula(score="three_step_paths" if is_bipartite else "resource_allocation")
        return [*recency_formulas(graph), timeless]
    scores: Any = ("degree_product", "three_step_paths") if is_bipartite else get_args(LocalScore)
    exact = structure_of(graph.cover).is_worth_inverting
    return [
        *(LocalFormula(score=score) for score in scores),
        *[ReverseEdge()] * graph.directed,
        *(EaseFormula(ridge=ridge, exact=exact, rank=0 if exact else ease_rank) for ridge in RIDGES),
        *(LowRankFormula(rank=rank) for rank in RANKS),
    ]


def recency_formulas(graph: Graph) -> list[RecencyFormula]:
    scores: Any = ["activity", "partners", *["neighbours"] * (graph.sides is None), *["replies"] * graph.directed]
    return [RecencyFormula(score=score, half_life=half_life) for score in scores for half_life in HALF_LIVES[:-1]]


def _require_direction(graph: Graph, name: str) -> None:
    if not graph.directed:
        raise refusal("{name} needs edges with a direction. Set `dataset.directed=true`.", name=name)
