"""What a shortlist promises, and how such promises turned out on a benchmark."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from candor.reporting.chart import Chart, add_legend, colours, literal, panels
from candor.reporting.forecast_statements import totals
from candor.reporting.records import PREDICTIONS, Record
from candor.reporting.results import MethodResult, group, has_several_splits
from candor.reporting.table import Table


def effort_chart(record: Record) -> Chart | None:
    stored = record.predictions() if (record.folder / PREDICTIONS).exists() else {}
    if not len(probability := stored.get("shortlist_probability", np.zeros(0))):
        return None
    figure, [axes] = panels([""], width=4, height=2.8)
    axes.plot(np.cumsum(np.append(0, np.sort(probability)[::-1])))
    axes.set(xlabel="pairs checked, likeliest first", ylabel="real links expected")
    axes.set(xlim=(0, len(probability)), ylim=(0, None))
    axes.locator_params("x", nbins=5, integer=True)
    caption = "The line adds up the probabilities. The flatter it gets, the less further checking pays."
    return Chart(name="effort", title="What checking will yield", figure=figure, caption=caption)


def shortlist_table(results: Sequence[MethodResult]) -> Table | None:
    rows = []
    for result in _checked(results):
        checks = (check for split in result.chosen.values() for check in split.notes["shortlist"]["checks"])
        for size, same in group(checks, lambda check: check["size"]).items():
            rows.append([result.dataset, result.method, f"{size:,}", *total_cells(same)])
    header = ["data set", "method", "list size", "promised", "found", '"at least" held']
    caption = "A list promises the sum of its probabilities, and finds the hidden links in it."
    caption += " The seeds are added up." * has_several_splits(_checked(results))
    title = "Promised against found"
    table = Table(name="shortlist", title=title, header=header, rows=rows, caption=caption, text_columns=2)
    return table if rows else None


def total_cells(lists: list[dict[str, Any]]) -> list[str]:
    promised, found, held = totals(lists)
    return [f"{promised:,.0f}", f"{found:,}", f"{held} of {len(lists)}"]


def shortlist_chart(results: Sequence[MethodResult]) -> Chart | None:
    by_dataset = group(_checked(results), lambda result: result.dataset)
    if not by_dataset:
        return None
    figure, all_axes = panels(list(by_dataset), height=2.8)
    colour = colours(result.method for result in _checked(results))
    for axes, same in zip(all_axes, by_dataset.values(), strict=True):
        for result in same:
            predictions = [record.predictions() for record in result.records]
            size = min(len(arrays["shortlist_found"]) for arrays in predictions)
            for key, word, style in (("shortlist_found", "found", "-"), ("shortlist_probability", "promised", "--")):
                total = np.mean([arrays[key][:size] for arrays in predictions], axis=0).cumsum()
                label = literal(f"{result.method}, {word}")
                axes.plot(range(1, size + 1), total, style, color=colour[result.method], linewidth=1.3, label=label)
        axes.set(xlabel="pairs checked", ylabel="real links")
    add_legend(figure)
    caption = "Going down the list, the dashed line adds up the probabilities and the solid line the hidden links."
    caption += " Both are means over the seeds." * has_several_splits(_checked(results))
    return Chart(name="shortlist", title="Promised against found", figure=figure, caption=caption)


def _checked(results: Sequence[MethodResult]) -> list[MethodResult]:
    return [r for r in results if all("checks" in split.notes.get("shortlist", {}) for split in r.chosen.values())]
