"""A saved link model."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from candor.contracts import LinkModel
from candor.datamodules.links.graph import Graph, LabelledPairs
from candor.datamodules.links.pair_features import Neighbourhoods
from candor.evaluation.calibration import CALIBRATORS, Calibrator, Uncalibrated
from candor.evaluation.uncertainty import PairScores
from candor.models.shortlist import Shortlist

_NAMED_NEIGHBOURS = 5


@dataclass(frozen=True, kw_only=True)
class GraphModel:
    scorer: LinkModel
    graph: Graph  # the training edges, on which the calibrator was fitted
    calibrator: Calibrator = field(default_factory=Uncalibrated)

    def calibrated(self, name: str, validation: LabelledPairs) -> Self:
        scores = self.scorer.predict(self.graph, validation.pairs)
        return replace(self, calibrator=CALIBRATORS[name].fit(scores, validation.labels))

    def predict(self, pairs: np.ndarray) -> PairScores:
        """Probabilities that hold among pairs of which half are links."""
        scores = self.scorer.predict(self.graph, pairs)
        return replace(scores, logit=self.calibrator(scores))


def shortlist_columns(shortlist: Shortlist, known: Graph) -> dict[str, Any]:
    """The content of links.csv, in the graph's own ids."""
    ids = np.array(known.node_ids or range(known.num_nodes), dtype=object)
    common = Neighbourhoods(known).common_neighbours(shortlist.pairs)
    # A neighbour with few links says more than a hub does.
    named = (
        sorted(shared, key=known.degrees.__getitem__)[:_NAMED_NEIGHBOURS]
        for shared in np.split(common.indices, common.indptr[1:-1])
    )
    return {
        "source": ids[shortlist.pairs[:, 0]],
        "target": ids[shortlist.pairs[:, 1]],
        "probability": shortlist.probability,
        "score": shortlist.scores.logit,
        "spread": shortlist.scores.sigma,
        "shared_neighbours": np.diff(common.indptr),
        "evidence": [" | ".join(map(str, ids[nodes])) for nodes in named],
    }
