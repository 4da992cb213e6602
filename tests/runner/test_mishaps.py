"""Kills, full disks and folders that cannot be written: a clear message, and nothing finished is lost."""

import os
import re
import signal
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from candor import storage
from candor.baselines.links.stack import HeuristicStack
from candor.errors import CandorError
from candor.lightning_modules.partial_labels.method import DeepPartialLabels
from candor.reporting.records import Record
from candor.runtime.files import only_one_in
from support import SMALL_GRAPH, SMALL_TABLE, run, shell, start, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

DNPL = [*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=3"]


@contextmanager
def files_up_to(size):
    """Writes beyond that size fail in the operating system, as on a full disk."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "checkpoints" not in path.parts}


def test_a_fit_survives_sigterm_and_then_kill_9_to_end_on_the_same_weights(tmp_path):
    job = [*SMALL_GRAPH, "method=eduq_v1", "trainer.max_epochs=40", "checkpoint_seconds=0", "wandb.mode=disabled"]

    def saved_at():
        return [path.stat().st_mtime_ns for path in tmp_path.glob("cut/checkpoints/*/0/fit*.ckpt")]

    for number, status in ((signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)):
        before, process = saved_at(), start("train.py", *job, "hydra.run.dir=cut", cwd=tmp_path)
        wait_until(lambda before=before: saved_at() != before)
        process.send_signal(number)
        process.communicate(timeout=60)
        assert process.returncode == status
    [checkpoint] = tmp_path.glob("cut/checkpoints/*/0/fit*.ckpt")
    state = torch.load(checkpoint, weights_only=True)
    state["callbacks"]["Curve"]["points"][0]["mark"] = 1.0  # a fit that began again would lack it
    torch.save(state, checkpoint)

    cut, whole = (run(tmp_path / name, *job, "checkpoint_seconds=30") for name in ("cut", "whole"))
    assert cut.curves()[0][""][0]["mark"] == 1
    np.testing.assert_equal(*(storage.load(r.folder / "model").scorer.network.weights for r in (cut, whole)))
    assert not (cut.folder / "checkpoints").exists()


@pytest.mark.parametrize("checkpoint_seconds", [0, 30])
def test_a_full_disk_keeps_the_earlier_run_whole(tmp_path, checkpoint_seconds):
    run(tmp_path, *DNPL, "save_model=true")
    before = contents(tmp_path)
    again = [*DNPL, "save_model=true", "seed=1", f"checkpoint_seconds={checkpoint_seconds}"]
    with files_up_to(100_000), pytest.raises(CandorError, match=r"Cannot write .* Free some space"):
        run(tmp_path, *again)
    assert contents(tmp_path) == before
    run(tmp_path, *again)
    assert Record.read_whole(tmp_path).seed == 1


def test_finished_folds_outlast_a_full_disk(tmp_path, monkeypatch):
    with files_up_to(100_000), pytest.raises(CandorError, match="Cannot write"):
        run(tmp_path, *DNPL, "save_model=true")
    sizes, fit = [], DeepPartialLabels.fit
    monkeypatch.setattr(DeepPartialLabels, "fit", lambda self, rows, c: sizes.append(len(rows)) or fit(self, rows, c))
    assert len(run(tmp_path, *DNPL, "save_model=true").splits) == 3
    assert sizes == [178]  # only the fit on all rows, whose model did not fit on the disk


@pytest.mark.parametrize(("script", "key"), [("train.py", "hydra.run.dir"), ("sweep.py", "hydra.sweep.dir")])
def test_a_folder_that_cannot_be_written_is_named(tmp_path, script, key):
    if os.geteuid() == 0:  # root may write anywhere, but not below a file
        (tmp_path / "locked").touch()
    else:
        (tmp_path / "locked").mkdir(mode=0o555)
    status, output = shell(script, *DNPL, f"{key}=locked/out", cwd=tmp_path)
    assert status == 1
    assert re.search(r"Cannot write \S*locked/out.* choose a folder that you can write to", output), output
    assert "Traceback" not in output


def test_a_finished_link_fit_outlasts_an_interrupted_save(tmp_path, monkeypatch):
    job = [*SMALL_GRAPH, "method=heuristic_stack", "method.trees=0"]
    monkeypatch.setattr(
        "candor.runner.run_folder.run_report", lambda _: signal.default_int_handler(signal.SIGINT, None)
    )
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, *job)
    monkeypatch.undo()
    monkeypatch.setattr(HeuristicStack, "fit", lambda *_: pytest.fail("fitted again"))
    assert (run(tmp_path, *job).folder / "links.csv").exists()


def test_nan_predictions_are_named_and_not_kept(tmp_path, monkeypatch):
    broken = SimpleNamespace(predict_proba=lambda features: np.full((len(features), 3), np.nan))
    monkeypatch.setattr(DeepPartialLabels, "fit", lambda *_: broken)
    with pytest.raises(CandorError, match="fold 1 predicts NaN for rows"):
        run(tmp_path, *DNPL)
    monkeypatch.undo()
    assert run(tmp_path, *DNPL).metrics["test/cc_risk"] > 0


def test_a_second_job_in_one_folder_is_refused(tmp_path):
    with only_one_in(tmp_path / "out", kind="job", option="hydra.run.dir"):
        status, output = shell("train.py", *DNPL, "hydra.run.dir=out", cwd=tmp_path)
    assert status == 1
    assert "Another job is running" in output
