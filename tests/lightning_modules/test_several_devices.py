"""Two processes against one. They share the CPU, or, in the tests marked `gpu`, one GPU."""

import os
import signal
import sys
import threading
import zlib
from dataclasses import dataclass, replace
from functools import partial

import cloudpickle
import numpy as np
import psutil
import pytest
import torch
from pytorch_lightning import Callback
from pytorch_lightning.strategies import DDPStrategy
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from candor import PartialLabelClassifier
from candor.contracts import FitContext
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.errors import CandorError
from candor.lightning_modules.distributed import from_all_processes
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.partial_labels.balance import BalancedLoss
from candor.lightning_modules.partial_labels.batch_correction import BatchLabelCorrection
from candor.lightning_modules.partial_labels.label_weights import Pop, Proden
from candor.lightning_modules.partial_labels.losses import CandidateLoss, DeepNaiveLoss, deep_naive_loss
from candor.lightning_modules.partial_labels.method import DeepPartialLabels
from candor.networks.mlp import MLP
from candor.readers.partial_labels.candidate_sets import Flip
from candor.runtime import other_processes
from candor.tabular.data import CandidateRows
from candor.tabular.pixels.pictures import Pictures
from support import settings, shell, stripes

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
NEEDS_CUDA = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")]
DEVICES = pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=NEEDS_CUDA)])
WINE, DIGITS = GeneratedSetsDataModule(source="wine").data, GeneratedSetsDataModule().data
WITHOUT_CHANCE = partial(MLP, hidden=[16], batch_norm=False)  # so that two processes must match one step by step


@pytest.fixture(autouse=True, scope="module")
def shared_processes():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # a fresh process cannot import this file
    with other_processes.keeping_other_processes() as others:
        yield others


def two(device="cpu"):
    if device == "cpu":
        return {"devices": 2}
    both = [torch.device("cuda", 0)] * 2  # NCCL refuses to share a GPU
    strategy = DDPStrategy(parallel_devices=both, process_group_backend="gloo", find_unused_parameters=True)
    return {"accelerator": "gpu", "strategy": strategy}


class Spy(Callback):
    """Notes what each rank saw and ended on. Only the copy in rank 0 is the test's."""

    def on_train_start(self, trainer, module):
        self.positions, self.draws = [], []

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        self.positions.append(batch[2].tolist())

    def on_train_epoch_start(self, trainer, module):
        self.draws.append(zlib.crc32(torch.get_rng_state().numpy()))

    def on_train_end(self, trainer, module):
        state = {name: tensor.cpu() for name, tensor in module.state_dict().items() if torch.is_tensor(tensor)}
        self.ranks = [{"state": state, "positions": self.positions, "draws": self.draws}] * trainer.world_size
        if trainer.world_size > 1:
            torch.distributed.all_gather_object(self.ranks, self.ranks[0])


def fitted(trainer, *, data=WINE, rows=150, context=None, **options):
    """What each rank ended on, the curve and the model."""
    spy, curve = Spy(), []
    trainer = {"max_epochs": 3} | trainer | {"callbacks": [*trainer.get("callbacks", ()), spy]}
    method = DeepPartialLabels(**{"scaling": "zscore", "batch_size": 32, "trainer": trainer} | options)
    order = np.random.default_rng(0).permutation(len(data.rows))
    around = {"validation": data.rows.take(order[rows : rows + 33]), "on_epoch": lambda e: curve.append(e.metrics)}
    model = method.fit(data.rows.take(order[:rows]), FitContext(**around | (context or {})))
    return spy.ranks, curve, model


class OwnLoss(CandidateLoss):
    """Knows nothing of processes. It adds weights and state for each row late, and leaves some weights unused."""

    def start(self, network, candidates):
        self.bias, self.unused = nn.Parameter(torch.zeros(candidates.shape[1])), nn.Parameter(torch.ones(2))
        self.register_buffer("guess", torch.zeros(candidates.shape))

    def forward(self, scores, batch):
        self.guess[batch.positions] += scores.detach().softmax(dim=1)
        return deep_naive_loss(scores + self.bias + self.guess[batch.positions], batch.candidates)


class Queue(DeepNaiveLoss):
    def start(self, network, candidates):
        self.register_buffer("drawn", torch.rand(3))
        self.register_buffer("latest", torch.zeros(32, dtype=torch.long))

    def after_step(self, network, batch):
        self.latest, _ = from_all_processes(batch.positions, batch.candidates)


class Thaw(Callback):
    def setup(self, trainer, module, stage):
        next(module.parameters()).requires_grad_(False)

    def on_train_epoch_end(self, trainer, module):
        module.requires_grad_(True)


@DEVICES
@pytest.mark.parametrize(
    ("loss", "callbacks"),
    [
        (Proden, [Thaw()]),
        (partial(Pop, window=1, warm_up=1, threshold=0.5), []),
        (BalancedLoss, []),
        (OwnLoss, []),
        (Queue, []),
    ],
    ids=["proden", "pop", "balanced", "own", "queue"],
)
def test_two_processes_take_the_steps_of_one(device, loss, callbacks):
    options = {"network": WITHOUT_CHANCE, "loss": loss, "optimizer": Optimizer(name="sgd", lr=0.05, weight_decay=0.1)}
    [alone], expected, _ = fitted({"accelerator": device, "callbacks": callbacks}, **options)
    (first, second), curve, _ = fitted(two(device) | {"callbacks": callbacks}, **options)
    assert [a + b for a, b in zip(first["positions"], second["positions"], strict=True)] == alone["positions"]
    torch.testing.assert_close(first["state"], second["state"], rtol=0, atol=0)
    torch.testing.assert_close(first["state"], alone["state"], rtol=1e-3, atol=1e-5)
    assert curve == [pytest.approx(point, abs=1e-4) for point in expected]
    assert "val_covering_rate" in curve[-1]


@DEVICES
def test_two_processes_end_with_equal_weights_and_the_accuracy_of_one(device):
    def accuracy(model):
        tested = np.random.default_rng(0).permutation(len(DIGITS.rows))[1000:]
        return np.mean(model.predict_proba(DIGITS.rows.features[tested]).argmax(axis=1) == DIGITS.labels[tested])

    network = partial(MLP, hidden=[64], batch_norm=True, dropout=0.1)
    fit = partial(fitted, data=DIGITS, rows=900, network=network, batch_size=128, optimizer=Optimizer(lr=0.02))
    alone = [accuracy(fit({"max_epochs": 8}, context={"seed": seed})[2]) for seed in range(3)]
    (first, second), _, model = fit(two(device) | {"max_epochs": 8})
    torch.testing.assert_close(first["state"], second["state"], rtol=0, atol=0)  # batch-norm statistics too
    assert len({*first["draws"], *second["draws"]}) == 16
    assert min(alone) > 0.85
    assert min(alone) - 0.02 < accuracy(model) < max(alone) + 0.02


@pytest.mark.parametrize(
    ("device", "precision"),
    [("cpu", "bf16-mixed"), *(pytest.param("gpu", name, marks=NEEDS_CUDA) for name in ("bf16-mixed", "16-mixed"))],
)
@pytest.mark.parametrize("loss", [Proden, BalancedLoss, BatchLabelCorrection])
def test_mixed_precision_trains_alike_in_one_process_and_in_two(device, precision, loss):
    fit = partial(fitted, network=partial(MLP, hidden=[16]), loss=loss, optimizer=Optimizer(lr=0.01))
    mixed = {"precision": precision, "gradient_clip_val": 1}
    _, plain, _ = fit({"accelerator": device, "gradient_clip_val": 1})
    _, alone, _ = fit({"accelerator": device} | mixed)
    (first, second), shared, _ = fit(two(device) | mixed)
    torch.testing.assert_close(first["state"], second["state"], rtol=0, atol=0)
    assert alone[-1]["val_loss"] != plain[-1]["val_loss"]
    for curve in (alone, shared):
        assert curve[-1]["val_loss"] == pytest.approx(plain[-1]["val_loss"], abs=0.2)  # float16 skips a few steps
        assert curve[-1]["val_loss"] < curve[0]["val_loss"]


@pytest.mark.parametrize(
    ("device", "precision"),
    [("cpu", "32-true"), *(pytest.param("gpu", name, marks=NEEDS_CUDA) for name in ("bf16-mixed", "16-mixed"))],
)
@pytest.mark.parametrize("name", ["consistency", "pico"])
def test_the_queue_the_prototypes_and_the_targets_of_a_picture_method_end_equal(name, device, precision):
    (pictures, labels), spy = stripes(64), Spy()
    rows = CandidateRows(Pictures.of(pictures), Flip(q=0.4)(labels, classes=3, seed=0))
    trainer = two(device) | {"max_epochs": 2, "precision": precision, "callbacks": [spy]}
    replace(settings("dataset=mnist", f"method={name}").build("method"), trainer=trainer).fit(rows, FitContext())
    first, second = (rank["state"] for rank in spy.ranks)
    torch.testing.assert_close(first, second, rtol=0, atol=0 if device == "cpu" else 1e-5)
    is_refined = first["loss.targets"].amax(dim=1).numpy() > 1.001 / rows.candidates.sum(axis=1)
    assert is_refined[rows.candidates.sum(axis=1) > 1].mean() > 0.8


class StockLoader(GeneratedSetsDataModule):
    def train_dataloader(self):
        rows = super().train_dataloader()
        return DataLoader(TensorDataset(rows.features, rows.candidates, torch.arange(len(rows.features))), 15)


def test_a_stock_loader_is_shared_by_lightning():
    (first, second), _, _ = fitted(
        two() | {"max_epochs": 1}, loss=Proden, context={"datamodule": StockLoader(source="wine")}
    )
    assert sorted(np.ravel([first["positions"], second["positions"]])) == list(range(150))
    torch.testing.assert_close(first["state"], second["state"], rtol=0, atol=0)


def test_three_processes_share_uneven_batches_and_take_a_tiny_one_whole():
    for batch_size, sizes in ((32, [11, 11, 10]), (5, [5, 5, 5])):
        ranks, _, _ = fitted({"devices": 3, "max_epochs": 1}, rows=40, loss=Proden, batch_size=batch_size)
        assert [len(rank["positions"][0]) for rank in ranks] == sizes
        torch.testing.assert_close(ranks[0]["state"], ranks[2]["state"], rtol=0, atol=0)


@dataclass
class Mishap(Callback):
    rank: int
    kind: object

    def on_train_batch_start(self, trainer, module, batch, index):
        if trainer.global_rank == self.rank and index == 2:
            if isinstance(self.kind, Exception):
                raise self.kind
            os.kill(os.getpid(), self.kind)


@pytest.mark.parametrize(
    ("mishap", "raised", "message"),
    [
        (Mishap(1, KeyError("only here")), KeyError, "(?s)only here.*rank 1.*on_train_batch_start"),
        (Mishap(0, RuntimeError("only here")), RuntimeError, "^only here$"),
        (Mishap(1, signal.SIGKILL), CandorError, "processes was killed"),
        (Mishap(1, signal.SIGINT), KeyboardInterrupt, None),
        (Mishap(0, signal.SIGTERM), KeyboardInterrupt, None),
    ],
    ids=["error in 1", "error in 0", "kill 1", "interrupt 1", "terminate 0"],
)
def test_a_mishap_in_either_process_ends_both_and_prints_nothing(shared_processes, capfd, mishap, raised, message):
    fitted(two() | {"max_epochs": 1}, network=WITHOUT_CHANCE)
    [other], handler = shared_processes.processes.values(), signal.getsignal(signal.SIGTERM)
    with pytest.raises(raised, match=message):
        fitted(two() | {"callbacks": [mishap]}, network=WITHOUT_CHANCE)
    assert not psutil.pid_exists(other.pid)
    assert not torch.distributed.is_initialized()
    assert signal.getsignal(signal.SIGTERM) == handler
    assert capfd.readouterr() == ("", "")


def test_what_cannot_be_copied_is_refused():
    holder = Callback()
    holder.lock = threading.Lock()
    with pytest.raises(CandorError, match=r"cannot be copied.*lock.*trainer.devices=1"):
        fitted(two() | {"callbacks": [holder]})


@pytest.mark.parametrize(
    "options",
    [
        {"strategy": "ddp_fork"},
        {"strategy": "ddp_spawn_find_unused_parameters_false", "devices": 2},
        {"strategy": DDPStrategy(parallel_devices=[torch.device("cpu")] * 2)},
    ],
)
def test_every_form_of_ddp_hands_back_the_trained_module(options):
    _, expected, _ = fitted({}, network=WITHOUT_CHANCE)
    assert fitted(options, network=WITHOUT_CHANCE)[1] == [pytest.approx(point, abs=1e-4) for point in expected]


@pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")
def test_the_estimator_learns_as_in_one_process():
    def probabilities(devices):
        trainer = {"max_epochs": 3, "devices": devices}
        method = DeepPartialLabels(network=WITHOUT_CHANCE, scaling="zscore", batch_size=32, trainer=trainer)
        estimator = PartialLabelClassifier(method, folds=2).fit(WINE.rows.features, WINE.rows.candidates)
        return estimator.predict_proba(WINE.rows.features)

    np.testing.assert_allclose(probabilities(2), probabilities(1), atol=1e-3)


OWN_TRAINER = """
import torch
from pytorch_lightning import Callback, Trainer
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.lightning_modules.partial_labels.label_weights import Pop
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from candor.networks.mlp import MLP

class Save(Callback):
    def on_train_end(self, trainer, module):
        ended = module.state_dict() | {"val/loss": trainer.callback_metrics["val/loss"]}
        torch.save(ended, f"{trainer.global_rank} of {trainer.world_size}.pt")

for options in ({"devices": 2, "strategy": "ddp_fork"}, {"devices": 1}):
    torch.manual_seed(0)
    network = MLP(in_features=64, classes=10, hidden=[8], batch_norm=False)
    module = PartialLabelModule(network=network, loss=Pop(), optimizer=torch.optim.Adam)
    trainer = Trainer(accelerator="cpu", max_epochs=2, callbacks=Save(), **options)
    trainer.fit(module, datamodule=GeneratedSetsDataModule(validation_share=0.1))
"""


@pytest.mark.skipif(torch.cuda.is_available(), reason="Lightning forks, which CUDA does not survive")
def test_the_modules_work_in_a_trainer_of_your_own(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    (tmp_path / "own.py").write_text(OWN_TRAINER)
    status, output = shell(tmp_path / "own.py", cwd=tmp_path)
    assert status == 0, output
    first, second, alone = (torch.load(tmp_path / f"{name}.pt") for name in ("0 of 2", "1 of 2", "0 of 1"))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    torch.testing.assert_close(first, alone, rtol=1e-3, atol=1e-4)
