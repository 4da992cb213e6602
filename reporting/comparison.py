"""The papers' tables: DNPL's Table 1 and E-ΔUQ's Table 2, from our results and beside theirs."""

import math
from collections.abc import Sequence
from statistics import mean
from typing import Any

from candor.evaluation import significance
from candor.reporting.published import citation, published
from candor.reporting.results import ReportOptions, Result, group
from candor.reporting.table import Bold, Table, mean_and_spread, plus_minus

_LEVEL = 0.05
_UNRANKED = {"supervised"}  # it sees the true labels
_NOT_RUN = "not run"
_PERCENT_TITLES = {
    "accuracy": "Test accuracy (%)",
    "balanced_accuracy": "Balanced test accuracy (%)",
    "covering_rate": "Covering rate (%), which is not accuracy",
}


def label_metric(results: Sequence[Result]) -> str:
    """Accuracy, unless some data set lacks true labels."""
    return "accuracy" if all(result.values("test/accuracy") for result in results) else "covering_rate"


def accuracy_table(results: Sequence[Result], options: ReportOptions, *, not_run: Sequence[str] = ()) -> Table:
    """Methods by data sets. `not_run` names data sets that were wanted and could not be had."""
    methods = {result.method: result.stored[1] for result in results}
    reference = _reference(results, options)
    by_dataset = group(results, lambda result: result.dataset)
    metric = options.table_metric(results) or label_metric(results)
    style: dict[str, Any] = {"digits": 1, "scale": 100} if metric in _PERCENT_TITLES else _style(results, metric)
    places = {dataset: ranks(same, metric) for dataset, same in by_dataset.items()}
    datasets = {result.dataset: result.stored[0] for result in results} | {options.shown(its): its for its in not_run}
    columns: dict[str, dict[str, str]] = {}
    for dataset, stored in datasets.items():
        same = by_dataset.get(dataset, [])
        marks = _marks(same, reference, metric, options)
        columns[dataset] = {}
        for result in same:
            rank = places[dataset].get(result.method)
            text = mean_and_spread(result.values(f"test/{metric}"), **style) + (f" ({rank})" if rank else "")
            columns[dataset][result.method] = (Bold if rank == 1 else str)(text + marks.get(result.method, ""))
        theirs = {method: published("partial_labels", its, stored, metric) for method, its in methods.items()}
        if any(theirs.values()):
            columns[f"{dataset}, published"] = {m: plus_minus(*f, **style) if f else "" for m, f in theirs.items()}
    columns["average rank"] = {
        method: f"{mean(its[method] for its in places.values()):.2f}"
        if all(method in its for its in places.values())
        else "–"
        for method in methods
    }
    caption = f"Mean ± standard deviation (rank) over {_counts(results)} folds. {_legend(results, reference, options)}"
    chances = group(((r.dataset, its[metric]) for r in results for its in r.chances if metric in its), lambda c: c[0])
    if known := [f"{plus_minus(mean(v for _, v in its), None, **style)} on {name}" for name, its in chances.items()]:
        caption += f" Chance, which is always to name the commonest class, gives {', '.join(known)}."
    if any(name.endswith(", published") for name in columns):
        caption += f" Published: {citation('partial_labels')}."
    title = _PERCENT_TITLES.get(metric, f"Test {metric}")
    if metric in options.names:
        title = options.shown(metric) + " (%)" * (metric in _PERCENT_TITLES)
    return Table(
        name="partial_labels",
        title=title + ", where lower is better" * any(result.sign(metric) < 0 for result in results),
        header=["method", *columns],
        rows=[[method, *(column.get(method, _NOT_RUN) for column in columns.values())] for method in methods],
        caption=caption.replace("  ", " ").strip(),
    )


def link_table(results: Sequence[Result], options: ReportOptions, *, not_run: Sequence[str] = ()) -> Table:
    """One row for each data set and method."""
    methods = {result.method: result.stored[1] for result in results}
    reference = _reference(results, options)
    metrics = list(dict.fromkeys([options.table_metric(results) or "aupr", "aupr", "ece"]))
    titles = {
        metric: options.names.get(metric) or (metric.upper() if metric in ("aupr", "ece") else metric)
        for metric in metrics
    }
    rows, stored = [], []
    for dataset, same in group(results, lambda result: result.dataset).items():
        columns = [_link_column(same, reference, metric, options) for metric in metrics]
        for result, *cells in zip(same, *columns, strict=True):
            floor = f"{mean(result.values('test/ece_floor')):.3f}"
            rows.append([dataset, result.method, str(len(result.chosen)), *cells, floor])
            stored.append(result.stored)
    for dataset in not_run:
        rows += [[options.shown(dataset), method, "0", *[_NOT_RUN] * len(metrics), ""] for method in methods]
        stored += [(dataset, its) for its in methods.values()]
    header = ["data set", "method", "seeds", *titles.values(), "ECE floor"]
    caption = (
        "Mean ± standard deviation over seeds, on test pairs of which half are links, so guessing gives an AUPR of "
        "0.5. The floor is the ECE that "
        f"chance alone gives to exact probabilities. {_legend(results, reference, options)}"
    )
    theirs = [[published("links", method, dataset, its) for its in ("aupr", "ece")] for dataset, method in stored]
    if any(map(any, theirs)):
        header += [f"{titles[metric]}, published" for metric in ("aupr", "ece")]
        rows = [row + [plus_minus(*f) if f else "" for f in figures] for row, figures in zip(rows, theirs, strict=True)]
        caption += f" Published, on that paper's own split and bins: {citation('links')}."
    caption = caption.replace("  ", " ").strip()
    return Table(name="links", title="Link prediction", header=header, rows=rows, caption=caption, text_columns=2)


def ranks(results: Sequence[Result], metric: str) -> dict[str, int]:
    """By method, among the results on one data set."""
    means = {
        result.method: result.sign(metric) * mean(values)
        for result in results
        if (values := result.values(f"test/{metric}")) and result.records[0].method not in _UNRANKED
    }
    return dict(zip(means, significance.ranks(list(means.values())), strict=True))


def _link_column(results: Sequence[Result], reference: str, metric: str, options: ReportOptions) -> list[str]:
    marks, places, style = _marks(results, reference, metric, options), ranks(results, metric), _style(results, metric)
    return [
        (Bold if places.get(result.method) == 1 else str)(
            mean_and_spread(result.values(f"test/{metric}"), **style) + marks.get(result.method, "")
        )
        for result in results
    ]


def _style(results: Sequence[Result], metric: str) -> dict[str, Any]:
    """Three decimals, unless the metric is far from the size of a share."""
    size = max((abs(value) for result in results for value in result.values(f"test/{metric}")), default=0)
    is_usual = size == 0 or 0.01 <= size < 10 or metric in ("aupr", "ece")
    return {"digits": 3 if is_usual else max(0, 2 - math.floor(math.log10(size)))}


def _reference(results: Sequence[Result], options: ReportOptions) -> str:
    wanted = [options.reference] if isinstance(options.reference, str) else options.reference or []
    found = (result.method for name in wanted for result in results if name in (result.method, result.stored[1]))
    return next(found, results[0].method)


def _marks(results: Sequence[Result], reference: str, metric: str, options: ReportOptions) -> dict[str, str]:
    """● where the reference is significantly better than a method, and ○ where it is worse."""
    base = next((result for result in results if result.method == reference), None)
    if base is None:
        return {}
    ours, tests = base.by_split(f"test/{metric}"), {}
    for rival in results:
        theirs = rival.by_split(f"test/{metric}")
        if rival is base or not ours or not theirs:
            continue
        if options.test == "welch":
            p_value = significance.welch(list(ours.values()), list(theirs.values()))
            lead = mean(ours.values()) - mean(theirs.values())
        else:
            differences = [ours[at] - theirs[at] for at in ours if at in theirs]
            folds = base.records[0].config["dataset"].get("folds")
            p_value = significance.paired_t(differences, test_to_train=1 / (folds - 1) if folds else 0)
            lead = sum(differences)
        if p_value is not None:
            tests[rival.method] = p_value, lead * base.sign(metric) > 0
    p_values = [p_value for p_value, _ in tests.values()]
    adjusted = significance.holm(p_values) if options.test == "paired" and tests else p_values
    return {m: " ●" if tests[m][1] else " ○" for m, p in zip(tests, adjusted, strict=True) if p < _LEVEL}


def _legend(results: Sequence[Result], reference: str, options: ReportOptions) -> str:
    if not any(result.method != reference and len(result.chosen) > 1 for result in results):  # nothing was tested
        return ""
    test = (
        "Welch's test" if options.test == "welch" else "a paired t-test (corrected over folds) with Holm's adjustment"
    )
    return f"●/○: {reference} is better/worse by {test} at 5%."


def _counts(results: Sequence[Result]) -> str:
    return " or ".join(map(str, sorted({len(result.chosen) for result in results})))
