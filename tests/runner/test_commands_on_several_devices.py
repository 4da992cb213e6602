"""The commands with two processes for each fit."""

import os
import shlex
import signal

import numpy as np
import pandas
import psutil
import pytest
import torch

from candor import read_sweep, storage
from support import SMALL_TABLE, run, settings, shell, start, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

JOB = [*SMALL_TABLE, "dataset.max_folds=1", "wandb.mode=disabled", "trainer.devices=2"]
PRODEN = [*JOB, "method=dnpl", "method.network.hidden=[8]", "method.network.dropout=0.2", "method.batch_size=32"]
PRODEN += ["method.loss._target_=candor.lightning_modules.partial_labels.label_weights.Proden", "trainer.strategy=ddp"]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_fit_survives_ctrl_c_and_then_kill_9_to_end_on_the_same_weights(tmp_path):
    job = [*PRODEN, "trainer.max_epochs=12", "checkpoint_seconds=0", "workers=1"]

    def saved_at():
        return [path.stat().st_mtime_ns for path in tmp_path.glob("cut/checkpoints/*/0/fit*.ckpt")]

    for number, status in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
        before, process = saved_at(), start("train.py", *job, "hydra.run.dir=cut", cwd=tmp_path)
        wait_until(lambda before=before: saved_at() != before)
        others = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        output, _ = process.communicate(timeout=60)
        assert process.returncode == status
        assert output.count("Interrupted.") == (number == signal.SIGINT)
        assert "Traceback" not in output
        assert others
        wait_until(lambda others=others: all(map(has_ended, others)), seconds=20)
    [checkpoint] = tmp_path.glob("cut/checkpoints/*/0/fit*.ckpt")
    state = torch.load(checkpoint, weights_only=True)
    state["callbacks"]["Curve"]["points"][0]["mark"] = 1.0  # a fit that began again would lack it
    torch.save(state, checkpoint)

    cut, whole = (run(tmp_path / name, *job, "checkpoint_seconds=30") for name in ("cut", "whole"))
    assert cut.curves()[0][""][0]["mark"] == 1
    np.testing.assert_equal(cut.predictions(), whole.predictions())


def test_only_one_process_writes_and_none_is_left(tmp_path):
    watchers = ["logger=csv", "callbacks=[checkpoint,early_stopping,keep_best,lr_monitor]", "+trainer.profiler=simple"]
    options = ["trainer.max_epochs=3", "dataset.validation_share=0.2", "save_model=true", *watchers]
    before = set(psutil.Process().children())
    record = run(tmp_path, *PRODEN, *options)
    left = set(psutil.Process().children()) - before
    assert all("resource_tracker" in str(child.cmdline()) for child in left)  # one for good, where ranks are not forked
    logs = tmp_path / "logs/fold_1"
    written = {path.relative_to(logs).as_posix() for path in logs.rglob("*.*")} - {"version_0/hparams.yaml"}
    assert written == {"fit-profile-0.txt", "version_0/metrics.csv", "version_0/checkpoints/epoch_2.ckpt"}
    logged = pandas.read_csv(logs / "version_0/metrics.csv")["train/loss"].dropna()
    np.testing.assert_allclose(logged, [point["loss"] for point in record.curves()[0][""]], rtol=1e-5)
    assert storage.load(tmp_path).predict_proba(np.ones((2, 13))).shape == (2, 3)


def test_a_sweep_spreads_its_networks_and_names_the_method_that_it_cannot(tmp_path):
    grid = ["method=proden,pl_knn", "trainer.max_epochs=2", "hydra.sweep.dir=out", "hydra/launcher=basic"]
    status, output = shell("sweep.py", *JOB, *grid, cwd=tmp_path)
    assert status == 0, output
    assert output.index("pl_knn cannot be distributed") < output.index("Weights & Biases")
    assert set(read_sweep(tmp_path / "out")["method"]) == {"proden", "pl_knn"}


def test_a_multirun_names_the_command_that_joins_its_jobs(tmp_path):
    status, output = shell("train.py", "-m", *JOB, "method=pl_knn", "seed=0,1", "hydra.sweep.dir=my runs", cwd=tmp_path)
    assert status == 0, output
    assert output.count("pl_knn cannot be distributed") == 2
    status, output = shell("sweep.py", *shlex.split(output.rpartition("(candor-sweep) with")[2]), cwd=tmp_path)
    assert status == 0, output
    assert (tmp_path / "my runs/report.html").exists()


def test_the_strategy_and_the_precision_stay_out_of_a_job_while_they_are_unset():
    assert settings("method=dnpl").method["trainer"] == {"accelerator": "cpu", "devices": 1, "max_epochs": 200}
    assert settings("method=dnpl", "+trainer.precision=16-mixed") == settings(
        "method=dnpl", "trainer.precision=16-mixed"
    )
