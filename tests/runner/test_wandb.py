"""Online logging, against a stand-in for the server."""

import json
import re
import shutil
import socket
import statistics
import sys
from pathlib import Path

import pytest
import wandb
import yaml
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args
from wandb_server import serving

from candor.reporting.records import Record
from candor.runner.grid.sweep import sweep as run_grid
from support import ROOT, SMALL_GRAPH, SMALL_TABLE, rows_of, run, shell

DNPL = [*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=3", "dataset.validation_share=0.2", "wandb.mode=online"]
EDUQ = [*SMALL_GRAPH, "method=eduq_v3", "method.pretraining.epochs=2", "trainer.max_epochs=10", "wandb.mode=online"]


@pytest.fixture
def server(monkeypatch):
    wandb.teardown()  # it has read the environment
    with serving() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
        wandb.teardown()


def curve(logged, key, step):
    return [(point[step], point[key]) for _, point in sorted(logged["history"].items()) if key in point]


def table(logged, key):
    return json.loads(logged["files"][logged["summary"][key]["path"]])


def sync(folder):
    status, output = shell("wandb", "sync", *Path(folder).rglob("offline-run-*"), cwd=folder)
    assert status == 0, output


def test_every_fold_and_stage_is_read_back(server, tmp_path, capsys):
    labels, links = run(tmp_path / "a", *DNPL, "workers=2"), run(tmp_path / "b", *EDUQ, "wandb.log_model=true")
    assert "Warning" not in capsys.readouterr().err
    dnpl, eduq = server.runs.values()
    stages = [(dnpl, f"fold_{fold + 1}", curves[""]) for fold, curves in enumerate(labels.curves())]
    stages += [(eduq, f"fit/{stage.replace('.', '_')}", points) for stage, points in links.curves()[0].items()]
    assert len(stages) == 3 + 4
    for logged, place, points in stages:
        for key, name in (("train", "loss"), ("val", "val_loss")):
            expected = [(epoch, point[name]) for epoch, point in enumerate(points, start=1) if name in point]
            assert curve(logged, f"{key}/{place}/loss", f"epoch/{place}") == expected != []
    assert [epoch for epoch, _ in curve(eduq, "train/loss", "epoch")] == [*range(3, 13), *range(15, 25)]

    accuracies = labels.values("test/accuracy")
    assert [dnpl["summary"][f"fold_{fold}/test/accuracy"] for fold in (1, 2, 3)] == accuracies
    assert dnpl["summary"]["test/accuracy_std"] == pytest.approx(statistics.stdev(accuracies))
    folds = table(dnpl, "tables/folds")
    assert [row[folds["columns"].index("test/accuracy")] for row in folds["data"]] == accuracies
    assert eduq["summary"]["val/aupr"] == eduq["summary"]["optimized_metric"] == links.metrics["val/aupr"]
    assert (dnpl["exit_code"], dnpl["summary"]["progress"], dnpl["groupName"]) == (0, 1, "wine/dnpl")
    assert [artifact["input"]["artifactTypeName"] for artifact in server.artifacts].count("model") == 1


def test_options_win_over_variables_and_a_users_rows_stay_at_home(server, tmp_path, monkeypatch):
    for name in ("NAME", "RUN_GROUP", "PROJECT", "JOB_TYPE", "TAGS", "RUN_ID"):
        monkeypatch.setenv(f"WANDB_{name}", name.lower())
    table = ["dataset=table", f"dataset.path='{ROOT / 'docs/examples/birds.csv'}'", "dataset.candidates=species"]
    record = run(tmp_path, *table, "method=pl_knn", "dataset.folds=2", "wandb.mode=online", "wandb.group=mine")
    logged = server.runs["run_id"]
    assert [logged[key] for key in ("displayName", "groupName", "project", "jobType", "tags")] == [
        *("name", "mine", "project", "job_type"),
        ["tags"],
    ]
    sent = b"".join(body for _, body in server.received).decode()
    assert [row["label"] for row in rows_of(record.folder / "resolved.csv") if row["label"] in sent] == []
    assert {name.partition("/")[0] for name in logged["files"]} == {"config.yaml", "wandb-summary.json", "media"}
    assert not {"host", "commit", "repo"} & {key for key, value in logged.items() if value}


def test_a_server_that_is_down_is_waited_for_once_and_the_runs_sync_later(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_INIT_TIMEOUT", "1")
    server.is_down = True
    grid = [*DNPL, "method.optimizer.lr=0.01,0.02", "seed=0,1", "hydra/launcher=basic", "hydra.sweep.dir=out"]
    status, output = shell("sweep.py", *grid, "workers=1", cwd=tmp_path)
    assert status == 0, output
    assert output.count("Warning: Weights") == output.count("the rest of the grid are kept offline") == 1
    assert len(server.refused_runs) == 1
    assert not list(tmp_path.rglob("run-*/"))
    server.is_down = False
    sync(tmp_path)
    runs = {logged["displayName"]: logged for logged in server.runs.values()}
    names = {f"wine · dnpl · seed {seed} · optimizer.lr={lr}" for seed in (0, 1) for lr in (0.01, 0.02)}
    assert set(runs) == {*names, "grid summary"}
    assert all("test/accuracy" in runs[name]["summary"] for name in names)
    results = table(runs["grid summary"], "tables/partial_labels")
    assert results["columns"][:3] == ["method", "wine", "wine, std"]
    assert 0 < results["data"][0][1] <= 100


def test_a_server_that_fails_in_the_middle_leaves_a_run_to_sync(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WANDB_FINISH_TIMEOUT", "1")
    monkeypatch.setattr(wandb.Api, "_HTTP_TIMEOUT", 1)
    server.fails_after_a_start = True
    record = run(tmp_path, *DNPL)
    assert "kept offline" in capsys.readouterr().err
    server.is_down = server.fails_after_a_start = False
    wandb.teardown()
    server.runs.clear()
    sync(tmp_path)
    [logged] = server.runs.values()
    assert logged["summary"]["test/accuracy"] == record.metrics["test/accuracy"]
    assert len(curve(logged, "train/fold_3/loss", "epoch/fold_3")) == 3


def test_the_command_of_a_wandb_agent(server, tmp_path, monkeypatch):
    sweep = yaml.safe_load((ROOT / "conf/wandb_sweep.yaml").read_text())
    drawn = {key: {"value": axis.get("min") or axis["values"][1]} for key, axis in sweep["parameters"].items()}
    words = {"${env}": [], "python": [], "-m": [], "${program}": [sweep["program"]], "dataset=lost": SMALL_TABLE}
    words["${args_no_hyphens}"] = create_sweep_command_args({"args": drawn})["args_no_hyphens"]
    (tmp_path / "drawn.yaml").write_text(yaml.safe_dump({"wandb_version": 1, **drawn}))
    for name, value in {"SWEEP_ID": "s", "RUN_ID": "trial", "SWEEP_PARAM_PATH": "drawn.yaml"}.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    command = [word for part in sweep["command"] for word in words.get(part, [part])]
    status, output = shell(*command, "trainer.max_epochs=2", "hydra.run.dir=run", cwd=tmp_path)
    assert status == 0, output
    record, logged = Record.read(tmp_path / "run"), server.runs["trial"]
    assert record.config["method"]["optimizer"]["weight_decay"] == 1e-6
    assert logged["sweep"] == "s"
    assert [value for _, value in curve(logged, sweep["metric"]["name"], "_step")] == [
        record.metrics["val/covering_rate"]
    ]


@pytest.mark.parametrize("mode", ["online", "offline"])
def test_no_run_holds_the_host_or_a_folder(server, tmp_path, monkeypatch, mode):
    monkeypatch.setattr(socket, "gethostname", lambda: "secret-host")
    wandb.teardown()
    (folder := tmp_path / "secret folder").mkdir()
    for name in ("birds.csv", "checked_birds.csv"):
        shutil.copy(ROOT / "docs/examples" / name, folder)
    table = ["dataset=table", f"dataset.path='{folder / 'birds.csv'}'", "dataset.candidates=species", "dataset.id=clip"]
    axis = f"dataset.checked=null,'{folder / 'checked_birds.csv'}'"
    quick = ["method=pl_knn", "dataset.folds=2", "workers=1", "hydra/launcher=basic", "tune_process=false"]
    logging = [f"wandb.mode={mode}", "wandb.log_model=true", f"data_dir='{folder}'"]
    run_grid([*table, axis, *quick, *logging, f"hydra.sweep.dir='{folder}'"])
    if mode == "offline":
        assert [path for path in folder.rglob("*.wandb") if b"secret-host" in path.read_bytes()] == []
        sync(folder)
    sent = b"".join(body for _, body in server.received)
    assert len(server.runs) == 3
    assert b"checked_birds.csv" in sent
    assert re.findall(rb".{0,60}(?:secret|%b|%b).{0,30}" % (bytes(tmp_path.parent), sys.prefix.encode()), sent) == []
