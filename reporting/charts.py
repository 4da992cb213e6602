"""The figures of a comparison: one panel for each data set, one colour for each method."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from candor.evaluation.reliability import reliability
from candor.reporting.chart import Chart, add_legend, colours, literal, panels
from candor.reporting.results import Result, group


def reliability_chart(results: Sequence[Result]) -> Chart:
    figure, drawn = _by_dataset(results, height=3.7)
    for axes, result, colour in drawn:
        predictions = [record.predictions() for record in result.records]
        pooled = (np.concatenate([arrays[name] for arrays in predictions]) for name in ("probability", "label"))
        predicted, observed, size = reliability(*pooled)
        axes.plot(predicted, observed, color=colour, linewidth=1.2, label=literal(result.method))
        axes.scatter(predicted, observed, s=4 + 250 * size / size.sum(), color=colour, alpha=0.7, clip_on=False)
    for axes in figure.axes:
        axes.plot([0, 1], [0, 1], color="0.5", linestyle="--", linewidth=1, zorder=1)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="predicted probability", ylabel="share that are links")
    add_legend(figure)
    caption = (
        "Test pairs of all seeds. Calibrated probabilities lie on the diagonal. A dot's area is its share of pairs."
    )
    return Chart(name="reliability", title="Reliability", figure=figure, caption=caption)


def spread_chart(results: Sequence[Result], metric: str) -> Chart:
    methods = list(group(results, lambda result: result.method))
    figure, drawn = _by_dataset(results, height=1.3 + 0.28 * len(methods))
    for axes, result, colour in drawn:
        values, row = result.values(f"test/{metric}"), methods.index(result.method)
        if values:
            axes.scatter(values, row + np.linspace(-0.18, 0.18, len(values)), s=14, color=colour, alpha=0.7)
            axes.vlines(np.mean(values), row - 0.36, row + 0.36, color="black", linewidth=1.4)
    for axes in figure.axes:
        axes.set_yticks(range(len(methods)), map(literal, methods))
        axes.set(ylim=(len(methods) - 0.5, -0.5), xlabel=f"test/{metric}")
    caption = "One dot for each seed and fold; the bar is their mean."
    return Chart(name=f"spread_{metric}", title=f"Spread of {metric}", figure=figure, caption=caption)


def curves_chart(results: Sequence[Result]) -> Chart | None:
    losses = {(result.dataset, result.method): _losses(result) for result in results}
    trained = [result for result in results if losses[result.dataset, result.method]]
    if not trained:
        return None
    figure, drawn = _by_dataset(trained)
    for axes, result, colour in drawn:
        runs = losses[result.dataset, result.method]
        epochs = min(map(len, runs))
        curve = np.mean([run[:epochs] for run in runs], axis=0)
        axes.plot(range(1, epochs + 1), curve, color=colour, linewidth=1.2, label=literal(result.method))
        axes.set(xlabel="epoch", ylabel="training loss")
    add_legend(figure)
    caption = "Means over seeds and folds, up to the epoch that all of them reached. Different losses do not compare."
    return Chart(name=f"curves_{results[0].task}", title="Training curves", figure=figure, caption=caption)


def _losses(result: Result) -> list[list[float]]:
    """For each split, the curve that led to its model: that of the place kept, the main stage or the last."""
    curves = {record.folder: record.curves() for record in result.records}
    runs = []
    for split in result.chosen.values():
        if stages := curves[split.record.folder][split.fold]:
            kept = stages.get(split.notes.get("anchored_at", "")) or stages.get("") or list(stages.values())[-1]
            runs.append([point["loss"] for point in kept])
    return runs


def _by_dataset(results: Sequence[Result], **size: float) -> tuple[Figure, Iterator[tuple[Axes, Result, Any]]]:
    datasets = list(group(results, lambda result: result.dataset))
    figure, all_axes = panels(datasets, **size)
    colour = colours(result.method for result in results)
    return figure, ((all_axes[datasets.index(r.dataset)], r, colour[r.method]) for r in results)
