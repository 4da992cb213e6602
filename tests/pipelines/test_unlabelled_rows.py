"""Rows without an answer get a label and count for nothing. A saved model reads new answers as its fit did."""

import numpy as np
import pandas
import pytest
import torch

from candor.baselines.partial_labels.instance_based import PlKnn
from candor.errors import CandorError
from candor.estimators import PartialLabelClassifier
from support import predict, rows_of, run

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

RNG, TREES, TRUTH = np.random.default_rng(0), np.array(["ash", "elm", "oak"]), np.arange(90) % 3
X = pandas.DataFrame(4 * np.eye(3)[TRUTH] + RNG.normal(0, 0.5, (90, 3)), columns=["girth", "height", "bark"]).round(3)
SETS = pandas.Series([f"{TREES[k]}|{RNG.choice(TREES)}" for k in TRUTH], name="candidates")
SAID = np.where(RNG.random((90, 15)) < 0.6, TRUTH[:, None], RNG.integers(3, size=(90, 15)))
COUNTS = pandas.DataFrame({name: (k == SAID).sum(axis=1) for k, name in enumerate(TREES)})


def classifier(**options):
    return PartialLabelClassifier(PlKnn(), folds=2, **options)


def job(folder, table, *options):
    table.to_csv(folder / "t.csv", index=False)
    quick = ["method=pl_knn", "dataset.folds=2"]
    return run(folder / "run", "dataset=table", f"dataset.path='{folder}/t.csv'", *quick, *options)


def test_they_get_a_label_and_change_nothing_else():
    whole, part = classifier().fit(X, SETS.where(SETS.index < 60)), classifier().fit(X[:60], SETS[:60])
    assert whole.metrics_ == part.metrics_
    of_all_rows = dict.fromkeys(("read", "shares", "to_check", "rows", "doubtful"))
    assert whole.findings_ | of_all_rows == part.findings_ | of_all_rows | {"unlabelled": 30}
    pandas.testing.assert_frame_equal(whole.resolved_[:60], part.resolved_)
    blank = whole.resolved_[60:]
    assert blank["label"].tolist() == TREES[TRUTH[60:]].tolist()
    np.testing.assert_allclose(blank["probability"], whole.predict_proba(X[60:]).max(axis=1), atol=1e-4)
    assert (list(blank)[-1], blank["unlabelled"].all(), set(blank["candidates"])) == ("unlabelled", True, {""})
    assert "30 rows had no answer" in whole.statement_


def test_the_guarantees_and_shares_cover_them():
    fitted = classifier(precision=0.8).fit(X, SETS.where(SETS.index < 60), labels=TREES[TRUTH])
    assert fitted.findings_["accept"]["sample"] == 30 + (fitted.resolved_["runner_up"][:60].notna()).sum()
    assert fitted.shares_["share"].tolist() == pytest.approx([1 / 3] * 3)


def test_a_verified_label_for_one_is_final():
    checked = pandas.Series({89: "ash"})
    resolved = classifier().fit(X, SETS.where(SETS.index < 60), checked=checked).resolved_
    assert resolved.loc[89, ["label", "checked", "unlabelled"]].tolist() == ["ash", True, False]


def test_they_are_labelled_even_if_no_model_is_saved(tmp_path):
    record = job(tmp_path, X.join(SETS[:60]), "save_model=false")
    assert [row["label"] for row in rows_of(record.folder / "resolved.csv")[60:]] == TREES[TRUTH[60:]].tolist()
    assert not (record.folder / "model").exists()


def test_counts_name_no_annotator_and_many_votes_are_not_called_chance(tmp_path):
    record = job(tmp_path, X.join(COUNTS), "dataset.candidates=[oak,elm,ash]")
    assert (record.findings["chance"]["is_above"], record.findings["votes"]["people"]) == (True, 0)
    assert not (record.folder / "annotators.csv").exists()
    X[:1].assign(ash=0, elm=1, oak=14).to_csv(tmp_path / "new.csv", index=False)
    [row] = predict(record.folder, tmp_path / "new.csv", tmp_path / "out.csv")
    assert row["candidates"] == "elm|oak"


@pytest.mark.parametrize(
    ("option", "stray"), [("dataset.abstain=[pass]", "PASS"), ("dataset.classes=[ash,elm,oak]", "yew")]
)
def test_a_model_remembers_what_is_no_vote(tmp_path, option, stray):
    votes = pandas.DataFrame(TREES[SAID[:, :3]]).add_prefix("model_")
    record = job(tmp_path, X.join(votes), "dataset.candidates=model_*", option)
    new = X[:2].assign(model_0=["**Oak**", "Sorry, I cannot say"], model_1=stray, model_2=["oak.", "ELM"])
    new.to_csv(tmp_path / "new.csv", index=False)
    rows = predict(record.folder, tmp_path / "new.csv", tmp_path / "out.csv")
    assert [row["candidates"] for row in rows] == ["oak", "elm"]


@pytest.mark.parametrize("name", ["t.npz", "t.npy"])
def test_a_model_of_a_label_matrix_takes_another(tmp_path, name):
    votes = np.where(np.random.default_rng(0).random((90, 5)) < 0.3, -1, SAID[:, :5])
    np.savez(tmp_path / "t.npz", X=X, L=votes)
    np.save(tmp_path / "t.npy", votes)
    record = run(
        tmp_path / "run", "dataset=table", f"dataset.path='{tmp_path / name}'", "method=pl_knn", "dataset.folds=2"
    )
    rows = predict(record.folder, tmp_path / name, tmp_path / "out.csv")
    assert [row["candidates"] for row in rows] == ["|".join(map(str, sorted(set(v) - {-1}))) or "0|1|2" for v in votes]


def test_python_asks_in_its_own_terms_and_keeps_the_layout():
    votes = np.where(np.random.default_rng(0).random((90, 4)) < 0.85, TRUTH[:, None] == 0, TRUTH[:, None] != 0) * 1
    with pytest.raises(CandorError, match='layout="votes"'):
        classifier().fit(X, votes)
    fitted = classifier(layout="votes").fit(None, votes)
    assert fitted.predict(None, [[1, 1, 1, 0], [0, 0, 0, 0]]).tolist() == [1, 0]
    counted = classifier().fit(None, COUNTS)
    assert counted.predict(None, COUNTS[:1].assign(ash=0, elm=1, oak=9)).tolist() == ["oak"]


def test_python_takes_tensors_and_lists_of_texts():
    features, labels = torch.tensor(X.to_numpy(), requires_grad=True), torch.tensor(TRUTH)
    for y in (labels, list(labels), torch.eye(3)[labels]):
        assert classifier().fit(features, y).predict(features).tolist() == TRUTH.tolist()
    texts = [f"leaves of {TREES[k] * 3} on day {day}" for day, k in enumerate(TRUTH)]
    fitted = classifier(encoder="tfidf").fit(texts, list(SETS))
    assert (fitted.predict(np.array(texts)) == TREES[TRUTH]).mean() > 0.8
