"""A data module's own test_dataloader is never passed over."""

from dataclasses import dataclass

import pytest

from candor.baselines.links.heuristics import Heuristic
from candor.baselines.partial_labels.majority import Majority
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.errors import CandorError
from candor.pipelines.links.pipeline import LinkPipeline
from candor.pipelines.partial_labels.pipeline import PartialLabelPipeline

TASKS = pytest.mark.parametrize(
    ("pipeline", "method", "base"),
    [
        (LinkPipeline, Heuristic(score="adamic_adar"), PlantedDataModule),
        (PartialLabelPipeline, Majority(), GeneratedSetsDataModule),
    ],
    ids=["links", "labels"],
)


@TASKS
def test_a_job_refuses_it_and_an_own_trainer_gets_it(pipeline, method, base):
    @dataclass(kw_only=True, eq=False)
    class Mine(base):
        def test_dataloader(self):
            return ["mine"]

    with pytest.raises(CandorError, match="Mine has its own test_dataloader"):
        pipeline(method=method, datamodule=Mine())
    assert Mine().predict_dataloader() == ["mine"]


@TASKS
def test_the_other_loaders_may_be_overridden(pipeline, method, base):
    class Mine(base):
        def train_dataloader(self):
            return super().train_dataloader()

    assert pipeline(method=method, datamodule=Mine()).fit_names
