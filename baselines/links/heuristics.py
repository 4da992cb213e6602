"""Simple rules (Liben-Nowell and Kleinberg, 2007; Zhou, Lü and Zhang, 2009; Kovács et al., 2019)."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from candor.contracts import FitContext
from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.pair_features import Neighbourhoods
from candor.options import checked

Score = Literal["common_neighbours", "adamic_adar", "resource_allocation", "degree_product", "three_step_paths"]


@checked
@dataclass(frozen=True, kw_only=True)
class Heuristic:
    """Σ over the common neighbours w of 1, of 1 / ln d_w or of 1 / d_w; or d_u d_v; or the paths of three steps.

    Only the last two say anything about a graph with two sides. With nothing to fit, a rule is its own model.
    """

    score: Score

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Self:
        return self

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        if self.score == "degree_product":
            return graph.degrees[pairs].prod(axis=1, dtype=np.float64)
        if self.score == "three_step_paths":
            return Neighbourhoods(graph).three_step_paths(pairs)
        degrees = np.maximum(graph.degrees, 2.0)  # a common neighbour has at least two
        weights = {
            "common_neighbours": degrees**0,
            "adamic_adar": 1 / np.log(degrees),
            "resource_allocation": 1 / degrees,
        }
        return Neighbourhoods(graph).common_neighbours(pairs) @ weights[self.score]

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        """The scores are no probabilities until calibrated. Their logarithm suits a calibrator."""
        return combine_passes(np.log(self.values(graph, pairs) + 0.01)[None])
