"""The partial-label pipeline: one fit for each fold, and one on all rows if the model is to be kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from candor.baselines.partial_labels.base import ClassicalMethod
from candor.baselines.partial_labels.majority import Majority
from candor.contracts import Classifier, FitContext, PartialLabelMethod
from candor.datamodules.partial_labels.datamodule import Fold, PartialLabelDataModule
from candor.errors import CandorError, Caution, listed
from candor.evaluation.blocks import LARGE, by_rows
from candor.evaluation.chance import label_chance
from candor.evaluation.partial_labels import partial_label_metrics
from candor.lightning_modules.partial_labels.method import DeepPartialLabels, Supervised
from candor.models.labels import LabelModel
from candor.pipelines.partial_labels import probes
from candor.pipelines.partial_labels.diagnosis import diagnosis
from candor.pipelines.partial_labels.resolving import resolve
from candor.pipelines.pipeline import Outcome, Pipeline, prefixed
from candor.readers.partial_labels.rows import UNKNOWN, CandidateRows, PartialLabelData
from candor.reporting.records import Metrics


@dataclass(kw_only=True, eq=False)
class PartialLabelPipeline(Pipeline):
    method: PartialLabelMethod
    datamodule: PartialLabelDataModule
    probe: Literal["generalization", "simplicity"] | None = None
    cross_validate: bool = True  # without it there is only the fit on all rows, uncalibrated

    @property
    def fit_names(self) -> dict[int, str]:
        folds = self.datamodule.folds_run
        names = {fold: f"fold_{fold + 1}" for fold in range(folds) if self.cross_validate}
        return names | ({folds: "all_rows"} if self.save_model else {})

    def run(self, index: int, context: FitContext) -> Outcome:
        if index == self.datamodule.folds_run:
            return Outcome(metrics={}, predictions={}, model=self._model(context))
        fold = self.datamodule.split(index)
        data = self.datamodule.data.filled_from(fold.train)
        classifier = self._fit(index, data, fold, context)
        self._probe(classifier, data, fold, replace(context, callbacks=()))
        metrics: Metrics = {}
        predictions = {}
        for part, rows in (("val", fold.validation), ("test", fold.test)):
            if len(rows):
                probabilities = by_rows(classifier.predict_proba, data.rows.features[rows], width=len(data.classes))
                if not np.isfinite(probabilities).all():
                    unusable = data.kept[rows[~np.isfinite(probabilities).all(axis=1)]] + 1
                    raise CandorError(
                        f"The fit of fold {index + 1} predicts NaN for {listed(unusable, 'row')}. Lower "
                        "method.optimizer.lr, or correct features that are very large."
                    )
                measured = partial_label_metrics(probabilities, data.rows.candidates[rows], data.labels[rows])
                metrics |= prefixed(part, measured)
                is_large = data.rows.candidates.size > LARGE
                predictions[part] = {
                    "row": rows,
                    "fold": np.full(len(rows), index),
                    "probability": probabilities.astype(np.float32) if is_large else probabilities,
                    "candidates": data.rows.candidates[rows],
                    "label": data.labels[rows],
                }
        return Outcome(metrics=metrics, predictions=predictions["test"], validation=predictions.get("val", {}))

    def describe(self) -> list[str]:
        if not self.datamodule.is_own:
            return []
        lines = [*self.datamodule.data.remarks, *diagnosis(self.datamodule.data)]
        if self.datamodule.folds_run < self.datamodule.folds:
            lines.append(Caution("Only some folds run, so no resolved.csv is written. Leave out dataset.max_folds."))
        return lines

    def finish(self, outcomes: Sequence[Outcome]) -> Outcome:
        outcome, groups = super().finish(outcomes), self.datamodule.data.groups
        if tested := outcome.predictions:
            groups = None if groups is None else groups[tested["row"]]
            predicted = tested["probability"].argmax(axis=1)
            outcome.findings["chance"] = label_chance(predicted, tested["candidates"], tested["label"], groups)
        if self.datamodule.is_own and self.cross_validate and self.datamodule.folds_run == self.datamodule.folds:
            resolve(self.datamodule.data, outcome, seed=self.seed)
        return outcome

    def _model(self, context: FitContext) -> LabelModel:
        """Fitted on all rows, less the validation share if something may be watching that."""
        data, everything = self.datamodule.data, np.arange(len(self.datamodule.data.rows))
        held_out = self.datamodule.validation_share > 0 and self._may_watch_validation(context)
        fold = self.datamodule.split_without_test() if held_out else Fold(everything, everything[:0], everything[:0])
        return LabelModel(
            classifier=self._fit(self.datamodule.folds_run, data, fold, context),
            classes=data.classes,
            features=data.rows.features.shape[1],
            encoding=data.encoding,
            medians=data.medians,
            columns=data.columns,
            candidate_separator=getattr(self.datamodule, "candidate_separator", None),
        )

    def _may_watch_validation(self, context: FitContext) -> bool:
        if isinstance(self.method, ClassicalMethod | Majority):  # no Trainer, and so no callback
            return False
        own_callbacks = (getattr(self.method, "trainer", None) or {}).get("callbacks")
        monitor = getattr(getattr(self.method, "optimizer", None), "monitor", "")
        return bool(context.callbacks or own_callbacks) or monitor.startswith("val")

    def _fit(self, index: int, data: PartialLabelData, fold: Fold, context: FitContext) -> Classifier:
        """The method, its context and its data module are all given the same rows, and no true label."""
        count = len(fold.train)
        shown = data.unlabelled_part(np.concatenate([fold.train, fold.validation]))
        rows, validation = (shown.rows.take(part) for part in (np.s_[:count], np.s_[count:]))
        if isinstance(self.method, Supervised):
            if (data.labels[fold.train] == UNKNOWN).any():
                raise CandorError("method=supervised needs a true label for every row. Choose another method.")
            rows = CandidateRows(rows.features, data.labels[fold.train, None] == np.arange(len(data.classes)))
        datamodule = self.datamodule.holding(shown, training_rows=count, fold=index)
        return self.method.fit(rows, replace(context, validation=validation or None, datamodule=datamodule))

    def _probe(self, classifier: Classifier, data: PartialLabelData, fold: Fold, context: FitContext) -> None:
        if self.probe == "simplicity":
            context.notes["simplicity"] = probes.simplicity(self.method, classifier, data, fold, context)
        elif self.probe == "generalization":
            context.notes["training"] = probes.training_risks(classifier, data.rows.take(fold.train))
            if self.datamodule.train_share == 1 and isinstance(self.method, DeepPartialLabels):
                context.notes["capacity"] = probes.capacity(self.method, data, fold, context)
