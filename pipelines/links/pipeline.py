"""The link pipeline: one fit on one split of the edges, its metrics, and the recommendations of its task."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from candor.contracts import FitContext, LinkMethod, LinkModel
from candor.datamodules.links.datamodule import LinkDataModule
from candor.errors import refusal
from candor.evaluation.chance import link_chance
from candor.evaluation.links import hard_negative_metrics, probability_metrics, ranking_metrics, right_way_round
from candor.evaluation.uncertainty import PairScores
from candor.graphs.graph import LabelledPairs
from candor.models.link_tables import list_table
from candor.models.links import GraphModel
from candor.models.shortlist import ShortlistOptions
from candor.pipelines.links import shift
from candor.pipelines.links.top import TopOfTheList
from candor.pipelines.pipeline import EarlierRun, Pipeline, Result, prefixed
from candor.ranking.calibration import CALIBRATORS, Calibrator, PlattWithSigma, cross_fitted
from candor.ranking.heuristics import Formula
from candor.ranking.linear_stack import StackModel
from candor.ranking.recommender import Recommender
from candor.ranking.retrieval import Retriever
from candor.ranking.tasks import LinkTask, further_fit
from candor.reporting.records import Metrics
from candor.runtime.stages import stage

_NOT_OF_THE_FIT = ("shortlist", "forecast", "risk_curves")  # among the notes


@dataclass(kw_only=True, eq=False)
class LinkPipeline(Pipeline):
    method: LinkMethod
    datamodule: LinkDataModule
    calibration: Literal["none", "temperature", "platt", "isotonic"] = "none"
    shortlist: ShortlistOptions = field(default_factory=lambda: ShortlistOptions(size=0))
    probe: Literal["shift"] | None = None

    is_distributable: ClassVar[bool] = False

    @property
    def fit_names(self) -> dict[int, str]:
        return {0: "fit"}

    def describe(self) -> list[str]:
        return self.datamodule.notices

    def counts(self) -> str:
        graph = self.datamodule.graph
        features = 0 if graph.features is None else graph.features.shape[1]
        return f"{graph.num_nodes:,} nodes, {len(graph.edges):,} edges and {features:,} node features."

    def run(self, index: int, context: FitContext) -> Result:
        task, split, context = self._task(), self.datamodule.split, self._for_the_list(context)
        return self._result(task, task.fit(split.train, split.validation, context), context)

    def restore(self, index: int, earlier: EarlierRun, context: FitContext) -> Result:
        before, context = earlier.record.config.get("shortlist") or {}, self._for_the_list(context)
        is_another_list = context.per_node != (before.get("size") != 0 and before.get("per_node", False))
        if is_another_list and getattr(self.method, "fits_for_the_list", False):
            return self.run(index, context)
        result = self._result(self._task(), earlier.model.scorer, context)
        notes = {key: note for key, note in earlier.record.notes[0].items() if key not in _NOT_OF_THE_FIT}
        return replace(result, notes=notes, curves=earlier.record.curves()[0])

    def _for_the_list(self, context: FitContext) -> FitContext:
        return replace(context, per_node=self.shortlist.size > 0 and self.shortlist.per_node)

    def _result(self, task: LinkTask, scorer: LinkModel, context: FitContext) -> Result:
        data = self.datamodule
        result, calibrator, test_logits = self._evaluate(scorer)
        retriever = task.retriever(scorer, data.split.train, context)
        winner = _measure_the_top(result, task, scorer, retriever, test_logits, context)
        if self.probe == "shift":
            self._add_shifts(result, task, scorer, context)
        model = GraphModel(
            scorer=scorer,
            graph=task.graph,
            calibrator=calibrator,
            encoding=data.node_encoding,
            plain_features=data.node_encoding is None and data.graph.features is not None,
            reading=data.reading,
            schema=data.schema,
            weighting=data.weighting,
        )
        if winner is not None:  # a heuristic takes the method's place
            task, scorer = replace(task, method=winner), winner
            retriever = task.retriever(winner, data.split.train, context)
        if self.shortlist.size:
            model = replace(model, recommender=task.recommender(scorer, retriever, context))
            _add_lists(result, task, model.recommender)
        return replace(result, model=model) if self.save_model else result

    def _task(self) -> LinkTask:
        graph = self.datamodule.graph
        if graph.directed and not getattr(self.method, "takes_direction", False):
            raise refusal(
                "This method cannot tell (u, v) from (v, u). For a directed graph use eduq_plus, vanilla, an "
                "anchored variant, heuristic_stack or a heuristic; or leave out `dataset.directed`."
            )
        if self.probe and (graph.directed or graph.history is not None):
            raise refusal("`probe=shift` needs an undirected graph without timestamps. Remove that option.")
        return self.shortlist.task(self.method, self.datamodule)

    def _evaluate(self, scorer: LinkModel) -> tuple[Result, Calibrator, np.ndarray]:
        """On the held-out pairs. Also returns the chosen calibrator, and the raw logits of the test pairs."""
        split = self.datamodule.split
        both = scorer.predict(split.train, np.concatenate([split.validation.pairs, split.test.pairs]))
        validation, test = map(both.take, np.split(np.arange(len(both.logit)), [len(split.validation.pairs)]))
        kinds = CALIBRATORS | ({"platt_with_sigma": PlattWithSigma} if validation.sigma.any() else {})
        calibrators = {name: kind.fit(validation, split.validation.labels) for name, kind in kinds.items()}
        on_validation = {name: cross_fitted(kind, validation, split.validation.labels) for name, kind in kinds.items()}
        on_test = {name: calibrator(test) for name, calibrator in calibrators.items()}
        metrics = prefixed("val", self._metrics(validation, on_validation, split.validation.labels))
        metrics |= prefixed("test", self._metrics(test, on_test, split.test.labels))
        links = test.logit[split.test.labels == 1]
        if split.hard_negatives is not None:
            hard = scorer.predict(split.train, split.hard_negatives.reshape(-1, 2)).logit
            metrics |= prefixed("test", hard_negative_metrics(links, hard.reshape(len(links), -1)))
        if split.train.directed:
            is_one_way = ~self.datamodule.graph.has_edges(reverse := split.test.positives[:, ::-1])
            backward = scorer.predict(split.train, reverse.copy()).logit
            metrics["test/right_way_round"] = right_way_round(links[is_one_way], backward[is_one_way])
        result = Result(
            metrics=metrics,
            predictions=_columns(split.test, replace(test, logit=on_test[self.calibration])),
            validation=_columns(split.validation, replace(validation, logit=on_validation[self.calibration])),
            findings={"chance": link_chance(test.logit, split.test.labels)},
        )
        return result, calibrators[self.calibration], test.logit

    def _metrics(self, scores: PairScores, calibrated: dict[str, np.ndarray], labels: np.ndarray) -> Metrics:
        """Pairs are ranked on their raw scores, since isotonic calibration ties them."""
        metrics: Metrics = dict(ranking_metrics(scores.logit, labels))
        for name, logits in calibrated.items():
            measured = probability_metrics(logits, labels)
            metrics |= prefixed(name, measured) | (measured if name == self.calibration else {})
        return metrics

    @stage("Measuring under shift")
    def _add_shifts(self, result: Result, task: LinkTask, scorer: LinkModel, context: FitContext) -> None:
        """The seed picks the unseen class. Without features, a model has no way to take in a new node."""
        split = self.datamodule.split
        conditions = list(shift.conditions(scorer, split, seed=context.seed))
        if split.train.features is not None and (classes := self.datamodule.node_classes()) is not None:
            fit = partial(task.fit, context=further_fit(context, "unseen class"))
            if unseen := shift.unseen_class(fit, split, classes == self.seed % (classes.max() + 1)):
                conditions.append(unseen)
        curves = context.notes["risk_curves"] = {}
        for condition in conditions:
            metrics, curves[condition.name] = shift.measure(condition, split.test.labels, calibration=self.calibration)
            result.metrics |= metrics


@stage("Measuring the top of the list")
def _measure_the_top(
    result: Result, task: LinkTask, scorer: LinkModel, retriever: Retriever, logits: np.ndarray, context: FitContext
) -> Formula | None:
    """`logits` are those of the test pairs. Returns the heuristic that is to make the list, if one is."""
    retrievers, has_rivals = [retriever], task.data.is_own and task.compares_on_validation
    if has_rivals and task.all_pairs and isinstance(scorer, StackModel | Formula):  # it retrieves for itself
        retrievers.insert(0, task.retriever(None, task.data.split.train, context))
    top = TopOfTheList(task, scorer, retrievers)
    result.metrics |= top.metrics(top.logits)
    if not has_rivals:
        return None
    heuristic, finding = top.best_heuristic(logits)
    result.findings["heuristic"] = finding
    return heuristic if finding["makes_the_list"] else None


def _add_lists(result: Result, task: LinkTask, recommender: Recommender) -> None:
    """Where the true links are known, a column marks them."""
    lists = [("shortlist", "links.csv", recommender.listed), ("repeats", "repeats.csv", recommender.listed_repeats)]
    for name, file, listed in lists:
        if listed is None:
            continue
        result.predictions |= {f"{name}_pair": listed.pairs, f"{name}_probability": listed.probability}
        marks = {}
        if (links := task.true_links) is not None:
            found = recommender.graph.with_edges(links).has_edges(listed.pairs)
            result.predictions[f"{name}_found"] = marks[task.truth_column] = found
        result.add_table(file, list_table(recommender, listed, marks).columns)


def _columns(part: LabelledPairs, scores: PairScores) -> dict[str, np.ndarray]:
    known = {"pair": part.pairs, "fold": np.zeros(len(part.pairs), dtype=int), "label": part.labels}
    return known | {name: getattr(scores, name) for name in ("probability", "logit", "mu", "sigma")}
