"""The figures of a comparison: one panel for each data set, one colour for each method."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from candor.evaluation.reliability import reliability
from candor.reporting.chart import Chart, add_legend, colours, literal, panels
from candor.reporting.results import MethodResult, ReportOptions, group, has_several_splits


def reliability_chart(results: Sequence[MethodResult]) -> Chart:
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
        "The test pairs are grouped by their probability, and a larger dot holds more of them. Where the "
        "probabilities are right, the dots lie on the diagonal."
    )
    return Chart(name="reliability", title="Reliability", figure=figure, caption=caption)


def spread_chart(results: Sequence[MethodResult], metric: str, options: ReportOptions | None = None) -> Chart | None:
    if not any(len(result.test(metric)) > 1 for result in results):
        return None
    shown = options.shown(metric) if options else metric
    methods = list(group(results, lambda result: result.method))
    figure, drawn = _by_dataset(results, height=1.3 + 0.28 * len(methods))
    for axes, result, colour in drawn:
        values, row = result.test(metric), methods.index(result.method)
        if values:
            axes.scatter(values, row + np.linspace(-0.18, 0.18, len(values)), s=14, color=colour, alpha=0.7)
            axes.vlines(np.mean(values), row - 0.36, row + 0.36, color="black", linewidth=1.4)
    for axes in figure.axes:
        axes.set_yticks(range(len(methods)), map(literal, methods))
        axes.set(ylim=(len(methods) - 0.5, -0.5), xlabel=literal(f"{shown} on test data"))
    caption = f"Each dot is one {'seed' if results[0].task == 'links' else 'fold'}, and the bar is their mean."
    return Chart(name=f"spread_{metric}", title=f"Spread of {shown}", figure=figure, caption=caption)


def curves_chart(results: Sequence[MethodResult]) -> Chart | None:
    name, note = (
        f"curves_{results[0].task}",
        " The losses of different methods cannot be compared." * (len(results) > 1),
    )
    return _curves_chart(results, "loss", "training loss", name=name, title="Training curves", note=note)


def validation_curves_chart(results: Sequence[MethodResult], metric: str, options: ReportOptions) -> Chart | None:
    name, label = f"validation_curves_{results[0].task}", f"validation {options.shown(metric)}"
    return _curves_chart(results, f"val_{metric}", label, name=name, title="Validation curves")


def _curves_chart(
    results: Sequence[MethodResult], key: str, label: str, *, name: str, title: str, note: str = ""
) -> Chart | None:
    curves = {(result.dataset, result.method): _curves(result, key) for result in results}
    if not (trained := [result for result in results if curves[result.dataset, result.method]]):
        return None
    figure, drawn = _by_dataset(trained)
    colour = colours(result.method for result in results)  # as in the other figures
    for axes, result, _ in drawn:
        runs = curves[result.dataset, result.method]
        epochs = [epoch for epoch in runs[0] if all(epoch in run for run in runs)]
        values = np.array([[run[epoch] for epoch in epochs] for run in runs], dtype=float)
        middle, style = values.mean(axis=0), {"color": colour[result.method]}
        marker = "o" if len(epochs) == 1 else ""  # a line through one point is invisible
        axes.plot(epochs, middle, linewidth=1.2, marker=marker, label=literal(result.method), **style)
        if len(runs) > 1:
            spread = values.std(axis=0, ddof=1)
            axes.fill_between(epochs, middle - spread, middle + spread, alpha=0.2, linewidth=0, **style)
        axes.set(xlabel="epoch", ylabel=literal(label))
        axes.locator_params("x", integer=True)
    add_legend(figure)
    caption = "An epoch is one pass over the training data."
    if has_several_splits(trained):
        caption += " A band is the standard deviation over seeds and folds, up to the epoch that all of them reached."
    return Chart(name=name, title=title, figure=figure, caption=caption + note)


def _curves(result: MethodResult, key: str) -> list[dict[int, float]]:
    """For each split, the curve that led to its model: that of the place kept, the main stage or the last."""
    curves = {record.folder: record.curves() for record in result.records}
    runs = []
    for split in result.chosen.values():
        if stages := curves[split.record.folder][split.fold]:
            kept = stages.get(split.notes.get("anchored_at", "")) or stages.get("") or list(stages.values())[-1]
            runs.append({epoch: point[key] for epoch, point in enumerate(kept, start=1) if key in point})
    return [run for run in runs if run]


def _by_dataset(
    results: Sequence[MethodResult], **size: float
) -> tuple[Figure, Iterator[tuple[Axes, MethodResult, Any]]]:
    datasets = list(group(results, lambda result: result.dataset))
    figure, all_axes = panels(datasets, **size)
    colour = colours(result.method for result in results)
    return figure, ((all_axes[datasets.index(r.dataset)], r, colour[r.method]) for r in results)
