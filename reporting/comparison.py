"""The papers' tables: DNPL's Table 1 and E-ΔUQ's Table 2, from our results and beside theirs."""

from collections.abc import Mapping, Sequence
from statistics import mean

from candor.evaluation import significance
from candor.reporting.published import citation, published
from candor.reporting.results import LOWER_IS_BETTER, ReportOptions, Result, group
from candor.reporting.table import Bold, Table, mean_and_spread, plus_minus

_LEVEL = 0.05
_UNRANKED = {"supervised"}  # it sees the true labels
_NOT_RUN = "not run"


def label_metric(results: Sequence[Result]) -> str:
    """Accuracy, unless some data set lacks true labels."""
    return "accuracy" if all(result.values("test/accuracy") for result in results) else "covering_rate"


def accuracy_table(results: Sequence[Result], options: ReportOptions, *, not_run: Sequence[str] = ()) -> Table:
    """Methods by data sets. `not_run` names data sets that were wanted and could not be had."""
    methods = list(group(results, lambda result: result.method))
    reference = _reference(methods, options)
    by_dataset = group(results, lambda result: result.dataset)
    metric = label_metric(results)
    key = f"test/{metric}"
    ranks = {
        dataset: _ranks({r.method: mean(r.values(key)) for r in same if r.method not in _UNRANKED})
        for dataset, same in by_dataset.items()
    }
    columns: dict[str, dict[str, str]] = {}
    for dataset in [*by_dataset, *not_run]:
        same = by_dataset.get(dataset, [])
        marks = _marks(same, reference, metric, options)
        columns[dataset] = {}
        for result in same:
            rank = ranks[dataset].get(result.method)
            text = mean_and_spread(result.values(key), digits=1, scale=100) + (f" ({rank})" if rank else "")
            columns[dataset][result.method] = (Bold if rank == 1 else str)(text + marks.get(result.method, ""))
        theirs = {method: published("partial_labels", method, dataset, metric) for method in methods}
        if any(theirs.values()):
            columns[f"{dataset}, published"] = {m: plus_minus(*f, 1, 100) if f else "" for m, f in theirs.items()}
    columns["average rank"] = {
        method: f"{mean(rank[method] for rank in ranks.values()):.2f}"
        if all(method in r for r in ranks.values())
        else "–"
        for method in methods
    }
    caption = f"Mean ± standard deviation (rank) over {_counts(results)} folds. {_legend(results, reference, options)}"
    chances = {name: [its[metric] for result in same for its in result.chances] for name, same in by_dataset.items()}
    if known := [f"{100 * mean(values):.1f} on {name}" for name, values in chances.items() if values]:
        caption += f" Chance, which is always to name the commonest class, gives {', '.join(known)}."
    if any(name.endswith(", published") for name in columns):
        caption += f" Published: {citation('partial_labels')}."
    return Table(
        name="partial_labels",
        title="Test accuracy (%)" if metric == "accuracy" else "Covering rate (%), which is not accuracy",
        header=["method", *columns],
        rows=[[method, *(column.get(method, _NOT_RUN) for column in columns.values())] for method in methods],
        caption=caption.replace("  ", " ").strip(),
    )


def link_table(results: Sequence[Result], options: ReportOptions, *, not_run: Sequence[str] = ()) -> Table:
    """One row for each data set and method."""
    methods = list(group(results, lambda result: result.method))
    reference = _reference(methods, options)
    rows = []
    for dataset, same in group(results, lambda result: result.dataset).items():
        columns = [_link_column(same, reference, metric, options) for metric in ("aupr", "ece")]
        for result, aupr, ece in zip(same, *columns, strict=True):
            floor = f"{mean(result.values('test/ece_floor')):.3f}"
            rows.append([dataset, result.method, str(len(result.chosen)), aupr, ece, floor])
    rows += [[dataset, method, "0", _NOT_RUN, _NOT_RUN, ""] for dataset in not_run for method in methods]
    header = ["data set", "method", "seeds", "AUPR", "ECE", "ECE floor"]
    caption = (
        "Mean ± standard deviation over seeds, on test pairs of which half are links, so guessing gives an AUPR of "
        "0.5. The floor is the ECE that "
        f"chance alone gives to exact probabilities. {_legend(results, reference, options)}"
    )
    theirs = [[published("links", row[1], row[0], metric) for metric in ("aupr", "ece")] for row in rows]
    if any(map(any, theirs)):
        header += ["AUPR, published", "ECE, published"]
        rows = [row + [plus_minus(*f) if f else "" for f in figures] for row, figures in zip(rows, theirs, strict=True)]
        caption += f" Published, on that paper's own split and bins: {citation('links')}."
    caption = caption.replace("  ", " ").strip()
    return Table(name="links", title="Link prediction", header=header, rows=rows, caption=caption, text_columns=2)


def _link_column(results: Sequence[Result], reference: str, metric: str, options: ReportOptions) -> list[str]:
    marks = _marks(results, reference, metric, options)
    values = [result.values(f"test/{metric}") for result in results]
    best = (min if metric in LOWER_IS_BETTER else max)(map(mean, values))
    return [
        (Bold if mean(its) == best else str)(mean_and_spread(its) + marks.get(result.method, ""))
        for result, its in zip(results, values, strict=True)
    ]


def _ranks(means: Mapping[str, float]) -> dict[str, int]:
    return dict(zip(means, significance.ranks(list(means.values())), strict=True))


def _reference(methods: Sequence[str], options: ReportOptions) -> str:
    wanted = [options.reference] if isinstance(options.reference, str) else options.reference or []
    return next((name for name in wanted if name in methods), methods[0])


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
            tests[rival.method] = p_value, (lead > 0) != (metric in LOWER_IS_BETTER)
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
