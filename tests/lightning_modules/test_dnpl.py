import copy
import math

import pytest
import pytorch_optimizer
import torch
from pytorch_lightning import Trainer
from torch import nn

from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.partial_labels.losses import DeepNaiveLoss, average_loss, deep_naive_loss
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from candor.lightning_modules.yogi import Yogi
from candor.networks.linear import Linear
from candor.networks.mlp import MLP
from support import settings


def test_the_loss_survives_a_confident_mistake():
    scores = torch.tensor([[200.0, 0, 0]], requires_grad=True)
    loss = deep_naive_loss(scores, torch.tensor([[False, True, True]]))
    loss.backward()
    assert loss.item() == pytest.approx(199.3069, abs=1e-4)
    assert scores.grad[0].tolist() == pytest.approx([1, -0.5, -0.5])


def test_losses_on_singletons_and_full_sets():
    scores, labels = torch.randn(6, 4), torch.arange(6) % 4
    for loss in (deep_naive_loss, average_loss):
        torch.testing.assert_close(
            loss(scores, torch.eye(4, dtype=bool)[labels]), nn.functional.cross_entropy(scores, labels)
        )
    assert deep_naive_loss(scores, torch.ones(6, 4, dtype=bool)) == 0


def test_the_average_loss_is_not_the_deep_naive_loss():
    scores, candidates = torch.tensor([[0.5, 0.125, 0.375]]).log(), torch.tensor([[True, True, False]])
    assert average_loss(scores, candidates).item() == pytest.approx(math.log(4))
    assert deep_naive_loss(scores, candidates).item() == pytest.approx(-math.log(0.625))


def test_three_yogi_steps_follow_the_formula():
    weight = nn.Parameter(torch.tensor(1.0, dtype=torch.float64))
    optimizer = Yogi([weight])
    expected, m, v = 1.0, 1e-6, 1e-6
    for t, g in enumerate([0.5, -0.01, 2.0], start=1):
        weight.grad = torch.tensor(g, dtype=torch.float64)
        optimizer.step()
        m = 0.9 * m + 0.1 * g
        v -= 0.001 * math.copysign(g**2, v - g**2)
        expected -= 1e-3 * (m / (1 - 0.9**t)) / (math.sqrt(v / (1 - 0.999**t)) + 1e-3)
        assert weight.item() == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("options", [{}, {"weight_decay": 0.01}, {"betas": (0.5, 0.0)}])
def test_flat_yogi_matches_the_library(options):
    ours = nn.Sequential(nn.Linear(4, 8), nn.ELU(), nn.Linear(8, 3)).double()
    theirs, rows = copy.deepcopy(ours), torch.randn(16, 4, dtype=torch.float64)
    library = pytorch_optimizer.Yogi(theirs.parameters(), lr=1e-3, weight_decouple=False, **options)
    for network, optimizer in ((ours, Yogi(ours.parameters(), **options)), (theirs, library)):
        for _ in range(20):
            optimizer.zero_grad()
            network(rows).square().mean().backward()
            optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_the_shipped_config_is_the_published_one():
    method = settings("dataset=lost", "method=dnpl").build("method")
    network = method.network(in_features=108, classes=16)
    assert [type(layer) for layer in network] == [Linear, nn.BatchNorm1d, nn.ELU] * 2 + [Linear]
    assert [tuple(layer.weight.shape) for layer in list(network)[::3]] == [(512, 108), (256, 512), (16, 256)]
    assert method.optimizer == Optimizer(name="yogi", lr=1e-3, weight_decay=0)
    assert (method.scaling, method.batch_size, method.trainer["max_epochs"]) == ("none", 128, 200)


def test_the_modules_work_in_a_plain_trainer():
    network = MLP(in_features=64, classes=10, hidden=[32])
    module = PartialLabelModule(network=network, loss=DeepNaiveLoss(), optimizer=Optimizer(lr=0.01))
    trainer = Trainer(
        max_epochs=3, accelerator="cpu", logger=False, enable_checkpointing=False, enable_progress_bar=False
    )
    trainer.fit(module, datamodule=GeneratedSetsDataModule(validation_share=0.1))
    assert trainer.callback_metrics["val_cc_risk"] < 0.5


def test_a_weight_that_is_thawed_later_takes_the_librarys_steps():
    ours = nn.Sequential(nn.Linear(4, 8), nn.ELU(), nn.Linear(8, 3)).double()
    theirs, rows = copy.deepcopy(ours), torch.randn(16, 4, dtype=torch.float64)
    libraries = [pytorch_optimizer.Yogi(theirs[n].parameters(), lr=1e-3) for n in (2, 0)]
    for network, optimizers in ((ours, [Yogi(ours.parameters())]), (theirs, libraries)):
        for step in range(10):
            network.zero_grad()
            network[0].requires_grad_(step >= 5)
            network(rows).square().mean().backward()
            for optimizer in optimizers[: 1 + (step >= 5)]:
                optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_yogi_continues_from_a_state_that_it_loads_mid_fit():
    network, rows = nn.Linear(4, 3), torch.randn(16, 4)
    optimizer = Yogi(network.parameters(), lr=0.1)

    def steps():
        for _ in range(3):
            optimizer.zero_grad()
            network(rows).square().mean().backward()
            optimizer.step()
        return copy.deepcopy((network.state_dict(), optimizer.state_dict()))

    halfway, end = steps(), steps()
    network.load_state_dict(halfway[0])
    optimizer.load_state_dict(halfway[1])
    torch.testing.assert_close(steps(), end)


def test_yogi_matches_the_library_on_weights_in_another_memory_order():
    ours = nn.Conv2d(3, 4, 2).double().to(memory_format=torch.channels_last)
    theirs, pictures = copy.deepcopy(ours), torch.randn(5, 3, 4, 4, dtype=torch.float64)
    for network, kind in ((ours, Yogi), (theirs, pytorch_optimizer.Yogi)):
        optimizer = kind(network.parameters(), lr=1e-3)
        for _ in range(5):
            optimizer.zero_grad()
            network(pictures).square().mean().backward()
            optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
