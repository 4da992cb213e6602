"""The partial-label task: one fit for each fold, and one on all rows if the model is to be saved."""

import numpy as np

from candor.contracts import FitContext, PartialLabelMethod
from candor.datamodules.partial_labels.datamodule import PartialLabelDataModule
from candor.evaluation.partial_labels import partial_label_metrics
from candor.models.labels import LabelModel
from candor.reporting.records import Metrics
from candor.runner.task import Outcome, Task, prefixed


class PartialLabelTask(Task):
    method: PartialLabelMethod
    datamodule: PartialLabelDataModule

    @property
    def fits(self) -> int:
        return self.datamodule.folds + self.settings.save_model

    def run(self, index: int, context: FitContext) -> Outcome:
        data = self.datamodule.data
        if index == self.datamodule.folds:
            model = LabelModel(classifier=self.method.fit(data.rows, context), classes=data.classes)
            return Outcome(metrics={}, predictions={}, model=model)

        fold = self.datamodule.split(index)
        classifier = self.method.fit(data.rows.take(fold.train), context)
        metrics: Metrics = {}
        for part, rows in (("val", fold.validation), ("test", fold.test)):
            if len(rows):
                probabilities = classifier.predict_proba(data.rows.features[rows])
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
