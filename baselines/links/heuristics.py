"""Simple rules (Liben-Nowell and Kleinberg, 2007; Zhou, Lü and Zhang, 2009; Kovács et al., 2019)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import sparse

from candor.contracts import FitContext
from candor.errors import CandorError
from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.graphs.direction import two_sided
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.products import row_products, scaled_columns
from candor.graphs.structure import structure_of
from candor.options import checked
from candor.ranking.retrieval import Rows

Score = Literal["common_neighbours", "adamic_adar", "resource_allocation", "degree_product", "three_step_paths"]


class Formula(ABC):
    """A link model with nothing to learn. It can score all pairs, so it is its own screen."""

    takes_direction = True

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Self:
        return self

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def against_all(self, graph: Graph) -> Rows: ...

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        """The scores are no probabilities until calibrated. Their logarithm, with its sign, suits a calibrator."""
        return combine_passes(np.arcsinh(1000 * self.values(graph, pairs))[None])


@checked
@dataclass(frozen=True, kw_only=True)
class Heuristic(Formula):
    """Σ over the common neighbours w of 1, of 1 / ln d_w or of 1 / d_w; or d_u d_v; or the paths of three steps.

    Only the last two say anything about a graph with two sides.
    In a directed graph, w lies on a path u → w → v, the degrees are those out of u and into v, and three steps are
    u → a ← b → v.
    """

    score: Score

    @property
    def name(self) -> str:
        return self.score

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        if self.score == "degree_product":
            return graph.cover.degrees[graph.in_cover(pairs)].prod(axis=1, dtype=np.float64)
        if self.score == "three_step_paths":
            return structure_of(graph.cover).around.three_step_paths(graph.in_cover(pairs))
        if graph.directed:
            return row_products(scaled_columns(graph.arcs, self._weights(graph)), graph.arcs.T.tocsr(), pairs)
        return structure_of(graph).around.common_neighbours(pairs) @ self._weights(graph)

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
class LinkBack(Formula):
    """1 for (u, v) if v links to u, and else 0."""

    @property
    def name(self) -> str:
        return "link_back"

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        require_direction(graph, self.name)
        return graph.has_edges(pairs[:, ::-1]).astype(np.float64)

    def against_all(self, graph: Graph) -> Rows:
        return two_sided(graph.arcs.T, graph.arcs).__getitem__


def require_direction(graph: Graph, rule: str) -> None:
    if not graph.directed:
        raise CandorError(f"The rule {rule} needs edges with a direction. Set dataset.directed=true.")
