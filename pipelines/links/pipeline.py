"""The link pipeline: one fit on one split of the edges, its calibration, and its shortlist or forecast."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from candor.baselines.links.heuristics import Formula
from candor.contracts import FitContext, LinkMethod, LinkModel
from candor.datamodules.links.datamodule import LinkDataModule
from candor.errors import CandorError
from candor.evaluation.chance import link_chance
from candor.evaluation.links import hard_negative_metrics, probability_metrics, ranking_metrics, right_way_round
from candor.evaluation.uncertainty import PairScores
from candor.graphs.bipartite import with_its_own_sides
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.splits import split_by_time
from candor.graphs.windows import Window, history_of
from candor.models.link_tables import RELEASED_COLUMNS, shortlist_columns, shortlist_rows
from candor.models.links import GraphModel
from candor.models.shortlist import PairList, ShortlistOptions
from candor.pipelines.links import shift
from candor.pipelines.links.forecasting import Backtest
from candor.pipelines.links.shortlisting import make_shortlist, with_new_nodes
from candor.pipelines.links.top import TopOfTheList
from candor.pipelines.pipeline import EarlierRun, Pipeline, Result, prefixed
from candor.ranking.calibration import CALIBRATORS, PlattWithSigma, cross_fitted
from candor.ranking.cold_start import Newcomers, look_new
from candor.ranking.cutoffs import Forecaster
from candor.ranking.retrievers import AnyScreen, screen_for
from candor.reporting.records import Metrics
from candor.runtime.stages import stage

_HELD_OUT_SHARE = 0.1  # of the known edges; a twentieth is too few for the top 100
_NOT_OF_THE_FIT = ("shortlist", "forecast", "risk_curves")  # among the notes


@dataclass(kw_only=True, eq=False)
class LinkPipeline(Pipeline):
    method: LinkMethod
    datamodule: LinkDataModule
    calibration: Literal["none", "temperature", "platt", "isotonic"] = "none"
    shortlist: ShortlistOptions = field(default_factory=lambda: ShortlistOptions(size=0))
    probe: Literal["shift"] | None = None

    @property
    def fit_names(self) -> dict[int, str]:
        return {0: "fit"}

    def run(self, index: int, context: FitContext) -> Result:
        self._check_abilities(self.datamodule.graph)
        split = self.datamodule.split
        return self._evaluate(self._fit(split.train, split.validation, context), context)

    def restore(self, index: int, earlier: EarlierRun, context: FitContext) -> Result:
        self._check_abilities(self.datamodule.graph)
        notes = {key: note for key, note in earlier.record.notes[0].items() if key not in _NOT_OF_THE_FIT}
        return replace(self._evaluate(earlier.model.scorer, context), notes=notes, curves=earlier.record.curves()[0])

    def counts(self) -> str:
        graph = self.datamodule.graph
        features = 0 if graph.features is None else graph.features.shape[1]
        return f"{graph.num_nodes:,} nodes, {len(graph.edges):,} edges and {features:,} node features."

    def _evaluate(self, scorer: LinkModel, context: FitContext) -> Result:
        split = self.datamodule.split
        validation, raw = (scorer.predict(split.train, part.pairs) for part in (split.validation, split.test))
        kinds = CALIBRATORS | ({"platt_with_sigma": PlattWithSigma} if validation.sigma.any() else {})
        calibrators = {name: kind.fit(validation, split.validation.labels) for name, kind in kinds.items()}
        model = GraphModel(
            schema=self.datamodule.schema,
            scorer=scorer,
            graph=split.train,
            calibrator=calibrators[self.calibration],
            encoding=self.datamodule.node_encoding,
            plain_features=self.datamodule.node_encoding is None and split.train.features is not None,
            reading=self.datamodule.reading,
        )
        test = replace(raw, logit=model.calibrator(raw))
        cross = {name: cross_fitted(kind, validation, split.validation.labels) for name, kind in kinds.items()}
        metrics = prefixed("val", self._metrics(validation, cross, split.validation.labels))
        metrics |= prefixed("test", self._metrics(raw, {n: c(raw) for n, c in calibrators.items()}, split.test.labels))
        if split.hard_negatives is not None:
            hard = scorer.predict(split.train, split.hard_negatives.reshape(-1, 2)).logit
            links = raw.logit[split.test.labels == 1]
            metrics |= prefixed("test", hard_negative_metrics(links, hard.reshape(len(links), -1)))
        if split.train.directed:
            is_one_way = ~self.datamodule.graph.has_edges(reverse := split.test.positives[:, ::-1])
            forward, backward = raw.logit[split.test.labels == 1], scorer.predict(split.train, reverse.copy()).logit
            metrics["test/right_way_round"] = right_way_round(forward[is_one_way], backward[is_one_way])
        outcome = Result(
            metrics=metrics,
            predictions=_columns(split.test, test),
            validation=_columns(split.validation, replace(validation, logit=cross[self.calibration])),
            model=model,
        )
        outcome.findings["chance"] = link_chance(raw.logit, split.test.labels)
        screen = self._screen(scorer, split.train, context)
        rule = self._add_top(outcome, screen, raw.logit, context)
        if self.probe == "shift":
            self._add_shifts(outcome, scorer, context)
        if split.train.history is not None:
            outcome.model = replace(outcome.model, graph=self.datamodule.graph)
        if self.shortlist.size and split.train.history is not None:
            self._add_forecast(outcome, screen, context)
        elif self.shortlist.size:
            self._add_shortlist(outcome, rule, screen, context)
        return outcome if self.save_model else replace(outcome, model=None)

    def describe(self) -> list[str]:
        return self.datamodule.notices

    def _check_abilities(self, graph: Graph) -> None:
        if graph.directed and not getattr(self.method, "takes_direction", False):
            raise CandorError(
                "This method cannot tell (u, v) from (v, u). For a directed graph use eduq_plus, vanilla, an anchored "
                "variant, heuristic_stack or a rule; or leave out dataset.directed."
            )
        if self.probe and (graph.directed or graph.history is not None):
            raise CandorError("The shifts know neither direction nor time. Leave out probe.")

    def _fit(self, graph: Graph, validation: LabelledPairs | None, context: FitContext) -> LinkModel:
        """The method and its data module are given the same edges, and no test pair.

        A log may come without `validation`. A method that needs some then gives up the log's last horizon.
        """
        forecast = getattr(self.method, "fit_forecast", None) if graph.history is not None else None
        if forecast and (model := forecast(graph, context)) is not None:
            return model
        if validation is None:
            if isinstance(self.method, Formula):
                return self.method
            split = split_by_time(graph, validation_share=1, test_share=0, seed=context.seed)
            graph, validation = split.train, split.validation
        return self.method.fit(
            graph, validation, replace(context, datamodule=self.datamodule.holding(graph, validation))
        )

    def _screen(self, scorer: LinkModel | None, graph: Graph, context: FitContext) -> AnyScreen:
        return screen_for(scorer, graph, all_pairs_up_to=self.shortlist.all_pairs_up_to, seed=context.seed)

    @stage("Measuring the top of the list")
    def _add_top(self, outcome: Result, screen: AnyScreen, logits: np.ndarray, context: FitContext) -> Formula | None:
        """Returns the rule that is to make the list in the method's place, if one is."""
        data, scorer = self.datamodule, outcome.model.scorer
        has_rival = data.is_own and data.graph.history is None  # a log meets the rules in its backtest
        for_rules = [self._screen(None, data.split.train, context)] if has_rival and screen is scorer else []
        top = TopOfTheList(data.split, [*for_rules, screen], self.shortlist, data.excluded)
        outcome.metrics |= top.metrics(scorer)
        if not has_rival:
            return None
        rule, finding = top.best_rule(scorer, logits)
        may_list = self.shortlist.best_rule and self.shortlist.size and not data.benchmark
        finding["makes_the_list"] = bool(finding["wins"] and may_list and not isinstance(scorer, Formula))
        outcome.findings["heuristic"] = finding
        return rule if finding["makes_the_list"] else None

    def _metrics(self, scores: PairScores, calibrated: dict[str, np.ndarray], labels: np.ndarray) -> Metrics:
        """Pairs are ranked on their raw scores, since isotonic calibration ties them."""
        metrics: Metrics = dict(ranking_metrics(scores.logit, labels))
        for name, logits in calibrated.items():
            measured = probability_metrics(logits, labels)
            metrics |= prefixed(name, measured) | (measured if name == self.calibration else {})
        return metrics

    @stage("Measuring under shift")
    def _add_shifts(self, outcome: Result, scorer: LinkModel, context: FitContext) -> None:
        """The seed picks the unseen class. Without features, a model has no way to take in a new node."""
        split = self.datamodule.split
        conditions = list(shift.conditions(scorer, split, seed=context.seed))
        if split.train.features is not None and (classes := self.datamodule.node_classes()) is not None:
            fit = partial(self._fit, context=replace(context.within("unseen class"), notes={}))
            if unseen := shift.unseen_class(fit, split, classes == self.seed % (classes.max() + 1)):
                conditions.append(unseen)
        curves = context.notes["risk_curves"] = {}
        for condition in conditions:
            metrics, curves[condition.name] = shift.measure(condition, split.test.labels, calibration=self.calibration)
            outcome.metrics |= metrics

    @stage("Making the shortlist")
    def _add_shortlist(self, outcome: Result, rule: Formula | None, screen: AnyScreen, context: FitContext) -> None:
        """On a benchmark the test edges play the missing links, so a second fit gives up other edges instead."""
        split = self.datamodule.split
        known = with_its_own_sides(split.train.plus(split.validation.positives))
        if self.datamodule.benchmark:
            count = min(max(1, round(_HELD_OUT_SHARE * len(known.edges))), len(split.train.edges) // 2)
            numbers = np.random.default_rng(context.seed).permutation(len(split.train.edges))[:count]
            seen, held_out = with_its_own_sides(split.train.without(numbers)), split.train.edges[numbers]
            scorer = self._fit(seen, split.validation, replace(context.within("shortlist"), notes={}))
            screen = self._screen(scorer, seen, context)
        else:
            seen, held_out, scorer = split.train, split.test.positives, rule or outcome.model.scorer
            known, screen = with_its_own_sides(known.plus(held_out)), screen and (rule or screen)
        final = scorer
        if rule is None and (refit := getattr(self.method, "refit", None)):
            final = refit(scorer, known, replace(context.within("all edges"), notes={}))
        choice = self.shortlist.new_nodes
        are_new = look_new(known, self.shortlist.missing_share) if choice == "auto" else choice
        new = np.flatnonzero((known.degrees == 0) & (are_new and not known.sides_follow_edges))
        newcomers = Newcomers.fit(known, new=new, seed=context.seed)
        new = new if newcomers else new[:0]
        shortlist = make_shortlist(
            scorer,
            seen=seen,
            known=known,
            held_out=held_out,
            excluded=self.datamodule.excluded,
            options=self.shortlist,
            seed=context.seed,
            screen=screen,
            new=new,
            final=final,
        )
        if newcomers and len(new):
            shortlist = with_new_nodes(shortlist, newcomers, known, new)
        outcome.model = replace(
            outcome.model,
            known=known,
            shortlist=shortlist,
            shortlist_scorer=None if final is outcome.model.scorer else final,
            screen=screen,
            newcomers=newcomers,
            new_nodes=new,
        )
        without_edges = int((known.degrees == 0).sum()) if newcomers else 0
        context.notes["shortlist"] = shortlist.summary() | {"without_edges": without_edges}
        hidden = split.test.positives if self.datamodule.benchmark else None
        if (found := _add_list(outcome, "shortlist", shortlist, hidden, mark="is_test_edge")) is not None:
            context.notes["shortlist"]["checks"] = _checks(shortlist, found)

    @stage("Making the forecast")
    def _add_forecast(self, outcome: Result, screen: AnyScreen, context: FitContext) -> None:
        data, scorer = self.datamodule, outcome.model.scorer

        def fit(graph: Graph) -> LinkModel:
            events = len(history_of(graph).times)
            if isinstance(scorer, Forecaster) and history_of(graph).now == history_of(data.split.train).now:
                return scorer
            return self._fit(graph, None, replace(context.within(f"forecast from {events} events"), notes={}))

        backtest = Backtest(data.graph, fit, screen, self.shortlist)
        may_list = data.is_own and self.shortlist.best_rule and not data.benchmark and not isinstance(scorer, Formula)
        final, lists, summary = backtest.forecasts(by_rule=backtest.rule_wins and may_list, excluded=data.excluded)
        outcome.model = replace(
            outcome.model,
            known=data.graph,
            shortlist=lists["new"],
            repeats=lists["repeats"],
            shortlist_scorer=final,
            screen=screen,
        )
        came = None
        if data.following is not None:
            came = Window(data.graph, history_of(data.graph), data.following).linked.edges
        for kind, name in (("new", "shortlist"), ("repeats", "repeats")):
            if (found := _add_list(outcome, name, lists[kind], came, mark="came")) is not None:
                summary[kind]["found"] = int(found.sum())
        context.notes["forecast"] = summary


def _add_list(
    outcome: Result, name: str, listed: PairList, links: np.ndarray | None, *, mark: str
) -> np.ndarray | None:
    """Where the true `links` are known, a column marks them, and the result says which listed pairs they are."""
    known, found = outcome.model.known, None
    columns = shortlist_columns(listed, known)
    outcome.predictions |= {f"{name}_pair": listed.pairs, f"{name}_probability": listed.probability}
    if links is not None:
        outcome.predictions[f"{name}_found"] = found = known.with_edges(links).has_edges(listed.pairs)
        old = dict(list(columns.items())[:RELEASED_COLUMNS])
        columns = old | {mark: found[shortlist_rows(listed, known).pair]} | columns
    outcome.add_table("links.csv" if name == "shortlist" else f"{name}.csv", columns)
    return found


def _columns(part: LabelledPairs, scores: PairScores) -> dict[str, np.ndarray]:
    known = {"pair": part.pairs, "fold": np.zeros(len(part.pairs), dtype=int), "label": part.labels}
    return known | {name: getattr(scores, name) for name in ("probability", "logit", "mu", "sigma")}


def _checks(shortlist: PairList, found: np.ndarray) -> list[dict[str, float]]:
    """What lists of a few sizes promise, and how many test edges they hold."""
    sizes = sorted({size for size in (100, 1000) if size < len(found)} | {len(found)})
    return [shortlist.promise(size) | {"found": int(found[:size].sum())} for size in sizes]
