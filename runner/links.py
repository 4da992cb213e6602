"""The link task: one fit on one split of the edges."""

import numpy as np

from candor.contracts import FitContext, LinkMethod
from candor.datamodules.links.datamodule import LinkDataModule
from candor.evaluation.links import link_metrics
from candor.models.links import GraphModel
from candor.runner.task import Outcome, Task, prefixed


class LinkTask(Task):
    method: LinkMethod
    datamodule: LinkDataModule

    @property
    def fits(self) -> int:
        return 1

    def run(self, index: int, context: FitContext) -> Outcome:
        split = self.datamodule.split
        model = GraphModel(scorer=self.method.fit(split.train, split.validation, context), graph=split.train)
        validation, test = model.predict(split.validation.pairs), model.predict(split.test.pairs)
        metrics = prefixed("val", link_metrics(validation.logit, split.validation.labels))
        metrics |= prefixed("test", link_metrics(test.logit, split.test.labels))
        predictions = {
            "pair": split.test.pairs,
            "fold": np.zeros(len(test.logit), dtype=int),
            "label": split.test.labels,
            "probability": test.probability,
            "logit": test.logit,
            "mu": test.mu,
            "sigma": test.sigma,
        }
        return Outcome(metrics=metrics, predictions=predictions, model=model if self.settings.save_model else None)
