"""Checkpoints that a release wrote keep loading. tests/releases/freeze.py wrote them, at that release."""

import numpy as np
import pytest
from pytorch_lightning import Trainer

from candor.datamodules.links.datamodule import PlantedDataModule
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.lightning_modules.links.module import LinkModule
from candor.lightning_modules.links.pretraining import MaskingModule
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from support import ROOT

TABLE = GeneratedSetsDataModule(source="wine", validation_share=0.2)
GRAPH = PlantedDataModule(nodes=60, edges=150, communities=3, features=9)
MODULES = {
    "PartialLabelModule": (PartialLabelModule, TABLE),
    "LinkModule": (LinkModule, GRAPH),
    "MaskingModule": (MaskingModule, GRAPH),
}


@pytest.mark.filterwarnings("ignore::pytorch_lightning.utilities.warnings.PossibleUserWarning")
@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/releases/*/checkpoints/*.ckpt")), ids=lambda path: f"{path.parts[-3]}/{path.stem}"
)
def test_it_predicts_as_it_did_and_its_fit_resumes(path):
    kind, data = MODULES[path.stem.partition("-")[0]]
    module = kind.load_from_checkpoint(path)
    trainer = Trainer(max_epochs=2, accelerator="cpu", logger=False, enable_checkpointing=False)
    predicted = np.concatenate(trainer.predict(module, datamodule=data))
    np.testing.assert_allclose(predicted, np.load(path.with_name("expected.npz"))[path.stem], atol=1e-5)
    trainer.fit(module, datamodule=data, ckpt_path=path)
    assert trainer.current_epoch == 2
