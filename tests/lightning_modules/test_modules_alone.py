"""The contract that the LightningModules of every neural method in conf/ keep in a plain Trainer."""

import pytest
import torch
from pytorch_lightning import Trainer
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from candor.conf.choices import choices
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.errors import CandorError
from candor.lightning_modules.anchoring import Anchoring
from candor.lightning_modules.links.module import LinkModule
from candor.lightning_modules.links.pretraining import MaskingModule
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.partial_labels.label_weights import Proden
from candor.lightning_modules.partial_labels.losses import DeepNaiveLoss, deep_naive_loss
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from candor.networks.links.encoder_decoder import EncoderDecoder
from candor.networks.mlp import MLP
from support import PICTURE_METHODS, settings

pytestmark = pytest.mark.filterwarnings(
    "ignore::pytorch_lightning.utilities.warnings.PossibleUserWarning", "ignore:The dirpath has changed"
)

WINE = GeneratedSetsDataModule(source="wine", validation_share=0.2, batch_size=50)


def neural(task, dataset):
    return [
        name
        for name in choices("method", task)
        if name not in PICTURE_METHODS and "network" in settings(dataset, f"method={name}").method
    ]


def plain_trainer(folder, **options):
    return Trainer(**{"max_epochs": 2, "default_root_dir": folder, "enable_progress_bar": False} | options)


def assert_works_alone(module, datamodule, folder, callbacks=()):
    trainer = plain_trainer(folder, callbacks=list(callbacks))
    trainer.fit(module, datamodule=datamodule)
    assert {"train/loss", "val/loss"} <= set(trainer.callback_metrics)
    measured = [stage(module, datamodule=datamodule, verbose=False) for stage in (trainer.validate, trainer.test)]
    assert measured[1][0]["test/loss"] > 0
    predicted = trainer.predict(module, datamodule=datamodule)

    checkpoint, other = trainer.checkpoint_callback.best_model_path, plain_trainer(folder, max_epochs=3)
    loaded = type(module).load_from_checkpoint(checkpoint)
    torch.testing.assert_close(loaded.state_dict(), module.state_dict(), rtol=0, atol=0)
    assert [stage(loaded, datamodule=datamodule, verbose=False) for stage in (other.validate, other.test)] == measured
    torch.testing.assert_close(other.predict(loaded, datamodule=datamodule), predicted)
    other.fit(loaded, datamodule=datamodule, ckpt_path=checkpoint)
    assert other.current_epoch == 3
    return torch.cat(predicted)


@pytest.mark.parametrize("name", neural("partial_labels", "dataset=digits"))
def test_a_partial_label_method(name, tmp_path):
    method = settings("dataset=digits", f"method={name}").build("method")
    network, loss = method.network(in_features=13, classes=3), getattr(method, "loss", DeepNaiveLoss)()
    module = PartialLabelModule(network=network, loss=loss, optimizer=method.optimizer)
    torch.testing.assert_close(assert_works_alone(module, WINE, tmp_path).sum(dim=1), torch.ones(18))


@pytest.mark.parametrize("name", neural("links", "dataset=planted"))
def test_a_link_method(name, tmp_path):
    method = settings("dataset=planted", f"method={name}").build("method")
    data = PlantedDataModule(nodes=60, edges=150, communities=3, features=9, batching=method.batching)
    network = method.network(in_features=9)
    anchors = [Anchoring(method.anchoring.choices()[0])] if method.anchoring else []
    if method.pretraining:
        masking = MaskingModule(network=network, in_features=9, masking=method.pretraining)
        assert assert_works_alone(masking, data, tmp_path / "pretraining", anchors).shape == (60, 64)
    module = LinkModule(network=network, in_features=9, optimizer=method.optimizer, rule=method.rule)
    probabilities = assert_works_alone(module, data, tmp_path, anchors)
    assert probabilities.shape == (30,)
    assert ((probabilities > 0) & (probabilities < 1)).all()


def test_a_loss_with_state_finds_its_rows_in_a_stock_loader(tmp_path):
    tensors = [torch.tensor(part) for part in (WINE.data.rows.features, WINE.data.rows.candidates)]

    def fit(*tensors):
        module = PartialLabelModule(network=MLP(in_features=13, classes=3), loss=Proden(), optimizer=Optimizer())
        loader = DataLoader(TensorDataset(*tensors), batch_size=100, shuffle=True, drop_last=True)
        plain_trainer(tmp_path, max_epochs=1, limit_val_batches=0).fit(module, loader)
        return module.loss.weights

    weights = fit(*tensors, torch.arange(178).flip(0)).flip(0)
    assert not weights[~tensors[1]].any()
    torch.testing.assert_close(weights.sum(dim=1), torch.ones(178))
    with pytest.raises(CandorError, match="features, candidates and positions"):
        fit(*tensors)


def test_a_network_of_unknown_making_is_asked_for_when_loading(tmp_path):
    module = PartialLabelModule(network=nn.Linear(13, 3), loss=deep_naive_loss, optimizer=torch.optim.Adagrad)
    (trainer := plain_trainer(tmp_path)).fit(module, datamodule=WINE)
    path = trainer.checkpoint_callback.best_model_path
    with pytest.raises(CandorError, match=r"Pass network=\.\.\."):
        PartialLabelModule.load_from_checkpoint(path)
    loaded = PartialLabelModule.load_from_checkpoint(path, network=nn.Linear(13, 3))
    torch.testing.assert_close(loaded.network.weight, module.network.weight)
    assert loaded.optimizer.algorithm.func is torch.optim.Adagrad


def test_a_checkpoint_cannot_name_any_function_it_likes(tmp_path):
    recipe = {"recipe": [{"function": "shutil:which"}, ["python"], {"dict": {}}]}
    torch.save({"arguments": {"network": {"fresh": recipe}}}, tmp_path / "odd.ckpt")
    with pytest.raises(CandorError, match="if you trust it"):
        PartialLabelModule.load_from_checkpoint(tmp_path / "odd.ckpt")


def test_link_metrics_from_uneven_batches_are_those_of_one(tmp_path):
    data = PlantedDataModule(nodes=60, edges=150, communities=3, features=9)
    module = LinkModule(network=EncoderDecoder(in_features=9), in_features=9, optimizer=Optimizer())
    [whole] = data.test_dataloader()
    parts = (whole._replace(pairs=whole.pairs[p], labels=whole.labels[p]) for p in (slice(4), slice(4, None)))
    trainer = plain_trainer(tmp_path)
    [one], [two] = (trainer.test(module, loader, verbose=False) for loader in (data.test_dataloader(), parts))
    assert two == pytest.approx(one)
    assert one["test/aupr"] == one["test_aupr"]
