import json
import os
import subprocess
import sys

import psutil
import pytest

from candor.conf.choices import choices
from support import ROOT, SMALL_TABLE, shell, start, wait_until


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
        ("trainer.epochs=3", "no option trainer.epochs"),
        ("data_dir=Yahoo! News", "inner quotes"),
        ("experiment=demo", "option of sweep.py"),
        ("method=vanilla", "does not fit digits"),
    ],
)
def test_a_slip_ends_with_a_message_and_no_traceback(tmp_path, argument, message):
    status, output = shell("train.py", argument, cwd=tmp_path)
    assert status == 1
    assert message in output
    assert "Traceback" not in output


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
    process.terminate()
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Traceback" not in output
    assert f"hydra.run.dir='{tmp_path / 'run'}'" in output
    assert not psutil.wait_procs(children, timeout=20)[1]
