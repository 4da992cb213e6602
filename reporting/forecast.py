"""The backtest of a forecast, as a plot and as a table of a grid."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from candor.reporting.chart import Chart, add_legend, literal, panels
from candor.reporting.forecast_statements import heuristic_name
from candor.reporting.results import MethodResult
from candor.reporting.shortlist import total_cells
from candor.reporting.table import Table

_KINDS = {"new": "New pairs", "repeats": "Repeats"}


def backtest_chart(summary: dict[str, Any], kind: str = "new") -> Chart:
    """`kind` is "new" or "repeats"."""
    figure, [axes] = panels([""], width=4, height=3.8)
    dates, rival = [*summary["dates"], summary["now"]], summary["rule"]
    other, label = "rule_found", f"found by {heuristic_name(rival['name'])}"
    if rival["makes_the_list"]:
        other, label = "method_found", "found by the model"
    rows, places = [*summary[kind]["backtests"], summary[kind]], np.arange(len(dates))
    low, promised, high, found, theirs = (
        np.array([row.get(key, np.nan) for row in rows], dtype=float)
        for key in ("at_least", "promised", "at_most", "found", other)
    )
    axes.plot(places, promised, "_", color="C0", markersize=14, markeredgewidth=2, label="promised")
    axes.vlines(places, low, high, color="C0", alpha=0.3, linewidth=9, label="promised range")
    axes.axvspan(places[-1] - 0.5, places[-1] + 0.5, color="0.9", linewidth=0, zorder=0, label="this forecast")
    axes.plot(places, found, "o-", color="0.1", markersize=4, linewidth=1.2, label="found")
    axes.plot(places, theirs, "x--", color="C1", markersize=5, linewidth=1, label=literal(label))
    step = 1 + len(dates) // 13
    axes.set_xticks(places[::-step], map(literal, dates[::-step]), rotation=40, ha="right", fontsize=9)
    axes.set(xlabel="forecast made on", ylabel="listed pairs that linked", ylim=(0, None))
    axes.set_xlim(-0.5, places[-1] + 0.5)
    add_legend(figure, below=True)
    caption = (
        f"Each list was made from the events up to its date, and checked against the following {summary['horizon']}. "
        "The forecast held wherever a dot lies within its bar."
    )
    title = f"{_KINDS[kind]}, promised and found at earlier dates"
    return Chart(name=f"backtest_{kind}", title=title, figure=figure, caption=caption)


def forecast_table(results: Sequence[MethodResult]) -> Table | None:
    rows = []
    for result in results:
        summaries = [split.notes["forecast"] for split in result.chosen.values() if "forecast" in split.notes]
        for kind, title in _KINDS.items():
            earlier = [row for summary in summaries for row in summary[kind]["backtests"] if "promised" in row]
            checked = [summary[kind] for summary in summaries if "found" in summary[kind]]
            for when, lists in (("backtests", earlier), ("after the end", checked)):
                if lists:
                    rows.append([result.dataset, result.method, title.lower(), when, *total_cells(lists)])
    header = ["data set", "method", "pairs", "checked in", "promised", "found", '"at least" held']
    caption = "Dates and seeds are added up. The links after the end are known only if dataset.until is set."
    table = Table(name="forecast", title="Forecasts", header=header, rows=rows, caption=caption, text_columns=4)
    return table if rows else None
