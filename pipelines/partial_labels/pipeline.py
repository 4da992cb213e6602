"""The partial-label pipeline: one fit for each fold, and one on all rows if the model is to be kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np

from candor.baselines.partial_labels.majority import Majority
from candor.contracts import Classifier, FitContext, PartialLabelMethod, takes_pictures
from candor.datamodules.partial_labels.datamodule import Fold, PartialLabelDataModule
from candor.errors import CandorError, Notice, listed, refusal, warning
from candor.evaluation.blocks import LARGE, by_rows
from candor.evaluation.chance import label_chance
from candor.evaluation.partial_labels import partial_label_metrics
from candor.labels.classical import ClassicalMethod
from candor.labels.likelihood import Likelihood
from candor.labels.options import ResolveOptions
from candor.labels.resolution import resolve
from candor.labels.supervision import training_rows
from candor.lightning_modules.partial_labels.finetuning import FineTuning
from candor.lightning_modules.partial_labels.method import DeepPartialLabels, OnTrueLabels
from candor.models.classifiers import OnPixels
from candor.models.labels import LabelModel
from candor.pipelines.partial_labels import probes
from candor.pipelines.partial_labels.checking import add_rows_to_check
from candor.pipelines.partial_labels.diagnosis import diagnosis
from candor.pipelines.partial_labels.doubts import add_doubtful_rows
from candor.pipelines.partial_labels.resolving import add_resolved_labels
from candor.pipelines.partial_labels.shares import add_class_shares
from candor.pipelines.partial_labels.unchanged import fit_inputs, stored_fold
from candor.pipelines.pipeline import EarlierRun, Pipeline, Result, prefixed
from candor.reporting.records import Metrics
from candor.tabular.data import UNKNOWN, CandidateRows, LabelData
from candor.tabular.inputs import width_of
from candor.tabular.pixels.pictures import Pictures
from candor.tabular.tuning import TunableRows

_PREDICTS_NAN = (
    "The fit of fold {fold} predicts NaN for {rows}. Lower `method.optimizer.lr`, or correct features that are very "
    "large."
)
_NEEDS_LABELS = Notice(
    "`method=supervised` needs a true label for every row. Choose another method.",
    python="Supervised needs labels= for every row. Choose another method.",
)


@dataclass(kw_only=True, eq=False)
class PartialLabelPipeline(Pipeline):
    method: PartialLabelMethod
    datamodule: PartialLabelDataModule
    probe: Literal["generalization", "simplicity"] | None = None
    cross_validate: bool = True  # without it there is only the fit on all rows, uncalibrated
    resolve: ResolveOptions = field(default_factory=ResolveOptions)
    writes_pages: bool = True
    tuning_trainer: dict[str, Any] = field(default_factory=dict)  # for fine-tuning, if the method has no `trainer`

    works_in_rounds: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if takes_pictures(self.method):
            self.datamodule.read_pixels()

    @property
    def trainer(self) -> dict[str, Any]:
        return super().trainer or self.tuning_trainer

    @property
    def fit_names(self) -> dict[int, str]:
        if self.datamodule.has_one_split:
            return {0: "fit"}
        folds = self.datamodule.folds_run
        names = {fold: f"fold_{fold + 1}" for fold in range(folds) if self.cross_validate}
        return names | ({folds: "all_rows"} if self.save_model or self.datamodule.has_unlabelled_rows else {})

    def run(self, index: int, context: FitContext) -> Result:
        if index == self.datamodule.folds_run:
            return Result(metrics={}, predictions={}, model=self._model(context))
        fold = self.datamodule.split(index)
        data = self.datamodule.data.filled_from(fold.train)
        if self.probe and not isinstance(data.rows.features, np.ndarray):
            raise refusal("`probe` needs rows of numbers, and these are read by the network itself. Leave it out.")
        classifier = self._fit(index, data, fold, context)
        self._probe(classifier, data, fold, replace(context, callbacks=()))
        predict = partial(by_rows, classifier.predict_proba, width=len(data.classes))
        parts = {part: rows for part, rows in (("val", fold.validation), ("test", fold.test)) if len(rows)}
        result = self._measured(
            index, {part: (rows, predict(data.rows.features[rows])) for part, rows in parts.items()}
        )
        return replace(result, model=self._with_reading(classifier)) if self.datamodule.has_one_split else result

    def _measured(self, index: int, parts: dict[str, tuple[np.ndarray, np.ndarray]]) -> Result:
        """From the rows of each part, and their probabilities."""
        data, predictions = self.datamodule.data, {}
        metrics: Metrics = {}
        for part, (rows, probabilities) in parts.items():
            if not np.isfinite(probabilities).all():
                unusable = data.kept[rows[~np.isfinite(probabilities).all(axis=1)]] + 1
                raise refusal(_PREDICTS_NAN, fold=index + 1, rows=listed(unusable, "row"))
            without_class = int((data.truth != data.labels)[rows].sum())
            sets, labels = data.rows.candidates[rows], data.labels[rows]
            measured = partial_label_metrics(probabilities, sets, labels, without_class=without_class)
            metrics |= prefixed(part, measured)
            is_large = data.rows.candidates.size > LARGE
            predictions[part] = {
                "row": rows,
                "fold": np.full(len(rows), index),
                "probability": probabilities.astype(np.float32) if is_large else probabilities,
                "candidates": sets,
                "label": labels,
            }
        return Result(metrics=metrics, predictions=predictions["test"], validation=predictions.get("val", {}))

    def restore(self, index: int, earlier: EarlierRun, context: FitContext) -> Result:
        if index == self.datamodule.folds_run:
            return Result(metrics={}, predictions={}, model=self._with_reading(earlier.model.classifier))
        result = self._measured(index, stored_fold(earlier.record, index))
        return replace(result, notes=earlier.record.notes[index], curves=earlier.record.curves()[index])

    def regraded(self, index: int, earlier: Result) -> Result:
        """Like `restore`, for a fit that is still in memory."""
        if index == self.datamodule.folds_run:
            return replace(earlier, model=self._with_reading(earlier.model.classifier))
        stored = {"val": earlier.validation, "test": earlier.predictions}
        parts = {name: (part["row"], part["probability"]) for name, part in stored.items() if part}
        return replace(self._measured(index, parts), notes=earlier.notes, curves=earlier.curves)

    def fit_inputs(self) -> dict[int, str]:
        if self.probe or isinstance(self.method, OnTrueLabels) or not self.datamodule.is_own:
            return {}
        last, everything = self.datamodule.folds_run, self._all_rows(holding_out=False)
        folds = {index: everything if index == last else self.datamodule.split(index) for index in self.fit_names}
        return fit_inputs(self.datamodule.data, folds, self.resolve)

    def counts(self) -> str:
        datamodule = self.datamodule
        split = (
            f"with {len(datamodule.split(0).test):,} to test"
            if datamodule.has_one_split
            else f"in {datamodule.folds} folds"
        )
        return f"{datamodule.data.sizes}, {split}."

    def describe(self) -> list[str]:
        if not self.datamodule.is_own:
            return []
        lines = [*self.datamodule.data.notices, *diagnosis(self.datamodule.data)]
        if self.datamodule.folds_run < self.datamodule.folds:
            lines.append(warning("Only some folds run, so no resolved.csv is written. Leave out `dataset.max_folds`."))
        if self.datamodule.data.votes is None and self.resolve.aggregator != ResolveOptions().aggregator:
            lines.append(warning("The data holds no votes, so `resolve.aggregator` has no effect."))
        return lines

    def finish(self, results: Sequence[Result]) -> Result:
        result, data = super().finish(results), self.datamodule.data
        if (tested := result.predictions) and data.rows.features.size:
            groups = None if data.groups is None else data.groups[tested["row"]]
            predicted = tested["probability"].argmax(axis=1)
            result.findings["chance"] = label_chance(predicted, data.favourites[tested["row"]], tested["label"], groups)
            if data.votes:
                hits = data.favourites[tested["row"], predicted]
                result.findings["chance"]["majority_rate"] = float(hits.mean())
        if self.datamodule.is_own and self.cross_validate and self.datamodule.folds_run == self.datamodule.folds:
            self._resolve(result, data)
            result.findings["fit_inputs"] = list(self.fit_inputs().values())
        elif data.votes and result.model is not None:
            likelihood = Likelihood(vote_model=self.resolve.chosen_aggregator.fit_alone(data.votes))
            result.model = replace(result.model, likelihood=likelihood)
        return result if self.save_model else replace(result, model=None)

    def _resolve(self, result: Result, data: LabelData) -> None:
        """Add the resolved labels to a finished cross-validation, and their calibration to its model."""
        predictions, rows = result.predictions, result.predictions["row"]
        whole, probabilities, places = data.whole, predictions["probability"][np.argsort(rows)], rows
        if data.unlabelled is not None:  # no fit has seen those rows, so the last fit may predict them
            is_aside, labelled = data.unlabelled.is_aside, probabilities
            probabilities = np.empty(whole.rows.candidates.shape, dtype=labelled.dtype)
            predict, features = result.model.classifier.predict_proba, whole.rows.features[is_aside]
            probabilities[is_aside] = by_rows(predict, features, width=len(data.classes))
            probabilities[~is_aside], places = labelled, np.flatnonzero(~is_aside)[rows]
        resolution = resolve(whole, probabilities, self.resolve)
        add_resolved_labels(result, whole, resolution, self.resolve)
        add_doubtful_rows(result, whole, page=self.writes_pages)
        add_class_shares(result, whole, resolution)
        page_name = self.dataset_name if self.writes_pages else None
        add_rows_to_check(result, whole, resolution, self.resolve, seed=self.seed, page_name=page_name)
        predictions["resolved_probability"] = resolution.probabilities[places]
        if result.model is None:
            return
        result.model = replace(
            result.model,
            temperatures=resolution.temperatures,
            likelihood=resolution.likelihood,
            correction=resolution.correction,
        )
        del resolution, probabilities  # with thousands of classes, each such matrix is hundreds of megabytes
        predictions["saved_model_probability"] = result.model.within_sets(
            data.rows.features[rows], predictions["candidates"], data.votes and data.votes.take(rows)
        )

    def _model(self, context: FitContext) -> LabelModel:
        """Fitted on all rows, less the validation share if something may be watching that."""
        fold = self._all_rows(holding_out=self.datamodule.validation_share > 0 and self._may_watch_validation(context))
        return self._with_reading(self._fit(self.datamodule.folds_run, self.datamodule.data, fold, context))

    def _all_rows(self, *, holding_out: bool) -> Fold:
        everything = np.arange(len(self.datamodule.data.rows))
        return self.datamodule.split_without_test() if holding_out else Fold(everything, everything[:0], everything[:0])

    def _with_reading(self, classifier: Classifier) -> LabelModel:
        data = self.datamodule.data
        return LabelModel(
            classifier=classifier,
            leaves=data.leaves,
            classes=data.classes,
            features=width_of(data.rows.features),
            encoding=data.encoding,
            medians=data.medians,
            columns=data.columns,
            schema=data.schema,
            reading=data.reading,
            candidate_separator=getattr(self.datamodule, "candidate_separator", None),
        )

    def _may_watch_validation(self, context: FitContext) -> bool:
        is_tuned = isinstance(self.datamodule.data.rows.features, TunableRows)
        if isinstance(self.method, ClassicalMethod | Majority) and not is_tuned:  # no Trainer, and so no callback
            return False
        own_callbacks = self.trainer.get("callbacks")
        monitor = getattr(getattr(self.method, "optimizer", None), "monitor", "")
        return bool(context.callbacks or own_callbacks) or monitor.startswith("val")

    def _fit(self, index: int, data: LabelData, fold: Fold, context: FitContext) -> Classifier:
        """The method, its context and its data module are all given the same rows, and only verified labels."""
        count = len(fold.train)
        shown = data.unlabelled_part(np.concatenate([fold.train, fold.validation]))
        if is_flattened := isinstance(shown.rows.features, Pictures) and not takes_pictures(self.method):
            shown = replace(shown, rows=replace(shown.rows, features=shown.rows.features.flattened()))
        rows, validation = (shown.rows.take(part) for part in (np.s_[:count], np.s_[count:]))
        rows = training_rows(rows, fold.train, data, self.resolve, seed=context.seed, is_own=self.datamodule.is_own)
        if not rows.features.size:
            return Majority().fit(rows, context)
        shown.rows.candidates[:count] = rows.candidates
        if isinstance(self.method, OnTrueLabels):
            if (data.labels[fold.train] == UNKNOWN).any():
                raise CandorError(_NEEDS_LABELS)
            rows = CandidateRows(rows.features, data.labels[fold.train, None] == np.arange(len(data.classes)))
        datamodule = self.datamodule.holding(shown, training_rows=count, fold=index)
        method = FineTuning(self.method, self.trainer) if isinstance(rows.features, TunableRows) else self.method
        classifier = method.fit(rows, replace(context, validation=validation or None, datamodule=datamodule))
        return OnPixels(classifier=classifier) if is_flattened else classifier

    def _probe(self, classifier: Classifier, data: LabelData, fold: Fold, context: FitContext) -> None:
        if self.probe == "simplicity":
            context.notes["simplicity"] = probes.simplicity(self.method, classifier, data, fold, context)
        elif self.probe == "generalization":
            context.notes["training"] = probes.training_risks(classifier, data.rows.take(fold.train))
            if self.datamodule.train_share == 1 and isinstance(self.method, DeepPartialLabels):
                context.notes["capacity"] = probes.capacity(self.method, data, fold, context)
