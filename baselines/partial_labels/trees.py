"""Gradient-boosted trees on the likelihood of each row's candidates or votes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from candor.contracts import Classifier, FitContext
from candor.evaluation.partial_labels import cc_risk
from candor.labels.classical import Scaled, normalised
from candor.labels.held_out import HeldOut, Trial, calibrating_factor
from candor.labels.scaling import Scaling
from candor.options import Count, Positive, checked
from candor.ranking.boosting import Trees
from candor.tabular.data import CandidateRows

_ROWS_A_TREE = 8000
_GRADIENT_COLUMNS = 10
_RIDGE = 1.0
_LARGEST_STEP = 1.5
_CHECK_EVERY = 10  # rounds
_LEAST_GAIN = 0.5  # in the log-likelihood of all held-out rows together
_PATIENCE = 2  # checks
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, kw_only=True)
class TreeClassifier:
    trees: Trees  # each leaf holds a score for every class
    intercept: np.ndarray

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        blocks = np.split(features, range(_ROWS_AT_ONCE, len(features), _ROWS_AT_ONCE))
        return softmax(np.vstack([self._summed(block) for block in blocks]) + self.intercept, axis=1)

    def _summed(self, features: np.ndarray) -> np.ndarray:
        return _membership(self.trees.leaves(features), len(self.trees.value)) @ self.trees.value


@checked
@dataclass(frozen=True, kw_only=True)
class BoostedTrees:
    """Newton steps on −log Σ_k p_k L_k. Held-out rows choose the number of trees and a temperature.

    Each round adds one of scikit-learn's regression trees for all classes together, as in SketchBoost (Iosipoi and
    Vakhrushev, 2022). Its own boosting takes only single labels, and grows a tree for each class.

    A tree's splits come from at most 8,000 rows, and from a random projection of the gradients if there are over ten
    classes.

    Args:
        rounds: The most trees.
        rate: Shrinks each tree's step.
        depth: The depth of each tree.
        leaf_rows: The fewest rows in a leaf; fewer on a small table.
    """

    rounds: Count = 400
    rate: Positive = 0.15
    depth: Count = 5
    leaf_rows: Count = 10

    def fit(self, rows: CandidateRows, context: FitContext) -> Classifier:
        return self.trial(rows, HeldOut.of(rows, context), context).finish()

    def trial(self, rows: CandidateRows, held_out: HeldOut, context: FitContext, *, rival: float = np.inf) -> Trial:
        """It ends early if the held-out risk is not on its way to `rival`."""
        scaling = Scaling.fit("quantile", rows.features)  # float32 can tell ranks apart, whatever a column's range
        features, likelihood = scaling(rows.features), rows.likelihood_or_sets
        boosters = [_Booster(self, features, likelihood, train, context.seed) for train, _ in held_out.splits]
        said, risks, scores = likelihood[held_out.rows], [], []
        for rounds in [*range(_CHECK_EVERY, self.rounds, _CHECK_EVERY), self.rounds]:
            scores.append(np.vstack([b.grown(rounds).scores[p] for b, p in zip(boosters, held_out.parts, strict=True)]))
            risks.append(cc_risk(softmax(scores[-1], axis=1), said))
            if _has_stalled(risks, len(said)) or _is_hopeless(risks, rival):
                break
        best = int(np.argmin(risks))
        rounds, (factor, _) = min(self.rounds, (best + 1) * _CHECK_EVERY), calibrating_factor(scores[best], said)
        booster = boosters[0]

        def finish() -> Classifier:
            context.notes["trees"] = rounds
            everything = np.arange(len(rows))
            last = _Booster(self, features, likelihood, everything, context.seed) if held_out.needs_refit else booster
            return Scaled(scaling=scaling, classifier=last.grown(rounds).classifier(rounds, factor))

        return Trial(softmax(factor * scores[best], axis=1), finish)


def _has_stalled(risks: list[float], rows: int) -> bool:
    return len(risks) > _PATIENCE and rows * (min(risks[:-_PATIENCE]) - min(risks[-_PATIENCE:])) < _LEAST_GAIN


def _is_hopeless(risks: list[float], rival: float) -> bool:
    """Gains shrink from check to check, so all that are to come seldom reach three times the latest."""
    return len(risks) > 1 and risks[-1] - 3 * (risks[-2] - risks[-1]) > rival


class _Booster:
    """Learns from the rows in `train`, and keeps the scores of all rows."""

    def __init__(
        self, options: BoostedTrees, features: np.ndarray, likelihood: np.ndarray, train: np.ndarray, seed: int
    ) -> None:
        self.options, self.features, self.train, self.likelihood = options, features, train, likelihood[train]
        self.rng = np.random.default_rng(seed)
        self.intercept = np.log(normalised(self.likelihood).sum(axis=0) + 0.5)
        self.scores = np.tile(self.intercept.astype(np.float32), (len(features), 1))
        self.trees: list[Any] = []
        self.values: list[np.ndarray] = []

    def grown(self, rounds: int) -> "_Booster":
        while len(self.trees) < rounds:
            self._add_tree()
        return self

    def classifier(self, rounds: int, factor: float) -> TreeClassifier:
        trees = Trees.of(self.trees[:rounds], factor * np.vstack(self.values[:rounds]))
        return TreeClassifier(trees=replace(trees, depth=self.options.depth), intercept=factor * self.intercept)

    def _add_tree(self) -> None:
        p = softmax(self.scores[self.train], axis=1).clip(min=1e-30)
        errors = normalised(p * self.likelihood) - p
        tree = self._shape(errors)
        leaves = tree.apply(self.features)
        by_leaf = _membership(leaves[self.train, None], tree.node_count).T
        steps = self.options.rate * (by_leaf @ errors) / (by_leaf @ (p * (1 - p)) + _RIDGE)
        self.trees.append(tree)
        self.values.append(steps.clip(-_LARGEST_STEP, _LARGEST_STEP))
        self.scores += self.values[-1][leaves]

    def _shape(self, errors: np.ndarray) -> Any:
        """A tree's splits, from a sample of the rows and columns. With many classes it sees a sketch of the errors."""
        from sklearn.tree import DecisionTreeRegressor

        (count, classes), columns = errors.shape, self.features.shape[1]
        some = self.rng.permutation(count)[: min(_ROWS_A_TREE, int(np.ceil(0.8 * count)))]
        targets = errors[some]
        if classes > _GRADIENT_COLUMNS:
            targets = targets @ self.rng.normal(size=(classes, _GRADIENT_COLUMNS))
        tree = DecisionTreeRegressor(
            max_depth=self.options.depth,
            min_samples_leaf=min(self.options.leaf_rows, 1 + count // 30),
            max_features=int(np.ceil(min(columns / 2, 2.5 * np.sqrt(columns)))),
            random_state=self.rng.integers(2**31),
        )
        return tree.fit(self.features[self.train[some]], targets).tree_


def _membership(leaves: np.ndarray, nodes: int) -> sparse.csr_array:
    """(n, nodes), with a 1 at each of a row's `leaves` (n, trees)."""
    starts = np.arange(len(leaves) + 1) * leaves.shape[1]
    return sparse.csr_array((np.ones(leaves.size, np.float32), leaves.ravel(), starts), shape=(len(leaves), nodes))
