"""A saved link model."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np

from candor.contracts import LinkModel
from candor.errors import CandorError
from candor.evaluation.calibration import CALIBRATORS, Calibrator, Uncalibrated
from candor.evaluation.uncertainty import PairScores
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.pair_features import Neighbourhoods
from candor.models.shortlist import Shortlist
from candor.readers.links.node_tables import NodeEncoding
from candor.readers.links.objects import numbered_pairs
from candor.readers.links.pair_files import node_lookups
from candor.readers.sheets.column import as_text

__all__ = ["GraphModel"]

_NAMED_NEIGHBOURS = 5


@dataclass(frozen=True, kw_only=True)
class GraphModel:
    """A link model with its graph and its calibrations.

    Args:
        scorer: What the method's `fit` returned.
        graph: The training edges, on which the calibrator was fitted.
        calibrator: For pairs of which half are links.
        known: All edges; the shortlist was ranked on them.
        shortlist: The list, and the calibration among all unlinked pairs.
        shortlist_scorer: On a benchmark, the shortlist has a fit of its own.
        encoding: From the columns of a node table to the graph's features.
    """

    scorer: LinkModel
    graph: Graph
    calibrator: Calibrator = field(default_factory=Uncalibrated)
    known: Graph | None = None
    shortlist: Shortlist | None = None
    shortlist_scorer: LinkModel | None = None
    encoding: NodeEncoding | None = None

    def calibrated(self, name: str, validation: LabelledPairs) -> Self:
        scores = self.scorer.predict(self.graph, validation.pairs)
        return replace(self, calibrator=CALIBRATORS[name].fit(scores, validation.labels))

    def predict(self, pairs: np.ndarray) -> PairScores:
        """For node numbers (m, 2), probabilities that hold among pairs of which half are links."""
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

    def predict_proba(self, pairs: Any) -> np.ndarray:
        """For each pair, the probability (m,) that it is a missing link; 1 if it is a known one.

        A model without a shortlist gives the probability that holds where half of the pairs are links.

        Args:
            pairs: (m, 2) node ids, as the data has them: a list, an array or a DataFrame.
        """
        return self.link_probability(numbered_pairs(pairs, self.graph, node_lookups(self.graph), key=as_text))

    def link_probability(self, pairs: np.ndarray) -> np.ndarray:
        """The same for node numbers."""
        if self.shortlist is None or self.known is None:
            return self.predict(pairs).probability
        return np.where(self.known.has_edges(pairs), 1.0, self.real_probability(pairs))

    def predict_file(self, path: Path, **reading: Any) -> dict[str, Any]:
        """The columns that `predict.py` writes. Released programs ask the model; the work is a pipeline's."""
        return import_module("candor.pipelines.applying").apply_to_file(self, path, **reading).columns


def shortlist_columns(shortlist: Shortlist, known: Graph) -> dict[str, Any]:
    """The content of links.csv, in the graph's own ids."""
    ids, pairs = known.ids, known.first_side_first(shortlist.pairs)
    common = Neighbourhoods(known).common_neighbours(shortlist.pairs)
    # A neighbour with few links says more than a hub does.
    named = (
        sorted(shared, key=known.degrees.__getitem__)[:_NAMED_NEIGHBOURS]
        for shared in np.split(common.indices, common.indptr[1:-1])
    )
    return {
        "source": ids[pairs[:, 0]],
        "target": ids[pairs[:, 1]],
        "probability": shortlist.probability,
        "score": shortlist.scores.logit,
        "spread": shortlist.scores.sigma,
        "shared_neighbours": np.diff(common.indptr),
        "evidence": [" | ".join(ids[nodes]) for nodes in named],
    }
