"""An answer reaches the row that it was given for, and only random rows back a guarantee."""

import warnings

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from candor.datamodules.partial_labels.table import TableDataModule
from candor.errors import CandorError
from candor.estimators import PartialLabelClassifier
from candor.labels.leave_one_out import LeaveOneOutKernel
from candor.reporting.csv_files import csv_text
from candor.runtime.formulas import escaped, unescaped
from support import ROOT, predict, rows_of, run

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

RNG, NAMES = np.random.default_rng(0), np.array(["ash", "elm", "oak", "yew"])
NUMBERS = RNG.integers(4, size=120)
TRUTH = pandas.Series(NAMES[NUMBERS])
X = pandas.DataFrame((3 * np.eye(4)[NUMBERS] + RNG.normal(0, 0.5, (120, 4))).round(2)).add_prefix("f")
SETS = TRUTH + "|" + NAMES[(NUMBERS + RNG.integers(1, 4, 120)) % 4]
TABLE = X.assign(candidates=SETS)
CHANGES = {
    "added": lambda table: pandas.concat([table[-1:].assign(f0=9.5).set_axis([-1]), table]),
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
    "removed": lambda table: table.drop(table.index.difference(ASKED)[:9]),
}
REVIEW = ["id", "candidates", "label", "sample", "row_key"]


def kernel(**options):
    return PartialLabelClassifier(LeaveOneOutKernel(), folds=2, batch=30, **options)


with warnings.catch_warnings(action="ignore"):
    FORM = kernel().fit(X, SETS).to_check_.assign(label=TRUTH)
ASKED = FORM.index


def answers(folder, table, form):
    """By the index of `table`."""
    table.to_csv(folder / "t.csv", index=False)
    form.to_csv(folder / "checked.csv", index=False)
    labels = TableDataModule(path=folder / "t.csv", checked=folder / "checked.csv").data.checks.labels
    return pandas.Series(NAMES[labels], table.index)[labels >= 0].to_dict()


def job(folder, *more):
    return run(
        folder / "run", "dataset=table", f"dataset.path={folder / 't.csv'}", "method=pl_knn", "dataset.folds=2", *more
    )


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("columns", [REVIEW, [*REVIEW[:4], *X]], ids=["key", "shown values"])
def test_answers_follow_rows_that_have_no_id(tmp_path, change, columns):
    assert answers(tmp_path, change(TABLE), FORM[columns]) == TRUTH[ASKED].to_dict()


@pytest.mark.parametrize("columns", [REVIEW[:4], ["id", "label"]])
def test_answers_without_their_rows_values_open_but_are_refused_once_rows_move(tmp_path, columns):
    assert answers(tmp_path, TABLE, FORM[columns]) == TRUTH[ASKED].to_dict()
    moved = CHANGES["shuffled"](TABLE)
    with pytest.raises(CandorError, match="give it a column id"):
        answers(tmp_path, moved, FORM[columns])
    assert answers(tmp_path, moved.assign(id=moved.index + 1), FORM[columns]) == TRUTH[ASKED].to_dict()


def test_ids_that_were_given_out_anew_do_not_mislead(tmp_path):
    moved = CHANGES["removed"](TABLE)
    assert answers(tmp_path, moved.assign(id=range(1, len(moved) + 1)), FORM[REVIEW]) == TRUTH[ASKED].to_dict()


@pytest.mark.parametrize("table", [TABLE, TABLE.assign(id=X.index + 1)], ids=["numbered", "with ids"])
def test_a_corrected_value_keeps_its_answer(tmp_path, table):
    corrected = table.assign(f1=table["f1"].where(table.index != ASKED.min(), 7))
    assert answers(tmp_path, corrected, FORM[REVIEW]) == TRUTH[ASKED].to_dict()


def test_the_answer_for_a_removed_row_goes_to_no_other(tmp_path):
    assert answers(tmp_path, TABLE.assign(id=X.index + 1).drop(ASKED[0]), FORM) == TRUTH[ASKED[1:]].to_dict()
    with pytest.raises(CandorError, match="unclear which row was checked in line 2:"):
        answers(tmp_path, TABLE.drop(ASKED[0]), FORM)


def test_equal_rows_that_have_moved_are_refused(tmp_path):
    with pytest.raises(CandorError, match="or several do"):
        answers(tmp_path, pandas.concat([TABLE.loc[ASKED[:1]], TABLE]), FORM)


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("as_given", [lambda X: X, lambda X: X.reset_index(drop=True), np.array], ids=list("abc"))
def test_answers_follow_rows_in_python(change, as_given):
    form, table = kernel().fit(as_given(X), SETS.tolist()).to_check_.assign(label=TRUTH), change(TABLE)
    resolved = kernel().fit(as_given(table[list(X)]), table["candidates"].tolist(), checked=form).resolved_
    assert resolved.set_axis(table.index).query("checked == True")["label"].to_dict() == TRUTH[form.index].to_dict()


def test_a_released_form_finds_its_rows_below_a_new_one(user_files):
    before, after = (
        TableDataModule(
            path=user_files / "exports" / name, candidates="species", checked=user_files / "exports/noid_checked.csv"
        ).data.checks.labels.tolist()
        for name in ("noid.csv", "noid_one_row_added_on_top.csv")
    )
    assert after == [-1, *before]


def test_ids_and_classes_that_differ_in_an_apostrophe_come_back(tmp_path):
    names = {"ash": "=ash", "elm": "'=ash", "oak": "-5", "yew": "'-5"}
    ids = [f"{mark}={n // 3}" for n, mark in enumerate(["", "'", "''"] * 40)]
    TABLE.assign(id=ids, candidates=SETS.replace(names, regex=True)).to_csv(tmp_path / "t.csv", index=False)
    assert len({row["id"] for row in rows_of(job(tmp_path).folder / "resolved.csv")}) == 120
    (tmp_path / "c.csv").write_text(csv_text([["id", "label"], *zip(ids, TRUTH.map(names), strict=True)]))
    data = TableDataModule(path=tmp_path / "t.csv", checked=tmp_path / "c.csv").data
    assert [data.classes[number] for number in data.checks.labels] == TRUTH.map(names).tolist()


@given(st.lists(st.text("'=-+@5. a", max_size=4)))
def test_any_text_comes_back(texts):
    assert unescaped(list(map(escaped, texts))) == texts


@pytest.mark.parametrize(("sample", "random"), [(None, 0), ("", 0), ("doubtful.", 0), ("randm", 0), ("Random", 30)])
def test_only_rows_marked_as_random_back_a_guarantee(tmp_path, sample, random):
    answers(tmp_path, TABLE, FORM.drop(columns="sample") if sample is None else FORM.assign(sample=sample))
    found = job(tmp_path, f"dataset.checked={tmp_path / 'checked.csv'}", "resolve.coverage=0.9").findings
    assert (found["checked"], found.get("labelled", 0), found["label_sets"]["sample"]) == (30, random, random)


def test_other_true_labels_back_a_guarantee_once_they_are_declared_random(tmp_path):
    TABLE.assign(truth=TRUTH[:60]).to_csv(tmp_path / "t.csv", index=False)
    options = "dataset.label=truth", "resolve.precision=0.8"
    found = job(tmp_path, *options).findings
    assert (found["accept"]["accepted"], found["labelled"], found["to_check"]["random"]) == (0, 60, 100)
    assert job(tmp_path, *options, "dataset.random_sample=true").findings["accept"]["sample"] == 60
    for declared, sample in ((False, 0), (True, 60)):
        fitted = kernel(precision=0.8, random_sample=declared).fit(X, SETS, checked=TRUTH[:60])
        assert fitted.findings_["accept"]["sample"] == sample


@pytest.mark.parametrize("name", ["candidates", "heard"])
def test_predict_uses_sets_under_another_name(tmp_path, name):
    birds = ROOT / "docs/examples/birds.csv"
    model = run(
        tmp_path / "run", "dataset=table", f"dataset.path={birds}", "dataset.candidates=species", "method=majority"
    )
    table = pandas.read_csv(birds, dtype=str).rename(columns={"species": name})
    table.to_csv(tmp_path / "new.csv", index=False)
    written = predict(model.folder, tmp_path / "new.csv", tmp_path / "out.csv")
    assert [set(row["candidates"].split("|")) for row in written] == [set(each.split("|")) for each in table[name]]


def test_pandas_objects_are_matched_by_their_index():
    rows, y, truth = (each.set_axis([f"t{n}" for n in X.index]) for each in (X, SETS, TRUTH))
    expected = kernel().fit(rows, y, labels=truth[:50].reindex(rows.index), groups=pandas.Series(X.index // 3, y.index))
    groups = pandas.Series(X.index // 3, y.index).sort_index()
    fitted = kernel().fit(rows, y.sort_index(), labels=truth[:50].sort_index(), groups=groups)
    pandas.testing.assert_frame_equal(fitted.resolved_, expected.resolved_)
    assert (fitted.resolved_["label"] == truth).mean() > 0.95
    assert fitted.score(rows, truth.sort_index()) > 0.95
    assert (fitted.predict(rows, truth.sort_index()) == truth).all()
    assert (NAMES[fitted.model_.predict_proba(rows, truth.sort_index()).argmax(axis=1)] == truth).all()
    with pytest.raises(CandorError, match="lacks rows of X: t0"):
        kernel().fit(rows, y.rename({"t0": "other"}))


@pytest.mark.parametrize("name_rows", [lambda X: X.set_index("item"), lambda X: X])
def test_pivoted_votes_reach_their_items(name_rows):
    items = [f"t{n}" for n in X.index]
    votes = pandas.concat(pandas.DataFrame({"item": items, "worker": name, "label": TRUTH}) for name in "ab")
    y = votes.pivot(index="item", columns="worker", values="label")
    assert kernel().fit(name_rows(X.assign(item=items)), y).resolved_["label"].tolist() == TRUTH.tolist()


def test_an_index_that_pandas_made_up_is_no_guide():
    shuffled = X.sample(frac=1, random_state=0)
    for rows, y in ((shuffled, SETS), (shuffled.reset_index(drop=True), SETS[shuffled.index])):
        with pytest.raises(CandorError, match="same index in different orders"):
            kernel().fit(rows, y)
    part = shuffled[:80]
    resolved = kernel().fit(part.reset_index(drop=True), SETS[part.index]).resolved_
    assert (resolved["label"].to_numpy() == TRUTH[part.index]).mean() > 0.9


def test_answers_for_an_array_follow_y_or_are_refused():
    moved, known = CHANGES["shuffled"](TABLE), TRUTH.where(TRUTH.index < 30)
    features, sets = moved[list(X)].to_numpy(), moved["candidates"]
    resolved = kernel().fit(features, sets, checked=known[moved.index]).resolved_
    assert resolved["checked"].tolist() == (moved.index < 30).tolist()
    for y, checked in [(sets, known.dropna()), (sets, known), (list(sets), known[moved.index])]:
        with pytest.raises(CandorError, match="X has no index"):
            kernel().fit(features, y, checked=checked)
