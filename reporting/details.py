"""The tables behind the headline ones: every metric, and every setting that was tried."""

from collections.abc import Sequence
from math import inf
from statistics import mean, stdev

from candor.ranking.calibration import CALIBRATORS
from candor.reporting.comparison import headline_metric, ranks
from candor.reporting.csv_files import csv_text
from candor.reporting.metric_names import meanings
from candor.reporting.records import Record
from candor.reporting.results import MethodResult, ReportOptions, Split, group, has_several_splits
from candor.reporting.table import Bold, Table, mean_and_spread, mean_text


def metrics_table(results: Sequence[MethodResult]) -> Table:
    shown, rows = _test_metrics(results), []
    for result in results:
        means = [mean_text(result.test(name), digits=4) for name in shown]
        seconds = mean_text([record.seconds for record in result.records], digits=1)
        rows.append([result.dataset, result.method, *means, seconds])
    return Table(
        name=f"{results[0].task}_metrics",
        title="All test metrics",
        header=["data set", "method", *shown, "seconds"],
        rows=rows,
        caption="Each figure is a mean over the seeds and folds. " * has_several_splits(results)
        + "The seconds are those of one job, under whatever else the machine was doing.",
        text_columns=2,
        meanings=meanings(results[0].task, results[0].records[0].config.get("metrics")),
    )


def calibration_table(results: Sequence[MethodResult]) -> Table | None:
    has_sigma = any(result.test("platt_with_sigma/brier") for result in results)
    names = [*CALIBRATORS, *["platt_with_sigma"] * has_sigma]
    rows = []
    for result in results:
        briers = {name: result.test(f"{name}/brier") for name in names}
        if briers["none"]:
            chosen = [split.metric(f"test/{_best_calibrator(split)}/brier") or 0 for split in result.chosen.values()]
            cells = [mean_text(values, digits=4) for values in (*briers.values(), chosen)]
            rows.append([result.dataset, result.method, *cells])
    caption = (
        "The Brier score is the mean squared error of the probabilities, so lower is better. Each column is a way to "
        "adjust them to the validation pairs, and the last takes whichever of the first four did best on those pairs."
    ) + " platt_with_sigma also uses σ, which is how far the model's passes disagree." * has_sigma
    header = ["data set", "method", *names, "chosen"]
    table = Table(
        name="calibration", title="Test Brier score", header=header, rows=rows, caption=caption, text_columns=2
    )
    return table if rows else None


def _best_calibrator(split: Split) -> str:
    return min(CALIBRATORS, key=lambda name: split.metric(f"val/{name}/brier") or 0)


def selection_table(results: Sequence[MethodResult], options: ReportOptions) -> Table | None:
    """Test figures are left out, so that nobody chooses by them."""
    metric = options.select_by(results[0].task)
    rows = []
    for result in (result for result in results if len(result.tried) > 1):
        [(favourite, _)] = result.times_chosen.most_common(1)
        figures = result.validation(metric)
        sign = result.sign(metric)
        for setting, values in sorted(figures.items(), key=lambda item: -sign * mean(item[1]) if item[1] else inf):
            chosen = f"{result.times_chosen[setting]} of {len(result.chosen)}"
            name = (Bold if setting == favourite else str)(setting or "default")
            rows.append([result.dataset, result.method, name, mean_and_spread(values), chosen])
    if not rows:
        return None
    oracle = " This is oracle selection: it uses true labels." if metric in ("accuracy", "balanced_accuracy") else ""
    return Table(
        name=f"{results[0].task}_selection",
        title="Settings tried",
        header=["data set", "method", "setting", f"val/{metric}", "chosen in splits"],
        rows=rows,
        caption=f"In each split, the setting with the best val/{metric} supplies the test figures.{oracle}",
        text_columns=3,
    )


def splits_csv(results: Sequence[MethodResult]) -> str:
    """Every split of every setting as plain numbers, for your own analysis."""
    records: list[Record] = [split.record for r in results for splits in r.tried.values() for split in splits]
    keys = list(dict.fromkeys(key for record in records for key in record.metrics))
    rows: list[Sequence[object]] = [["dataset", "method", "setting", "seed", "fold", "chosen", *keys]]
    for result in results:
        for setting, splits in result.tried.items():
            for split in splits:
                at = (split.record.seed, split.fold)
                chosen = result.chosen[at].setting == setting
                rows.append([*result.stored, setting, *at, chosen, *map(split.metric, keys)])
    return csv_text(rows)


def results_csv(results: Sequence[MethodResult], options: ReportOptions) -> str:
    """Each test metric of each result as plain numbers, with the table's metric first."""
    rows: list[Sequence[object]] = [["dataset", "method", "metric", "mean", "std", "splits", "rank", "behind_best"]]
    unprobed = [result for result in results if not result.probe]
    for same in group(unprobed, lambda result: result.dataset).values():
        names = _test_metrics(same)
        first = headline_metric(same, options)
        for name in dict.fromkeys([first, *names]):
            places, measured = ranks(same, name), [result for result in same if result.test(name)]
            best = next((mean(result.test(name)) for result in measured if places.get(result.method) == 1), None)
            for result in measured:
                values, rank = result.test(name), places.get(result.method)
                behind = abs(best - mean(values)) if rank and best is not None else None
                spread = stdev(values) if len(values) > 1 else None
                rows.append([*result.stored, name, mean(values), spread, len(values), rank, behind])
    return csv_text(rows)


def _test_metrics(results: Sequence[MethodResult]) -> list[str]:
    keys = dict.fromkeys(key for result in results for record in result.records for key in record.metrics)
    tested = [key for key in keys if key.startswith("test/") and key.count("/") == 1]
    return [key.removeprefix("test/") for key in tested if any(result.values(key) for result in results)]
