import json

import numpy as np
import pytest
import torch
import wandb
from sklearn.metrics import average_precision_score

from candor import storage
from candor.conf.choices import choices
from candor.contracts import FitContext
from candor.errors import CandorError
from candor.runner.task import task_of
from support import SMALL_GRAPH, SMALL_TABLE, run, settings, wandb_runs

DNPL = [*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=3"]
EDUQ = [*SMALL_GRAPH, "method=eduq_v1", "trainer.max_epochs=10"]
EDUQ_PLUS = [*SMALL_GRAPH, "method=eduq_plus", "shortlist.size=0", "method.ranker.rounds=2", "method.ranker.trees=3"]


@pytest.mark.parametrize("name", choices("dataset"))
def test_every_data_set_composes_with_a_method_of_its_task(name):
    chosen = settings(f"dataset={name}", *([f"dataset.path={name}.csv"] if name in ("table", "edges") else []))
    assert chosen.dataset["name"] == name
    assert task_of(chosen).fit_names


def test_a_cross_validation_records_every_fold(tmp_path):
    record = run(tmp_path, *DNPL, "dataset.validation_share=0.2")
    stored, predictions = json.loads((tmp_path / "result.json").read_text()), record.predictions()
    right = predictions["probability"].argmax(axis=1) == predictions["label"]
    accuracies = [right[predictions["fold"] == fold].mean() for fold in range(3)]
    assert [split["test/accuracy"] for split in stored["splits"]] == pytest.approx(accuracies)
    assert stored["metrics"]["test/accuracy"] == pytest.approx(np.mean(accuracies))
    assert (stored["format"], stored["method"], stored["config"]["trainer"]["max_epochs"]) == (1, "dnpl", 3)
    assert "val/covering_rate" in stored["metrics"]
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        ".candor",
        "curves.json",
        "predictions.npz",
        "report.html",
        "result.json",
        "validation.npz",
    ]


def test_the_number_of_workers_changes_nothing(tmp_path):
    one, two = (run(tmp_path / str(n), *DNPL, f"workers={n}") for n in (1, 2))
    np.testing.assert_array_equal(one.predictions()["probability"], two.predictions()["probability"])
    assert one.curves() == two.curves()


def test_a_saved_link_model_gives_the_runs_predictions(tmp_path):
    record = run(tmp_path, *EDUQ)
    stored = record.predictions()
    np.testing.assert_allclose(stored["probability"], stored["mu"] * (1 - stored["sigma"]))
    assert record.metrics["test/aupr"] == pytest.approx(average_precision_score(stored["label"], stored["logit"]))
    np.testing.assert_allclose(
        storage.load(tmp_path / "model").predict(stored["pair"]).probability, stored["probability"], atol=1e-6
    )


def test_a_cross_validation_saves_a_model_when_asked(tmp_path):
    run(tmp_path, *DNPL, "save_model=true", "method.network.hidden=[12,6]")
    assert storage.load(tmp_path / "model").classifier.predict_proba(np.zeros((1, 13))).shape == (1, 3)


@pytest.mark.parametrize(
    "overrides",
    [
        [*DNPL, "method.network.hidden=[512,256]", "trainer.max_epochs=8"],
        [*SMALL_TABLE, "method=pop", "method.loss.warm_up=2", "method.loss.window=2", "trainer.max_epochs=8"],
        [*SMALL_TABLE, "method=pl_blc", "trainer.max_epochs=8"],
        [*EDUQ_PLUS, "trainer.max_epochs=8"],
        [*SMALL_GRAPH, "method=eduq_v3", "method.pretraining.epochs=2", "trainer.max_epochs=8"],
    ],
)
def test_an_interrupted_fit_resumes_to_the_same_numbers(tmp_path, overrides):
    def interrupt(epoch):
        if epoch.number == 5:
            raise KeyboardInterrupt

    task, resumable = task_of(settings(*overrides)), {"checkpoints": tmp_path, "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        task.run(0, FitContext(on_epoch=interrupt, **resumable))
    assert max(torch.load(path, weights_only=True)["epoch"] for path in tmp_path.glob("*.ckpt")) == 3
    curves = [], []
    resumed = task.run(0, FitContext(on_epoch=curves[0].append, **resumable))
    whole = task.run(0, FitContext(on_epoch=curves[1].append))
    np.testing.assert_array_equal(resumed.predictions["probability"], whole.predictions["probability"])
    assert curves[0][-8:] == curves[1][-8:]


def test_a_fit_resumed_after_its_last_epoch_keeps_its_best_weights_and_its_curve(tmp_path):
    task = task_of(settings(*EDUQ_PLUS, "trainer.max_epochs=6"))
    curves = [], []
    contexts = [FitContext(on_epoch=curve.append, checkpoints=tmp_path, checkpoint_seconds=0) for curve in curves]
    first, again = (task.run(0, context) for context in contexts)
    np.testing.assert_array_equal(first.predictions["probability"], again.predictions["probability"])
    assert curves[0] == curves[1]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("method=vanilla", "Choose from: average, .*dnpl"),
        ("+sed=1", "no option sed. Did you mean seed"),
        ("+method.network.hiden=[3]", r"no option method\.network\.hiden"),
        ("+trainer.max_epoch=3", "Did you mean max_epochs"),
        ("method.optimizer.lr=fast", r"method\.optimizer\.lr is 'fast'"),
        ("method.scaling=z", "'zscore'"),
        ("dataset.folds=1", r"dataset\.folds is 1"),
        ("seed=-1", "seed is -1"),
        ("trainer.accelerator=abacus", "abacus"),
        ("trainer.strategy=fsdp", "cannot use the strategy fsdp"),
        ("+trainer.num_nodes=2", "one machine"),
        ("+ckpt_path=last.ckpt", "hydra.run.dir"),
        ("trainer.max_epochs=0", "no step"),
        ("method.optimizer.lr=1e30", "loss became nan"),
    ],
)
def test_mistakes_are_refused_with_their_name(tmp_path, override, message):
    with pytest.raises(CandorError, match=message):
        run(tmp_path, *DNPL, override)
    assert not (tmp_path / "result.json").exists()


def test_wandb_mirrors_each_job_and_marks_a_failed_one(tmp_path):
    with pytest.raises(CandorError):
        run(tmp_path / "a", *DNPL, "wandb.mode=auto", "method.optimizer.lr=1e30")
    records = [run(tmp_path / name, *job, "wandb.mode=auto") for name, job in (("b", DNPL), ("c", EDUQ))]
    failed, *runs = wandb_runs(tmp_path)
    assert failed["exit_code"] == 1
    for record, logged in zip(records, runs, strict=True):
        metrics = json.loads((record.folder / "result.json").read_text())["metrics"]
        defined = {key: value for key, value in metrics.items() if value is not None}
        assert {key: logged["summary"][key] for key in defined} == pytest.approx(defined)
        assert logged["summary"]["train/loss"] == pytest.approx(record.curves()[0][""][-1]["loss"])
        assert logged["config"]["method"]["name"] == record.method
        assert logged["exit_code"] == 0
    assert list(runs[1]["path"].rglob("reliability*.png"))


def test_a_wandb_failure_costs_only_a_warning(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(wandb, "init", lambda **_: 1 / 0)
    run(tmp_path, *DNPL, "wandb.mode=offline")
    assert (tmp_path / "result.json").exists()
    assert "Weights & Biases failed" in capsys.readouterr().err


def test_wandb_mode_wins(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    run(tmp_path, *DNPL, "wandb.mode=offline")
    assert not (tmp_path / "wandb").exists()
