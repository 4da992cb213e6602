import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from candor.conf.choices import choices
from support import ROOT, SMALL_GRAPH, SMALL_TABLE, settings, shell, start, wait_until


def test_help_lists_every_choice_without_importing_torch(tmp_path):
    command = [sys.executable, "-X", "importtime", ROOT / "train.py", "--help"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert set(choices("dataset") + choices("method")) <= set(done.stdout.split())
    assert "torch" not in done.stderr


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("dataset=cara", "Did you mean cora?"),
        ("method=dnlp", "Did you mean dnpl?"),
        ("trainer.max_epoch=3", "no option trainer.max_epoch. Did you mean trainer.max_epochs?"),
        ("trainer.max_time=1", "needs a plus: +trainer.max_time="),
        ("dataset.fodls=3", "Did you mean dataset.folds?"),
        ("ckpt_path=last.ckpt", "same command with its folder as hydra.run.dir"),
        ("data_dir=Yahoo! News", "inner quotes"),
        ("experiment=demo", "option of sweep.py"),
        ("method=vanilla", "does not fit digits"),
        (f"wandb.tags=[{'x' * 65}]", "1 to 64 characters"),
        ("wandb.tags=['']", "1 to 64 characters"),
    ],
)
def test_a_slip_ends_with_a_message_and_no_traceback(tmp_path, argument, message):
    status, output = shell("train.py", argument, cwd=tmp_path)
    assert status == 1
    assert message in output
    assert "Traceback" not in output


BIRDS = ["dataset=table", f"dataset.path='{ROOT / 'docs/examples/birds.csv'}'", "dataset.candidates=species"]
PROTEINS = ["dataset=edges", f"dataset.path='{ROOT / 'docs/examples/interactions.csv'}'"]


@pytest.mark.parametrize(
    ("job", "said"),
    [
        (SMALL_TABLE, "178 rows, 13 features and 3 classes"),
        ([*SMALL_GRAPH, "hydra.run.dir=out"], "200 nodes, 700 edges"),
        (["-m", *BIRDS, "seed=0,1", "hydra.sweep.dir=out"], "230 rows"),
        (["-m", *PROTEINS], "800 edges"),
    ],
)
def test_a_dry_run_says_what_it_read_and_writes_nothing(tmp_path, job, said):
    status, output = shell("train.py", *job, "dry_run=true", cwd=tmp_path)
    assert status == 0, output
    assert said in output
    assert "Weights & Biases" not in output
    assert "Warning" not in output
    assert not list(tmp_path.iterdir())


def test_dry_run_stays_out_of_a_jobs_settings():
    assert settings("dry_run=true") == settings()


def test_both_launchers_give_the_same_numbers_without_noise(tmp_path):
    results = []
    for launcher in ("basic", "joblib"):
        grid = [
            "-m",
            *SMALL_TABLE,
            "method=dnpl",
            "seed=0,1",
            "trainer.max_epochs=2",
            f"hydra/launcher={launcher}",
        ]
        status, output = shell("train.py", *grid, f"hydra.sweep.dir={launcher}", cwd=tmp_path)
        assert status == 0, output
        assert output.count("covering_rate") == output.count("Weights & Biases: offline") == 2
        assert not any(noise in output for noise in ("Warning", "GPU", "wandb:", "Tip"))
        results.append(
            [json.loads(p.read_text())["splits"] for p in sorted(tmp_path.glob(f"{launcher}/*/result.json"))]
        )
    assert results[0] == results[1]
    assert results[0][0] != results[0][1]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_fails_the_command_and_leaves_no_worker(tmp_path, workers):
    options = ["method=dnpl", "trainer.max_epochs=100000", "checkpoint_seconds=0", "wandb.mode=disabled"]
    process = start("train.py", *SMALL_TABLE, *options, f"workers={workers}", "hydra.run.dir=run", cwd=tmp_path)
    wait_until(lambda: list(tmp_path.rglob("fit*.ckpt")))
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGTERM)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Traceback" not in output
    assert f"hydra.run.dir='{tmp_path / 'run'}'" in output
    assert not psutil.wait_procs(children, timeout=20)[1]
