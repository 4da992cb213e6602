"""The link task: one fit on one split of the edges, its calibration, and its shortlist."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from candor.baselines.links.heuristics import Heuristic, Score
from candor.contracts import FitContext, LinkMethod
from candor.datamodules.links.datamodule import LinkDataModule
from candor.datamodules.links.graph import LabelledPairs
from candor.evaluation.calibration import CALIBRATORS, PlattWithSigma, cross_fitted
from candor.evaluation.links import aupr, hard_negative_metrics, probability_metrics, ranking_metrics
from candor.evaluation.uncertainty import PairScores
from candor.models.links import GraphModel, shortlist_columns
from candor.models.shortlist import Shortlist, ShortlistOptions, make_shortlist
from candor.options import check_options
from candor.reporting.csv_files import columns_csv
from candor.reporting.records import Metrics
from candor.runner.settings import Settings
from candor.runner.task import Outcome, Task, prefixed

_HELD_OUT_SHARE = 0.1  # of the known edges; a twentieth is too few for the top 100


class LinkTask(Task):
    method: LinkMethod
    datamodule: LinkDataModule

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        options = check_options(ShortlistOptions.__init__, settings.shortlist or {"size": 0}, prefix="shortlist.")
        self.shortlist = ShortlistOptions(**options)

    @property
    def fits(self) -> int:
        return 1

    def run(self, index: int, context: FitContext) -> Outcome:
        split = self.datamodule.split
        scorer = self.reused.scorer if self.reused else self.method.fit(split.train, split.validation, context)
        validation, raw = (scorer.predict(split.train, part.pairs) for part in (split.validation, split.test))
        kinds = CALIBRATORS | ({"platt_with_sigma": PlattWithSigma} if validation.sigma.any() else {})
        calibrators = {name: kind.fit(validation, split.validation.labels) for name, kind in kinds.items()}
        model = GraphModel(scorer=scorer, graph=split.train, calibrator=calibrators[self._calibration])
        test = replace(raw, logit=model.calibrator(raw))
        cross = {name: cross_fitted(kind, validation, split.validation.labels) for name, kind in kinds.items()}
        metrics = prefixed("val", self._metrics(validation, cross, split.validation.labels))
        metrics |= prefixed("test", self._metrics(raw, {n: c(raw) for n, c in calibrators.items()}, split.test.labels))
        if split.hard_negatives is not None:
            hard = scorer.predict(split.train, split.hard_negatives.reshape(-1, 2)).logit
            links = raw.logit[split.test.labels == 1]
            metrics |= prefixed("test", hard_negative_metrics(links, hard.reshape(len(links), -1)))
        predictions = {
            "pair": split.test.pairs,
            "fold": np.zeros(len(test.logit), dtype=int),
            "label": split.test.labels,
            "probability": test.probability,
            "logit": test.logit,
            "mu": test.mu,
            "sigma": test.sigma,
        }
        outcome = Outcome(metrics=metrics, predictions=predictions, model=model)
        if self.datamodule.inputs:
            outcome.findings["heuristic"] = self._best_heuristic()
        if self.shortlist.size:
            self._add_shortlist(outcome, context)
        return outcome if self.settings.save_model else replace(outcome, model=None)

    def describe(self) -> list[str]:
        return self.datamodule.remarks

    def _best_heuristic(self) -> dict[str, Any]:
        """Chosen on the validation pairs, and measured on the test pairs."""
        split = self.datamodule.split

        def measure(name: Any, pairs: LabelledPairs) -> float:
            return aupr(Heuristic(score=name).values(split.train, pairs.pairs), pairs.labels)

        best = max(get_args(Score), key=lambda name: measure(name, split.validation))
        return {"name": best, "aupr": measure(best, split.test)}

    @property
    def _calibration(self) -> str:
        return self.settings.calibration or "none"

    def _metrics(self, scores: PairScores, calibrated: dict[str, np.ndarray], labels: np.ndarray) -> Metrics:
        """Pairs are ranked on their raw scores, since isotonic calibration ties them."""
        metrics: Metrics = dict(ranking_metrics(scores.logit, labels))
        for name, logits in calibrated.items():
            measured = probability_metrics(logits, labels)
            metrics |= prefixed(name, measured) | (measured if name == self._calibration else {})
        return metrics

    def _add_shortlist(self, outcome: Outcome, context: FitContext) -> None:
        """On a benchmark the test edges play the missing links, so a second fit gives up other edges instead."""
        split = self.datamodule.split
        known = split.train.plus(split.validation.positives)
        if self.datamodule.benchmark:
            count = min(max(1, round(_HELD_OUT_SHARE * len(known.edges))), len(split.train.edges) // 2)
            numbers = np.random.default_rng(context.seed).permutation(len(split.train.edges))[:count]
            seen, held_out = split.train.without(numbers), split.train.edges[numbers]
            scorer = self.method.fit(seen, split.validation, replace(context.within("shortlist"), notes={}))
        else:
            seen, held_out, scorer = split.train, split.test.positives, outcome.model.scorer
            known = known.plus(held_out)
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
        outcome.files["links.csv"] = columns_csv(columns)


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
