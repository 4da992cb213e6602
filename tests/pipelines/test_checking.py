"""The loop in which the user verifies labels, from the shell and from Python."""

import shutil
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas
import pytest
from sklearn.datasets import make_blobs

from candor import storage
from candor.datamodules.partial_labels.table import TableDataModule
from candor.errors import CandorError
from candor.estimators import PartialLabelClassifier
from candor.labels.leave_one_out import LeaveOneOutKernel
from candor.pipelines.partial_labels.checking import shuffled
from candor.pipelines.partial_labels.pipeline import PartialLabelPipeline
from candor.tabular.data import NO_CLASS, UNDECIDED
from support import predict, rows_of, run

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

NAMES = np.array(["=ash", "elm", "oak", "yew </script>"])
POINTS, NUMBERS = make_blobs(400, centers=4 * np.eye(4), cluster_std=1.5, random_state=0)
X, TRUTH = pandas.DataFrame(POINTS.round(3)).add_prefix("f"), pandas.Series(NAMES[NUMBERS])
OTHERS = NAMES[(NUMBERS + np.random.default_rng(0).integers(1, 4, 400)) % 4]
SETS = (TRUTH + "|" + OTHERS).where(X.index % 4 > 0, TRUTH)


def job(folder, *more, method="sure"):
    if not (folder / "t.csv").exists():
        X.assign(id=X.index, note="<b>a</b>, and " + X.index.astype(str), candidates=SETS).to_csv(
            folder / "t.csv", index=False
        )
    table = ["dataset=table", f"dataset.path='{folder / 't.csv'}'", "dataset.folds=3"]
    return run(folder / "run", *table, f"method={method}", "trainer.max_epochs=1", *more)


def filled(path):
    form = pandas.read_csv(path)
    form.assign(label=TRUTH[form["id"]].to_numpy()).to_csv(path, index=False)
    return f"dataset.checked='{path}'"


def kernel(**options):
    return PartialLabelClassifier(LeaveOneOutKernel(), folds=3, **options)


def test_rounds_add_up_and_no_answer_is_overruled_or_overwritten(tmp_path):
    folder = job(tmp_path).folder
    first = filled(folder / "to_check.csv")
    answers = (folder / "to_check.csv").read_bytes()
    record = job(tmp_path, first)
    assert (folder / "to_check.csv").read_bytes() == answers
    assert "to_check_2.csv" in (folder / "report.html").read_text()
    form, resolved = pandas.read_csv(folder / "to_check_2.csv"), pandas.read_csv(folder / "resolved.csv")
    assert form["sample"][:100].value_counts().to_dict() == {"doubtful": 80, "random": 20}
    assert (form["guess"].notna() == (form["sample"] == "doubtful")).all()
    assert list(form)[5:] == ["note", *X, "row_key"]
    unasked = resolved.drop(form["id"])["probability"]
    assert resolved["probability"][form.query("sample == 'doubtful'")["id"]].max() <= unasked.min()
    assert record.findings["resolved_accuracy"] < 1
    stored = record.predictions()
    assert set(stored["fold"][stored["label"] >= 0]) == {0, 1, 2}

    record = job(tmp_path, filled(folder / "to_check_2.csv"))
    checked = pandas.read_csv(folder / "resolved.csv").query("checked")
    assert (record.findings["checked"], record.findings["labelled"]) == (200, 120)
    assert checked["label"].str.lstrip("'").to_dict() == TRUTH[form["id"]].to_dict()
    assert (checked["probability"] == 1).all()
    random = pandas.read_csv(folder / "to_check_3.csv").query("sample == 'random'")["id"]
    assert set(random) == set(shuffled(400, 0)[: len(random)])


@dataclass(frozen=True)
class Spy:
    told: list

    def fit(self, rows, context):
        assert (context.datamodule.data.labels == -1).all()
        assert context.datamodule.data.checks is None
        self.told.append(dict(zip((2 * rows.features[:, 0]).tolist(), rows.likelihood_or_sets.tolist(), strict=True)))
        return LeaveOneOutKernel().fit(rows, context)


@pytest.mark.parametrize("y", [SETS, pandas.DataFrame({"a": TRUTH, "b": TRUTH.where(X.index % 2 > 0, OTHERS)})])
def test_a_refit_trains_on_a_verified_label_but_never_the_fold_that_grades_it(y):
    told = {}
    for answer in NAMES:
        spy, rows = Spy([]), X.assign(f0=X.index / 2)
        PartialLabelClassifier(spy, folds=3, refit=True).fit(rows, y, checked=pandas.Series({1: answer}))
        told[answer] = spy.told
    for number, fits in enumerate(told.values()):
        assert [fit[1] for fit in fits if 1 in fit] == [np.eye(4)[number].tolist()] * 3
        assert [fit for fit in fits if 1 not in fit] == [fit for fit in told["elm"] if 1 not in fit]


def test_unchanged_fits_are_taken_over(tmp_path, monkeypatch):
    network_job = partial(job, tmp_path, "resolve.refit=true", method="dnpl")
    before, fitted, fit = network_job(), [], PartialLabelPipeline.run
    resolved, curves = rows_of(before.folder / "resolved.csv"), before.curves()
    monkeypatch.setattr(PartialLabelPipeline, "run", lambda *given: fitted.append(given[1]) or fit(*given))
    again = network_job("resolve.precision=0.9")
    assert (fitted, again.metrics, again.curves()) == ([], before.metrics, curves)
    assert [row | {"accept": ""} for row in rows_of(again.folder / "resolved.csv")] == [
        r | {"accept": ""} for r in resolved
    ]
    (tmp_path / "c.csv").write_text(f"id,label\n0,{TRUTH[0]}\n1,{TRUTH[1]}\n")  # row 0 has no other candidate
    reused = network_job(f"dataset.checked='{tmp_path / 'c.csv'}'").predictions()
    assert sorted([*fitted, *reused["fold"][reused["row"] == 1]]) == [0, 1, 2, 3]
    shutil.rmtree(before.folder)
    np.testing.assert_equal(network_job(f"dataset.checked='{tmp_path / 'c.csv'}'").predictions(), reused)
    fitted.clear()
    network_job(f"dataset.checked='{tmp_path / 'c.csv'}'", "method.batch_size=64")
    assert fitted == [0, 1, 2, 3]


def test_unchanged_fits_are_taken_over_from_a_run_without_a_model(tmp_path, monkeypatch):
    before = job(tmp_path, "save_model=false")
    monkeypatch.setattr(PartialLabelPipeline, "run", None)
    assert job(tmp_path, "save_model=false", "resolve.precision=0.9").metrics == before.metrics


def test_the_decision_leads_and_its_promises_hold():
    estimator = kernel(precision=0.9, coverage=0.97).fit(X, SETS)
    assert estimator.resolved_["accept"].tolist() == (X.index % 4 == 0).tolist()
    assert [set(cell.split("|")) for cell in estimator.resolved_["label_set"]] == [
        set(cell.split("|")) for cell in SETS
    ]
    assert "takes 22 random checks" in estimator.statement_
    estimator.fit(X, SETS, checked=estimator.to_check_.assign(label=TRUTH))
    unchecked = estimator.resolved_[~estimator.resolved_["checked"].astype(bool)]
    accepted = unchecked[unchecked["accept"].astype(bool)]
    assert estimator.statement_.count(f"\nAccept {len(accepted)} rows") == 1
    assert len(accepted) > 200
    assert (accepted["label"] == TRUTH[accepted.index]).mean() > 0.9
    assert np.mean([TRUTH[row] in cell.split("|") for row, cell in unchecked["label_set"].items()]) > 0.93
    assert len(estimator.to_check_) == 200


def test_checks_that_fall_outside_their_sets_let_labels_leave_them(tmp_path):
    y = SETS.where(X.index % 8 > 0, OTHERS)
    plain = kernel().fit(X, y)
    estimator = kernel().fit(X, y, checked=plain.to_check_.assign(label=TRUTH))
    assert estimator.findings_["miss_rate"] == pytest.approx((plain.to_check_.index % 8 == 0).sum() / 101)
    rows = estimator.resolved_[~estimator.resolved_["checked"].astype(bool)]
    assert rows["outside"].tolist() == [a not in b.split("|") for a, b in rows[["label", "candidates"]].to_numpy()]
    assert (rows["label"] == TRUTH[rows.index]).sum() > (plain.resolved_["label"] == TRUTH)[rows.index].sum()
    assert (rows["label"] == TRUTH[rows.index])[rows["outside"].astype(bool)].mean() > 0.5
    estimator.save(tmp_path / "model")
    new = pandas.DataFrame(5 * np.eye(4), columns=X.columns)  # the last fit has learned its own rows' wrong sets
    new.assign(candidates=NAMES[::-1]).to_csv(tmp_path / "new.csv", index=False)
    for row, name in zip(predict(tmp_path / "model", tmp_path / "new.csv", tmp_path / "o.csv"), NAMES, strict=True):
        assert name in (row["label"].lstrip("'"), row["runner_up"].lstrip("'"))  # although it is no candidate
        assert row["outside"] == str(row["label"] != row["candidates"])


def test_votes_and_coarse_labels_give_the_same_from_the_shell_and_python(tmp_path):
    rng, tree = np.random.default_rng(0), {"elm": "soft", "oak": "soft"}
    wide = pandas.DataFrame(
        {name: TRUTH.where(rng.random(400) < skill, OTHERS) for name, skill in (("a", 0.9), ("b", 0.5), ("c", 0.7))}
    )
    wide["c"] = wide["c"].replace(tree).where(X.index % 3 > 0)
    votes = (
        wide.assign(id=X.index).melt("id", var_name="worker", value_name="label").dropna().sort_values(["id", "worker"])
    )
    votes.to_csv(tmp_path / "t.csv", index=False)
    pandas.Series(tree, name="parent").rename_axis("child").to_csv(tmp_path / "tree.csv")
    record = job(tmp_path, f"dataset.hierarchy='{tmp_path / 'tree.csv'}'")
    estimator = kernel(hierarchy=tree).fit(None, wide)
    resolved = pandas.read_csv(record.folder / "resolved.csv")
    np.testing.assert_allclose(estimator.resolved_["probability"].astype(float), resolved["probability"], atol=1e-4)
    assert estimator.annotators_["annotator"][0] == rows_of(record.folder / "annotators.csv")[0]["annotator"] == "b"
    stored = record.predictions()
    expected = stored["saved_model_probability"][np.argsort(stored["row"])]
    written = predict(record.folder, tmp_path / "t.csv", tmp_path / "out.csv")
    np.testing.assert_allclose([float(row["probability"]) for row in written], expected.max(axis=1), atol=2e-4)
    np.testing.assert_allclose(estimator.predict_proba(None, wide), expected, atol=1e-6)
    np.testing.assert_allclose(storage.load(record.folder).predict_proba(np.empty((400, 0)), wide), expected)


def test_a_form_that_has_lost_its_index_still_finds_its_rows():
    form = kernel().fit(X, SETS).to_check_.assign(label=TRUTH)
    resolved = kernel().fit(X, SETS, checked=form.reset_index(drop=True)).resolved_
    assert resolved.loc[resolved["checked"].astype(bool), "label"].to_dict() == TRUTH[form.index].to_dict()
    with pytest.raises(CandorError, match="at odds with its index"):
        kernel().fit(X, SETS, checked=form.reset_index(drop=True)[["id", "label"]])


@pytest.mark.parametrize("calibrate", [True, False])
def test_a_saved_model_weighs_old_voters_and_hears_new_ones(tmp_path, calibrate):
    votes = pandas.DataFrame({"rater_1": TRUTH, "rater_2": TRUTH, "rater_3": OTHERS})
    kernel(calibrate=calibrate).fit(None, votes).save(tmp_path / "model")
    model = storage.load(tmp_path / "model")
    said = pandas.DataFrame({"rater_1": ["elm"], "rater_3": ["oak"]})
    assert model.predict_proba(np.empty((1, 0)), said)[0, 1] > 0.9
    (tmp_path / "new.csv").write_text("id,rater_3,rater_4,rater_5\n1,oak,elm,elm\n")
    assert predict(tmp_path / "model", tmp_path / "new.csv", tmp_path / "out.csv")[0]["label"] == "elm"


def test_a_whole_round_in_a_browser(tmp_path, open_page):
    TRUTH[:40].rename("label").rename_axis("id").to_csv(tmp_path / "first.csv")
    options = "dataset.name='Trees & co'", "resolve.batch=6"
    folder = job(tmp_path, f"dataset.checked='{tmp_path / 'first.csv'}'", *options).folder
    form, page = rows_of(folder / "to_check.csv")[:6], open_page(folder / "review.html")
    assert page.title() == page.inner_text("h1") == "Check 6 rows of Trees & co"
    for row, key in zip(form, "14?!2", strict=False):
        assert f"<b>a</b>, and {row['id']}" in page.inner_text("#values")
        assert bool(page.inner_text("#guess")) == (row["sample"] == "doubtful")
        page.wait_for_selector("#others [aria-disabled=false]")
        page.keyboard.press(key)
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "checked.csv")
    assert "'=ash" in (tmp_path / "checked.csv").read_text(encoding="utf-8")
    page.click("#choices button >> nth=2")  # too late for that file

    record = job(tmp_path, f"dataset.checked='{tmp_path / 'checked.csv'}'", *options)
    asked, resolved = [int(row["id"]) for row in form], pandas.read_csv(folder / "resolved.csv")
    assert [record.findings[key] for key in ("checked", "undecided", "no_class")] == [44, 1, 1]
    assert resolved["label"][asked].fillna("").iloc[[0, 1, 3, 4]].tolist() == ["'=ash", "yew </script>", "", "elm"]
    assert resolved["checked"][asked].tolist() == [True, True, False, True, True, False]
    assert resolved["label"][:40].str.lstrip("'").tolist() == TRUTH[:40].tolist()

    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()  # the next round's page has taken its place
    assert not {row["id"] for row in rows_of(folder / "to_check.csv")[:6]} & {row["id"] for row in form[:5]}
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "checked.csv")
    checks = TableDataModule(path=tmp_path / "t.csv", checked=tmp_path / "checked.csv").data.checks
    assert checks.labels[asked].tolist() == [0, 3, UNDECIDED, NO_CLASS, 1, 2]
    assert checks.labels[:40].tolist() == NUMBERS[:40].tolist()
