"""Checks that are answered with "Can't tell" or "None of these"."""

import io
from dataclasses import replace

import numpy as np
import pandas
import pytest
from scipy.special import softmax
from scipy.stats import binomtest

from candor.baselines.partial_labels.instance_based import PlKnn
from candor.datamodules.partial_labels.datamodule import Fold
from candor.errors import CandorError
from candor.estimators import PartialLabelClassifier
from candor.labels.calibration import Temperatures
from candor.labels.decisions import Decisions
from candor.labels.guarantees import checks_that_would_help
from candor.labels.likelihood import Likelihood
from candor.labels.options import ResolveOptions
from candor.labels.prevalence import ClassShares
from candor.labels.resolution import Resolution
from candor.labels.supervision import training_rows
from candor.pipelines.partial_labels.resolving import add_resolved_labels
from candor.pipelines.partial_labels.shares import add_class_shares
from candor.pipelines.partial_labels.unchanged import fit_inputs
from candor.pipelines.pipeline import Result
from candor.readers.partial_labels.checks import with_checked_labels, with_checks
from candor.readers.partial_labels.other_answers import other_answers
from candor.reporting.label_statements import label_summary
from candor.tabular.data import NO_CLASS, UNDECIDED, UNKNOWN, CandidateRows, Checks, LabelData

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")


def table(candidates, answers=None, *, chosen=False):
    data = LabelData.of(CandidateRows(np.zeros((len(candidates), 1), dtype=np.float32), np.array(candidates, bool)))
    if answers is None:
        return data
    return with_checks(data, Checks(np.array(answers), np.full(len(answers), chosen)), source="checks")


def resolution(probabilities):
    return Resolution(
        probabilities=probabilities,
        suspicion=np.zeros(len(probabilities)),
        likelihood=Likelihood(),
        temperatures=Temperatures(),
        correction=None,
        confined=True,
        calibrated=True,
    )


def outputs(data, probabilities, **options):
    result = Result(metrics={}, predictions={})
    add_resolved_labels(result, data, resolution(probabilities), ResolveOptions(**options))
    add_class_shares(result, data, resolution(probabilities))
    return result.findings, *(pandas.DataFrame(result.tables[name]) for name in ("resolved.csv", "shares.csv"))


def read(folder, classes, *answers):
    lines = [f'{row + 1},"{answer}",random' for row, answer in enumerate(answers)]
    (folder / "c.csv").write_text("\n".join(["id,label,sample", *lines]), encoding="utf-8")
    return with_checked_labels(replace(table(np.ones((30, len(classes)))), classes=classes), folder / "c.csv").answers


def test_the_answers_are_read_however_they_were_typed(tmp_path):
    typed = "Can't tell", "can’t tell", "CANT TELL", "None of these", "none of these.", "oak", "?", "none"
    assert read(tmp_path, ["elm", "oak"], *typed)[:8].tolist() == [*[UNDECIDED] * 3, NO_CLASS, NO_CLASS, 1, -1, -1]
    assert (read(tmp_path, ["1", "2"], *["Can't tell"] * 12)[:12] == UNDECIDED).all()
    assert read(tmp_path, ["1", "2"], "2", "None of these", "1")[:3].tolist() == [1, NO_CLASS, 0]
    with pytest.raises(CandorError, match=r"line 3 .*'ash'"):
        read(tmp_path, ["elm", "oak"], "Can't tell", "ash")


def test_a_class_with_such_a_name_stays_a_class(tmp_path):
    classes = ["can't tell", "None of these", "None of these (not a class)"]
    written = other_answers(classes)
    assert written[UNDECIDED] == "Can't tell (not a class)"
    found = read(tmp_path, classes, "Can't tell", *classes[1:], *written.values())
    assert found[:5].tolist() == [0, 1, 2, UNDECIDED, NO_CLASS]


def test_the_outputs_by_worked_values():
    """Of ten random checks, six agree with the model, one does not, two are undecided and one has no class."""
    answers = [0] * 6 + [1, UNDECIDED, UNDECIDED, NO_CLASS] + [UNKNOWN] * 90
    findings, resolved, shares = outputs(
        table(np.ones((100, 2)), answers), np.tile([0.8, 0.2], (100, 1)), precision=0.3
    )
    assert [findings[key] for key in ("labelled", "checked", "undecided", "no_class")] == [10, 8, 2, 1]
    low, high = (binomtest(right, 10).proportion_ci(method="wilson") for right in (6, 8))
    assert (findings["resolved_accuracy"], findings["resolved_accuracy_interval"]) == (0.6, [low.low, high.high])
    assert findings["resolved_ece"] == pytest.approx(0.8 - 6 / 8)
    assert [findings["accept"][key] for key in ("sample", "without_class", "accepted", "to_review")] == [10, 3, 90, 0]
    columns = ["label", "checked", "accept", "undecided", "no_class"]
    assert resolved.loc[[6, 7, 9, 10], columns].to_numpy().tolist() == [
        ["2", True, True, False, False],
        ["1", False, False, True, False],
        ["", True, False, False, True],
        ["1", False, True, False, False],
    ]
    assert (resolved["probability"][7], resolved["probability"].isna()[9]) == (0.8, True)
    assert shares["class"].tolist() == ["1", "2", "None of these"]
    assert shares["share"].tolist() == pytest.approx([0.6 + 0.16, 0.1 + 0.04, 0.1])


def test_picked_rows_measure_nothing_and_a_label_in_the_table_settles_an_undecided_row():
    answers, sure = [UNDECIDED, NO_CLASS, 0, UNKNOWN], np.tile([0.8, 0.2], (4, 1))
    findings, resolved, _ = outputs(table(np.ones((4, 2)), answers, chosen=True), sure)
    assert "labelled" not in findings
    assert resolved["label"].tolist() == ["1", "", "1", "1"]
    labelled = replace(table(np.ones((4, 2))), labels=np.zeros(4, dtype=int))
    data = with_checks(labelled, Checks(np.array(answers), np.zeros(4, dtype=bool)), source="checks")
    assert (data.truth.tolist(), data.random_sample.all()) == ([0, NO_CLASS, 0, 0], True)


@pytest.mark.parametrize(("answer", "on_trust"), [(UNDECIDED, 9), (NO_CLASS, 0)])
def test_a_row_of_no_class_ends_the_trust_in_lone_candidates(answer, on_trust):
    data = table([[1, 0]] * 10, [answer] + [UNKNOWN] * 9)
    assert Decisions(data, resolution(np.tile([1.0, 0.0], (10, 1)))).accept(0.9)[0][1:].sum() == on_trust


def test_too_many_rows_without_a_class_leave_no_promise_of_coverage():
    """Of 19 checks the 18th highest probability is the threshold for 90%, so only one may lack a class."""
    sure = np.tile([0.8, 0.2], (19, 1))
    one, two = (outputs(table(np.ones((19, 2)), [UNDECIDED] * n + [0] * (19 - n)), sure, coverage=0.9) for n in (1, 2))
    assert (one[0]["label_sets"]["holds"], one[0]["label_sets"]["threshold"]) == (True, 0.8)
    assert (two[0]["label_sets"]["holds"], two[1]["label_set"][0]) == (False, "1|2")
    assert "no class for 2 of 19 random rows" in " ".join(label_summary({}, two[0]).lines)


def population(answer):
    """A model that is right as often as it says, except on a tenth of the rows. Those get that `answer`."""
    rng = np.random.default_rng(0)
    q = softmax(rng.normal(0, 4, (2000, 3)), axis=1)
    is_odd = rng.random(2000) < 0.1
    usual = (rng.random((2000, 1)) > q.cumsum(axis=1)).sum(axis=1)
    truth = np.where(is_odd, 3 if answer == NO_CLASS else q.argmin(axis=1), usual)
    return q, truth, np.where(is_odd, answer, truth)


@pytest.mark.parametrize("answer", [UNDECIDED, NO_CLASS])
def test_the_guarantees_hold_and_would_not_if_those_checks_were_dropped(answer, monkeypatch):
    monkeypatch.setattr("candor.labels.decisions.checks_that_would_help", lambda *_, **__: None)
    q, truth, said = population(answer)

    def outcomes(said):
        for seed in range(100):
            answers = np.where(np.random.default_rng(seed).permutation(2000) < 200, said, UNKNOWN)
            decisions = Decisions(table(np.ones((2000, 3)), answers), resolution(q))
            accept, members = decisions.accept(0.8)[0], np.pad(decisions.label_sets(0.85)[0], [(0, 0), (0, 1)])
            is_precise = not accept.any() or (q.argmax(axis=1) == truth)[accept].mean() >= 0.8
            yield is_precise, members[np.arange(2000), truth].mean(), accept.mean()

    precise, covered, accepted = np.mean(list(outcomes(said)), axis=0)
    assert (precise >= 0.9, covered >= 0.845, accepted > 0.2) == (True, True, True)
    precise, covered, _ = np.mean(list(outcomes(np.maximum(said, UNKNOWN))), axis=0)
    assert (precise < 0.6, covered < 0.8) == (True, True)


def test_the_shares_hold_whatever_class_the_undecided_rows_have():
    q, truth, said = population(UNDECIDED)
    truth = np.where(said == UNDECIDED, 0, truth)

    def coverage(may_count):
        draws = (may_count & (np.random.default_rng(seed).permutation(2000) < 300) for seed in range(500))
        found = [ClassShares(q, np.where(drawn, said.clip(min=-1), -1), drawn).of() for drawn in draws]
        true = np.bincount(truth) / 2000
        return np.mean([(low <= true) & (true <= high) for _, low, high in found], axis=0).min()

    assert coverage(True) >= 0.94
    assert coverage(said != UNDECIDED) < 0.5


def test_no_more_checks_are_advised_where_undecided_rows_put_the_precision_out_of_reach():
    has_class, others = np.arange(40) % 5 > 0, np.full(5000, 0.995)
    assert checks_that_would_help(others[:40], has_class, others, 0.9) is not None
    assert checks_that_would_help(others[:40], has_class, others, 0.9, has_class=has_class) is None


def test_a_refit_learns_nothing_from_a_row_of_no_class():
    sets, rows = [[1, 1, 0]] * 3, np.arange(3)
    data = replace(table(sets, [NO_CLASS, UNDECIDED, 1]), checks_train=True)
    told = training_rows(data.rows, rows, data, ResolveOptions(), seed=0, is_own=False)
    assert told.candidates.tolist() == [[1, 1, 1], [1, 1, 0], [0, 1, 0]]
    folds = {0: Fold(rows, rows[:0], rows[:0])}
    hashes = [
        fit_inputs(replace(table(sets, [first, 1, 1]), checks_train=True), folds, ResolveOptions())
        for first in (UNKNOWN, UNDECIDED, NO_CLASS)
    ]
    assert hashes[0] == hashes[1] != hashes[2]


def test_python_carries_the_answers_from_round_to_round():
    truth = np.arange(90) % 3
    X = np.random.default_rng(0).normal(5 * np.eye(3)[truth])
    # The classes of an indicator matrix go by their numbers, whatever its columns are named.
    y = pandas.DataFrame(np.eye(3)[truth] + np.eye(3)[(truth + np.arange(90) // 45 + 1) % 3], columns=["1", "2", "3"])
    fitted = PartialLabelClassifier(PlKnn(), folds=2, batch=30).fit(X, y.astype(int))
    rows = fitted.to_check_.index
    answers = ["Can't tell", "None of these", *truth[rows[2:]].tolist()]
    form = pandas.read_csv(io.StringIO(fitted.to_check_.assign(label=answers).to_csv(index=False)))
    for _ in range(2):
        fitted.fit(X, y.astype(int), checked=form)
        form = fitted.to_check_
        assert form["label"][rows].tolist() == answers
        assert form["label"][:30].isna().all()
    assert fitted.resolved_["label"][rows[:3]].isna().tolist() == [False, True, False]
    assert fitted.shares_["class"].tolist() == [0, 1, 2, "None of these"]
    assert "could not decide 1 of the rows" in fitted.statement_
    assert fitted.metrics_["test/accuracy"] < fitted.metrics_["test/balanced_accuracy"]


def test_every_vote_on_a_row_of_no_class_is_wrong():
    votes = pandas.DataFrame({name: ["elm", "oak"] * 20 for name in "abc"})
    reliability = [
        PartialLabelClassifier(folds=2, aggregator="majority")
        .fit(None, votes, checked=[answer] * 10 + [*votes["a"][10:]])
        .annotators_["reliability"][0]
        for answer in ("None of these", "Can't tell")
    ]
    assert reliability == pytest.approx([0.75, 1], abs=0.04)
