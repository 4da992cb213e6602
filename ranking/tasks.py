"""A link task says how a method is fitted, and how its recommendations are calibrated."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from candor.contracts import FitContext, LinkMethod, LinkModel
from candor.errors import CandorError
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.non_edges import count_non_edges
from candor.ranking.heuristics import Formula
from candor.ranking.recommender import Recommender
from candor.ranking.retrieval import Retriever, with_excluded
from candor.ranking.retrievers import retriever_for
from candor.ranking.top_k import TopK


@dataclass(frozen=True, kw_only=True)
class LinkTask(ABC):
    """`ShortlistOptions.task` builds the one that suits the data."""

    method: LinkMethod
    data: Any  # a LinkDataModule
    top_k: TopK
    all_pairs_up_to: int
    best_heuristic: bool

    truth_column: ClassVar[str]  # marks the listed pairs that are among the `true_links`
    compares_on_validation: ClassVar[bool]  # whether the validation edges judge the method against the heuristics

    @property
    @abstractmethod
    def graph(self) -> Graph:
        """The edges that a saved model's `predict` sees."""

    @property
    @abstractmethod
    def true_links(self) -> np.ndarray | None:
        """The pairs (m, 2) that the list should find, if they are known."""

    @abstractmethod
    def recommender(self, scorer: LinkModel, retriever: Retriever, context: FitContext) -> Recommender:
        """Calibrate the stages that were fitted on the training edges, and make the list. Its summary is noted."""

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> LinkModel:
        """The method and its data module are given the same edges, and no test pair."""
        return self.method.fit(graph, validation, replace(context, datamodule=self.data.holding(graph, validation)))

    @property
    def all_pairs(self) -> bool:
        """Whether the graph is small enough for retrieval to look at all pairs."""
        return self.data.graph.num_nodes <= self.all_pairs_up_to

    def retriever(self, scorer: LinkModel | None, graph: Graph, context: FitContext) -> Retriever:
        return retriever_for(graph, scorer, all_pairs=self.all_pairs, seed=context.seed)

    def may_replace(self, scorer: LinkModel) -> bool:
        """Whether a heuristic that beats the `scorer` makes the list."""
        is_wanted = self.best_heuristic and self.top_k.size > 0 and not isinstance(scorer, Formula)
        is_blend = getattr(scorer, "shrinkage", None) is not None  # it is shrunk to the best of them already
        return is_wanted and not is_blend and self.data.is_own and not self.data.benchmark

    def barred(self, known: Graph) -> Graph:
        """The pairs that the list must not hold."""
        if not count_non_edges(barred := with_excluded(known, self.data.excluded)):
            raise CandorError("Every pair of nodes is already linked or excluded, so there is nothing to list.")
        return barred


def further_fit(context: FitContext, stage: str) -> FitContext:
    """The context of a fit whose choices stay out of the job's notes."""
    return replace(context.within(stage), notes={})
