"""Scores from shared neighbours (Liben-Nowell and Kleinberg, 2007; Zhou, Lü and Zhang, 2009)."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from candor.contracts import FitContext
from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.pair_features import Neighbourhoods
from candor.options import checked

Score = Literal["common_neighbours", "adamic_adar", "resource_allocation"]


@checked
@dataclass(frozen=True, kw_only=True)
class Heuristic:
    """Σ over the common neighbours w of 1, of 1 / ln d_w or of 1 / d_w. With nothing to fit, it is its own model."""

    score: Score

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> Self:
        return self

    def values(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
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
