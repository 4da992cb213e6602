"""The three sentences with which every report opens."""

import re

import pytest

from candor.errors import is_warning
from candor.reporting.comparison import link_table
from candor.reporting.forecast_statements import forecast_summary
from candor.reporting.grid_summary import grid_opening
from candor.reporting.label_statements import label_summary
from candor.reporting.metric_names import BUILT_IN, meanings
from candor.reporting.records import Record
from candor.reporting.results import ReportOptions, gather_results
from candor.reporting.run_report import print_summary, run_report
from candor.reporting.spelling import for_python
from candor.reporting.statements import link_summary
from candor.reporting.summary import percent
from support import ROOT, record

TESTED = {"test/accuracy": None, "test/covering_rate": 0.9}
ABOVE = {"covering_rate": 0.4, "accuracy": None, "tested": 200, "is_above": True}
SETS = {
    "read": [["Read 200 rows.", False]],
    "chance": ABOVE,
    "temperature": 1,
    "calibrated": False,
    "rows": 200,
    "doubtful": 24,
    "outside": 0,
    "to_check": {"file": "to_check_2.csv", "rows": 100, "random": 100},
}
VOTES = {"people": 5, "has_features": False, "alpha": 0.3, "copies": 0}
CHECKED = SETS | {
    "calibrated": True,
    "labelled": 50,
    "resolved_accuracy": 0.9,
    "resolved_accuracy_interval": [0.79, 0.96],
    "shares": {"largest": [{"class": "a", "share": 0.5}], "classes": 3, "sample": 50},
}
ACCEPT = {"precision": 0.95, "threshold": 0.8, "accepted": 120, "to_review": 30, "sample": 50, "on_trust": 0}
ACCEPT |= {"fewest": 45, "would_help": None}


def check(summary, expected, warns):
    """`expected` has a piece of each sentence, and `warns` is the place of the warning among them."""
    for sentence, piece in zip(summary.opening, expected, strict=True):
        assert piece in sentence
        assert re.fullmatch(r"[A-Z](?:(?!\. ).)*\.", sentence), "It is not one sentence."
        assert not re.search(r"(?i)aupr|auroc|\bece\b|\bfold|calibrat|covering|logit|validation", sentence)
    assert [place for place, sentence in enumerate(summary.opening) if is_warning(sentence)] == warns
    assert not re.search(r"dataset\.|\.csv|\.html", " ".join(map(for_python, summary.lines)))


@pytest.mark.parametrize(
    ("findings", "expected", "warns"),
    [
        (SETS, ["200 rows, and it marks 24 labels", "may run high", "100 rows in review.html or to_check_2.csv"], [1]),
        (SETS | {"votes": VOTES, "chance": None}, ["votes of 5 annotators", "nobody knows", "review.html"], [1]),
        (SETS | {"single_labels": True, "outside": 12}, ["changed 12", "nobody knows", "review.html"], [1]),
        (SETS | {"single_labels": True}, ["without changing any", "nobody knows", "review.html"], [1]),
        (CHECKED, ["200 rows", "90% of the 50 rows with a known true label, so expect 79% to 96%", "Use the"], []),
        (CHECKED | {"labelled": 60}, ["200 rows", "if those rows are typical", "Use the labels"], []),
        (CHECKED | {"accept": ACCEPT}, ["200 rows.", "at least 95% of the labels", "Accept 120 rows"], []),
        (CHECKED | {"accept": ACCEPT | {"threshold": None}}, ["24 labels", "79% to 96%", "to improve them"], []),
        (SETS | {"chance": ABOVE | {"is_above": False}}, ["no better than chance", "Do not trust", "add columns"], [0]),
        (SETS | {"all_full": True}, ["No class can be told", "Do not use", "dataset.candidates"], [0]),
        (
            CHECKED | {"chosen": {"rows": 40, "accuracy": 0.5, "interval": [0.35, 0.65], "chance": 0.45}},
            ["no better than chance", "50% of the 40", "add columns"],
            [0],
        ),
        ({"read": SETS["read"], "chance": ABOVE}, ["one of the candidates", "one test", "dataset.max_folds"], []),
    ],
)
def test_each_kind_of_label_run(findings, expected, warns):
    check(label_summary(TESTED, {key: value for key, value in findings.items() if value is not None}), expected, warns)


def test_votes_stand_where_the_features_say_nothing():
    findings = SETS | {"votes": VOTES | {"has_features": True}, "chance": ABOVE | {"is_above": False}}
    summary = label_summary(TESTED, findings)
    check(summary, ["turned the votes", "nobody knows", "review.html"], [1])
    assert "rest on the votes alone" in summary.notes[0]


def test_a_benchmark_gives_the_spread_of_its_folds():
    splits = [{"test/accuracy": 0.6}, {"test/accuracy": 0.8}]
    findings = {"chance": ABOVE | {"accuracy": 0.2}, "read": [["The time ran out.", True]]}
    summary = label_summary({"test/accuracy": 0.7}, findings, splits)
    check(summary, ["true class for 70% of the rows that it had not seen, where", "60% to 80%", "sweep"], [])


def test_a_warning_in_python_comes_with_its_remedy():
    result, doubt, *_ = map(for_python, label_summary(TESTED, SETS).lines)
    assert (is_warning(result), is_warning(doubt)) == (False, True)
    assert re.search("may run high. .*fit again with it as checked=", doubt)


LINKS = {"test/aupr": 0.9, "test/auroc": 0.88, "test/precision_at_100": 0.07}
FOUND = {"read": [["Read 90 nodes.", False]], "chance": {"aupr": 0.5, "tested": 80, "is_above": True}}
SHORTLIST = {
    "size": 200,
    "held_out": 80,
    "recall": 0.3,
    "growth": 1,
    "missing_share": 0.1,
    "ceiling_share": 0.6,
    "counts": [{"missing_share": 0.1, "expected": 26.2, "at_least": 17}],
    "top": {"size": 100, "expected": 19, "by_chance": 0.4},
    "all_pairs": True,
}


@pytest.mark.parametrize(
    ("changes", "expected", "warns"),
    [
        ({}, ["200 links, and about 26 of them", "an assumption", "about 19 of the first 100"], []),
        ({"per_node": "source", "each": 10}, ["best 10 for each source", "an assumption", "each source's"], []),
        ({"held_out": 16}, ["about 26", "rough", "from the top"], [1]),
        ({"new": {"size": 50, "expected": 9}, "without_edges": 7}, ["250 links, and about 35", "80", "top"], []),
        ({"checked": {"size": 99, "links": 9, "low": 0.05, "high": 0.2}}, ["26", "between 5% and 20%", "top"], []),
        ({"checks": [{"size": 200, "promised": 26.2, "at_least": 17, "found": 31}]}, ["26", "holds 31", "sweep"], []),
    ],
)
def test_each_kind_of_list_of_missing_links(changes, expected, warns):
    check(link_summary(LINKS, FOUND, {"shortlist": SHORTLIST | changes}), expected, warns)


def test_links_without_a_list_or_without_skill():
    check(link_summary(LINKS, FOUND, {}), ["88% of the time", "7% of its top 100", "shortlist.size=1000"], [])
    guessing = FOUND | {"chance": FOUND["chance"] | {"is_above": False}}
    summary = link_summary(LINKS, guessing, {"shortlist": SHORTLIST})
    check(summary, ["no better than chance", "Do not act", "add more links"], [0])


def forecast(found, repeats=0):
    """Each backtest promised 20 links, and between 10 and 30."""
    promise = {"size": 200, "promised": 20, "at_least": 10, "at_most": 30}

    def kind(counts):
        rows = [promise | dict.fromkeys(["found", "method_found", "rule_found", "came"], count) for count in counts]
        return promise | {"backtests": rows}

    return {
        "now": "2024-06-30",
        "horizon": "14 days",
        "unseen_share": 0.1,
        "per_node": False,
        "rule": {"name": "recent_activity", "makes_the_list": False},
        "new": kind(found),
        "repeats": kind([repeats] * len(found)),
    }


@pytest.mark.parametrize(
    ("summary", "expected", "warns"),
    [
        (forecast([18, 22, 35, 15]), ["found 90 new links where it promised 80", "at 3 of the 4", "from the top"], []),
        (forecast([2, 3, 1, 2]), ["found 8 new links", "far off", "only the order"], [1]),
        (forecast([2, 40, 1, 37]), ["found 80 new links where it promised 80", "far off", "only the order"], [1]),
        (forecast([20]), ["Tried at 1 earlier date,", "too few", "shorter dataset.horizon"], [1]),
        (forecast([0, 0, 0]), ["found 0 new links", "Do not act", "longer dataset.horizon"], [1]),
        (forecast([0, 0, 0], repeats=9), ["found 0 new links", "Do not act", "Go by repeats.csv"], [1]),
    ],
)
def test_a_forecast_leads_with_its_backtests(summary, expected, warns):
    check(forecast_summary(summary, beats_chance=True), expected, warns)
    assert link_summary({"test/aupr": 1.0}, FOUND, {"forecast": summary}).opening.result.startswith("Tried at")


def sweep(is_finished=True, **accuracies):
    records = [record(name, "lost", [{"test/accuracy": a} for a in each]) for name, each in accuracies.items()]
    return grid_opening(gather_results(records, ReportOptions()), ReportOptions(), is_finished=is_finished)


def test_a_sweep_names_its_winner_and_says_whether_that_may_be_luck():
    clear = sweep(a=[0.5, 0.51, 0.52], b=[0.9, 0.91, 0.92], supervised=[1, 1, 1])
    assert clear.result == "The best method was b on lost (accuracy 0.91)."
    assert "too large to be luck" in clear.trust
    assert "small enough to be luck" in sweep(a=[0.5, 0.51, 0.52], b=[0.9, 0.91, 0.92], c=[0.8, 0.9, 1]).trust
    once = sweep(a=[0.5], b=[0.9])
    assert ("only once" in once.trust, "more seeds" in once.next_step) == (True, True)
    assert sweep(a=[0.5, 0.6]).result == "This sweep measured a on lost."
    assert "finish the missing jobs" in sweep(is_finished=False, a=[0.5]).next_step


def test_chance_in_a_table_of_links_is_the_share_of_links_among_its_test_pairs():
    job = record("a", "cora", [{"test/aupr": 0.5, "test/ece": 0.1}], task="links")
    job.findings["chance"] = {"aupr": 0.02, "is_above": True}
    caption = link_table(gather_results([job], ReportOptions()), ReportOptions()).caption
    assert ("AUPR of 0.02 on cora" in caption, "±" in caption) == (True, False)


def test_a_metric_has_its_meaning_and_its_direction():
    texts = meanings("links", {"cost": {"higher_is_better": False}})
    assert texts.keys() == {*BUILT_IN["links"], "cost"}
    assert [name for name in texts if "Lower is better" in texts[name]] == ["ece", "brier", "nll", "cost"]


def test_percentages_never_round_to_all_or_to_an_exponent():
    shares = [0, 1e-9, 0.0004, 0.052, 0.0999, 0.254, 0.9999, 1]
    assert list(map(percent, shares)) == ["0%", "0%", "0.04%", "5.2%", "10%", "25%", "99.9%", "100%"]


@pytest.mark.usefixtures("blank_figures")
def test_every_stored_run_has_a_report_and_the_terminal_says_the_same(capsys):
    paths = [*ROOT.glob("tests/stored/*/*/result.json"), *ROOT.glob("tests/releases/*/sweep/out/jobs/*/result.json")]
    assert len(paths) > 100
    for path in paths:
        page = run_report(stored := Record.read(path.parent))
        print_summary(stored)
        printed = capsys.readouterr().out
        assert [sentence for sentence in page.opening if sentence not in printed] == []
        assert page.html().endswith("</html>")
