"""The papers' tables: DNPL's Table 1 and E-ΔUQ's Table 2, from our results and beside theirs."""

import functools
import math
from collections.abc import Sequence
from importlib.resources import files
from itertools import product
from statistics import mean
from typing import Any

import yaml

from candor.evaluation import significance
from candor.reporting.metric_names import meanings
from candor.reporting.results import MethodResult, ReportOptions, group, has_several_splits
from candor.reporting.table import Bold, Table, mean_and_spread, mean_text, plus_minus

_LEVEL = 0.05
_UNRANKED = {"supervised", "supervised_cnn"}  # they see the true labels
_NOT_RUN = "not run"
_BETTER, _WORSE = " ●", " ○"
LINK_TITLES = {"aupr": "AUPR", "ece": "ECE"}
_PERCENT_TITLES = {
    "accuracy": "Test accuracy (%)",
    "balanced_accuracy": "Balanced test accuracy (%)",
    "covering_rate": "Covering rate (%), which is not accuracy",
}


def headline_metric(results: Sequence[MethodResult], options: ReportOptions) -> str:
    """For results of one task: the metric asked for, or else AUPR, or accuracy where all have true labels."""
    has_labels = all(result.test("accuracy") for result in results)
    usual = "aupr" if results[0].task == "links" else "accuracy" if has_labels else "covering_rate"
    return options.table_metric(results) or usual


def accuracy_table(results: Sequence[MethodResult], options: ReportOptions, *, not_run: Sequence[str] = ()) -> Table:
    """Methods by data sets. `not_run` names data sets that were wanted and could not be had."""
    methods = {result.method: result.stored[1] for result in results}
    datasets = {result.dataset: result.stored[0] for result in results}
    datasets |= {options.shown(name): name for name in not_run}
    reference, by_dataset = _reference(results, options), group(results, lambda result: result.dataset)
    metric = headline_metric(results, options)
    style: Any = {"digits": 1, "scale": 100} if metric in _PERCENT_TITLES else _style(results, metric)
    columns: dict[str, dict[str, str]] = {}
    for dataset, stored in datasets.items():
        columns[dataset] = _column(by_dataset.get(dataset, []), reference, metric, options, style, with_ranks=True)
        theirs = {method: _published("partial_labels", methods[method], stored, metric, **style) for method in methods}
        if any(theirs.values()):
            columns[f"{dataset}, published"] = theirs
    columns["average rank"] = _average_ranks(results, metric)
    caption = "Each cell comes from a single fold, with the rank in brackets."
    if has_several_splits(results):
        counts = " or ".join(map(str, sorted({len(result.chosen) for result in results})))
        caption = f"Each cell is the mean ± standard deviation over {counts} folds, with the rank in brackets."
    caption += _legend(results, reference, options) + _chance(results, metric, style)
    if len(columns) > len(datasets) + 1:
        caption += f" The published figures are from {papers()['partial_labels']['citation']}."
    return Table(
        name="partial_labels",
        title=_title(metric, options) + ", where lower is better" * any(result.sign(metric) < 0 for result in results),
        header=["method", *columns],
        rows=[[method, *(column.get(method, _NOT_RUN) for column in columns.values())] for method in methods],
        caption=caption,
    )


def link_table(results: Sequence[MethodResult], options: ReportOptions, *, not_run: Sequence[str] = ()) -> Table:
    """One row for each data set and method."""
    reference = _reference(results, options)
    titles = {metric: metric for metric in filter(None, [options.table_metric(results)])} | LINK_TITLES
    titles = {metric: options.names.get(metric, title) for metric, title in titles.items()}
    rows, stored = [], []
    for dataset, same in group(results, lambda result: result.dataset).items():
        columns = [_column(same, reference, metric, options, _style(same, metric)) for metric in titles]
        for result in same:
            cells = [column[result.method] for column in columns]
            rows.append([dataset, result.method, str(len(result.chosen)), *cells, mean_text(result.test("ece_floor"))])
            stored.append(result.stored)
    for dataset, (method, name) in product(not_run, {result.method: result.stored[1] for result in results}.items()):
        rows.append([options.shown(dataset), method, "0", *[_NOT_RUN] * len(titles), ""])
        stored.append((dataset, name))
    header = ["data set", "method", "seeds", *titles.values(), "ECE floor"]
    caption = "Each figure comes from a single seed."
    if has_several_splits(results):
        caption = "Each figure is the mean ± standard deviation over the seeds."
    caption += _legend(results, reference, options) + _chance_aupr(results)
    theirs = [[_published("links", method, dataset, metric) for metric in LINK_TITLES] for dataset, method in stored]
    if any(map(any, theirs)):
        header += [f"{titles[metric]}, published" for metric in LINK_TITLES]
        rows = [row + figures for row, figures in zip(rows, theirs, strict=True)]
        caption += f" The published figures, with their own split and bins, are from {papers()['links']['citation']}."
    known, shown = meanings("links"), titles | {"ece_floor": "ECE floor"}
    return Table(
        name="links",
        title="Link prediction",
        header=header,
        rows=rows,
        caption=caption,
        text_columns=2,
        meanings={title: known[metric] for metric, title in shown.items() if metric in known},
    )


@functools.cache
def papers() -> dict[str, Any]:
    """For each task, its paper's `citation`, and its `figures` by method, data set and metric."""
    return yaml.safe_load((files("candor.reporting") / "published.yaml").read_text(encoding="utf-8"))


def ranks(results: Sequence[MethodResult], metric: str) -> dict[str, int]:
    """By method, among the results on one data set."""
    means = {
        result.method: result.sign(metric) * mean(values)
        for result in results
        if (values := result.test(metric)) and result.records[0].method not in _UNRANKED
    }
    return dict(zip(means, significance.ranks(list(means.values())), strict=True))


def beats_all(best: MethodResult, results: Sequence[MethodResult], metric: str, options: ReportOptions) -> bool:
    """Whether it is significantly better than each of the others on one data set."""
    return list(_marks(results, best.method, metric, options).values()) == [_BETTER] * (len(results) - 1)


def _column(
    results: Sequence[MethodResult],
    reference: str,
    metric: str,
    options: ReportOptions,
    style: Any,
    with_ranks: bool = False,
) -> dict[str, str]:
    """The cell of each method on one data set. The best is bold."""
    marks, places, cells = _marks(results, reference, metric, options), ranks(results, metric), {}
    for result in results:
        rank = places.get(result.method)
        text = mean_and_spread(result.test(metric), **style) + (f" ({rank})" if rank and with_ranks else "")
        cells[result.method] = (Bold if rank == 1 else str)(text + marks.get(result.method, ""))
    return cells


def _published(task: str, method: str, dataset: str, metric: str, **style: Any) -> str:
    figure = papers()[task]["figures"].get(method, {}).get(dataset, {}).get(metric)
    return plus_minus(figure[0], figure[1], **style) if figure else ""


def _average_ranks(results: Sequence[MethodResult], metric: str) -> dict[str, str]:
    """Only a method that is ranked on every data set has one."""
    places = [ranks(same, metric) for same in group(results, lambda result: result.dataset).values()]
    ranked = {result.method: [place[result.method] for place in places if result.method in place] for result in results}
    return {method: f"{mean(found):.2f}" if len(found) == len(places) else "–" for method, found in ranked.items()}


def _chance(results: Sequence[MethodResult], metric: str, style: Any) -> str:
    figures = []
    for dataset, same in group(results, lambda result: result.dataset).items():
        if values := [chance[metric] for result in same for chance in result.chances if metric in chance]:
            figures.append(f"{plus_minus(mean(values), None, **style)} on {dataset}")
    return f" Always naming the commonest class gives {', '.join(figures)}." if figures else ""


def _chance_aupr(results: Sequence[MethodResult]) -> str:
    """It is the share of the test pairs that are links. Early records do not say."""
    figures = {
        dataset: f"{mean(values):.2g}"
        for dataset, same in group(results, lambda result: result.dataset).items()
        if (values := [chance["aupr"] for result in same for chance in result.chances])
    }
    each = [f"{figure} on {dataset}" for dataset, figure in figures.items()]
    return f" Guessing gives an AUPR of {', '.join(each)}, the share of links among the test pairs." if each else ""


def _title(metric: str, options: ReportOptions) -> str:
    if metric in options.names:
        return options.shown(metric) + " (%)" * (metric in _PERCENT_TITLES)
    return _PERCENT_TITLES.get(metric, f"Test {metric}")


def _style(results: Sequence[MethodResult], metric: str) -> dict[str, Any]:
    """Three decimals, unless the metric is far from the size of a share."""
    size = max((abs(value) for result in results for value in result.test(metric)), default=0)
    is_usual = size == 0 or 0.01 <= size < 10 or metric in LINK_TITLES
    return {"digits": 3 if is_usual else max(0, 2 - math.floor(math.log10(size)))}


def _reference(results: Sequence[MethodResult], options: ReportOptions) -> str:
    wanted = [options.reference] if isinstance(options.reference, str) else options.reference or []
    found = (result.method for name in wanted for result in results if name in (result.method, result.stored[1]))
    return next(found, results[0].method)


def _marks(results: Sequence[MethodResult], reference: str, metric: str, options: ReportOptions) -> dict[str, str]:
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
    return {m: _BETTER if tests[m][1] else _WORSE for m, p in zip(tests, adjusted, strict=True) if p < _LEVEL}


def _legend(results: Sequence[MethodResult], reference: str, options: ReportOptions) -> str:
    if not any(result.method != reference and len(result.chosen) > 1 for result in results):  # nothing was tested
        return ""
    test = (
        "Welch's test" if options.test == "welch" else "a paired t-test (corrected over folds) with Holm's adjustment"
    )
    return f" A ● means that {reference} is better than that method, and a ○ that it is worse, by {test} at 5%."
