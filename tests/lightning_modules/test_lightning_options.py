"""What Lightning's users know works from a job's config."""

import re
import sys
import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas
import pytest
import torch
from pytorch_lightning import Callback, LightningDataModule
from pytorch_lightning.callbacks import EarlyStopping
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from candor import PartialLabelClassifier, storage
from candor.contracts import FitContext
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.datamodules.partial_labels.batches import RowBatches
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.errors import CandorError, CandorWarning
from candor.lightning_modules.links.method import DeepLinks
from candor.lightning_modules.links.module import LinkModule
from candor.lightning_modules.partial_labels.losses import CandidateLoss, deep_naive_loss
from candor.lightning_modules.partial_labels.method import DeepPartialLabels
from candor.lightning_modules.partial_labels.pictures import DeepPictures
from candor.lightning_modules.partial_labels.pictures_plus import DnplPlusPictures
from candor.lightning_modules.partial_labels.plus import DnplPlus
from candor.runner.task import task_of
from support import SMALL_GRAPH, SMALL_TABLE, first_fit, pair_set, run, settings

LABELS = [*SMALL_TABLE, "dataset.max_folds=1", "trainer.max_epochs=3"]
TINY_GRAPH = ["dataset=planted", "dataset.nodes=60", "dataset.edges=150", "dataset.communities=3", "dataset.features=9"]
LINKS = [*TINY_GRAPH, "shortlist.size=0", "trainer.max_epochs=3"]
QUICK_RANKER = ["method.ranker.rounds=1", "method.ranker.trees=2", "method.ranker.steps=2"]
DNPL = [*LABELS, "method=dnpl", "method.network.hidden=[8]"]
VALIDATING = "dataset.validation_share=0.2"
SPY = "+callbacks.spy={_target_:spies.Spy}"


@pytest.fixture
def seen(monkeypatch):
    """One entry for each stage: its callback, with the Trainer and the module's weights at the start."""
    monkeypatch.setattr(Spy, "all", [])
    monkeypatch.setitem(sys.modules, "spies", sys.modules[__name__])
    return Spy.all


class Spy(Callback):
    all: ClassVar[list] = []

    def on_train_start(self, trainer, module):
        self.all.append(self)
        self.trainer, self.module, self.losses, self.logged = trainer, module, [], []
        self.first = {name: weight.detach().clone() for name, weight in module.named_parameters()}

    def on_train_batch_end(self, trainer, module, outputs, *_):
        self.losses.append(outputs["loss"].item())

    def on_train_epoch_end(self, trainer, module):
        self.logged.append(trainer.callback_metrics["train/loss"].item())

    @property
    def moved(self):
        return {name for name, weight in self.module.named_parameters() if not weight.equal(self.first[name])}


@pytest.mark.parametrize(
    ("job", "stages"),
    [
        ([*LABELS, VALIDATING, "method=dnpl", "save_model=true"], ["fold_1", "all_rows"]),
        ([*LABELS, VALIDATING, "method=proden"], ["fold_1"]),
        ([*LABELS, VALIDATING, "method=dnpl_plus"], [f"fold_1/member_{n}" for n in (1, 2, 3, 4)]),
        (
            [*LINKS, "method=eduq_v3", "method.pretraining.epochs=3"],
            [f"fit/encoder.convs.{n}{stage}" for n in (1, 2) for stage in ("/pretraining", "")],
        ),
        (
            [*LINKS, "method=eduq_plus", *QUICK_RANKER, "shortlist.size=10"],
            ["fit", "fit/ranker", "fit/shortlist", "fit/shortlist/ranker", "fit/all_edges/ranker"],
        ),
    ],
)
def test_every_stage_gets_its_own_callbacks_and_logger(tmp_path, seen, job, stages):
    with warnings.catch_warnings(action="error"):
        run(tmp_path, *job, "logger=csv", "callbacks=[early_stopping,checkpoint,lr_monitor]", SPY)
    assert len(set(map(id, seen))) == len(stages)
    for spy, stage in zip(seen, stages, strict=True):
        assert isinstance(spy.trainer.datamodule, LightningDataModule)
        logged = pandas.read_csv(tmp_path / "logs" / stage / "version_0/metrics.csv")
        means = np.reshape(spy.losses, (3, -1)).mean(axis=1)
        np.testing.assert_allclose([logged["train/loss"].dropna(), spy.logged], [means, means], rtol=1e-5)
        assert stage.endswith("ranker") or logged["val/loss"].notna().any()  # a ranker has no validation
        assert any(name.startswith("lr-") for name in logged)
        assert not any(name.startswith("val_") for name in logged)
        assert list((tmp_path / "logs" / stage).glob("version_0/checkpoints/epoch_2.ckpt"))


def test_watching_changes_no_result_and_only_callbacks_change_the_hash(tmp_path):
    plain, watched = (run(tmp_path / n, *DNPL, *more) for n, more in (("a", []), ("b", ["logger=tensorboard"])))
    np.testing.assert_equal(plain.predictions(), watched.predictions())
    events = EventAccumulator(str(tmp_path / "b/logs/fold_1/version_0")).Reload().Scalars("train/loss")
    assert [event.value for event in events] == pytest.approx([point["loss"] for point in plain.curves()[0][""]])
    keys = [
        settings(*DNPL, *more).key("") for more in ([], ["logger=csv", "tune_process=false"], ["callbacks=keep_best"])
    ]
    assert keys[0] == keys[1] != keys[2]


def test_early_stopping_needs_no_true_label_and_keep_best_ends_on_the_best_epoch(tmp_path):
    job = [*LABELS, VALIDATING, "method=dnpl", "method.optimizer.lr=0.02", "trainer.max_epochs=200"]
    record = run(tmp_path, *job, "callbacks=[early_stopping,keep_best]", "callbacks.early_stopping.patience=4")
    losses = [point["val_loss"] for point in record.curves()[0][""]]
    assert len(losses) == np.argmin(losses) + 1 + 4 < 200
    assert record.metrics["val/cc_risk"] == pytest.approx(min(losses), rel=1e-4)


def test_pretraining_does_without_a_callback_for_a_metric_that_it_lacks(tmp_path):
    job = [*LINKS, "method=eduq_v3", "method.pretraining.epochs=2", "method.anchoring.at=encoder.convs.1"]
    options = ["callbacks=checkpoint", "callbacks.checkpoint.monitor=val/aupr", "callbacks.checkpoint.mode=max"]
    record = run(tmp_path, *job, *options)
    [path] = tmp_path.rglob("*.ckpt")
    stored, graph = record.predictions(), storage.load(tmp_path).graph
    [batch] = PlantedDataModule().holding(graph, None, for_pretraining=True).train_dataloader()
    scores = LinkModule.load_from_checkpoint(path).scores(batch.graph, torch.tensor(stored["pair"]))
    np.testing.assert_allclose(scores.probability, stored["probability"], atol=1e-6)


class Talkative(Callback):
    def on_train_batch_end(self, trainer, module, *_):
        module.log("value_norm", trainer.current_epoch + 0.5, on_step=False, on_epoch=True, batch_size=1)
        module.log("undefined", float("nan"))

    def on_validation_batch_end(self, trainer, module, *_):
        module.log("margin", 2.0, batch_size=1)

    def on_train_epoch_end(self, trainer, module):
        module.log("train/late/count", float(trainer.current_epoch))


def test_whatever_is_logged_reaches_the_curves_and_the_rate_needs_no_logger(tmp_path, seen):
    options = [
        "callbacks=lr_monitor",
        "+callbacks.talk={_target_:spies.Talkative}",
        "+trainer.check_val_every_n_epoch=2",
    ]
    first, second, third = run(tmp_path, *DNPL, VALIDATING, *options).curves()[0][""]
    assert first.keys() == third.keys() == {"loss", "value_norm", "late_count", "lr-Yogi"}
    assert (second["value_norm"], second["late_count"], second["val_margin"]) == (1.5, 1, 2)
    assert second["lr-Yogi"] == pytest.approx(0.001)
    assert {"val_loss", "val_covering_rate"} < second.keys()
    assert not (tmp_path / "logs").exists()


def test_a_fit_that_runs_out_of_time_says_so(tmp_path, capsys):
    said = "max_time.* stopped the training in epoch 1,"
    record = run(tmp_path, *DNPL, "+trainer.max_time={microseconds:1}")
    assert record.notes[0]["epochs_within_max_time"] == {"": 1}
    assert re.search(said, capsys.readouterr().err)
    assert re.search(said, (tmp_path / "report.html").read_text())
    rows, method = (
        GeneratedSetsDataModule(source="wine").data.rows,
        DeepPartialLabels(trainer={"max_time": {"microseconds": 1}}),
    )
    with pytest.warns(CandorWarning, match=said):
        PartialLabelClassifier(method, calibrate=False).fit(rows.features, rows.candidates)
    assert not first_fit(*DNPL, "+trainer.max_time={hours:1}").notes


def test_eduq_v2_anchors_at_each_layer_after_the_first():
    deep = settings(*LINKS, "method=eduq_v3", "method.network.layers=4").method["anchoring"]["at"]
    assert deep == ["encoder.convs.1", "encoder.convs.2", "encoder.convs.3"]
    assert first_fit(*LINKS, "method=eduq_v2", "method.network.layers=2").notes["anchored_at"] == "encoder.convs.1"


def test_the_profiler_writes_its_report(tmp_path):
    run(tmp_path, *DNPL, "+trainer.profiler=simple")
    assert "training_step" in (tmp_path / "logs/fold_1/fit-profile.txt").read_text()


@pytest.mark.parametrize(
    "job",
    [
        *([*LABELS, VALIDATING, f"method={name}"] for name in ("dnpl", "dnpl_plus", "pl_blc", "pop", "lws")),
        [*LINKS, "method=eduq_plus", *QUICK_RANKER],
        [*LINKS, "method=ncn"],
        [*LINKS, "method=eduq_v1", "dataset.decoder=concat"],
        [*LINKS, "method=eduq_v3", "method.pretraining.epochs=2", "method.anchoring.at=encoder.convs.1"],
    ],
    ids=lambda job: next(option for option in job if option.startswith("method=")),
)
def test_mixed_precision_works_with_clipping(job):
    job = [*job, "trainer.max_epochs=1", "+trainer.gradient_clip_val=1"]
    plain, mixed = (
        first_fit(*job, f"+trainer.precision={precision}").curves for precision in ("32-true", "bf16-mixed")
    )
    for stage in plain:
        assert mixed[stage][0]["loss"] == pytest.approx(plain[stage][0]["loss"], rel=0.1)
        assert mixed[stage][0]["loss"] != plain[stage][0]["loss"]


def test_partial_labels_also_take_double_precision(tmp_path):
    run(tmp_path, *LABELS, VALIDATING, "method=proden", "+trainer.precision=64-true", "save_model=true")
    assert storage.load(tmp_path).classifier.network.weights["0.weight"].dtype == np.float64


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ([*DNPL, "+trainer.precision=bf16-true"], "cannot run at trainer.precision=bf16-true. Choose from: 32-true"),
        ([*LINKS, "+trainer.precision=64-true"], "cannot run at .trainer.precision='64-true'"),
        ([*DNPL, "callbacks=early_stopping"], "Watching val/loss needs validation rows. Set dataset.validation_share"),
        ([*LINKS, "trainer.devices=2"], "A link method trains on one device"),
        ([*DNPL, "+callbacks.mine={patience:3}"], r"callbacks\.mine names no class"),
        ([*DNPL, "+callbacks.mine={_target_:nowhere.Mine}"], r"Cannot import callbacks\.mine\._target_"),
        ([*DNPL, "+callbacks.mine={_target_:builtins.dict}"], "does not give a callback"),
        ([*DNPL, "callbacks=early_stopping", "+callbacks.early_stopping.patiense=1"], "Did you mean patience"),
        ([*DNPL, "method.optimizer._target_=torch.optim.SGD", "+method.optimizer.momentun=1"], "Did you mean momentum"),
    ],
)
def test_what_cannot_work_is_refused_before_training(tmp_path, seen, job, message):
    with pytest.raises(CandorError, match=message):
        run(tmp_path, *job, SPY)
    assert not any(spy.losses for spy in seen)


def test_a_warning_that_is_not_on_the_list_reaches_the_user(seen):
    with pytest.warns(UserWarning, match="in eval mode"):
        first_fit(*DNPL, "~method.network", "+method.network={_target_:spies.half_frozen,asleep:true}")


def half_frozen(in_features, classes, asleep=False):
    return nn.Sequential(nn.Linear(in_features, 8).requires_grad_(False).train(not asleep), nn.Linear(8, classes))


class Tempered(CandidateLoss):
    def __init__(self):
        super().__init__()
        self.temperature = nn.Parameter(torch.ones(()))

    def start(self, network, candidates):
        self.bias = nn.Parameter(torch.zeros(candidates.shape[1]))

    def forward(self, scores, batch):
        return deep_naive_loss(scores / self.temperature + self.bias, batch.candidates)


@pytest.mark.parametrize("optimizer", ["name=yogi", "name=adamw", "name=sgd", "_target_=torch.optim.RMSprop"])
def test_all_trainable_weights_train_and_frozen_ones_do_not(seen, optimizer):
    parts = ["~method.network", "+method.network={_target_:spies.half_frozen}", "method.loss._target_=spies.Tempered"]
    first_fit(*DNPL, *parts, f"method.optimizer.{optimizer}", "method.optimizer.weight_decay=0.1", SPY)
    assert seen[0].moved == {"network.1.weight", "network.1.bias", "loss.temperature", "loss.bias"}


class ScaledLogits(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(()))

    def forward(self, logits, labels):
        return nn.functional.binary_cross_entropy_with_logits(self.scale * logits, labels)


def test_a_link_loss_trains_too_and_is_new_in_each_stage(seen):
    first_fit(*LINKS, "method=eduq_v2", "+method.loss._target_=spies.ScaledLogits", SPY)
    assert [(spy.first["loss.scale"].item(), "loss.scale" in spy.moved) for spy in seen] == [(1, True)] * 2


@pytest.mark.parametrize(
    ("options", "kind", "rate"),
    [
        (["+method.optimizer={_target_:torch.optim.Adagrad,_partial_:true,lr:0.5}"], torch.optim.Adagrad, 0.5),
        (["~method.optimizer", "+method.optimizer={_target_:torch.optim.Rprop}"], torch.optim.Rprop, 0.01),
        (["method.optimizer._target_=torch.optim.LBFGS", "+method.optimizer.max_iter=2"], torch.optim.LBFGS, 0.001),
        (
            [
                "method.optimizer._target_=torch.optim.SGD",
                "+method.optimizer.scheduler={_target_:torch.optim.lr_scheduler.MultiStepLR,milestones:[1,2],gamma:0.5}",
            ],
            torch.optim.SGD,
            0.001 / 4,
        ),
        (
            [
                "method.batch_size=50",
                "+method.optimizer.interval=step",
                "+method.optimizer.scheduler={_target_:torch.optim.lr_scheduler.StepLR,step_size:1,gamma:0.5}",
            ],
            torch.optim.Optimizer,
            0.001 / 2**6,
        ),
        (
            [
                VALIDATING,
                "+method.optimizer.monitor=val/loss",
                "+method.optimizer.scheduler={_target_:torch.optim.lr_scheduler.ReduceLROnPlateau,mode:max,patience:0}",
                "+method.optimizer.scheduler.threshold=10",
            ],
            torch.optim.Optimizer,
            0.001 / 100,
        ),
    ],
)
def test_any_optimiser_and_scheduler(seen, options, kind, rate):
    first_fit(*DNPL, *options, SPY)
    [optimizer] = seen[0].trainer.optimizers
    assert isinstance(optimizer, kind)
    assert optimizer.param_groups[0]["lr"] == pytest.approx(rate)


def around(middle, *, in_features, classes):
    return nn.Sequential(nn.Linear(in_features, 4), middle, nn.Linear(4, classes))


@pytest.mark.parametrize("method", ["dnpl", "dnpl_plus"])
def test_a_network_from_a_function_with_positional_modules_is_built_afresh_and_saved(tmp_path, seen, method):
    network = "+method.network={_target_:spies.around,_args_:[{_target_:torch.nn.Linear,_args_:[4,4]}]}"
    run(tmp_path, *LABELS, f"method={method}", "~method.network", network, "save_model=true", SPY)
    middles = [[layer for layer in spy.module.modules() if isinstance(layer, nn.Linear)][1] for spy in seen]
    assert len({layer.weight.sum().item() for layer in middles}) == len(seen) > 1
    with pytest.raises(CandorError, match="if you trust it"):
        storage.load(tmp_path)
    assert storage.load(tmp_path, trust=[__name__]).predict_proba(np.ones((2, 13))).shape == (2, 3)


@pytest.mark.parametrize(
    ("encoder", "width"),
    [("GAT,heads:2,v2:true", 64), ("GATConv,heads:3", 192), ("GCN,in_channels:-1,cached:true", 64)],
)
def test_any_stock_encoder_trains_and_loads_without_trust(tmp_path, encoder, width):
    record = run(
        tmp_path, *LINKS, "method=eduq_v1", f"method.network.encoder={{_target_:torch_geometric.nn.{encoder}}}"
    )
    model, stored = storage.load(tmp_path), record.predictions()
    assert model.scorer.module.width == width
    np.testing.assert_allclose(model.predict(stored["pair"]).logit, stored["logit"], atol=1e-6)


@dataclass(kw_only=True, eq=False)
class ShiftedSets(GeneratedSetsDataModule):
    def train_dataloader(self):
        rows = self.data.rows.take(self.split(self.fold).train)
        return RowBatches(type(rows)(rows.features, np.roll(rows.candidates, 1, axis=1)), batch_size=32, training=True)


@pytest.mark.parametrize("method", ["dnpl", "proden"])
def test_an_overridden_row_loader_decides_what_is_learned(seen, method):
    job = [*LABELS, f"method={method}", "trainer.max_epochs=30", "dataset._target_=spies.ShiftedSets"]
    stored = first_fit(*job).predictions
    assert np.mean(stored["probability"].argmax(axis=1) == (stored["label"] + 1) % 3) > 0.85


@dataclass(kw_only=True, eq=False)
class FlippedLabels(PlantedDataModule):
    def train_dataloader(self):
        [batch] = super().train_dataloader()
        return torch.utils.data.DataLoader([batch._replace(labels=1 - batch.labels)], None, collate_fn=lambda b: b)


def test_an_overridden_pair_loader_decides_what_is_learned(seen):
    job = [*SMALL_GRAPH, "method=vanilla", "trainer.max_epochs=30", "dataset._target_=spies.FlippedLabels"]
    assert first_fit(*job).metrics["test/auroc"] < 0.4


def test_a_fits_data_module_holds_neither_test_rows_nor_true_labels(seen):
    result = first_fit(*DNPL, VALIDATING, "method.scaling=none", SPY)
    given, whole = seen[0].trainer.datamodule, settings(*DNPL).build("dataset").data.rows.features
    for data in (given.data, given.load()):
        assert (data.labels == -1).all()
        assert set(map(bytes, data.rows.features)) == set(map(bytes, np.delete(whole, result.predictions["row"], 0)))
    assert [len(loader.features) for loader in (given.train_dataloader(), given.val_dataloader())] == [94, 24]
    assert not len(given.test_dataloader())


def test_a_fits_data_module_holds_no_test_edge(seen):
    stored = first_fit(*LINKS, "method.ranker=null", "shortlist.size=10", SPY).predictions
    for given in (spy.trainer.datamodule for spy in seen):
        held = [given.graph.edges, given.load().edges, given.split.validation.pairs, given.split.test.pairs]
        assert not pair_set(np.concatenate(held)) & pair_set(stored["pair"])
    assert len(seen[1].trainer.datamodule.graph.edges) < len(seen[0].trainer.datamodule.graph.edges)


def test_a_resumed_fit_keeps_its_callbacks_state(tmp_path):
    def interrupt(epoch):
        if epoch.number == len(whole.curves[""]) - 2:
            raise KeyboardInterrupt

    job = [
        *DNPL,
        VALIDATING,
        "method.optimizer.lr=0.1",
        "trainer.max_epochs=200",
        "callbacks=[early_stopping,keep_best]",
    ]
    chosen = settings(*job)
    pipeline, given = task_of(chosen), {"callbacks": chosen.recipes("callbacks")}
    whole = pipeline.fit(0, FitContext(**given))
    given |= {"checkpoints": tmp_path, "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        pipeline.fit(0, FitContext(on_epoch=interrupt, **given))
    resumed = pipeline.fit(0, FitContext(**given))
    assert resumed.curves == whole.curves
    assert len(whole.curves[""]) < chosen.trainer["max_epochs"]
    np.testing.assert_equal(resumed.predictions, whole.predictions)


def test_from_python_a_callback_with_state_is_copied_and_another_is_shared(seen):
    stopping, spy = EarlyStopping("train/loss", mode="max", patience=2), Spy()
    method = DeepPartialLabels(scaling="zscore", trainer={"max_epochs": 9, "callbacks": [stopping, spy]})
    for _ in range(2):
        method.fit(GeneratedSetsDataModule(source="wine").data.rows, FitContext())
        assert len(spy.logged) == 3
    assert stopping.wait_count == 0


@pytest.mark.parametrize("method", [DeepPartialLabels, DnplPlus, DeepPictures, DnplPlusPictures, DeepLinks])
def test_trainer_arguments_without_a_length_keep_the_epochs_of_the_method(method):
    assert method(trainer={"devices": 2}).trainer == {"devices": 2, "max_epochs": method().trainer["max_epochs"]}
    for length in ({"max_epochs": 3}, {"max_steps": 10_000}, {"max_time": "00:01:00:00"}):
        assert method(trainer=length).trainer == length
