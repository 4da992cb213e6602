import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hydra import initialize_config_module
from hydra.errors import ConfigCompositionException

from candor.errors import CandorError
from candor.reporting.grid_report import write_report
from candor.reporting.results import ReportOptions
from candor.reporting.table import Table
from candor.runner.grid.cells import compose_cells
from candor.runner.grid.experiment import Experiment, shipped_experiments
from candor.runner.grid.plan import make_plan, state_of
from candor.runner.grid.search import Search
from candor.runner.job import run_job
from candor.runner.task import task_of
from support import SMALL_GRAPH, SMALL_TABLE, run

BASE = [*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=1", "wandb.mode=disabled", "workers=1"]


def plan(folder, *axes, rerun_stale=False):
    with initialize_config_module("candor.conf", version_base="1.3"):
        cells = Experiment(name="test", grid=[BASE]).cells(axes)
        return make_plan(cells, folder, rerun_stale=rerun_stale, download=False)


@pytest.mark.parametrize(
    "grid",
    [
        """- dataset=lost, cora  data_dir='a b=c'\n  seed=range(0, 2) method.network.hidden=[8, 4]""",
        """- ["dataset=lost,cora", "data_dir='a b=c'", "seed=0,1", "method.network.hidden=[8, 4]"]""",
        """ {dataset: [lost, cora], data_dir: "'a b=c'", seed: range(2), method.network.hidden: [[8, 4]]}""",
    ],
)
def test_an_experiment_file_in_any_form_and_command_line_axes(tmp_path, grid):
    (tmp_path / "mine.yaml").write_text(f"grid:\n{grid}\n", encoding="utf-8-sig")
    experiment = Experiment.load(str(tmp_path / "mine.yaml"))
    assert list(experiment.cells([])) == [
        [f"dataset={dataset}", "data_dir='a b=c'", f"seed={seed}", "method.network.hidden=[8, 4]"]
        for dataset in ("lost", "cora")
        for seed in (0, 1)
    ]
    assert [cell[2] for cell in experiment.cells(["dataset=lost", "seed=7,8,9"])] == ["seed=7", "seed=8", "seed=9"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("title: x", "has no grid"), ("grid: [", "not valid YAML"), ("grid: a=1\ntitel: x", "Did you mean title")],
)
def test_a_faulty_experiment_file_is_explained(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(CandorError, match=message):
        Experiment.load(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize("name", shipped_experiments())
def test_every_shipped_experiment_builds_without_dropping_an_option(name):
    experiment = Experiment.load(name)
    # One trial, and one data set and scaling for each block, keep this quick.
    blocks = [re.sub(r"((dataset|scaling)=\w+),\S+", r"\1", block) for block in experiment.grid]
    grid = list(
        replace(experiment, grid=blocks).cells(["seed=0"], Search(trials=experiment.search.get("trials") and 1))
    )
    with initialize_config_module("candor.conf", version_base="1.3"):
        cells = compose_cells(grid, [])
    dropped = {
        (options[1], option.partition("=")[0])
        for options, cell in zip(grid, cells, strict=True)
        for option in set(options) - set(cell.overrides)
    }
    # The networks share one search, in which only lws has a form to choose.
    formless = ("rc", "cavl", "pop", "pl_blc", "proden_mlp") if name == "pll_tuned" else ()
    assert dropped == {(f"method={method}", "method.loss.form") for method in formless}
    assert all(task_of(cell.settings).fit_names for cell in cells)


def test_a_job_is_named_by_what_affects_its_result(tmp_path):
    def folders(*axes):
        return [job.folder for job in plan(tmp_path, *axes).jobs]

    [base] = folders()
    assert folders("workers=2", "wandb.project=other", "data_dir=elsewhere", "method.optimizer.lr=0.001") == [base]
    assert folders("seed=0,1")[0] == base
    for change in ("seed=1", "method.optimizer.lr=0.002", "trainer.max_epochs=2", "dataset.generator.q=0.1"):
        assert folders(change) != [base]
    settings = plan(tmp_path).jobs[0].settings
    assert settings.key("some data") != settings.key("other data")


def test_the_plan_tells_done_stale_and_damaged_records_apart(tmp_path):
    [job] = plan(tmp_path).to_run
    run_job(job.settings, job.folder, quiet=True)
    assert [pending.settings.seed for pending in plan(tmp_path, "seed=0,1").to_run] == [1]
    path = job.folder / "result.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"versions": {"code": "older"}}))
    assert not plan(tmp_path).to_run
    assert "another version of the code" in plan(tmp_path).table().caption
    assert plan(tmp_path, rerun_stale=True).to_run
    path.write_text(path.read_text()[:100])
    assert plan(tmp_path).to_run[0].state == "damaged"


def test_missing_data_is_reported_once(tmp_path):
    made = plan(tmp_path, "dataset=soccer", "dataset.source=soccer", "seed=0,1", f"data_dir={tmp_path}")
    assert made.missing == {"soccer": "partial_labels"}
    assert made.table().caption.count("Soccer Player.mat is missing") == 1


def test_a_hyper_parameter_axis_gets_validation_rows_and_a_typo_is_refused(tmp_path):
    jobs = plan(tmp_path, "method.optimizer.lr=0.1,0.2").jobs
    assert [job.settings.dataset["validation_share"] for job in jobs] == [0.1, 0.1]
    assert "dataset.validation_share=0.1" in jobs[0].overrides
    with pytest.raises(ConfigCompositionException, match=r"optimizer\.rate"):
        plan(tmp_path, "method.optimizer.rate=0.1,0.2")


def test_the_studies_reach_the_report(tmp_path):
    study = ["dataset=digits", "dataset.source=wine", "method=dnpl", "dataset.max_folds=1", "trainer.max_epochs=60"]
    small, full = (
        run(tmp_path / f"{share}", *study, "probe=generalization", f"dataset.train_share={share}") for share in (0.5, 1)
    )
    np.testing.assert_array_equal(small.predictions()["row"], full.predictions()["row"])
    assert [record.notes[0]["training"]["rows"] for record in (small, full)] == [80, 160]
    assert 0.5 < full.notes[0]["capacity"]["rademacher"] <= 1
    fits = run(tmp_path / "simple", *study, "probe=simplicity").notes[0]["simplicity"]
    assert fits["true"]["training"] < fits["random"]["training"]
    page = write_report(tmp_path, ReportOptions())
    assert [table.name for table in page.parts(Table)] == ["generalization", "theory", "simplicity"]
    assert (tmp_path / "figures/generalization.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["model/arrays.npz", "model/model.json", "links.csv", "validation.npz"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-40])])
def test_a_damaged_model_or_output_is_noticed(finished_link_job, tmp_path, name, harm):
    shutil.copytree(finished_link_job, tmp_path / "job")
    assert state_of(tmp_path / "job") == "done"
    harm(tmp_path / "job" / name)
    assert state_of(tmp_path / "job") == "damaged"


@pytest.fixture(scope="module")
def finished_link_job(tmp_path_factory):
    return run(tmp_path_factory.mktemp("job"), *SMALL_GRAPH, "method=adamic_adar", "shortlist.size=20").folder


def test_a_folder_of_runs_without_validation_gets_a_report(tmp_path, blank_figures):
    for index, option in enumerate(["method.optimizer.lr=0.1", "method.optimizer.lr=0.2", "probe=simplicity"]):
        run(tmp_path / str(index), *BASE, "dataset.max_folds=1", option)
    page = write_report(tmp_path, ReportOptions())
    tables = {table.name: table for table in page.parts(Table)}
    assert [row[0] for row in tables["partial_labels"].rows] == ["dnpl (optimizer.lr=0.1)", "dnpl (optimizer.lr=0.2)"]
    assert "simplicity" in tables
    assert any("Nothing could choose" in text for text in page.lead)
