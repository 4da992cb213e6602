"""Gradient boosting on the heuristics, trained at the top of their lists."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from candor.contracts import FitContext, LinkModel
from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.heuristic_features import heuristic_features
from candor.graphs.structure import structure_of
from candor.options import Count, Natural, checked
from candor.ranking.boosting import Trees, boosted
from candor.ranking.cutoffs import Forecaster, fit_forecaster
from candor.ranking.linear_stack import StackModel, fit_linear_stack, stack_features
from candor.ranking.rounds import Examples, QuickRetriever, hidden_rounds


@dataclass(frozen=True, kw_only=True)
class BoostedStack(StackModel):
    """Trees that correct the linear stack, which also retrieves for them."""

    trees: Trees
    exact: bool

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        features = _features(self, graph, pairs, exact=self.exact)
        return combine_passes((features[:, 0] + self.trees(features))[None])


@checked
@dataclass(frozen=True, kw_only=True)
class HeuristicStack:
    """A logistic regression on walks, degrees and feature cosines, which boosted trees on the heuristics correct.

    The trees learn from hidden edges among the retrieved pairs, as the ranker of E-ΔUQ+ does.

    Args:
        negatives: How many non-edges the regression gets for each edge.
        trees: How many trees are boosted. With 0, the regression is the model.
        rounds: How often edges are hidden to give the trees their examples.
    """

    negatives: Count = 5  # for each edge, in the fit of the linear stack
    trees: Natural = 120  # with none, the linear stack is the model
    rounds: Count = 10

    @property
    def takes_direction(self) -> bool:
        return self.trees > 0

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> StackModel:
        return self._fitted(graph, context)

    def fit_forecast(self, graph: Graph, context: FitContext) -> Forecaster | None:
        def fitted(examples: Examples, context: FitContext) -> Trees:
            return boosted(examples.features, examples.labels, examples.offsets, count=self.trees, seed=context.seed)

        return fit_forecaster(graph, fitted, context, cutoffs=self.rounds) if self.trees else None

    def refit(self, model: LinkModel, graph: Graph, context: FitContext) -> LinkModel:
        """Trees learn the density of their graph, and the shortlist is ranked on a fuller one."""
        return self._fitted(graph, context) if self.trees else model

    def _fitted(self, graph: Graph, context: FitContext) -> StackModel:
        linear = fit_linear_stack(graph, seed=context.seed, negatives=self.negatives)
        if not self.trees:
            return linear
        exact = structure_of(graph).is_worth_inverting
        describe = partial(_features, linear, exact=exact)
        examples = hidden_rounds(QuickRetriever(linear), graph, describe, rounds=self.rounds, seed=context.seed)
        start = examples.features[:, 0] + examples.offsets
        trees = boosted(examples.features, examples.labels, start, count=self.trees, seed=context.seed)
        return BoostedStack(weights=linear.weights, bias=linear.bias, basis=linear.basis, trees=trees, exact=exact)


def _features(linear: StackModel, graph: Graph, pairs: np.ndarray, *, exact: bool) -> np.ndarray:
    terms = stack_features(graph.with_basis(linear.basis), pairs)
    logits = 2.5 * np.arcsinh((terms @ linear.weights + linear.bias) / 2)  # the linear fit overshoots at the top
    columns = [logits, terms, heuristic_features(graph, pairs, exact=exact)]
    return np.column_stack(columns).astype(np.float32)
