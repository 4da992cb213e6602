"""A saved link model."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from candor.contracts import LinkModel
from candor.errors import CandorError
from candor.evaluation.uncertainty import PairScores, combine_passes, joined
from candor.graphs.graph import Graph, LabelledPairs
from candor.models.shortlist import PairList
from candor.ranking.calibration import CALIBRATORS, Calibrator, Uncalibrated
from candor.ranking.cold_start import Newcomers, probability_of
from candor.readers.links.listing import EdgeOptions
from candor.readers.links.objects import numbered_pairs
from candor.readers.links.pair_files import node_lookups
from candor.tabular.columns import as_text
from candor.tabular.node_encodings import NodeEncoding, SideEncodings
from candor.tabular.schema import Schema

__all__ = ["GraphModel"]


@dataclass(frozen=True, kw_only=True)
class GraphModel:
    """A link model with its graph and its calibrations.

    Args:
        scorer: What the method's `fit` returned.
        graph: The training edges, on which the calibrator was fitted.
        calibrator: For pairs of which half are links.
        known: All edges; the shortlist was ranked on them.
        shortlist: The list, and the calibration among all unlinked pairs.
        shortlist_scorer: What ranked the shortlist, if not `scorer`: a further fit, or a simple rule.
        encoding: From the columns of a node table to the graph's features.
        plain_features: Whether the features were given as numbers and taken as they were.
        reading: How the edges were read, for those that are added later.
        screen: What looks at all pairs for the most promising ones.
        newcomers: The model and the calibration for nodes that have features but no edge.
        new_nodes: The numbers of those nodes.
        has_grown: Whether edges or nodes were added after the shortlist was made.
        repeats: For a log, the list of the pairs that have linked before, and their calibration.
        schema: The role of each column that it was fitted on. None for a benchmark, and for older models.
    """

    scorer: LinkModel
    graph: Graph
    calibrator: Calibrator = field(default_factory=Uncalibrated)
    known: Graph | None = None
    shortlist: PairList | None = None
    shortlist_scorer: LinkModel | None = None
    encoding: NodeEncoding | SideEncodings | None = None
    plain_features: bool = False
    reading: EdgeOptions | None = None
    screen: LinkModel | None = None
    newcomers: Newcomers | None = None
    new_nodes: np.ndarray | None = None
    has_grown: bool = False
    repeats: PairList | None = None
    schema: Schema | None = None

    @property
    def is_new(self) -> np.ndarray:
        """(n,) bool."""
        return np.isin(np.arange(self.graph.num_nodes), [] if self.new_nodes is None else self.new_nodes)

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
        return self.probability_from(pairs, self.ranking_scores(pairs).logit)

    def ranking_scores(self, pairs: np.ndarray) -> PairScores:
        """As the shortlist scores pairs: on all known edges, and by `newcomers` where an end is new."""
        scorer, known, is_new = self.shortlist_scorer or self.scorer, self.known or self.graph, self.is_new
        has_new = is_new[pairs].any(axis=1)
        parts = [scorer.predict(known, pairs[~has_new])] if not has_new.all() else []
        theirs = np.empty(0)
        if self.newcomers is not None and has_new.any():
            theirs = self.newcomers.logits_at(known, pairs[has_new], is_new)
        scores = joined([*parts, combine_passes(theirs[None])])
        return scores.take(np.argsort(np.argsort(has_new, kind="stable")))

    def probability_from(self, pairs: np.ndarray, logits: np.ndarray, *, as_listed: bool = True) -> np.ndarray:
        """From the logits of `ranking_scores`. With `as_listed`, a pair on the shortlist keeps the figure there."""
        known, shortlist = self.known or self.graph, self.shortlist
        if shortlist is None:
            usual = self.predict(pairs).probability if len(pairs) else logits
        elif as_listed and not self.has_grown:
            usual = shortlist.probability_of(pairs, logits)
        else:
            usual = shortlist.probability_by_rank(logits)
        possible = known.could_link(*pairs.T) & (shortlist is None or ~shortlist.excludes(pairs))
        return np.where(self.is_new[pairs].any(axis=1), probability_of(logits), usual) * possible

    def predict_proba(self, pairs: Any) -> np.ndarray:
        """For each pair, the probability (m,) that it is a missing link; 1 if it is a known one.

        For a log it is that of an event within the horizon, whether or not the pair has had one.
        A model without a shortlist gives the probability that holds where half of the pairs are links.

        Args:
            pairs: (m, 2) node ids, as the data has them: a list, an array or a DataFrame.
        """
        return self.link_probability(numbered_pairs(pairs, self.graph, node_lookups(self.graph), key=as_text))

    def link_probability(self, pairs: np.ndarray) -> np.ndarray:
        """The same for node numbers."""
        if self.shortlist is None or self.known is None:
            return self.predict(pairs).probability
        logits = self.ranking_scores(pairs).logit
        if_linked = (
            1.0 if self.repeats is None else self.repeats.probability_by_rank(logits) * ~self.repeats.excludes(pairs)
        )
        return np.where(self.known.has_edges(pairs), if_linked, self.probability_from(pairs, logits))
