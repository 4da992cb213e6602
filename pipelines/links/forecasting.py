"""Makes the forecast of a log, and first the ones that it would have made at earlier dates."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from candor.baselines.links.heuristics import Formula
from candor.baselines.links.recent import likeliest_repeats
from candor.contracts import LinkModel
from candor.evaluation.top import best_first, clear_winner, credit
from candor.evaluation.uncertainty import PairScores
from candor.graphs.graph import Graph
from candor.graphs.lists import are_listed, owners_of, owning_ends
from candor.graphs.non_edges import count_non_edges
from candor.graphs.windows import TooLittleHistory, Window, earlier_windows, history_of, too_little_history
from candor.models.forecast import Forecast
from candor.models.shortlist import ShortlistOptions
from candor.pipelines.links.shortlisting import require_unlinked, screened
from candor.ranking.backtests import DECAY_OF_SHAPE, Ranking, Trial, odds_curve, past_promises
from candor.ranking.cutoffs import Forecaster
from candor.ranking.retrievers import AnyScreen, simple_rules
from candor.runtime.stages import counted


@dataclass(frozen=True, kw_only=True)
class Pool:
    """The pairs of one kind that are scored at one date."""

    graph: Graph
    pairs: np.ndarray
    unscreened: int
    options: ShortlistOptions

    @classmethod
    def of_new_pairs(cls, graph: Graph, screen: AnyScreen, barred: Graph, options: ShortlistOptions) -> "Pool":
        pairs = screened(screen, graph, barred, options)
        return cls(graph=graph, pairs=pairs, unscreened=max(count_non_edges(barred) - len(pairs), 0), options=options)

    @classmethod
    def of_repeats(cls, graph: Graph, options: ShortlistOptions, excluded: np.ndarray | None = None) -> "Pool":
        count = len(graph.edges) if options.per_node else max(options.pool // 10, 2 * options.size)
        pairs = graph.edges[likeliest_repeats(graph, count)]
        unscreened = len(graph.edges) - len(pairs)
        if excluded is not None:
            pairs = pairs[~np.isin(graph.keys_of(pairs), graph.keys_of(excluded))]
        return cls(graph=graph, pairs=pairs, unscreened=unscreened, options=options)

    def ranked(self, model: LinkModel) -> tuple[np.ndarray, PairScores, Ranking]:
        scores = model.predict(self.graph, self.pairs)
        order = best_first(scores.logit)
        is_listed = are_listed(self.pairs[order], self.options.size, owners_of(self.graph, self.options.per_node))
        ranking = Ranking(logits=scores.logit[order], is_listed=is_listed, unscreened=self.unscreened)
        return self.pairs[order], scores.take(order), ranking

    def tried(self, model: LinkModel, links: np.ndarray) -> Trial:
        pairs, _, ranking = self.ranked(model)
        came = self.graph.with_edges(links).has_edges(pairs)
        return Trial(**vars(ranking), came=came, came_unscreened=len(links) - int(came.sum()))

    def credits(self, model: LinkModel, links: np.ndarray) -> np.ndarray:
        """For each of the `links` that is in the pool, how early the model lists it."""
        pair, owners = np.arange(len(self.pairs)), None
        if self.options.per_node:
            pair, owners = owning_ends(self.pairs, owners_of(self.graph, self.options.per_node))
        credits = credit(model.predict(self.graph, self.pairs).logit[pair], size=self.options.size, owners=owners)
        return credits[self.graph.with_edges(links).has_edges(self.pairs[pair])]


@dataclass(frozen=True, kw_only=True)
class _Date:
    window: Window
    model: LinkModel  # fitted on the events before it
    new: Pool
    repeats: Pool


class Backtest:
    """The method and the simple rules at each of the last horizons of a log. `fit` is given only a date's past."""

    def __init__(
        self, graph: Graph, fit: Callable[[Graph], LinkModel], screen: AnyScreen, options: ShortlistOptions
    ) -> None:
        self.graph, self.fit, self.screen, self.options = graph, fit, screen, options
        self.dates: list[_Date] = []  # latest first; the last only prepares the one before it
        rules, credits = simple_rules(graph), []
        windows = list(islice(earlier_windows(graph), options.backtests + 1))
        for age, window in enumerate(counted(windows, "Backtesting")):
            try:
                model = fit(before := window.before)
            except TooLittleHistory:
                break
            new = Pool.of_new_pairs(before, screen, before, options)
            self.dates.append(_Date(window=window, model=model, new=new, repeats=Pool.of_repeats(before, options)))
            credits.append([DECAY_OF_SHAPE**age * new.credits(its, window.new) for its in (model, *rules)])
        if not self.dates:
            raise too_little_history(graph)
        ours, *theirs = (np.concatenate(its) for its in zip(*credits, strict=True))
        best = int(np.argmax([its.sum() for its in theirs]))
        self.rule: Formula = rules[best]
        self.rule_wins = bool(clear_winner([ours, theirs[best]]))

    def forecasts(
        self, *, by_rule: bool, excluded: np.ndarray | None
    ) -> tuple[LinkModel, dict[str, Forecast], dict[str, Any]]:
        """What ranks the pairs as of now, its lists of "new" pairs and of "repeats", and their summary."""
        graph, options, history = self.graph, self.options, history_of(self.graph)
        barred = graph if excluded is None else graph.plus(excluded)
        require_unlinked(barred)
        model = self.rule if by_rule else self.fit(graph)
        pools = {
            "new": Pool.of_new_pairs(graph, self.screen, barred, options),
            "repeats": Pool.of_repeats(graph, options, excluded),
        }
        lists, summary, are_log_odds = {}, {}, isinstance(model, Forecaster)
        for kind, pool in pools.items():
            ours, theirs = (self._trials(kind, rule) for rule in (None, self.rule))
            trials, (pairs, scores, ranking) = theirs if by_rule else ours, pool.ranked(model)
            rows, spread = past_promises(trials, are_log_odds=are_log_odds)
            lists[kind] = Forecast(
                pairs=pairs[ranking.is_listed],
                scores=scores.take(ranking.is_listed),
                curve=odds_curve(ranking, trials, are_log_odds=are_log_odds),
                spread=spread,
                excluded=excluded,
                per_node=options.per_node,
                size=options.size,
                directed=graph.directed,
            )
            for row, date, its, rules in zip(rows, self.dates, ours, theirs, strict=True):
                row |= {"method_found": its.found, "rule_found": rules.found, "came": len(getattr(date.window, kind))}
            summary[kind] = lists[kind].promise(len(pairs)) | {"backtests": rows[: options.backtests][::-1]}
        windows = [date.window for date in self.dates[: options.backtests]][::-1]
        events = sum(window.events for window in windows)
        about = {
            "now": history.moment(history.now),
            "horizon": history.clock.duration(history.horizon),
            "dates": [history.moment(window.history.now) for window in windows],
            "unseen_share": 1 - sum(int(window.is_foreseeable.sum()) for window in windows) / events,
            "rule": {"name": self.rule.name, "wins": self.rule_wins, "makes_the_list": by_rule},
            "per_node": options.per_node,
        }
        return model, lists, summary | about

    def _trials(self, kind: str, rule: Formula | None) -> list[Trial]:
        return [getattr(date, kind).tried(rule or date.model, getattr(date.window, kind)) for date in self.dates]
