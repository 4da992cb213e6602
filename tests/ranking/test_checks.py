"""Pairs that the user has checked set the share of missing links."""

import numpy as np
import pandas
import pytest

from candor.baselines.links.heuristics import Heuristic
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.datamodules.links.edges import EdgesDataModule
from candor.errors import CandorError
from candor.estimators import LinkPredictor
from support import pair_set

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

WHOLE = PlantedDataModule(nodes=400, edges=3000, communities=12, features=0).graph
EDGES = pandas.DataFrame(np.random.default_rng(0).permutation(WHOLE.edges), columns=["source", "target"])
KNOWN = EDGES[: len(EDGES) * 7 // 10]


def are_real(links):
    return WHOLE.has_edges(links[["source", "target"]].to_numpy(dtype=int))


LISTS = pytest.mark.parametrize(("options", "step"), [({"size": 600}, 1), ({"size": 4, "per_node": True}, 3)], ids=str)


def with_checks(known, options, step):
    predictor = LinkPredictor(Heuristic(score="adamic_adar"), **options)
    first = predictor.fit(known).shortlist()
    checked = first[::step][:250].assign(real=are_real)
    return first, checked, predictor.fit(known, checked=checked)


@LISTS
def test_checks_correct_the_promise(options, step):
    """One draw of 250 checks errs by about 15%, so four are summed."""
    totals = np.zeros(2)
    for seed in range(4):
        first, _, predictor = with_checks(EDGES.sample(frac=0.7, random_state=seed), options, step)
        assert first.probability.sum() < 0.4 * are_real(first).sum()  # 30% are missing, and 10% were assumed
        second = predictor.shortlist()
        totals += second.probability.sum(), are_real(second).sum()
    assert totals[0] == pytest.approx(totals[1], rel=0.15)


@LISTS
def test_checks_give_the_share_and_leave_the_list(options, step):
    first, checked, predictor = with_checks(KNOWN, options, step)
    second, summary = predictor.shortlist(), predictor.notes_["shortlist"]
    assert summary["checked"]["low"] < 0.3 < summary["checked"]["high"] < 0.45
    assert len(second) == pytest.approx(len(first), rel=0.05)
    assert not pair_set(second.iloc[:, :2].to_numpy()) & pair_set(checked.iloc[:, :2].to_numpy())
    assert predictor.predict_proba(checked).tolist() == checked.real.tolist()
    assert f"250 pairs that you checked, {checked.real.sum()} are links" in predictor.statement_


def read(folder, **columns):
    KNOWN.to_csv(folder / "edges.csv", index=False)
    EDGES[len(KNOWN) - 1 :][:4].assign(spread=0, rank=1, **columns).to_csv(folder / "checked.csv", index=False)
    return EdgesDataModule(path=folder / "edges.csv", checked=folder / "checked.csv")


def test_a_filled_in_list_is_read_and_changes_the_fingerprint(tmp_path):
    data = read(tmp_path, verdict=["yes", "No", "", "1"], note="seen", **{"Shared Neighbours": 0})
    assert (len(data.checked_pairs.positives), len(data.checked_pairs.negatives)) == (2, 1)
    assert len(data.graph.edges) == len(KNOWN) - 1  # the first had been added to the edges too
    assert data.fingerprint() != read(tmp_path, verdict=["yes", "yes", "", "no"]).fingerprint()


@pytest.mark.parametrize(
    ("columns", "problem"),
    [
        ({}, "Add a column with yes or no"),
        ({"real": "yes", "urgent": "no"}, "Which of the columns real, urgent"),
        ({"real": ["yes", "no", "no", "maybe"]}, r"unlike line 5 \('maybe'\)"),
        ({"real": ["x", "", "x", ""]}, "Write no for each pair"),
    ],
)
def test_unclear_checks_are_refused(tmp_path, columns, problem):
    with pytest.raises(CandorError, match=problem):
        read(tmp_path, **columns).load()
