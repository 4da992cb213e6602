"""Candor from Python, without Hydra or Weights & Biases."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from candor.contracts import FitContext, LinkMethod, PartialLabelMethod
from candor.datamodules.links.objects import as_graph
from candor.datamodules.links.splits import split_edges
from candor.datamodules.partial_labels.candidate_text import indicators, split_sets
from candor.datamodules.partial_labels.rows import checked_data
from candor.errors import CandorError
from candor.evaluation.partial_labels import best_candidate, covering_rate
from candor.lightning_modules.links.plus import eduq_plus
from candor.lightning_modules.partial_labels.plus import DnplPlus
from candor.models.links import GraphModel, shortlist_columns
from candor.models.shortlist import ShortlistOptions, make_shortlist
from candor.reporting.statements import shortlist_statement

_COLLECTION = list | tuple | set | frozenset | np.ndarray


# Not a ClassifierMixin: scikit-learn would then try to stratify its folds by the candidate sets.
class PartialLabelClassifier(BaseEstimator):
    """Learns from a set of candidate labels for each row.

    `y` is an indicator matrix (n, K), or one set, list or string such as "sparrow|finch" for each row. `method` is
    any partial-label method, DNPL+ by default; a search can vary its settings as `method__noise` and the like.
    """

    def __init__(self, method: PartialLabelMethod | None = None, *, random_state: int = 0) -> None:
        self.method = method
        self.random_state = random_state

    def set_params(self, **params: Any) -> Self:
        settings = {key.removeprefix("method__"): params.pop(key) for key in list(params) if key.startswith("method__")}
        super().set_params(**params)
        if settings:
            self.method = dataclasses.replace(self.method or DnplPlus(), **settings)  # type: ignore[type-var]
        return self

    def fit(self, X: Any, y: Any) -> Self:
        sets = _as_sets(y)
        self.classes_ = (
            np.arange(sets.shape[1]) if isinstance(sets, np.ndarray) else np.array(sorted(set().union(*sets)))
        )
        data = checked_data(self._features(X, reset=True), self._candidates(y), source="The data", empty_sets="error")
        context = FitContext(seed=self.random_state)
        self.model_ = (self.method or DnplPlus()).fit(data.rows, context)
        self.notes_ = context.notes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, K), in the order of `classes_`."""
        check_is_fitted(self)
        return self.model_.predict_proba(self._features(X, reset=False))

    def predict(self, X: Any, candidates: Any = None) -> np.ndarray:
        """The likeliest class of each row, among its candidates if those are given."""
        probabilities = self.predict_proba(X)
        allowed = np.ones(probabilities.shape, dtype=bool) if candidates is None else self._candidates(candidates)
        return self.classes_[best_candidate(probabilities, allowed | ~allowed.any(axis=1, keepdims=True))]

    def score(self, X: Any, y: Any) -> float:
        """The covering rate: how often the prediction is a candidate. It is accuracy only if `y` is the truth."""
        return covering_rate(self.predict_proba(X), self._candidates(y))

    def _features(self, X: Any, *, reset: bool) -> np.ndarray:
        X = validate_data(self, X, reset=reset, dtype=np.float32, accept_sparse=True, ensure_min_samples=1 + reset)
        return X.toarray() if sparse.issparse(X) else X

    def _candidates(self, y: Any) -> np.ndarray:
        sets = _as_sets(y, self.classes_.tolist())
        if isinstance(sets, np.ndarray) and sets.shape[1] != len(self.classes_):
            raise CandorError(f"The matrix of candidates needs one column for each of {len(self.classes_)} classes.")
        return sets if isinstance(sets, np.ndarray) else indicators(sets, self.classes_.tolist())


def _as_sets(y: Any, classes: Sequence[Any] = ()) -> np.ndarray | list[list[Any]]:
    """Two-dimensional zeros and ones are an indicator matrix; anything else holds the labels themselves."""
    y = y.toarray() if sparse.issparse(y) else y.to_numpy() if hasattr(y, "to_numpy") else y
    y = ["" if row is None or (isinstance(row, float) and np.isnan(row)) else row for row in y]
    if all(isinstance(row, str) for row in y):
        return split_sets(list(map(str, y)), known=classes)
    sets = [list(row) if isinstance(row, _COLLECTION) else [] if row == "" else [row] for row in y]
    is_matrix = len({len(row) for row in sets}) == 1 and len(sets[0]) > 1 and not isinstance(y[0], set | frozenset)
    if len(sets[0]) == 2 < len(classes):  # [0, 1] then names two classes
        return sets
    return np.array(sets, dtype=bool) if is_matrix and set().union(*sets) <= {0, 1} else sets


class LinkPredictor:
    """Finds the missing links of a networkx graph, a torch-geometric `Data` or a DataFrame of edges.

    `method` is any link method, E-ΔUQ+ by default. The other options are those of `ShortlistOptions`.
    """

    def __init__(self, method: LinkMethod | None = None, *, random_state: int = 0, **options: Any) -> None:
        self.method = method
        self.random_state = random_state
        self.options = ShortlistOptions(**options)
        if not self.options.size:
            raise CandorError("A LinkPredictor takes its probabilities from a shortlist. Give a size of 1 or more.")

    def fit(
        self, graph: Any, features: Any = None, *, exclude: Sequence[Sequence[Any]] = (), bipartite: bool | None = None
    ) -> Self:
        """`features` has one row for each node: a DataFrame indexed by node, or an array in the graph's node order."""
        known, self.nodes_ = as_graph(graph, features, bipartite=bipartite)
        excluded, seed = self._numbers(exclude), self.random_state
        split = split_edges(known, validation_share=0.05, test_share=0.1, seed=seed)
        scorer = (self.method or eduq_plus()).fit(split.train, split.validation, FitContext(seed=seed))
        given = {"seen": split.train, "known": known, "held_out": split.test.positives}
        self.shortlist_ = make_shortlist(scorer, **given, excluded=excluded, options=self.options, seed=seed)  # type: ignore[arg-type]
        model = GraphModel(scorer=scorer, graph=split.train, known=known, shortlist=self.shortlist_)
        self.model_, self.graph_ = model.calibrated("platt", split.validation), known
        sides = [] if known.sides is None else ["Only pairs across two sides are listed; bipartite=False allows all."]
        self.statement_ = "\n".join([*shortlist_statement(self.shortlist_.summary()), *sides])
        return self

    def shortlist(self) -> Any:
        """A DataFrame with the columns of links.csv, best first."""
        import pandas

        ends = {
            end: [self.nodes_[n] for n in nodes]
            for end, nodes in zip(("source", "target"), self.shortlist_.pairs.T, strict=True)
        }
        return pandas.DataFrame(shortlist_columns(self.shortlist_, self.graph_) | ends)

    def predict_proba(self, pairs: Any) -> np.ndarray:
        """For each pair of nodes, the probability that it is a missing link; 1 if it is a known one."""
        numbers = self._numbers(pairs)
        return np.where(self.graph_.has_edges(numbers), 1.0, self.model_.real_probability(numbers))

    def _numbers(self, pairs: Any) -> np.ndarray:
        number = {node: index for index, node in enumerate(self.nodes_)}
        pairs = pairs.to_numpy() if hasattr(pairs, "to_numpy") else pairs
        try:
            rows = pairs.tolist() if hasattr(pairs, "tolist") else pairs
            return np.array([(number[u], number[v]) for u, v in rows], dtype=np.int64).reshape(-1, 2)
        except KeyError as error:
            raise CandorError(f"The graph has no node {error}. Add it and fit again.") from None
