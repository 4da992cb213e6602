"""The link pipeline: one fit on one split of the edges, its calibration, and its shortlist."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from candor.baselines.links.heuristics import Heuristic, Score
from candor.contracts import FitContext, LinkMethod, LinkModel
from candor.datamodules.links.datamodule import LinkDataModule
from candor.evaluation.calibration import CALIBRATORS, PlattWithSigma, cross_fitted
from candor.evaluation.chance import aupr_margin, link_chance
from candor.evaluation.links import aupr, hard_negative_metrics, probability_metrics, ranking_metrics
from candor.evaluation.uncertainty import PairScores
from candor.graphs.bipartite import with_its_own_sides
from candor.graphs.graph import Graph, LabelledPairs
from candor.models.links import GraphModel, shortlist_columns
from candor.models.shortlist import Shortlist, ShortlistOptions
from candor.pipelines.links import shift
from candor.pipelines.links.shortlisting import make_shortlist
from candor.pipelines.pipeline import Outcome, Pipeline, prefixed
from candor.reporting.records import Metrics, Record

_HELD_OUT_SHARE = 0.1  # of the known edges; a twentieth is too few for the top 100
_ENOUGH_TO_CHOOSE = 20_000  # pairs
_NOT_OF_THE_FIT = ("shortlist", "risk_curves")  # among the notes


@dataclass(kw_only=True, eq=False)
class LinkPipeline(Pipeline):
    method: LinkMethod
    datamodule: LinkDataModule
    calibration: Literal["none", "temperature", "platt", "isotonic"] = "none"
    shortlist: ShortlistOptions = field(default_factory=lambda: ShortlistOptions(size=0))
    probe: Literal["shift"] | None = None
    reused: tuple[GraphModel, Record] | None = field(default=None, init=False)

    can_reuse = True

    @property
    def fit_names(self) -> dict[int, str]:
        return {0: "fit"}

    def reuse(self, model: GraphModel, record: Record) -> None:
        self.reused = model, record

    def run(self, index: int, context: FitContext) -> Outcome:
        split = self.datamodule.split
        scorer = self.reused[0].scorer if self.reused else self._fit(split.train, split.validation, context)
        validation, raw = (scorer.predict(split.train, part.pairs) for part in (split.validation, split.test))
        kinds = CALIBRATORS | ({"platt_with_sigma": PlattWithSigma} if validation.sigma.any() else {})
        calibrators = {name: kind.fit(validation, split.validation.labels) for name, kind in kinds.items()}
        calibrator, encoding = calibrators[self.calibration], self.datamodule.node_encoding
        model = GraphModel(scorer=scorer, graph=split.train, calibrator=calibrator, encoding=encoding)
        test = replace(raw, logit=model.calibrator(raw))
        cross = {name: cross_fitted(kind, validation, split.validation.labels) for name, kind in kinds.items()}
        metrics = prefixed("val", self._metrics(validation, cross, split.validation.labels))
        metrics |= prefixed("test", self._metrics(raw, {n: c(raw) for n, c in calibrators.items()}, split.test.labels))
        if split.hard_negatives is not None:
            hard = scorer.predict(split.train, split.hard_negatives.reshape(-1, 2)).logit
            links = raw.logit[split.test.labels == 1]
            metrics |= prefixed("test", hard_negative_metrics(links, hard.reshape(len(links), -1)))
        outcome = Outcome(
            metrics=metrics,
            predictions=_columns(split.test, test),
            validation=_columns(split.validation, replace(validation, logit=cross[self.calibration])),
            model=model,
        )
        if self.reused:
            _, record = self.reused
            outcome.curves = record.curves()[0]
            outcome.notes = {key: note for key, note in record.notes[0].items() if key not in _NOT_OF_THE_FIT}
        outcome.findings["chance"] = link_chance(raw.logit, split.test.labels)
        if self.datamodule.is_own:
            outcome.findings["heuristic"] = self._best_heuristic(raw.logit)
        if self.probe == "shift":
            self._add_shifts(outcome, scorer, context)
        if self.shortlist.size:
            self._add_shortlist(outcome, context)
        return outcome if self.save_model else replace(outcome, model=None)

    def describe(self) -> list[str]:
        return self.datamodule.remarks

    def _fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> LinkModel:
        """The method and its data module are given the same edges, and no test pair."""
        return self.method.fit(
            graph, validation, replace(context, datamodule=self.datamodule.holding(graph, validation))
        )

    def _best_heuristic(self, ours: np.ndarray) -> dict[str, Any]:
        """Chosen on the validation pairs, and measured beside the model's scores for the test pairs."""
        split = self.datamodule.split
        some = np.s_[:: 1 + len(split.validation.labels) // _ENOUGH_TO_CHOOSE]
        pairs, labels = split.validation.pairs[some], split.validation.labels[some]
        rules = [Heuristic(score=name) for name in get_args(Score)]
        best = max(rules, key=lambda rule: aupr(rule.values(split.train, pairs), labels))
        theirs, labels = best.values(split.train, split.test.pairs), split.test.labels
        return {"name": best.score, "aupr": aupr(theirs, labels), "margin": aupr_margin(ours, theirs, labels)}

    def _metrics(self, scores: PairScores, calibrated: dict[str, np.ndarray], labels: np.ndarray) -> Metrics:
        """Pairs are ranked on their raw scores, since isotonic calibration ties them."""
        metrics: Metrics = dict(ranking_metrics(scores.logit, labels))
        for name, logits in calibrated.items():
            measured = probability_metrics(logits, labels)
            metrics |= prefixed(name, measured) | (measured if name == self.calibration else {})
        return metrics

    def _add_shifts(self, outcome: Outcome, scorer: LinkModel, context: FitContext) -> None:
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

    def _add_shortlist(self, outcome: Outcome, context: FitContext) -> None:
        """On a benchmark the test edges play the missing links, so a second fit gives up other edges instead."""
        split = self.datamodule.split
        known = with_its_own_sides(split.train.plus(split.validation.positives))
        if self.datamodule.benchmark:
            count = min(max(1, round(_HELD_OUT_SHARE * len(known.edges))), len(split.train.edges) // 2)
            numbers = np.random.default_rng(context.seed).permutation(len(split.train.edges))[:count]
            seen, held_out = with_its_own_sides(split.train.without(numbers)), split.train.edges[numbers]
            scorer = self._fit(seen, split.validation, replace(context.within("shortlist"), notes={}))
        else:
            seen, held_out, scorer = split.train, split.test.positives, outcome.model.scorer
            known = with_its_own_sides(known.plus(held_out))
        shortlist = make_shortlist(
            scorer,
            seen=seen,
            known=known,
            held_out=held_out,
            excluded=self.datamodule.excluded,
            options=self.shortlist,
            seed=context.seed,
        )
        own_fit = scorer if self.datamodule.benchmark else None
        outcome.model = replace(outcome.model, known=known, shortlist=shortlist, shortlist_scorer=own_fit)
        columns = shortlist_columns(shortlist, known)
        context.notes["shortlist"] = shortlist.summary()
        outcome.predictions |= {"shortlist_pair": shortlist.pairs, "shortlist_probability": shortlist.probability}
        if self.datamodule.benchmark:
            found = known.with_edges(split.test.positives).has_edges(shortlist.pairs)
            outcome.predictions["shortlist_found"] = columns["is_test_edge"] = found
            context.notes["shortlist"]["checks"] = _checks(shortlist, found)
        outcome.add_table("links.csv", columns)


def _columns(part: LabelledPairs, scores: PairScores) -> dict[str, np.ndarray]:
    known = {"pair": part.pairs, "fold": np.zeros(len(part.pairs), dtype=int), "label": part.labels}
    return known | {name: getattr(scores, name) for name in ("probability", "logit", "mu", "sigma")}


def _checks(shortlist: Shortlist, found: np.ndarray) -> list[dict[str, float]]:
    """What lists of a few sizes promise, and how many test edges they hold."""
    sizes = sorted({size for size in (100, 1000) if size < len(found)} | {len(found)})
    return [
        {
            "size": size,
            "promised": float(replace(shortlist, pairs=shortlist.pairs[:size]).probability.sum()),
            "at_least": shortlist.held_out.at_least(size, shortlist.missing()),
            "found": int(found[:size].sum()),
        }
        for size in sizes
    ]
