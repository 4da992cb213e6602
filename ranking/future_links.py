"""The task of forecasting an event log. The forecasts that it would have made at earlier cutoffs calibrate it.

`eduq_plus` and `heuristic_stack` learn from ten or more earlier cutoffs, a horizon apart. Pair features come from the
events before a cutoff, and labels from the horizon after it. Any other method is fitted as on a plain graph.

Each backtest makes a list from the events before its cutoff alone, and so do the heuristics. If the best of those leads
by more than a standard error, the two learners take the mean of their log odds and its own. It replaces any other
method. The promise is the geometric mean of the model's summed probabilities and of what the latest backtests found.
Its interval comes from the spread of ln(found / promised) over the backtests, and from counting noise.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from candor.contracts import FitContext, LinkModel
from candor.evaluation.top import clear_winner
from candor.evaluation.uncertainty import PairScores
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.non_edges import count_non_edges
from candor.graphs.splits import split_by_time
from candor.graphs.windows import TooLittleHistory, Window, earlier_windows, history_of, too_little_history
from candor.ranking.backtests import DECAY_OF_SHAPE, OddsCurve, Ranking, Trial, odds_curve, past_promises
from candor.ranking.cutoffs import BlendedForecaster, Forecaster
from candor.ranking.heuristics import Formula, heuristics_for
from candor.ranking.recommender import Recommender
from candor.ranking.retrieval import Retriever
from candor.ranking.retrievers import likeliest_repeats
from candor.ranking.tasks import LinkTask, further_fit
from candor.ranking.top_k import Recommendations, TopK, ranked
from candor.runtime.stages import counted, stage

_BACKTESTS_OF_A_FIT = 9


@dataclass(frozen=True)
class _Pool:
    """The new pairs, or the repeats, that are scored at one cutoff."""

    graph: Graph
    pairs: np.ndarray
    unretrieved: int
    top_k: TopK

    def scored_by(self, model: LinkModel) -> PairScores:
        return model.predict(self.graph, self.pairs)

    def ranked_by(self, scores: PairScores) -> tuple[np.ndarray, PairScores, Ranking]:
        pairs, scores = ranked(self.pairs, scores)
        is_listed = self.top_k.keeps(self.graph, pairs)
        return pairs, scores, Ranking(logits=scores.logit, is_listed=is_listed, unretrieved=self.unretrieved)

    def trial(self, scores: PairScores, links: np.ndarray) -> Trial:
        pairs, _, ranking = self.ranked_by(scores)
        came = self.graph.with_edges(links).has_edges(pairs)
        return Trial(**vars(ranking), came=came, came_unretrieved=len(links) - int(came.sum()))


@dataclass(frozen=True)
class _Backtest:
    window: Window
    pools: dict[str, _Pool]  # of "new" pairs and of "repeats"
    scores: dict[str, PairScores]  # of those, by the method as it was fitted on earlier events

    def trial(self, kind: str, heuristic: Formula | None = None) -> Trial:
        """Of the method, unless a `heuristic` is given."""
        pool = self.pools[kind]
        scores = self.scores[kind] if heuristic is None else pool.scored_by(heuristic)
        return pool.trial(scores, getattr(self.window, kind))


@dataclass(frozen=True, kw_only=True)
class FutureLinks(LinkTask):
    backtests: int

    truth_column = "came"
    compares_on_validation = False  # the backtests do that

    @property
    def graph(self) -> Graph:
        return self.data.graph

    @property
    def true_links(self) -> np.ndarray | None:
        following = self.data.following
        return None if following is None else Window(self.graph, history_of(self.graph), following).linked.edges

    def fit(self, graph: Graph, validation: LabelledPairs | None, context: FitContext) -> LinkModel:
        """A method that needs `validation` pairs and is given none gives up the last horizon for them."""
        if hasattr(self.method, "fit_forecast") and (model := self.method.fit_forecast(graph, context)) is not None:
            return model
        if validation is None:
            if isinstance(self.method, Formula):
                return self.method
            split = split_by_time(graph, validation_share=1, test_share=0, seed=context.seed)
            graph, validation = split.train, split.validation
        return super().fit(graph, validation, context)

    @stage("Making the forecast")
    def recommender(self, scorer: LinkModel, retriever: Retriever, context: FitContext) -> Recommender:
        backtests, heuristic, wins = self._backtest(scorer, retriever, context)
        pools = self._pools(self.graph, retriever, self.barred(self.graph), self.data.excluded)
        uses_heuristic = wins and self.may_replace(scorer)
        by_heuristic = uses_heuristic and not isinstance(scorer, Forecaster)  # only log odds can be blended
        final = heuristic if by_heuristic else self._fit_until(self.graph, context)
        if uses_heuristic and isinstance(final, Forecaster):
            final = _blended(final, heuristic, pools["new"], backtests)
        summary = self._summary(backtests)
        summary["rule"] = {"name": heuristic.name, "wins": wins, "makes_the_list": by_heuristic}
        summary["rule"]["is_blended"] = isinstance(final, BlendedForecaster)
        curves, lists = {}, {}
        for kind, pool in pools.items():
            curves[kind], lists[kind], summary[kind] = self._forecast(kind, pool, final, heuristic, backtests)
        context.notes["forecast"] = summary
        return Recommender(
            graph=self.graph,
            retriever=retriever,
            scorer=final,
            calibration=curves["new"],
            top_k=self.top_k,
            excluded=self.data.excluded,
            repeat_calibration=curves["repeats"],
            listed=lists["new"],
            listed_repeats=lists["repeats"],
        )

    def _fit_until(self, past: Graph, context: FitContext) -> LinkModel:
        return self.fit(past, None, further_fit(context, f"forecast from {len(history_of(past).times)} events"))

    def _backtest(
        self, scorer: LinkModel, retriever: Retriever, context: FitContext
    ) -> tuple[list[_Backtest], Formula, bool]:
        """The backtests, latest first; the best heuristic in them; and whether it clearly beat the method."""
        heuristics, backtests, credits = heuristics_for(self.graph), list[_Backtest](), list[list[np.ndarray]]()
        windows = list(islice(earlier_windows(self.graph), self.backtests + 1))  # the earliest only prepares the next
        model: LinkModel | None = None
        fitted_at = 0
        for age, window in counted(list(enumerate(windows))[::-1], "Backtesting"):
            past = window.before
            # A forecaster reads the events up to any cutoff, so one that was fitted earlier will do.
            if isinstance(scorer, Forecaster) and history_of(self.data.split.train).now <= window.history.now:
                model = scorer
            elif not isinstance(model, Forecaster) or _is_outdated(windows[fitted_at], window, fitted_at - age):
                with suppress(TooLittleHistory):
                    model, fitted_at = self._fit_until(past, context), age
            if model is None:
                continue
            pools = self._pools(past, retriever, past)
            scores = {kind: pool.scored_by(model) for kind, pool in pools.items()}
            backtests.insert(0, _Backtest(window, pools, scores))
            pairs = pools["new"].pairs
            rankings = [scores["new"].logit, *(pools["new"].scored_by(rival).logit for rival in heuristics)]
            credits.insert(0, [DECAY_OF_SHAPE**age * c for c in self.top_k.credits(past, pairs, window.new, rankings)])
        if not backtests:
            raise too_little_history(self.graph)
        ours, *theirs = map(np.concatenate, zip(*credits, strict=True))
        best = int(np.argmax([credit.sum() for credit in theirs]))
        return backtests, heuristics[best], bool(clear_winner([ours, theirs[best]]))

    def _pools(
        self, graph: Graph, retriever: Retriever, barred: Graph, excluded: np.ndarray | None = None
    ) -> dict[str, _Pool]:
        top_k, edges = self.top_k, len(graph.edges)
        new = retriever.retrieve(graph, top_k.query(graph, barred))
        repeats = likeliest_repeats(graph, edges if top_k.per_node else max(top_k.pool // 10, 2 * top_k.size))
        allowed = repeats if excluded is None else repeats[~np.isin(graph.keys_of(repeats), graph.keys_of(excluded))]
        return {
            "new": _Pool(graph, new, max(count_non_edges(barred) - len(new), 0), top_k),
            "repeats": _Pool(graph, allowed, edges - len(repeats), top_k),
        }

    def _forecast(
        self, kind: str, pool: _Pool, final: LinkModel, heuristic: Formula, backtests: list[_Backtest]
    ) -> tuple[OddsCurve, Recommendations, dict[str, Any]]:
        """The calibration, the list and the summary of one kind of pair."""
        ours = [backtest.trial(kind) for backtest in backtests]
        theirs = [backtest.trial(kind, heuristic) for backtest in backtests]
        trials, are_log_odds = theirs if final is heuristic else ours, isinstance(final, Forecaster)
        pairs, scores, ranking = pool.ranked_by(pool.scored_by(final))
        curve = odds_curve(ranking, trials, are_log_odds=are_log_odds)
        listed = Recommendations(pairs, scores, curve(scores.logit)).take(ranking.is_listed)
        rows, spread = past_promises(trials, are_log_odds=are_log_odds)
        for row, backtest, own, rival in zip(rows, backtests, ours, theirs, strict=True):
            row |= {"method_found": own.found, "rule_found": rival.found, "came": len(getattr(backtest.window, kind))}
        summary: dict[str, Any] = spread.promise(float(listed.probability.sum()), len(listed.pairs))
        summary["backtests"] = rows[: self.backtests][::-1]
        if (came := self.true_links) is not None:
            summary["found"] = int(self.graph.with_edges(came).has_edges(listed.pairs).sum())
        return curve, listed, summary

    def _summary(self, backtests: list[_Backtest]) -> dict[str, Any]:
        history, windows = history_of(self.graph), [backtest.window for backtest in backtests[: self.backtests]][::-1]
        return {
            "now": history.moment(history.now),
            "horizon": history.clock.duration(history.horizon),
            "dates": [history.moment(window.history.now) for window in windows],
            "unseen_share": 1 - sum(int(w.is_foreseeable.sum()) for w in windows) / sum(len(w.pairs) for w in windows),
            "per_node": self.top_k.per_node,
        }


def _blended(model: Forecaster, heuristic: Formula, pool: _Pool, backtests: list[_Backtest]) -> BlendedForecaster:
    _, _, ranking = pool.ranked_by(pool.scored_by(heuristic))
    curve = odds_curve(ranking, [backtest.trial("new", heuristic) for backtest in backtests], are_log_odds=False)
    return BlendedForecaster(new=model.new, repeats=model.repeats, heuristic=heuristic, curve=curve)


def _is_outdated(fitted: Window, window: Window, backtests: int) -> bool:
    """Whether a forecaster that has served that many `backtests` is fitted again. In a short log it learns fast."""
    return backtests >= _BACKTESTS_OF_A_FIT or window.events_before > 2 * fitted.events_before
