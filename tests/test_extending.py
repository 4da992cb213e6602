"""Code like that of docs/extending.md, from a user's own folder."""

import sys

import pytest
import torch

from candor import storage
from candor.errors import CandorError
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from support import SMALL_GRAPH, SMALL_TABLE, code_blocks, run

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
