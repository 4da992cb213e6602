"""Learns to forecast an event log: pair features from before each earlier cutoff, and labels from the next horizon."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from candor.contracts import FitContext, derive_seed
from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.graphs.graph import Graph
from candor.graphs.non_edges import count_non_edges, random_non_edges
from candor.graphs.recency import recency_of
from candor.graphs.windows import Window, earlier_windows, too_little_history
from candor.ranking.backtests import OddsCurve
from candor.ranking.heuristics import Formula
from candor.ranking.retrieval import Query
from candor.ranking.retrievers import EventRetriever, likeliest_repeats
from candor.ranking.rounds import Examples

_RETRIEVED, _UNIFORM = 2000, 2000  # pairs from each search, and uniform ones
_MOST_LINKS = 5000  # of a window
_ENOUGH_LINKS, _FEWEST_LINKS = 1000, 10
_MOST_CUTOFFS = 30
_PAIRS_AT_ONCE = 65_536

Logits = Callable[[np.ndarray], np.ndarray]  # from pair features


@dataclass(frozen=True, kw_only=True)
class Odds:
    level: float
    learned: Logits | None = None  # None where there were too few examples

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.level + (np.zeros(len(features)) if self.learned is None else self.learned(features))


@dataclass(frozen=True, kw_only=True)
class Forecaster:
    """Its logits are the log odds of an event within the horizon."""

    new: Odds
    repeats: Odds

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        logits, is_repeat = np.zeros(len(pairs)), graph.has_edges(pairs)
        for odds, places in ((self.new, np.flatnonzero(~is_repeat)), (self.repeats, np.flatnonzero(is_repeat))):
            for part in (places[start : start + _PAIRS_AT_ONCE] for start in range(0, len(places), _PAIRS_AT_ONCE)):
                logits[part] = odds(recency_of(graph).features(pairs[part]))
        return combine_passes(logits[None])


@dataclass(frozen=True, kw_only=True)
class BlendedForecaster(Forecaster):
    """A new pair gets the mean of the forecaster's log odds and of those that a heuristic had in the backtests."""

    heuristic: Formula
    curve: OddsCurve  # from the heuristic's logits

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        own = super().predict(graph, pairs).logit
        theirs = self.curve.log_odds_at(self.heuristic.predict(graph, pairs).logit)
        return combine_passes(np.where(graph.has_edges(pairs), own, (own + theirs) / 2)[None])


def fit_forecaster(
    graph: Graph, learn: Callable[[Examples, FitContext], Logits], context: FitContext, *, cutoffs: int
) -> Forecaster:
    """From the latest `cutoffs`, and from further ones while those hold few new pairs."""
    new, repeats, links = list[Examples](), list[Examples](), 0
    for of_new_pairs, of_repeats in _examples_of(graph, context.seed):
        new.append(of_new_pairs)
        repeats.append(of_repeats)
        links += of_new_pairs.labels.sum()
        if len(new) >= cutoffs and (links >= _ENOUGH_LINKS or len(new) >= _MOST_CUTOFFS):
            break
    if links < _FEWEST_LINKS:
        raise too_little_history(graph)
    return Forecaster(
        new=_odds(new, learn, context.within("new pairs")), repeats=_odds(repeats, learn, context.within("repeats"))
    )


def _examples_of(graph: Graph, seed: int) -> Iterator[tuple[Examples, Examples]]:
    for window in earlier_windows(graph):
        key, kept = ("examples", seed, window.events_before, len(window.pairs)), window.history.worked_out
        if key not in kept:
            rng = np.random.default_rng(derive_seed(seed, window.events_before))
            kept[key] = _new_pairs(window, rng), _repeats(window, rng)
        yield kept[key]


def _new_pairs(window: Window, rng: np.random.Generator) -> Examples:
    graph, unlinked = window.before, count_non_edges(window.before)
    retrieved = EventRetriever().retrieve(graph, Query(barred=graph, overall=_RETRIEVED, list_size=_RETRIEVED))
    others = random_non_edges(graph, _UNIFORM, rng) if unlinked else retrieved
    return _sample(graph, window.new, retrieved, others, among=unlinked, rng=rng)


def _repeats(window: Window, rng: np.random.Generator) -> Examples:
    edges = window.before.edges
    retrieved, others = likeliest_repeats(window.before, _RETRIEVED), rng.choice(edges, _UNIFORM)
    return _sample(window.before, window.repeats, retrieved, others, among=len(edges), rng=rng)


def _sample(
    graph: Graph, links: np.ndarray, retrieved: np.ndarray, others: np.ndarray, *, among: int, rng: np.random.Generator
) -> Examples:
    """The `links`, the `retrieved` pairs, and the `others`, which were drawn uniformly `among` that many."""
    linked, pool, kept = graph.with_edges(links), graph.with_edges(retrieved), rng.permutation(links)[:_MOST_LINKS]
    negatives = np.concatenate([retrieved, others[~pool.has_edges(others)]])
    pairs = np.concatenate([kept, negatives[~linked.has_edges(negatives)]])
    offsets = np.where(pool.has_edges(pairs), 0, np.log(max(among, 1) / _UNIFORM))
    offsets += np.log(min(1, _MOST_LINKS / max(len(links), 1)))
    return Examples(
        features=recency_of(graph).features(pairs), labels=np.arange(len(pairs)) < len(kept), offsets=offsets
    )


def _odds(parts: list[Examples], learn: Callable[[Examples, FitContext], Logits], context: FitContext) -> Odds:
    whole = Examples(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})
    links, others = whole.labels.sum(), np.exp(whole.offsets[~whole.labels])
    if min(links, len(others)) < _FEWEST_LINKS:
        return Odds(level=float(np.log((links + 0.5) / (others.sum() + 0.5))))
    level = float(np.log(links / len(others)) - np.median(whole.offsets))
    return Odds(level=level, learned=learn(replace(whole, offsets=whole.offsets + level), context))
