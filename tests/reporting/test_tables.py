import csv

import pytest

from candor.errors import CandorError
from candor.reporting.comparison import accuracy_table, link_table, papers
from candor.reporting.details import results_csv, selection_table
from candor.reporting.page import Page, Section
from candor.reporting.results import ReportOptions, gather_results
from candor.reporting.table import Bold, Table
from support import record

AVERAGE_RANKS = {
    **{"dnpl": "1.50", "clpl": "10.75", "cord": "8.25", "ecoc": "6.75", "gm_pll": "5.75", "ipal": "7.25"},
    **{"pl_blc": "3.50", "pl_le": "8.00", "pl_knn": "11.00", "proden": "4.25", "sdim": "3.75", "sure": "7.50"},
}


def accuracies(*values):
    return [{"test/accuracy": value} for value in values]


def cells(build, records, column, not_run=(), **options):
    options = ReportOptions(**options)
    table = build(gather_results(records, options), options, not_run=not_run)
    return {row[table.text_columns - 1]: row[table.header.index(column)] for row in table.rows}


def test_the_papers_means_give_the_papers_average_ranks():
    records = [
        record(method, dataset, accuracies(papers()["partial_labels"]["figures"][method][dataset]["accuracy"][0]))
        for method in AVERAGE_RANKS
        for dataset in ("lost", "msrcv2", "soccer", "yahoo")
    ]
    assert cells(accuracy_table, records, "average rank") == AVERAGE_RANKS


def test_marks_ranks_and_published_figures():
    values = {
        "dnpl": (0.7, 0.71, 0.72),
        "worse": (0.5, 0.51, 0.52),
        "better": (0.9, 0.91, 0.92),
        "near": (0.6, 0.7, 0.8),
    }
    records = [record(method, "lost", accuracies(*folds)) for method, folds in values.items()]
    assert cells(accuracy_table, records, "lost") == {
        "dnpl": "71.0 ± 1.0 (2)",
        "worse": "51.0 ± 1.0 (4) ●",
        "better": "91.0 ± 1.0 (1) ○",
        "near": "70.0 ± 10.0 (3)",
    }
    assert cells(accuracy_table, records, "lost, published")["dnpl"] == "81.1 ± 3.7"
    assert cells(accuracy_table, records, "yahoo", not_run=["yahoo"])["dnpl"] == "not run"


def test_pairing_finds_a_small_steady_difference_and_lower_ece_is_better():
    records = [
        record(method, "cora", [{"test/aupr": 0.9, "test/ece": ece, "test/ece_floor": 0.01}], task="links", seed=seed)
        for method, eces in {"vanilla": (0.1, 0.2, 0.3), "eduq_v2": (0.09, 0.189, 0.291)}.items()
        for seed, ece in enumerate(eces)
    ]
    assert cells(link_table, records, "ECE")["eduq_v2"] == "0.190 ± 0.101"
    assert cells(link_table, records, "ECE", test="paired")["eduq_v2"] == "0.190 ± 0.101 ○"
    assert cells(link_table, records, "ECE, published")["vanilla"] == "0.350 ± 0.015"


def tuned(lr, *pairs):
    splits = [{"val/covering_rate": val, "test/accuracy": test} for val, test in pairs]
    return record("dnpl", "lost", splits, config={"method": {"lr": lr}})


def test_each_split_takes_the_setting_that_is_best_on_its_validation_rows():
    [result] = gather_results([tuned(1, (0.9, 0.1), (0.5, 0.99)), tuned(2, (0.8, 0.99), (0.6, 0.2))], ReportOptions())
    assert result.values("test/accuracy") == [0.1, 0.2]
    assert [row[2:] for row in selection_table([result], ReportOptions()).rows] == [
        ["lr=1", "0.700 ± 0.283", "1 of 2"],
        ["lr=2", "0.700 ± 0.141", "1 of 2"],
    ]


def test_test_figures_never_stand_in_for_validation():
    records = [tuned(1, (None, 0.1)), tuned(2, (None, 0.9))]
    assert cells(accuracy_table, records, "lost") == {"dnpl (lr=1)": "10.0 (2)", "dnpl (lr=2)": "90.0 (1)"}


def with_cost(method, *costs, task="partial_labels"):
    splits = [{"test/accuracy": 0.5, "test/aupr": 0.5, "test/ece_floor": 0, "test/cost": cost} for cost in costs]
    return record(method, "lost", splits, task=task, config={"metrics": {"cost": {"higher_is_better": False}}})


@pytest.mark.parametrize(
    ("task", "build", "column", "ranks"),
    [("partial_labels", accuracy_table, "lost", (" (2)", " (1)")), ("links", link_table, "cost", ("", ""))],
)
def test_a_users_metric_gets_its_spread_direction_and_significance(task, build, column, ranks):
    records = [with_cost("a", 300, 310, 320, task=task), with_cost("b", 100, 110, 120, task=task)]
    records.append(record("c", "lost", [{"test/accuracy": 0.5, "test/ece_floor": 0}], task=task))
    expected = {"a": f"310 ± 10{ranks[0]}", "b": f"110 ± 10{ranks[1]} ○", "c": "–"}
    assert cells(build, records, column, metric="cost") == expected


def test_results_are_also_plain_numbers():
    options = ReportOptions(metric="cost", names={"a": "Ours"})
    results = gather_results([with_cost("a", 300, 310, 320), with_cost("b", 100, 110, 120)], options)
    assert list(csv.reader(results_csv(results, options).splitlines()))[1:3] == [
        ["lost", "a", "cost", "310", "10.0", "3", "2", "200"],
        ["lost", "b", "cost", "110", "10.0", "3", "1", "0"],
    ]
    header, rows = accuracy_table(results, options).numbers()
    assert (header, rows[0]) == (["method", "lost", "lost, std", "average rank"], ["Ours", 310, 10, 2])


def test_display_names_keep_the_reference_and_the_published_figures():
    records = [record("other", "lost", accuracies(0.5, 0.51)), record("dnpl", "lost", accuracies(0.9, 0.91))]
    options = {"names": {"dnpl": "DNPL", "lost": "Lost", "yahoo": "Yahoo!"}, "reference": "dnpl"}
    assert cells(accuracy_table, records, "Lost", **options)["other"].endswith("●")
    assert cells(accuracy_table, records, "Yahoo!, published", not_run=["yahoo"], **options)["DNPL"]
    assert cells(accuracy_table, records, "Lost, published", **options)["DNPL"] == "81.1 ± 3.7"
    with pytest.raises(CandorError, match="two results"):
        gather_results(records, ReportOptions(names={"other": "dnpl"}))


def test_a_data_option_makes_another_data_set_not_another_setting():
    records = [record("dnpl", "digits", accuracies(q), config={"dataset": {"generator": {"q": q}}}) for q in (0.1, 0.7)]
    names = [result.dataset for result in gather_results(records, ReportOptions())]
    assert names == ["digits (generator.q=0.1)", "digits (generator.q=0.7)"]


def test_text_stays_text_in_every_format():
    table = Table(name="t", title="<i>", header=["a", "b"], rows=[["=1+1", Bold("a_b & 5% ± <b>|")], ["-3", "@x"]])
    assert list(csv.reader(table.csv().splitlines()))[1:] == [["'=1+1", "a_b & 5% ± <b>|"], ["-3", "'@x"]]
    assert r"\textbf{a\_b \& 5\% $\pm$ $<$b$>$$|$}" in table.latex()
    assert r"**a_b & 5% ± \<b>\|**" in table.markdown()
    html = Page(title="<script>", sections=[Section("s", [table])]).html()
    assert "<b>a_b &amp; 5% ± &lt;b&gt;|</b>" in html
    assert "<script>" not in html


def test_a_setting_whose_validation_figure_is_undefined_loses_that_split():
    [result] = gather_results([tuned(1, (None, 0.1), (0.9, 0.2)), tuned(2, (0.1, 0.3), (0.1, 0.4))], ReportOptions())
    assert result.values("test/accuracy") == [0.3, 0.2]
