"""Labelling rules, which give one answer or none, resolve at least as well as their majority."""

import tracemalloc

import numpy as np
import pandas
import pytest
from scipy import sparse

from candor import storage
from candor.estimators import PartialLabelClassifier
from candor.labels.aggregation.dawid_skene import DawidSkene
from candor.labels.leave_one_out import LeaveOneOutKernel
from candor.tabular.votes import Votes
from support import rows_of, run

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")


def panel(seed, *, rules, annotators=0, lazy=0, shares=(0.5, 0.3, 0.2), items=900):
    """A column for each voter, with −1 for no vote. A lazy annotator says 0 of whatever they see."""
    rng, classes = np.random.default_rng(seed), len(shares)
    truth, columns = rng.choice(classes, items, p=shares), {}
    for rule in range(rules):
        fires = rng.random(items) < np.where(truth == rule % classes, rng.uniform(0.2, 0.6), rng.uniform(0.01, 0.06))
        columns[f"rule {rule}"] = np.where(fires, rule % classes, -1)
    for annotator in range(annotators + lazy):
        said = np.where(rng.random(items) < 0.7, truth, rng.integers(classes, size=items)) * (annotator < annotators)
        columns[f"annotator {annotator}"] = np.where(rng.random(items) < 0.5, said, -1)
    votes = pandas.DataFrame(columns)
    return votes[has_vote := (votes >= 0).any(axis=1)], truth[has_vote]


def majority(votes, truth):
    """Ties are averaged."""
    counts = np.stack([(votes == k).sum(axis=1) for k in range(truth.max() + 1)], axis=1)
    best = counts == counts.max(axis=1, keepdims=True)
    return (best[np.arange(len(truth)), truth] / best.sum(axis=1)).mean()


def resolved(votes):
    return PartialLabelClassifier(LeaveOneOutKernel(), folds=2).fit(None, votes)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "voters",
    [
        {"rules": 9},
        {"rules": 8, "shares": (0.85, 0.15)},
        {"rules": 20, "shares": (0.1,) * 10},
        {"rules": 6, "annotators": 2},
        {"rules": 0, "annotators": 4, "lazy": 3},
    ],
    ids=str,
)
def test_no_panel_falls_below_its_majority(voters, seed):
    votes, truth = panel(seed, **voters)
    gain = (resolved(votes).resolved_["label"] == truth).mean() - majority(votes, truth)
    assert gain > (0.05 if "lazy" in voters else -0.005)


def test_a_saved_model_counts_its_rules(tmp_path):
    votes, truth = panel(0, rules=9)
    resolved(votes).save(tmp_path / "model")
    predicted = storage.load(tmp_path / "model").predict_proba(np.empty((len(votes), 0)), votes).argmax(axis=1)
    assert (predicted == truth).mean() >= majority(votes, truth)


@pytest.mark.parametrize(("name", "of_majority"), [("youtube", 0.852), ("semeval", 0.789), ("chemprot", 0.554)])
def test_published_rules(data_dir, tmp_path, name, of_majority):
    [path] = data_dir.glob(f"votes/{name}_votes.csv*")
    run(tmp_path, "dataset=table", f"dataset.path='{path}'", "dataset.folds=2", "save_model=false")
    truth = dict(pandas.read_csv(path.with_name(f"{name}_truth.csv"), dtype=str).to_numpy())
    right = [row["label"] == truth[row["id"]] for row in rows_of(tmp_path / "resolved.csv") if row["id"] in truth]
    assert np.mean(right) >= of_majority - 0.005


@pytest.mark.parametrize("name", ["one_sided_rules", "one_sided_features"])
def test_rules_in_a_users_table(user_files, tmp_path, name):
    table = ["dataset=table", f"dataset.path='{user_files}/exports/{name}.csv'", "dataset.candidates=lf_*"]
    run(tmp_path, *table, "dataset.folds=3", "method.members=2", "trainer.max_epochs=20", "save_model=false")
    cases = pandas.read_csv(user_files / "exports/truth.csv", dtype=str)
    truth = dict(cases[cases["case"].str.startswith("one_sided")].iloc[:, 1:3].to_numpy())
    assert sum(row["label"] == truth[row["id"]] for row in rows_of(tmp_path / "resolved.csv")) >= 166


def test_no_array_holds_votes_times_classes():
    rng, count, classes = np.random.default_rng(0), 50_000, 100
    item = np.arange(count) % 2000
    said = np.where(rng.random(count) < 0.7, item % classes, rng.integers(classes, size=count))
    answers = sparse.csr_array((np.ones(count, dtype=bool), (np.arange(count), said)))
    names = list(map(str, range(20)))
    votes = Votes(item=item, annotator=rng.integers(20, size=count), answers=answers, annotators=names, items=2000)
    tracemalloc.start()
    DawidSkene().fit(votes, np.full((2000, classes), 1 / classes))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < count * classes * 8
