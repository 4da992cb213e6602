"""Links of cold-start nodes, which have features but no edge yet.

Their model is fitted on known nodes whose edges were all hidden, so it takes them to have as many links as those.

It is a logistic regression on feature cosines, degrees and the links of the ten most similar nodes. The missing share
plays no part, and their pairs join the list by probability. Nodes that are added to a saved model without edges are
always cold-start nodes. Nodes that a graph file itself lists without edges count as isolated instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import expit

from candor.graphs.cold_start_features import ColdStartFeatures
from candor.graphs.graph import FeatureBasis, Graph
from candor.ranking.retrieval import Query, united

_ENOUGH_NODES = 2000
_ENOUGH_ENTRIES = 100_000_000
_FEWEST_LINKS = 10
_PLAUSIBLE, _UNIFORM = 30, 60  # non-links for each hidden node
_MOST_CERTAIN = 0.99


@dataclass(frozen=True, kw_only=True)
class ColdRegression:
    """A logistic regression on `ColdStartFeatures`, and a rising line through knots from its score to the log odds."""

    weights: np.ndarray
    scores: np.ndarray
    logits: np.ndarray

    def __call__(self, features: list[np.ndarray]) -> np.ndarray:
        scores = sum(np.float32(weight) * feature for weight, feature in zip(self.weights, features, strict=True))
        return np.interp(scores, self.scores, self.logits)


@dataclass(frozen=True, kw_only=True)
class ColdStart:
    """Retrieves and scores the pairs of cold-start nodes. Its logits are calibrated log odds."""

    basis: FeatureBasis
    regressions: list[ColdRegression]  # one for each side, or one for all nodes

    @classmethod
    def fit(cls, graph: Graph, *, cold_nodes: np.ndarray, seed: int = 0) -> Self | None:
        """None without features, with too few links, or with direction or time. The `cold_nodes` take no part."""
        if graph.features is None or not graph.features.nnz or graph.directed or graph.history is not None:
            return None
        graph, rng = graph.with_basis(FeatureBasis()), np.random.default_rng(seed)
        is_warm = ~np.isin(np.arange(graph.num_nodes), cold_nodes)
        sides = [is_warm] if graph.sides is None or graph.sides_follow_edges else [~graph.sides, graph.sides]
        examples = [_examples(graph, np.flatnonzero(is_warm & side), is_warm, rng) for side in sides]
        if min(labels.sum() for _, labels, _ in examples) < _FEWEST_LINKS:
            return None
        return cls(basis=ColdStartFeatures(graph).content.basis, regressions=[_fitted(*side) for side in examples])

    def logits(self, graph: Graph, nodes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A few of the `nodes` (b,) at a time, and the log odds (b, n) of their links."""
        comparison = ColdStartFeatures(graph.with_basis(self.basis))
        side = np.zeros(len(nodes)) if graph.sides is None or len(self.regressions) == 1 else graph.sides[nodes]
        for number, regression in enumerate(self.regressions):
            for block in comparison.blocks(nodes[side == number]):
                yield block, regression(comparison.of(block))

    def logits_at(self, graph: Graph, pairs: np.ndarray, is_cold: np.ndarray) -> np.ndarray:
        """For pairs with a cold-start node. Where both are, it is the mean of their two views."""
        pair, endpoint = np.nonzero(is_cold[pairs])
        u, v, found = pairs[pair, endpoint], pairs[pair, 1 - endpoint], np.zeros(len(pair))
        for block, logits in self.logits(graph, np.unique(u)):
            inside = np.flatnonzero(np.isin(u, block))
            found[inside] = logits[np.searchsorted(block, u[inside]), v[inside]]
        return np.bincount(pair, found, len(pairs)) / is_cold[pairs].sum(axis=1)

    def retrieve(self, graph: Graph, query: Query) -> np.ndarray:
        """Pairs of the cold-start `query.nodes`, among them the best `overall` and the best `per_node` of any node."""
        assert query.nodes is not None
        barred, overall, per_node = query.barred, query.overall, query.per_node
        everyone, found, (best, scores) = np.arange(graph.num_nodes), [], (graph.edges[:0], np.empty(0))
        theirs: np.ndarray = np.empty((0, graph.num_nodes))  # each node's best logits with a cold one, and with which
        partners: np.ndarray = theirs.astype(np.int64)
        for block, logits in self.logits(graph, query.nodes):
            logits[~graph.could_link(block[:, None], everyone) | (barred.adjacency[block].toarray() > 0)] = -np.inf
            if per_node:
                others = _highest(logits.T, 2 * per_node)
                found.append(np.stack(np.broadcast_arrays(block, others), axis=-1).reshape(-1, 2))
                theirs = np.vstack([theirs, logits])
                partners = np.vstack([partners, np.broadcast_to(block[:, None], logits.shape)])
                kept = _highest(theirs, per_node)
                theirs, partners = (np.take_along_axis(table, kept, axis=0) for table in (theirs, partners))
            row, v = np.divmod(_highest(logits.ravel(), 2 * overall), graph.num_nodes)
            best, scores = np.vstack([best, np.stack([block[row], v], axis=1)]), np.append(scores, logits[row, v])
            kept = _highest(scores, 2 * overall)
            best, scores = best[kept], scores[kept]
        found += [best, np.stack(np.broadcast_arrays(partners, everyone), axis=-1).reshape(-1, 2)]
        pairs = united(graph, found)
        return pairs[graph.could_link(*pairs.T) & ~barred.has_edges(pairs)]


def cold_probability(logits: np.ndarray) -> np.ndarray:
    return np.minimum(expit(logits), _MOST_CERTAIN)


def has_cold_nodes(graph: Graph, missing_share: float) -> bool:
    """Whether far more nodes lack edges than the missing share explains.

    If each link is missing with chance ω, about n₁ ω / (1 − ω) nodes have lost their only one, where n₁ have one left.
    """
    odds = missing_share / (1 - missing_share)
    expected = (graph.degrees == 1).sum() * odds
    return bool((graph.degrees == 0).sum() > 1.5 * expected + 3 * np.sqrt(expected))


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """Their places along the first axis."""
    return np.argpartition(-values, min(count, len(values) - 1), axis=0)[:count]


def _examples(graph: Graph, nodes: np.ndarray, is_warm: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Pair features, labels and weights. In each round a tenth of the `nodes`, and of the other side, lose edges."""
    count = min(_ENOUGH_NODES, max(100, _ENOUGH_ENTRIES // graph.num_nodes))
    chosen, size, parts = rng.permutation(nodes)[:count], max(1, len(nodes) // 10), []
    others = np.setdiff1d(np.flatnonzero(is_warm), nodes)
    for hidden in (chosen[start : start + size] for start in range(0, len(chosen), size)):
        bare = np.append(hidden, rng.permutation(others)[: len(others) // 10])
        comparison = ColdStartFeatures(graph.without(np.flatnonzero(np.isin(graph.edges, bare).any(axis=1))))
        for block in comparison.blocks(hidden):
            features, is_link = comparison.of(block), graph.adjacency[block].toarray() > 0
            possible = graph.could_link(block[:, None], np.arange(graph.num_nodes)) & is_warm
            chances = np.full(is_link.shape, min(1, _UNIFORM / graph.num_nodes))
            for plausible in (features[0], features[9]):
                np.put_along_axis(chances.T, _highest(np.where(possible, plausible, -1).T, _PLAUSIBLE), 1, axis=0)
            chances[is_link] = 1
            taken = np.nonzero(possible & (rng.random(chances.shape) < chances))
            parts.append((np.stack([f[taken] for f in features], axis=1), is_link[taken], 1 / chances[taken]))
    return list(map(np.concatenate, zip(*parts, strict=True))) or [np.empty(0)] * 3


def _fitted(features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> ColdRegression:
    from sklearn.linear_model import LogisticRegression

    def regression(columns: np.ndarray) -> LogisticRegression:
        centred = columns - columns.mean(axis=0, dtype=float)  # or a constant one makes the Newton step singular
        return LogisticRegression(solver="newton-cholesky").fit(centred, labels, sample_weight=weights)

    scale = features.std(axis=0) + 1e-3
    coefficients = regression(features / scale).coef_[0] / scale
    scores = features @ coefficients
    inner = np.quantile(scores[labels], [0.1, 0.5, 0.9] if labels.sum() >= 200 else [0.5])
    knots = np.unique([scores.min() - 20, *inner, scores.max() + 20])
    rises = scores[:, None].clip(knots[:-1], knots[1:]) - knots[:-1]
    slopes = regression(rises).coef_[0].clip(min=0.05)
    logits = np.append(0, np.cumsum(slopes * np.diff(knots)))
    return ColdRegression(weights=coefficients, scores=knots, logits=logits + _level(rises @ slopes, labels, weights))


def _level(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """The constant with which the probabilities add up to the links."""
    wanted = min(labels.sum(), 0.999 * weights.sum())
    lowest, highest = -logits.max() - 50, 50 - logits.min()
    return scipy.optimize.brentq(lambda level: weights @ expit(logits + level) - wanted, lowest, highest)
