"""Each setting that a grid or a search has tried, against its validation figure."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from candor.reporting.chart import Chart, add_legend, literal, panels
from candor.reporting.results import MethodResult, ReportOptions, is_hyper_parameter, varying

_LOG_FROM = 30  # the ratio of the largest value to the smallest


def settings_charts(results: Sequence[MethodResult], options: ReportOptions) -> Iterator[Chart]:
    """One for each data set and method, with one panel for each key. Test figures are left out."""
    for result in (result for result in results if len(result.tried) > 1):
        metric = options.select_by(result.task)
        figures = [values or [np.nan] for values in result.validation(metric).values()]
        values = varying([splits[0].record for splits in result.tried.values()], is_hyper_parameter)
        figure, all_axes = panels([""] * len(values), width=4.2)
        for axes, (key, column) in zip(all_axes, values.items(), strict=True):
            _draw(axes, column, figures, result.sign(metric))
            axes.set(xlabel=literal(key.removeprefix("method.")), ylabel=literal(f"validation {options.shown(metric)}"))
        add_legend(figure)
        yield Chart(
            name="settings_" + re.sub(r"\W+", "_", "_".join(result.stored)).strip("_")[:150],
            title=f"Settings of {result.method} on {result.dataset}",
            figure=figure,
            caption="Each dot is one setting."
            + " It shows the mean over the splits, with one standard error either way." * (len(result.chosen) > 1),
        )


def _draw(axes: Axes, values: list[Any], figures: list[list[Any]], sign: int) -> None:
    means = np.array([np.mean(splits) for splits in figures])
    errors = [np.std(splits, ddof=1) / np.sqrt(len(splits)) if len(splits) > 1 else 0 for splits in figures]
    if all(type(value) in (int, float) for value in values):
        places = np.array(values, dtype=float)
        axes.set_xscale("log" if 0 < _LOG_FROM * places.min() <= places.max() else "linear")
    else:
        labels = sorted(set(map(str, values)), key=lambda label: (len(label), label))
        places = np.array([labels.index(str(value)) for value in values]) + np.linspace(-0.15, 0.15, len(values))
        axes.set_xticks(range(len(labels)), map(literal, labels), rotation=30 * (sum(map(len, labels)) > 36))
        axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.errorbar(places, means, errors, fmt="o", markersize=4, elinewidth=0.8, alpha=0.75, label="setting")
    best = np.nanargmax(sign * means)
    axes.plot(places[best], means[best], "*", markersize=13, color="tab:red", zorder=3, label="best mean")
