"""A saved link model."""

from dataclasses import dataclass

import numpy as np

from candor.contracts import LinkModel
from candor.datamodules.links.graph import Graph
from candor.evaluation.uncertainty import PairScores


@dataclass(frozen=True, kw_only=True)
class GraphModel:
    scorer: LinkModel
    graph: Graph

    def predict(self, pairs: np.ndarray) -> PairScores:
        return self.scorer.predict(self.graph, pairs)
