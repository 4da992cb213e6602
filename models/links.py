"""A saved link model."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from candor.contracts import LinkModel
from candor.datamodules.links.graph import Graph, LabelledPairs
from candor.datamodules.links.pair_features import Neighbourhoods
from candor.datamodules.links.pair_files import read_pairs
from candor.datamodules.sheets.cells import read_cells
from candor.errors import CandorError
from candor.evaluation.calibration import CALIBRATORS, Calibrator, Uncalibrated
from candor.evaluation.uncertainty import PairScores
from candor.models.shortlist import Shortlist

_NAMED_NEIGHBOURS = 5


@dataclass(frozen=True, kw_only=True)
class GraphModel:
    scorer: LinkModel
    graph: Graph  # the training edges, on which the calibrator was fitted
    calibrator: Calibrator = field(default_factory=Uncalibrated)
    known: Graph | None = None  # all edges; the shortlist was ranked on them
    shortlist: Shortlist | None = None
    shortlist_scorer: LinkModel | None = None  # on a benchmark, the shortlist has a fit of its own

    def calibrated(self, name: str, validation: LabelledPairs) -> Self:
        scores = self.scorer.predict(self.graph, validation.pairs)
        return replace(self, calibrator=CALIBRATORS[name].fit(scores, validation.labels))

    def predict(self, pairs: np.ndarray) -> PairScores:
        """Probabilities that hold among pairs of which half are links."""
        scores = self.scorer.predict(self.graph, pairs)
        return replace(scores, logit=self.calibrator(scores))

    def real_probability(self, pairs: np.ndarray) -> np.ndarray:
        """Probabilities that hold among all unlinked pairs, as in the shortlist."""
        if self.shortlist is None or self.known is None:
            raise CandorError(
                "This model has no shortlist to take probabilities from. Fit it with shortlist.size=1000."
            )
        logits = (self.shortlist_scorer or self.scorer).predict(self.known, pairs).logit
        return self.shortlist.probability_of(pairs, logits) * self.known.could_link(*pairs.T)

    def predict_file(self, path: Path, *, decimal: str | None = None, **reading: Any) -> dict[str, Any]:
        """`probability` is the shortlist's kind if the model has one, and otherwise the balanced kind."""
        cells = read_cells(path, **reading)
        pairs = read_pairs(cells, self.graph)
        for remark in cells.remarks:
            print(remark)
        scores, linked = self.predict(pairs), (self.known or self.graph).has_edges(pairs)
        balanced = np.minimum(scores.probability, 0.9999)
        return {
            "source": self.graph.ids[pairs[:, 0]],
            "target": self.graph.ids[pairs[:, 1]],
            "probability": balanced
            if self.shortlist is None
            else np.where(linked, 0.9999, self.real_probability(pairs)),
            "balanced_probability": balanced,
            "spread": scores.sigma,
            "already_linked": linked,
        }


def shortlist_columns(shortlist: Shortlist, known: Graph) -> dict[str, Any]:
    """The content of links.csv, in the graph's own ids."""
    ids = known.ids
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
        "evidence": [" | ".join(ids[nodes]) for nodes in named],
    }
