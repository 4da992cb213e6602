"""The partial-label task: one fit for each fold, and one on all rows if the model is to be saved."""

from collections.abc import Sequence

import numpy as np

from candor.contracts import Classifier, FitContext, PartialLabelMethod
from candor.datamodules.partial_labels.datamodule import Fold, PartialLabelDataModule
from candor.datamodules.partial_labels.rows import UNKNOWN, CandidateRows
from candor.errors import CandorError, listed
from candor.evaluation.partial_labels import partial_label_metrics
from candor.lightning_modules.partial_labels.method import DeepPartialLabels, Supervised
from candor.models.labels import LabelModel
from candor.reporting.records import Metrics
from candor.reporting.table import Caution
from candor.runner import probes
from candor.runner.diagnosis import diagnosis
from candor.runner.resolving import resolve
from candor.runner.task import Outcome, Task, prefixed


class PartialLabelTask(Task):
    method: PartialLabelMethod
    datamodule: PartialLabelDataModule

    @property
    def fits(self) -> int:
        return self.datamodule.folds_run + self.settings.save_model

    def run(self, index: int, context: FitContext) -> Outcome:
        data = self.datamodule.data
        if index == self.datamodule.folds_run:
            model = LabelModel(
                classifier=self._fit(np.arange(len(data.rows)), context),
                classes=data.classes,
                features=data.rows.features.shape[1],
                encoding=data.encoding,
                medians=data.medians,
                columns=data.columns,
                candidate_separator=getattr(self.datamodule, "candidate_separator", None),
            )
            return Outcome(metrics={}, predictions={}, model=model)

        fold = self.datamodule.split(index)
        classifier = self._fit(fold.train, context)
        self._probe(classifier, fold, context)
        metrics: Metrics = {}
        for part, rows in (("val", fold.validation), ("test", fold.test)):
            if len(rows):
                probabilities = classifier.predict_proba(data.rows.features[rows])
                if not np.isfinite(probabilities).all():
                    unusable = data.kept[rows[~np.isfinite(probabilities).all(axis=1)]] + 1
                    raise CandorError(
                        f"The fit of fold {index + 1} predicts NaN for {listed(unusable, 'row')}. Lower "
                        "method.optimizer.lr, or correct features that are very large."
                    )
                measured = partial_label_metrics(probabilities, data.rows.candidates[rows], data.labels[rows])
                metrics |= prefixed(part, measured)
        predictions = {
            "row": fold.test,
            "fold": np.full(len(fold.test), index),
            "probability": probabilities,
            "candidates": data.rows.candidates[fold.test],
            "label": data.labels[fold.test],
        }
        return Outcome(metrics=metrics, predictions=predictions)

    def describe(self) -> list[str]:
        if not self.datamodule.inputs:
            return []
        lines = [*self.datamodule.data.remarks, *diagnosis(self.datamodule.data)]
        if self.datamodule.folds_run < self.datamodule.folds:
            lines.append(Caution("Only some folds run, so no resolved.csv is written. Leave out dataset.max_folds."))
        return lines

    def finish(self, outcomes: Sequence[Outcome]) -> Outcome:
        outcome = super().finish(outcomes)
        if self.datamodule.inputs and self.datamodule.folds_run == self.datamodule.folds:
            resolve(self.datamodule.data, outcome, seed=self.settings.seed)
        return outcome

    def _fit(self, index: np.ndarray, context: FitContext) -> Classifier:
        data = self.datamodule.data
        rows = data.rows.take(index)
        if isinstance(self.method, Supervised):
            if (data.labels[index] == UNKNOWN).any():
                raise CandorError("method=supervised needs a true label for every row. Choose another method.")
            rows = CandidateRows(rows.features, data.labels[index, None] == np.arange(len(data.classes)))
        return self.method.fit(rows, context)

    def _probe(self, classifier: Classifier, fold: Fold, context: FitContext) -> None:
        data = self.datamodule.data
        if self.settings.probe == "simplicity":
            context.notes["simplicity"] = probes.simplicity(self.method, classifier, data, fold, context)
        elif self.settings.probe == "generalization":
            context.notes["training"] = probes.training_risks(classifier, data.rows.take(fold.train))
            if self.datamodule.train_share == 1 and isinstance(self.method, DeepPartialLabels):
                context.notes["capacity"] = probes.capacity(self.method, data, fold, context)
