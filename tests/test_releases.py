"""What a release stored and offered keeps working. tests/releases/freeze.py wrote the files, at that release."""

import contextlib
import json
import shutil
from importlib import import_module

import numpy as np
import pytest
from hydra import initialize_config_module
from hydra.utils import get_object

from candor import storage
from candor.moves import MOVED, current_name, stable_name
from candor.reporting.grid_report import write_report
from candor.reporting.records import Record
from candor.reporting.results import ReportOptions
from candor.reporting.table import Table
from candor.runner.grid.experiment import Experiment
from candor.runner.grid.plan import make_plan
from candor.runner.job import run_job
from support import ROOT, SMALL_TABLE, predict, rows_of, run, settings, shell, with_isolated_node

RELEASES = pytest.mark.parametrize("release", sorted(ROOT.glob("tests/releases/format*")), ids=lambda path: path.name)
STORED = sorted((ROOT / "tests/stored").glob("*/*"))
# Their results differ, so an old record must not stand in for a new job.
IMPROVED = dict.fromkeys(["format1", "format2"], ("dnpl_plus", "eduq_v1", "eduq_plus", "heuristic_stack"))
AS_BEFORE = {"eduq_plus": "method.ranker=null", "heuristic_stack": "method.trees=0"}
# Parts of the inside that no doc, config, benchmark or stored file named.
GONE = {
    "candor.datamodules.links.edge_lists.EdgeList",
    "candor.datamodules.links.edge_lists.read_edge_list",
    "candor.datamodules.links.graph_files.read_markup",
    "candor.datamodules.links.graph_files.read_matrix",
    "candor.datamodules.links.node_tables.comparable",
    "candor.datamodules.links.node_tables.in_node_order",
    "candor.datamodules.partial_labels.candidate_text.candidate_columns",
    "candor.datamodules.partial_labels.candidate_text.read_sets",
    "candor.files.writing_together",
    "candor.lightning_modules.replay",
    "candor.pipelines.partial_labels.resolving.rows_to_check",
    "candor.readers.links.column_names.verdict_in",
    "candor.readers.links.row_meanings.links_among",
    "candor.reporting.run_report.Rows",
    "candor.runner.grid.damage.keep_changed_tables",
    "candor.runner.grid.damage.keep_foreign_model",
    "candor.runner.links",
    "candor.runner.partial_labels",
}


def name_of(folder):
    return f"{folder.parent.name}/{folder.name}"


def plan(grid, folder):
    with initialize_config_module("candor.conf", version_base="1.3"):
        return make_plan(grid, folder, rerun_stale=False, download=False)


@pytest.mark.parametrize("folder", STORED, ids=name_of)
def test_a_stored_run_opens_and_predicts_as_it_did_even_when_saved_again(folder, tmp_path):
    assert Record.read(folder).metrics == json.loads((folder / "result.json").read_text())["metrics"]
    storage.save(storage.load(folder), tmp_path / "again")
    then = rows_of(folder / "expected.csv")
    for model in (folder, tmp_path / "again"):
        now = predict(model, *folder.glob("input.*"), tmp_path / "out.csv")
        for name in then[0]:
            old, new = ([row[name] for row in rows] for rows in (then, now))
            if "probability" in name or name == "spread":
                np.testing.assert_allclose(*([float(c or 0) for c in its] for its in (new, old)), atol=2e-4)
            else:
                assert new == old


@pytest.mark.parametrize("folder", [f for f in STORED if Record.read(f).task == "links"], ids=name_of)
def test_a_stored_link_model_is_not_moved_by_a_new_node(folder):
    model, pairs = storage.load(folder), np.array([[0, 3], [1, 25], [12, 14]])
    before, after = (model.scorer.predict(g, pairs) for g in (model.graph, with_isolated_node(model.graph)))
    np.testing.assert_allclose([after.logit, after.sigma], [before.logit, before.sigma], atol=1e-5)


@RELEASES
def test_models_that_were_saved_from_python(release):
    expected = np.load(release / "python/expected.npz")
    classifier, scorer, whole = (storage.load(release / "python" / n) for n in ("classifier", "scorer", "with_sigma"))
    np.testing.assert_allclose(classifier.predict_proba(expected["rows"]), expected["classifier"], atol=1e-6)
    np.testing.assert_allclose(scorer.predict(whole.graph, expected["pairs"]).logit, expected["scorer"], atol=1e-5)
    np.testing.assert_allclose(whole.predict(expected["pairs"]).logit, expected["with_sigma"], rtol=1e-3, atol=1e-4)


def test_a_loaded_model_still_reads_a_file_itself():
    folder = ROOT / "tests/stored/format1/labels"
    labels = storage.load(folder / "model").predict_file(folder / "input.csv")["label"]
    assert list(labels) == [row["label"] for row in rows_of(folder / "expected.csv")]


@RELEASES
def test_jobs_keep_their_folders(release):
    names = json.loads((release / "job_folders/names.json").read_text())
    with contextlib.chdir(release / "job_folders"):
        jobs = plan([block.split() for block in names], release).jobs
    for job, name in zip(jobs, names.values(), strict=True):
        assert (job.folder.name == name) != (job.settings.method["name"] in IMPROVED.get(release.name, ())), name


def test_without_its_second_stage_a_method_keeps_its_released_jobs():
    release = ROOT / "tests/releases/format2"
    names = json.loads((release / "job_folders/names.json").read_text())
    blocks = {f"{block} {off}": names[block] for name, off in AS_BEFORE.items() for block in names if name in block}
    assert [job.folder.name for job in plan(list(map(str.split, blocks)), release).jobs] == list(blocks.values())


def test_a_released_sweep_resumes_and_runs_only_its_improved_method(tmp_path):
    shutil.copytree(ROOT / "tests/releases/format1/sweep", tmp_path, dirs_exist_ok=True)
    before = {path: path.read_bytes() for path in tmp_path.glob("out/jobs/*/result.json")}
    status, output = shell("sweep.py", "experiment=grid.yaml", "hydra.sweep.dir=out", cwd=tmp_path)
    assert status == 0, output
    assert "4 done, 1 to run" in output
    assert {path: path.read_bytes() for path in before} == before


@RELEASES
def test_a_new_seed_joins_a_released_sweeps_rows_and_its_models_can_be_reused(release, tmp_path):
    shutil.copytree(release / "sweep/out", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("sweep.json"))
    cells = Experiment.load(str(release / "sweep/grid.yaml")).cells(["seed=0,1"])
    was_linear = "heuristic_stack" in IMPROVED.get(release.name, ())
    jobs = plan([[*c, *["method.trees=0"] * (was_linear and "method=heuristic_stack" in c)] for c in cells], tmp_path)
    assert [job.settings.seed for job in jobs.to_run] == [1] * 5
    for job in jobs.to_run:
        run_job(job.settings, job.folder, quiet=True)
    tables = {table.name: table for table in write_report(tmp_path, ReportOptions()).parts(Table)}
    assert not [name for name in tables if name.endswith("selection")]
    assert [row[2] for row in tables["links"].rows] == ["2", "2"]
    old = next(job for job in jobs.jobs if job.settings.method["name"] == "eduq_v3")
    reused = run(tmp_path / "reused", *old.overrides, f"reuse={old.folder}")
    np.testing.assert_allclose(reused.predictions()["logit"], Record.read(old.folder).predictions()["logit"], atol=1e-5)


@RELEASES
def test_every_released_name_still_imports(release):
    for module, *names in map(str.split, (release / "names.txt").read_text().splitlines()):
        if module not in GONE:
            kept = [name for name in names if f"{module}.{name}" not in GONE]
            assert [name for name in kept if not hasattr(import_module(module), name)] == [], module
    for target in json.loads((release / "examples.json").read_text())["targets"]:
        assert get_object(target) is get_object(current_name(target))


def test_the_table_of_moves_leads_both_ways():
    for old in MOVED:
        assert get_object(old) is get_object(current_name(old))
        assert stable_name(current_name(old)) == stable_name(old) != current_name(old)


def test_an_old_target_names_the_same_job_and_stores_the_same_model(tmp_path):
    job = [*SMALL_TABLE, "method=dnpl", "trainer.max_epochs=1", "save_model=true"]
    old = "method.network._target_=candor.lightning_modules.partial_labels.mlp.MLP"
    assert settings(*job).key("data") == settings(*job, old).key("data")
    models = [(run(tmp_path / n, *job, *more).folder / "model/model.json") for n, more in (("a", []), ("b", [old]))]
    assert json.loads(models[0].read_text())["model"] == json.loads(models[1].read_text())["model"]
    assert "candor.lightning_modules.partial_labels.mlp:MLP" in models[0].read_text()


def test_the_first_releases_doc_examples_run_unchanged(tmp_path):
    pages = json.loads((ROOT / "tests/releases/format1/examples.json").read_text())["pages"]
    (tmp_path / "centroids.py").write_text(pages["architecture"][0])
    checks = """
import centroids
assert embeddings.shape == (10, 100, 32) and (scores.sigma > 0).all()
assert (resolved == truth).mean() > 0.9 and len(links) == 20 and ((0 < chances) & (chances < 1)).all()
assert PartialLabelClassifier(centroids.Centroids()).fit(X, y).score(X, y) > 0.5
"""
    (tmp_path / "examples.py").write_text("".join([*pages["anchoring"], *pages["python"], checks]), encoding="utf-8")
    status, output = shell(tmp_path / "examples.py", cwd=tmp_path)
    assert status == 0, output
