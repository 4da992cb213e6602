"""Learns to forecast a log from earlier cuts of it: signals from before each cut, and labels from the horizon after."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from candor.baselines.links.recent import likeliest_repeats
from candor.contracts import FitContext, derive_seed
from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.graphs.graph import Graph
from candor.graphs.non_edges import count_non_edges, random_non_edges
from candor.graphs.recency import recency_of
from candor.graphs.windows import Window, earlier_windows, too_little_history
from candor.ranking.retrievers import candidates
from candor.ranking.rounds import Examples

_PASSED, _UNIFORM = 2000, 2000  # pairs from each screen, and others
_MOST_LINKS = 5000  # of a window
_ENOUGH_LINKS, _FEWEST_LINKS = 1000, 10
_MOST_CUTS = 30
_PAIRS_AT_ONCE = 65_536

Logits = Callable[[np.ndarray], np.ndarray]  # from signals


@dataclass(frozen=True, kw_only=True)
class Odds:
    level: float
    learned: Logits | None = None  # None where there were too few examples

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        return self.level + (np.zeros(len(signals)) if self.learned is None else self.learned(signals))


@dataclass(frozen=True, kw_only=True)
class Forecaster:
    """Its logits are the log odds of an event within the horizon."""

    new: Odds
    repeats: Odds

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        logits, is_repeat = np.zeros(len(pairs)), graph.has_edges(pairs)
        for odds, places in ((self.new, np.flatnonzero(~is_repeat)), (self.repeats, np.flatnonzero(is_repeat))):
            for part in (places[start : start + _PAIRS_AT_ONCE] for start in range(0, len(places), _PAIRS_AT_ONCE)):
                logits[part] = odds(recency_of(graph).signals(pairs[part]))
        return combine_passes(logits[None])


def fit_forecaster(
    graph: Graph, learn: Callable[[Examples, FitContext], Logits], context: FitContext, *, cuts: int
) -> Forecaster:
    """From the latest `cuts`, and from further ones while those hold few new pairs."""
    parts: list[tuple[Examples, Examples]] = []
    for number, examples in zip(count(1), _examples_of(graph, context.seed), strict=False):
        parts.append(examples)
        if number >= max(cuts, _MOST_CUTS) or (
            number >= cuts and sum(its.labels.sum() for its, _ in parts) >= _ENOUGH_LINKS
        ):
            break
    if sum(its.labels.sum() for its, _ in parts) < _FEWEST_LINKS:
        raise too_little_history(graph)
    new, repeats = (
        _odds([its[kind] for its in parts], learn, context.within(name))
        for kind, name in enumerate(("new pairs", "repeats"))
    )
    return Forecaster(new=new, repeats=repeats)


def _examples_of(graph: Graph, seed: int) -> Iterator[tuple[Examples, Examples]]:
    for window in earlier_windows(graph):
        key, kept = ("examples", seed, window.events_before, window.events), window.history.worked_out
        if key not in kept:
            rng = np.random.default_rng(derive_seed(seed, window.events_before))
            kept[key] = _new_pairs(window, rng), _repeats(window, rng)
        yield kept[key]


def _new_pairs(window: Window, rng: np.random.Generator) -> Examples:
    graph, unlinked = window.before, count_non_edges(window.before)
    passed = candidates(None, graph, barred=graph, overall=_PASSED, size=_PASSED)
    others = random_non_edges(graph, _UNIFORM, rng) if unlinked else passed
    return _sample(graph, window.new, passed, others, among=unlinked, rng=rng)


def _repeats(window: Window, rng: np.random.Generator) -> Examples:
    edges = window.before.edges
    passed, others = edges[likeliest_repeats(window.before, _PASSED)], rng.choice(edges, _UNIFORM)
    return _sample(window.before, window.repeats, passed, others, among=len(edges), rng=rng)


def _sample(
    graph: Graph, links: np.ndarray, passed: np.ndarray, others: np.ndarray, *, among: int, rng: np.random.Generator
) -> Examples:
    """The `links`, all that `passed` a screen, and the `others`, which were drawn uniformly `among` that many."""
    linked, screened, kept = graph.with_edges(links), graph.with_edges(passed), rng.permutation(links)[:_MOST_LINKS]
    negatives = np.concatenate([passed, others[~screened.has_edges(others)]])
    pairs = np.concatenate([kept, negatives[~linked.has_edges(negatives)]])
    offsets = np.where(screened.has_edges(pairs), 0, np.log(max(among, 1) / _UNIFORM))
    offsets += np.log(min(1, _MOST_LINKS / max(len(links), 1)))
    return Examples(signals=recency_of(graph).signals(pairs), labels=np.arange(len(pairs)) < len(kept), offsets=offsets)


def _odds(parts: list[Examples], learn: Callable[[Examples, FitContext], Logits], context: FitContext) -> Odds:
    whole = Examples(**{name: np.concatenate([vars(its)[name] for its in parts]) for name in vars(parts[0])})
    links, others = whole.labels.sum(), np.exp(whole.offsets[~whole.labels])
    if min(links, len(others)) < _FEWEST_LINKS:
        return Odds(level=float(np.log((links + 0.5) / (others.sum() + 0.5))))
    level = float(np.log(links / len(others)) - np.median(whole.offsets))
    return Odds(level=level, learned=learn(replace(whole, offsets=whole.offsets + level), context))
