import json
import re
import signal
import subprocess
import sys
from collections import Counter

import psutil
import pytest

import warm
from candor.lightning_modules.links.method import DeepLinks
from candor.options import as_list
from candor.reporting.dashboard import dashboard
from candor.reporting.records import Record
from candor.runner.grid.sweep import sweep
from support import ROOT, SMALL_GRAPH, SMALL_TABLE, run, shell, start, wait_until, wandb_runs

pytestmark = pytest.mark.skipif(not warm.IS_POSSIBLE, reason="sends signals, and reads a running command's output")

SCRIPTED = [
    *SMALL_TABLE,
    "dataset.max_folds=1",
    "method=dnpl",
    *(f"~method.{key}" for key in ("network", "loss", "optimizer", "scaling", "batch_size", "trainer")),
    "method._target_=scripted_method.Scripted",
    "+method.job=${seed}",
    "wandb.mode=disabled",
]
IN_PARALLEL = [*SCRIPTED, "hydra.sweep.dir=out", "hydra.launcher.n_jobs=2"]
IN_TURN = [*SCRIPTED, "hydra.sweep.dir=out", "hydra/launcher=basic"]


@pytest.fixture(autouse=True)
def scripted_method_is_importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", warm.PYTHONPATH)


def fits(folder):
    log = folder / "fits.log"
    return Counter(map(int, log.read_text().split())) if log.exists() else Counter()


def records(folder):
    return sorted((Record.read(path.parent) for path in folder.rglob("result.json")), key=lambda record: record.seed)


def held_midway(folder):
    """Start six jobs, and return once two are finished and two are running."""
    (folder / "hold").touch()
    process = start("sweep.py", *IN_PARALLEL, "seed=range(6)", cwd=folder)
    wait_until(lambda: len(fits(folder)) == 4)
    return process, psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_sigterm_stops_every_worker_and_the_same_command_finishes_the_rest(tmp_path, monkeypatch):
    process, workers = held_midway(tmp_path)
    process.send_signal(signal.SIGTERM)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 130, output
    wait_until(lambda: not alive(workers), seconds=20)
    (tmp_path / "hold").unlink()
    status, output = shell("sweep.py", *IN_TURN, "seed=range(6)", cwd=tmp_path)
    assert status == 0, output
    assert "2 done, 4 to run" in output
    assert fits(tmp_path) == {0: 1, 1: 1, 2: 2, 3: 2, 4: 1, 5: 1}
    monkeypatch.chdir(tmp_path)
    uninterrupted = [run(tmp_path / f"alone{seed}", *SCRIPTED, f"seed={seed}") for seed in range(6)]
    assert [record.splits for record in records(tmp_path / "out")] == [record.splits for record in uninterrupted]


def test_after_kill_9_of_the_parent_each_job_is_fitted_once(tmp_path):
    first, orphans = held_midway(tmp_path)
    status, output = shell("sweep.py", *IN_TURN, "seed=0", cwd=tmp_path)
    assert status == 1
    assert "Another sweep is running" in output
    first.send_signal(signal.SIGKILL)
    second = start("sweep.py", *IN_TURN, "seed=range(6)", cwd=tmp_path)
    wait_until(lambda: "2 done, 4 to run" in second.printed())
    (tmp_path / "hold").unlink()
    output, _ = second.communicate(timeout=200)
    assert second.returncode == 0, output
    assert fits(tmp_path) == dict.fromkeys(range(6), 1)
    wait_until(lambda: not alive(orphans), seconds=20)


def test_failed_and_killed_jobs_are_listed_and_stop_no_others(tmp_path):
    (tmp_path / "hold").touch()
    process = start("sweep.py", *IN_PARALLEL, "seed=range(5)", "+method.raises=0", "+method.dies=2", cwd=tmp_path)
    wait_until(lambda: len(fits(tmp_path)) == 4)
    (tmp_path / "hold").unlink()
    output, _ = process.communicate(timeout=200)
    assert process.returncode == 1
    assert re.search(r"seed 0 .*ZeroDivisionError: scripted", output), output
    assert re.search(r"seed 2 .*was killed", output)
    assert "Traceback" not in output
    assert [record.seed for record in records(tmp_path)] == [1, 3, 4]
    assert "failed or have not finished" in (tmp_path / "out/report.html").read_text()


def test_submitit_runs_a_grid(tmp_path):
    grid = [*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=1", "wandb.mode=disabled", "hydra/launcher=submitit_local"]
    status, output = shell("sweep.py", *grid, cwd=tmp_path)
    assert status == 0, output
    assert len(records(tmp_path / "outputs/grid")) == 1
    assert list(tmp_path.glob("outputs/grid/.submitit/*"))


def test_a_users_experiment_gives_a_report_a_summary_run_and_a_working_dashboard(tmp_path):
    grid = [
        [*SMALL_TABLE, "method=dnpl", "method.optimizer.lr=0.001,0.01"],
        [*SMALL_GRAPH, "method=eduq_v3", "method.pretraining.epochs=2"],
        ["dataset=yahoo", "method=dnpl", "data_dir=nowhere", "download=false"],
    ]
    (tmp_path / "mine.yaml").write_text(json.dumps({"title": "Mine & <yours>", "description": "Why so.", "grid": grid}))
    status, output = shell(
        "sweep.py", "experiment=mine.yaml", "trainer.max_epochs=5", "hydra/launcher=basic", cwd=tmp_path
    )
    assert status == 0, output
    assert output.count("News.mat is missing") == 1
    assert "Why so." in output
    folder = tmp_path / "outputs/mine"
    html = (folder / "report.html").read_text()
    assert "Mine &amp; &lt;yours&gt;" in html
    assert "not run" in html
    assert set(re.findall(r'src="(\w+)', html)) == {"data"}
    linked = re.findall(r'href="([^"]*)', html)
    assert {"./results.csv", "./tables/links.tex", "./figures/reliability.pdf"} <= set(linked)
    assert [path for path in linked if not (folder / path).is_file()] == []
    for name in (
        "tables/partial_labels.tex",
        "tables/partial_labels_selection.md",
        "tables/links.csv",
        "figures/reliability.pdf",
    ):
        assert (folder / name).stat().st_size

    logged = {key for found in wandb_runs(folder) for key in found["summary"]}
    assert {"tables/links", "tables/partial_labels", "figures/reliability"} <= logged
    panels = [panel for section in dashboard(entity="someone", project="candor").sections for panel in section.panels]
    shown = [getattr(panel, name, None) for panel in panels for name in ("x", "y", "metrics", "media_keys")]
    keys = {getattr(key, "name", key) for value in shown if value for key in as_list(value)}
    assert len(keys) > 10
    assert keys - {"Step"} <= logged
    assert "tables/results" in logged

    (folder / "report.html").unlink()
    command = [sys.executable, "-X", "importtime", ROOT / "sweep.py", "experiment=mine.yaml", "report_only=true"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (folder / "report.html").read_text() == html
    assert not re.search(r"\| +(torch|pytorch_lightning)$", done.stderr, re.MULTILINE)


def test_a_dry_run_writes_nothing(tmp_path):
    status, output = shell(
        "sweep.py",
        "experiment=dnpl_table",
        "method=dnpl",
        "dataset=digits,lost",
        "data_dir=data",
        "--dry-run",
        cwd=tmp_path,
    )
    assert status == 0, output
    assert "0 done, 5 to run" in output
    assert "lost.mat is missing" in output
    assert not list(tmp_path.iterdir())
    (tmp_path / "mine.yaml").write_text("grid: method=dnpl dry_run=true")
    assert "dry_run is no axis" in shell("sweep.py", "experiment=mine.yaml", cwd=tmp_path)[1]


def test_jobs_that_differ_only_after_the_fit_share_it(tmp_path, monkeypatch, blank_figures):
    fitted, fit = [], DeepLinks.fit
    monkeypatch.setattr(DeepLinks, "fit", lambda *given: fitted.append(1) or fit(*given))
    grid = [*SMALL_GRAPH, "method=vanilla", "trainer.max_epochs=2", "shortlist.size=0", "calibration=none,platt"]
    sweep([*grid, "wandb.mode=disabled", "tune_process=false", "hydra/launcher=basic", f"hydra.sweep.dir={tmp_path}"])
    plain, platt = sorted(records(tmp_path), key=lambda record: record.config["calibration"])
    assert len(fitted) == 1
    assert platt.metrics["test/brier"] == plain.metrics["test/platt/brier"]
