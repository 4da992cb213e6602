import shutil

import numpy as np
import pandas
import pytest
from scipy import io

from candor import storage
from candor.errors import CandorError
from support import ROOT, pair_set, predict, rows_of, run, wandb_runs

EXAMPLES = ROOT / "docs/examples"
BIRDS = ["dataset=table", f"dataset.path='{EXAMPLES / 'birds.csv'}'", "dataset.candidates=species", "dataset.id=clip"]
QUICK = ["dataset.folds=3", "method=dnpl_plus", "method.members=1", "trainer.max_epochs=15"]


def column(rows, name, kind=str):
    return [kind(row[name]) for row in rows]


@pytest.fixture(scope="module")
def birds(tmp_path_factory):
    return run(tmp_path_factory.mktemp("birds"), *BIRDS, *QUICK)


@pytest.fixture(scope="module")
def proteins(tmp_path_factory):
    files = [
        f"dataset.{key}='{EXAMPLES / name}.csv'" for key, name in (("path", "interactions"), ("nodes", "proteins"))
    ]
    return run(
        tmp_path_factory.mktemp("proteins"), "dataset=edges", *files, "shortlist.size=100", "trainer.max_epochs=5"
    )


def test_without_true_labels_it_resolves_every_row_and_claims_no_accuracy(birds):
    rows, source = rows_of(birds.folder / "resolved.csv"), rows_of(EXAMPLES / "birds.csv")
    assert list(rows[0])[:4] == ["id", "label", "probability", "candidates"]
    assert (column(rows, "id"), column(rows, "candidates")) == (column(source, "clip"), column(source, "species"))
    assert all(row["label"] in row["candidates"].split("|") and float(row["probability"]) < 1 for row in rows)
    labels = dict(zip(column(rows, "id"), column(rows, "label"), strict=True))
    assert np.mean([labels[row["id"]] == row["label"] for row in rows_of(EXAMPLES / "checked_birds.csv")]) > 0.8
    assert birds.metrics["test/accuracy"] is None
    assert "run high" in (birds.folder / "report.html").read_text()
    assert column(rows_of(birds.folder / "to_check.csv"), "label") == [""] * 100


@pytest.mark.usefixtures("blank_figures")
def test_true_labels_measure_and_calibrate_but_change_no_label(birds, tmp_path):
    table, truth = (pandas.read_csv(EXAMPLES / name, dtype=str) for name in ("birds.csv", "checked_birds.csv"))
    table.assign(truth=table["clip"].map(truth.set_index("id")["label"])).to_csv(tmp_path / "t.csv", index=False)
    record = run(tmp_path, *BIRDS, *QUICK, f"dataset.path='{tmp_path / 't.csv'}'", "dataset.label=truth")
    assert not (tmp_path / "to_check.csv").exists()
    before, after = (rows_of(folder / "resolved.csv") for folder in (birds.folder, tmp_path))
    assert column(before, "label") == column(after, "label")
    assert column(before, "probability") != column(after, "probability")
    labels = dict(zip(column(after, "id"), column(after, "label"), strict=True))
    right = np.mean([labels[row["id"]] == row["label"] for row in rows_of(EXAMPLES / "checked_birds.csv")])
    low, high = record.findings["resolved_accuracy_interval"]
    assert low < record.findings["resolved_accuracy"] == right < high


def test_a_moved_model_matches_its_run_with_columns_in_any_order(birds, tmp_path):
    source = rows_of(EXAMPLES / "birds.csv")
    (tmp_path / "new.csv").write_text(
        "\n".join(";".join(reversed(row)) for row in [list(source[0]), *(r.values() for r in source)])
    )
    rows = predict(
        shutil.copytree(birds.folder / "model", tmp_path / "moved"), tmp_path / "new.csv", tmp_path / "out.csv"
    )
    stored = birds.predictions()
    expected = stored["saved_model_probability"][np.argsort(stored["row"])].max(axis=1)
    np.testing.assert_allclose(column(rows, "probability", float), expected, atol=2e-4)


def test_a_link_model_matches_its_shortlist_and_its_test_predictions(proteins, tmp_path):
    listed, rows = (
        rows_of(proteins.folder / "links.csv"),
        predict(proteins.folder, proteins.folder / "links.csv", tmp_path / "a.csv"),
    )
    assert column(rows, "probability") == column(listed, "probability")
    known = pair_set([list(row.values()) for row in rows_of(EXAMPLES / "interactions.csv")])
    assert not known & pair_set([(row["source"], row["target"]) for row in listed])
    stored = proteins.predictions()
    (tmp_path / "pairs.txt").write_text("".join(f"P{u:03} P{v:03}\n" for u, v in stored["pair"]))
    rows = predict(proteins.folder, tmp_path / "pairs.txt", tmp_path / "b.csv")
    np.testing.assert_allclose(column(rows, "balanced_probability", float), stored["probability"], atol=2e-4)
    model, pairs = storage.load(proteins.folder / "model"), np.stack(np.triu_indices(200, 1), axis=1)
    # Over all unlinked pairs, the probabilities add up to the links assumed to be missing.
    assert model.link_probability(pairs[~model.known.has_edges(pairs)]).sum() == pytest.approx(800 / 9, rel=0.15)
    assert "best heuristic" in (proteins.folder / "report.html").read_text()


def test_prediction_names_what_is_wrong(birds, proteins, tmp_path):
    for record, content, message in [
        (birds, "clip,pitch_khz,length_s,habitat\n1,2,3,wood", "no column notes"),
        (birds, "pitch_khz,length_s,notes,habitat,species\n1,2,3,wood,dodo", "class 'dodo'"),
        (proteins, "P001,P002\nP001,", "lacks a node id in line 2"),
    ]:
        (tmp_path / "in.csv").write_text(content)
        with pytest.raises(CandorError, match=message):
            predict(record.folder, tmp_path / "in.csv", tmp_path / "out.csv")
    with pytest.raises(CandorError, match="overwrite an input"):
        predict(birds.folder, tmp_path / "in.csv", tmp_path / "in.csv")


def test_a_run_does_not_overwrite_its_input(tmp_path):
    shutil.copy(EXAMPLES / "interactions.csv", tmp_path / "links.csv")
    with pytest.raises(CandorError, match="overwrite an input"):
        run(tmp_path, "dataset=edges", f"dataset.path='{tmp_path / 'links.csv'}'")


def test_thirty_awkward_rows_work_stay_text_and_stay_private(tmp_path):
    sets = ["1,0,0", "0,1,0", "0,1,1"]
    lines = [f"=ID({n}),{n % 3 + n / 100},{'0,0,0' if n == 4 else sets[n % 3]}" for n in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(["id,x,secret,<b>,rare", *lines]))
    options = [
        f"dataset.path='{tmp_path / 't.csv'}'",
        "dataset.candidates=[secret,'<b>',rare]",
        "dataset.empty_sets=drop",
    ]
    run(tmp_path / "run", "dataset=table", *options, "dataset.folds=2", "method=pl_knn", "wandb.mode=offline")
    rows = rows_of(tmp_path / "run/resolved.csv")
    assert (len(rows), rows[4]["id"], rows[4]["label"]) == (30, "'=ID(4)", "")
    assert column(rows[:3], "shadowed") == ["False", "False", "True"]
    html = (tmp_path / "run/report.html").read_text()
    assert "rare (always with &lt;b&gt;)" in html
    assert "<b>" not in html
    logged = b"".join(path.read_bytes() for path in (tmp_path / "run/wandb").rglob("*") if path.is_file())
    assert b"covering_rate" in logged
    assert b"secret" not in logged
    assert b"=ID(" not in logged
    run(
        tmp_path / "shared",
        "dataset=table",
        *options,
        "dataset.folds=2",
        "method=pl_knn",
        "wandb.mode=offline",
        "wandb.share_data=true",
    )
    assert "tables/resolved" in wandb_runs(tmp_path / "shared")[0]["summary"]


@pytest.mark.usefixtures("blank_figures")
def test_thirty_edges_work_and_respect_sides_and_exclusions(tmp_path):
    (tmp_path / "e.csv").write_text("".join(f"u{n},i{(n + step) % 10}\n" for n in range(10) for step in range(3)))
    (tmp_path / "no.csv").write_text("i3,u0\n")
    record = run(
        tmp_path / "run",
        "dataset=edges",
        f"dataset.path='{tmp_path / 'e.csv'}'",
        f"dataset.exclude='{tmp_path / 'no.csv'}'",
        "trainer.max_epochs=3",
    )
    listed = pair_set([(row["source"], row["target"]) for row in rows_of(record.folder / "links.csv")])
    assert listed == pair_set(
        [(f"u{n}", f"i{(n + step) % 10}") for n in range(10) for step in range(3, 10)]
    ) - pair_set([("u0", "i3")])
    assert "The graph is small" in (record.folder / "report.html").read_text()


def test_a_folder_named_model_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/mine.py").write_text("precious")
    with pytest.raises(CandorError, match="not a saved model"):
        run(tmp_path, *BIRDS, *QUICK)
    assert (tmp_path / "model/mine.py").read_text() == "precious"


def test_a_matrix_model_remembers_its_variables_and_predicts_one_row_with_a_missing_value(tmp_path):
    labels = np.arange(30) % 3
    io.savemat(tmp_path / "old.mat", {"F": np.eye(3, 4)[labels], "S": np.eye(3)[labels]})
    job = [
        "dataset=table",
        f"dataset.path='{tmp_path / 'old.mat'}'",
        "dataset.features=F",
        "dataset.candidates=S",
        "method=sure",
        "dataset.folds=2",
    ]
    run(tmp_path / "run", *job)
    io.savemat(tmp_path / "new.mat", {"F": [[0.9, 0.5, 0, np.nan]], "S": [[0, 1, 1]]})
    assert column(predict(tmp_path / "run", tmp_path / "new.mat", tmp_path / "out.csv"), "label") == ["2"]
    run(tmp_path / "run", *job, "save_model=false")
    assert not (tmp_path / "run/model").exists()  # it would pass for this run's


def test_a_model_takes_its_own_training_file_with_empty_sets_and_warns_of_repeated_ids(tmp_path):
    rows = "".join(f"{row // 2},{row % 7},{['a', 'a|b', 'b', 'NA'][row % 4]}\n" for row in range(40))
    (table := tmp_path / "table.csv").write_text("id,size,candidates\n" + rows)
    options = [f"dataset.path='{table}'", "dataset.empty_sets=drop", "dataset.folds=2", "method=pl_knn"]
    record = run(tmp_path / "run", "dataset=table", *options)
    assert any(is_warning and "ids name several rows" in line for line, is_warning in record.findings["read"])
    assert column(predict(record.folder, table, tmp_path / "out.csv"), "candidates")[:4] == ["a", "a|b", "b", "a|b"]
