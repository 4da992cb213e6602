"""The examples of docs/extending.md and docs/lightning.md, from a user's own folder."""

import shlex
import sys

import pandas
import pytest
import torch

from candor import storage
from candor.errors import CandorError
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from candor.reporting.records import Record
from support import SMALL_GRAPH, SMALL_TABLE, code_blocks, run, shell

COMMANDS = [
    shlex.split(line.replace("python train.py", "candor-train"))[1:]
    for page in ("extending", "lightning")
    for block in code_blocks(page, "sh")
    for line in block.splitlines()
    if "train" in line and "--config-dir" not in line and "dataset=table" not in line
]
OWN_MODEL = """
from dataclasses import dataclass
from pathlib import Path

from candor.baselines.links.heuristics import Heuristic
from own_models import Wrapped


@dataclass(frozen=True)
class Method:
    def fit(self, graph, validation, context):
        with Path("fits.log").open("a") as log:
            log.write("fit ")
        return Wrapped(Heuristic(score="adamic_adar"))
"""
WRAPPED = """
from dataclasses import dataclass


@dataclass(frozen=True)
class Wrapped:
    inner: object

    def predict(self, graph, pairs):
        return self.inner.predict(graph, pairs)
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    files = {"mine": "\n\n".join(code_blocks("extending", "python")), "own_method": OWN_MODEL, "own_models": WRAPPED}
    for name, code in files.items():
        (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    yield
    for name in files:
        sys.modules.pop(name, None)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_documented_command_learns(command, tmp_path):
    epochs = 20 if "~method.network" in command else 8  # that network is small, and learns more slowly
    small = [*SMALL_TABLE, "dataset.max_folds=1", f"trainer.max_epochs={epochs}"]
    if "dataset=planted" in command:
        small = [*SMALL_GRAPH, "dataset.features=40", "trainer.max_epochs=20"]
    if "method=eduq_v3" in command:
        small.append("method.pretraining.epochs=3")
    record = run(tmp_path / "run", *command, *small, "save_model=false")
    for points in (points for stage, points in record.curves()[0].items() if "pretraining" not in stage):
        assert points[-1]["loss"] < points[0]["loss"]
    assert record.metrics.get("test/accuracy", record.metrics.get("test/auroc")) > 0.55


def test_a_projection_head_learns_and_its_checkpoint_loads(tmp_path):
    job = [
        *SMALL_TABLE,
        "dataset.max_folds=1",
        "method=dnpl",
        "method.loss._target_=mine.TwoViews",
        "trainer.max_epochs=5",
    ]
    run(tmp_path / "run", *job, "callbacks=checkpoint", "callbacks.checkpoint.save_top_k=-1")
    first, *_, last = (PartialLabelModule.load_from_checkpoint(path).loss for path in sorted(tmp_path.rglob("*.ckpt")))
    assert not torch.allclose(first.head.weight, last.head.weight)
    assert first.guess.amax(dim=1).mean() < last.guess.amax(dim=1).mean()


def test_a_data_set_and_a_callback_from_the_shell(tmp_path):
    (tmp_path / "my_conf/dataset").mkdir(parents=True)
    (tmp_path / "my_conf/dataset/blobs.yaml").write_text(*code_blocks("extending", "yaml"))
    options = ["logger=csv", "+callbacks.norm={_target_:mine.WeightNorm}", "trainer.max_epochs=10", "hydra.run.dir=run"]
    status, output = shell("train.py", "--config-dir", "my_conf", "dataset=blobs", *options, cwd=tmp_path)
    assert status == 0, output
    # mine.py imports torch-geometric, of whose use of torch.jit a newer torch warns.
    assert [line for line in output.splitlines() if "Warning" in line and "torch.jit" not in line] == []
    assert Record.read(tmp_path / "run").metrics["test/accuracy"] > 0.9
    assert pandas.read_csv(tmp_path / "run/logs/fold_3/version_0/metrics.csv")["weight_norm"].count() == 10


@pytest.mark.filterwarnings("ignore::pytorch_lightning.utilities.warnings.PossibleUserWarning")
def test_the_examples_of_an_own_trainer():
    names = {}
    exec("".join(code_blocks("lightning", "python")), names)
    assert names["probabilities"].shape == (180, 10)
    assert 0 < names["measured"]["test/aupr"] < 1


def test_a_users_own_model_class_is_resumed_and_reused(tmp_path, monkeypatch):
    job = [*SMALL_GRAPH, "method=adamic_adar", "~method.score", "method._target_=own_method.Method"]
    with monkeypatch.context() as broken:
        broken.setattr("candor.runner.run_folder.run_report", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(tmp_path / "first", *job)
    first = run(tmp_path / "first", *job)
    second = run(tmp_path / "second", *job, "calibration=isotonic", "reuse=first")
    assert (tmp_path / "fits.log").read_text() == "fit "
    assert second.metrics["test/brier"] == first.metrics["test/isotonic/brier"]
    with pytest.raises(CandorError, match=r"trust=\[own_models\]"):
        storage.load(second.folder)
    with pytest.raises(CandorError, match=r"dataset\.edges is 700 there and 690 here"):
        run(tmp_path / "third", *job, "dataset.edges=690", "reuse=first")
