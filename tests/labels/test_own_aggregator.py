"""The aggregator of docs/extending.md serves everywhere that the default does."""

import sys
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import pandas
import pytest

from candor import storage
from candor.baselines.partial_labels.majority import Majority
from candor.errors import CandorError, CandorWarning
from candor.estimators import PartialLabelClassifier
from candor.labels.aggregation import Aggregator, VoteModel
from manual import commands
from support import ROOT, code_blocks, predict, rows_of, run

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

IMPORTS = """
from dataclasses import dataclass
import numpy as np
from candor.labels.aggregation import Aggregator, VoteModel
"""
TRUTH = np.arange(120) % 12  # as text, these classes sort in another order
VOTES = pandas.DataFrame({"a": TRUTH, "b": TRUTH, "c": np.where(TRUTH == 10, 2, TRUTH)})
X = np.eye(12)[TRUTH] + np.random.default_rng(0).normal(0, 0.1, (120, 12))


@pytest.fixture
def mine(tmp_path, monkeypatch):
    [example] = [block for block in code_blocks("extending", "python") if "(Aggregator)" in block]
    (tmp_path / "mine.py").write_text(IMPORTS + example)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("mine")
    del sys.modules["mine"]


@dataclass(frozen=True)
class Spy:
    told: list

    def fit(self, rows, context):
        self.told.append(rows.likelihood)
        return Majority().fit(rows, context)


def test_from_the_shell_with_votes_alone(mine, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "docs/examples")
    [command] = [block for block in code_blocks("extending", "sh") if "aggregator" in block]
    folder = run(tmp_path / "run", *commands(command)[0][1:]).folder
    votes = pandas.read_csv("ticket_votes.csv", dtype=str)
    counts = votes.assign(team=votes["team"].str.split("|")).explode("team").groupby(["ticket", "team"]).size()
    written = predict(folder, "ticket_votes.csv", tmp_path / "out.csv", trust=["mine"])
    for row in [*rows_of(folder / "resolved.csv"), *written]:
        assert counts[row["id"], row["label"]] == counts[row["id"]].max()
    assert rows_of(folder / "annotators.csv")[0]["annotator"] == "agent 5"
    assert "these measure only a constant guess" in (folder / "report.html").read_text(encoding="utf-8")
    assert storage.load(folder, trust=["mine"]).likelihood.vote_model == mine.Counted(np.log(5))


def test_a_method_trains_on_its_likelihood_and_annotators_are_judged_by_its_labels(mine):
    spy = Spy([])
    fitted = PartialLabelClassifier(spy, folds=2, aggregator=mine.Majority(odds=10)).fit(X, VOTES)
    np.testing.assert_allclose(np.unique(spy.told[-1].round(6)), [0.001, 0.01, 0.1, 1])
    assert fitted.resolved_["label"].tolist() == TRUTH.tolist()
    worst = fitted.annotators_.iloc[0]
    assert worst[["annotator", "votes", "often_says", "instead_of"]].tolist() == ["c", 120, "2", "10"]


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize("own", [True, False])
def test_a_saved_model_keeps_the_callers_order_of_classes(mine, tmp_path, own, calibrate):
    aggregator = mine.Majority() if own else None
    fitted = PartialLabelClassifier(Majority(), folds=2, calibrate=calibrate, aggregator=aggregator).fit(X, VOTES)
    fitted.save(tmp_path / "model")
    probabilities = storage.load(tmp_path / "model", trust=["mine"]).predict_proba(X, VOTES)
    assert probabilities.argmax(axis=1).tolist() == TRUTH.tolist()
    np.testing.assert_array_equal(probabilities, fitted.predict_proba(X, VOTES))


def test_another_aggregator_takes_over_no_fit(mine, tmp_path):
    pandas.DataFrame(X).add_prefix("f").join(VOTES).to_csv(tmp_path / "t.csv", index=False)
    job = ["dataset=table", f"dataset.path='{tmp_path}/t.csv'", "dataset.candidates=[a,b,c]", "dataset.folds=2"]
    job += ["method=dnpl", "trainer.max_epochs=1", "save_model=false"]
    changes = [f"resolve.aggregator={{_target_:mine.Majority,odds:{odds}}}" for odds in (2, 3)]
    assert len({run(tmp_path / "run", *job, change).metrics["test/cc_risk"] for change in changes}) == 2


class Broken(Aggregator, VoteModel):
    def fit(self, votes, probabilities):
        return self

    def log_likelihood(self, votes):
        return votes.counts() * np.nan


def test_a_useless_aggregator_is_pointed_out():
    with pytest.raises(CandorError, match=r"Broken\.log_likelihood gives NaN"):
        PartialLabelClassifier(folds=2, aggregator=Broken()).fit(None, VOTES)
    with pytest.raises(CandorError, match=r"aggregator is 'mean', but should be .*'majority' or an instance of"):
        PartialLabelClassifier(aggregator="mean").fit(None, VOTES)
    with pytest.warns(CandorWarning, match="no votes, so aggregator has no effect"):
        PartialLabelClassifier(Majority(), calibrate=False, aggregator=Broken()).fit(X, TRUTH)
