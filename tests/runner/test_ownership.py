"""Candor replaces or removes only a file that it wrote and that nobody has changed since."""

import contextlib
import json
import os
import random
import shutil
from itertools import count

import pytest
import yaml

from candor import storage
from candor.errors import CandorError, CandorWarning
from candor.reporting.records import Record
from candor.runner.grid.sweep import sweep
from candor.runner.job import run_job
from candor.runner.run_folder import what_is_replaced
from candor.runtime.files import only_one_in
from support import ROOT, SMALL_GRAPH, SMALL_TABLE, predict, rows_of, run, settings, shell

pytestmark = pytest.mark.usefixtures("blank_figures")

QUICK = ["method=pl_knn", "wandb.mode=disabled"]
LINKS = [*SMALL_GRAPH, "method=adamic_adar", "shortlist.size=5"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("data") / "votes.csv", random.Random(0)
    said = ([["ab"[n % 2 ^ (rng.random() < 0.2)] for _ in range(3)], n % 2 + rng.random()] for n in range(30))
    rows = "".join(f"{n},{size:.2f},{','.join(votes)}\n" for n, (votes, size) in enumerate(said))
    path.write_text(f"id,size,annotator_1,annotator_2,annotator_3\n{rows}")
    return path


@pytest.fixture(scope="module")
def job(table):
    return ["dataset=table", f"dataset.path={table}", "dataset.folds=2", *QUICK]


def grid(folder, *axes):
    sweep([*axes, f"hydra.sweep.dir={folder}", "hydra/launcher=basic", "tune_process=false", "workers=1"])


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def holder_of(content, folder):
    """The one visible file with those bytes."""
    [path] = [path for path, held in tree(folder).items() if held == content]
    return path.relative_to(folder).as_posix()


def edit(path):
    path.write_bytes(content := path.read_bytes() + f"\nmy note on {path.name}\n".encode())
    return content


def test_a_users_own_files_stay(tmp_path, table, capsys):
    labels = ["dataset=table", f"dataset.path={table}", "dataset.weigh_votes=false", "dataset.folds=2", *QUICK]
    untouched, in_the_way = ["links.csv", "repeats.csv", "annotators.csv"], ["report.html", "resolved.csv"]
    for name in untouched + in_the_way:
        (tmp_path / name).write_text(f"my {name}")
    for seed in (0, 1):
        run(tmp_path, *labels, f"seed={seed}")
    assert [holder_of(f"my {name}".encode(), tmp_path) for name in untouched] == untouched
    printed = capsys.readouterr().err
    for name in in_the_way:
        assert f"{name} is now {holder_of(f'my {name}'.encode(), tmp_path)}" in printed
    assert len(rows_of(tmp_path / "resolved.csv")) == 30
    assert len(list(tmp_path.glob("*_kept_*"))) == 2


@pytest.mark.parametrize("name", ["resolved.csv", "annotators.csv", "report.html", "result.json", "model/model.json"])
def test_an_edited_output_is_kept_and_named(tmp_path, job, capsys, name):
    run(tmp_path, *job)
    edited = edit(tmp_path / name)
    run(tmp_path, *job)
    [kept] = tmp_path.glob("*_changed_*")
    assert holder_of(edited, tmp_path).startswith(kept.name)
    assert kept.name in capsys.readouterr().err
    storage.load(tmp_path)


def test_untouched_outputs_of_another_task_go_but_an_input_stays(tmp_path, job, capsys):
    run(tmp_path, *job)
    run(tmp_path, *LINKS, "save_model=false")
    found = {path.name for path in tmp_path.glob("[!.]*")}
    assert found == {"curves.json", "links.csv", "predictions.npz", "report.html", "result.json", "validation.npz"}
    run(tmp_path, *job)
    run(tmp_path, *job, f"dataset.checked={tmp_path / 'to_check.csv'}")
    assert sorted(path.name for path in tmp_path.glob("to_check*")) == ["to_check.csv", "to_check_2.csv"]
    assert "Kept" not in capsys.readouterr().err


def test_a_sweep_keeps_edited_tables_and_a_users_files(tmp_path, job, capsys):
    grid(tmp_path, *job)
    [annotators], [table, *_] = tmp_path.glob("jobs/*/annotators.csv"), sorted(tmp_path.glob("tables/*.csv"))
    contents = [edit(path) for path in (annotators, table, tmp_path / "results.csv")]
    annotators.with_name("error.txt").write_bytes(b"my errors")
    grid(tmp_path, *job)
    printed = capsys.readouterr().err
    assert all(holder_of(held, tmp_path).rpartition("/")[2] in printed for held in [*contents, b"my errors"])
    assert len(rows_of(annotators)) == 3


def test_a_released_folder_follows_the_rule(tmp_path, job):
    shutil.copytree(ROOT / "tests/releases/format3/sweep/out", tmp_path, dirs_exist_ok=True)
    [old] = tmp_path.glob("jobs/*heuristic_stack*")
    edited = edit(old / "links.csv"), edit(tmp_path / "results.csv")
    run(old, *job)
    grid(tmp_path, *SMALL_TABLE, *QUICK)
    assert ["_changed_" in holder_of(edited[0], tmp_path), "_kept_" in holder_of(edited[1], tmp_path)] == [True, True]
    assert not list(old.glob("model_*"))  # its record shows that it was untouched


def test_a_run_says_what_it_replaces(tmp_path, capsys):
    for epochs in (1, 2):
        run_job(settings(*SMALL_TABLE, "method=dnpl", f"trainer.max_epochs={epochs}"), tmp_path)
    [line] = [line for line in capsys.readouterr().out.splitlines() if "replace" in line]
    assert line.endswith(f"the finished one in {tmp_path}: trainer.max_epochs was 1 and is now 2.")
    job = settings(*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=2", "dataset.imbalance=2")
    [line] = what_is_replaced(tmp_path, job, "another hash")
    assert line.endswith(": dataset.imbalance was unset and is now 2.")
    [line] = what_is_replaced(tmp_path, settings(*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=2"), "another hash")
    assert line.endswith(": the data has changed.")


def test_predict_replaces_only_its_own_untouched_output(tmp_path, job, table):
    model, answers = run(tmp_path / "run", *job).folder, tmp_path / "checked.csv"
    answers.write_text("id,label\n1,a\n")
    for output in (answers, model / "resolved.csv"):
        before = tree(tmp_path)
        with pytest.raises(CandorError, match=r"exists already.*overwrite=true"):
            predict(model, table, output)
        assert tree(tmp_path) == before
    assert len(predict(model, table, answers, overwrite=True)) == len(predict(model, table, answers)) == 30
    edit(answers)
    with pytest.raises(CandorError, match="has changed since"):
        predict(model, table, answers)


def test_save_keeps_an_edited_model(tmp_path):
    storage.save([1], tmp_path / "model")
    edited = edit(tmp_path / "model/model.json")
    with pytest.warns(CandorWarning, match="model is now model_kept_"):
        storage.save([2], tmp_path / "model")
    assert holder_of(edited, tmp_path).startswith("model_kept_")
    assert storage.load(tmp_path / "model") == [2]


def test_a_refused_job_changes_nothing(tmp_path):
    command = ["train.py", *SMALL_TABLE, *QUICK, "hydra.run.dir=out"]
    assert shell(*command, cwd=tmp_path)[0] == 0
    assert "method=pl_knn" in yaml.safe_load((tmp_path / "out/.hydra/overrides.yaml").read_text())
    before = tree(tmp_path)
    assert shell(*command, "dataset.folds=1", cwd=tmp_path)[0] == 1
    assert tree(tmp_path) == before
    with only_one_in(tmp_path / "out", kind="job", option="hydra.run.dir"):
        before = tree(tmp_path)
        assert "Another job is running" in shell(*command, "seed=1", cwd=tmp_path)[1]
        assert tree(tmp_path) == before


def test_hydras_multirun_keeps_a_users_file(tmp_path):
    (tmp_path / "multirun.yaml").write_bytes(b"mine: 1")
    for seed in (0, 1):
        assert shell("train.py", "-m", *SMALL_TABLE, *QUICK, f"seed={seed}", "hydra.sweep.dir=.", cwd=tmp_path)[0] == 0
    assert [path.read_bytes() for path in tmp_path.glob("multirun_*")] == [b"mine: 1"]


def test_a_save_that_fails_at_any_step_leaves_the_old_results_whole(tmp_path, job, monkeypatch):
    """As on Windows, where a file that is open can be neither moved nor removed."""

    def results():
        return {path: held for path, held in tree(tmp_path).items() if held and "checkpoints" not in path.parts}

    def failing_once(act, calls, step):
        def fail(source, *more, **options):
            if {os.path.dirname(path) for path in (source, *more)} & {str(tmp_path)} and next(calls) == step:  # noqa: PTH120
                raise PermissionError(13, "in use")
            return act(source, *more, **options)

        return fail

    run(tmp_path, *job)
    edit(tmp_path / "resolved.csv")
    before = results()
    for step in count(1, 3):
        with monkeypatch.context() as patch, contextlib.suppress(CandorError):
            calls = count()
            for module, name in ((shutil, "move"), (os, "replace"), (os, "unlink")):
                patch.setattr(module, name, failing_once(getattr(module, name), calls, step))
            run(tmp_path, *job, "seed=1")
            break
        assert results() == before
    assert step > 10
    assert Record.read_whole(tmp_path).seed == 1


def test_a_record_cannot_name_files_outside_its_folder(tmp_path, job):
    record = run(tmp_path / "run", *job)
    shutil.copy(record.folder / "resolved.csv", tmp_path)
    content = json.loads((record.folder / "result.json").read_text())
    content["files"]["../resolved.csv"] = record.files["resolved.csv"]
    (record.folder / "result.json").write_text(json.dumps(content))
    run(record.folder, *job)
    assert (tmp_path / "resolved.csv").exists()


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_commands_loses_a_byte_of_the_users(tmp_path, job, table, seed):
    rng, mine = random.Random(seed), {}
    usual = ["links.csv", "annotators.csv", "resolved.csv", "to_check.csv", "report.html", "result.json", "out.csv"]
    usual += ["results.csv", "sweep.json", "model/notes.txt", "tables/partial_labels.csv", "error.txt"]

    def user_writes(path, step):
        if not path.is_dir():
            path.parent.mkdir(exist_ok=True)
            old = path.read_bytes() if path.exists() else b""
            mine.pop(old, None)
            path.write_bytes(new := old + f"\nstep {step}\n".encode())
            mine[new] = path

    def own_file(step):
        user_writes(rng.choice([tmp_path, tmp_path, *sorted(tmp_path.glob("jobs/[!.]*"))]) / rng.choice(usual), step)

    def edit_one(step):
        files = sorted(path for path in tmp_path.rglob("[!.]*.*") if ".candor" not in path.parts)
        user_writes(rng.choice(files or [tmp_path / "notes.txt"]), step)

    commands = [
        lambda: run(tmp_path, *job, f"seed={rng.randrange(2)}"),
        lambda: run(tmp_path, *LINKS, f"save_model={rng.choice(['true', 'false'])}"),
        lambda: grid(tmp_path, *job, f"seed={rng.randrange(2)}"),
        lambda: predict(tmp_path, table, tmp_path / rng.choice(["out.csv", "out.csv", "resolved.csv"])),
    ]
    finished = 0
    for step, command in enumerate([commands[0], *rng.sample(commands * 2, 8)]):
        with contextlib.suppress(CandorError):  # a refusal is one way to lose nothing
            command()
            finished += 1
        present = set(tree(tmp_path).values())
        assert [path for content, path in mine.items() if content not in present] == []
        for number in range(3):
            rng.choice([own_file, edit_one])(f"{step}.{number}")
    assert finished >= 5
