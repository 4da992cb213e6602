"""Reliability diagrams."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from candor.evaluation.reliability import reliability
from candor.reporting.records import Record


def reliability_figure(record: Record) -> Figure:
    figure = Figure(figsize=(4.2, 4.2), layout="constrained")
    draw_reliability(figure.subplots(), {record.method: [record]}, title=record.dataset)
    return figure


def draw_reliability(axes: Axes, runs: Mapping[str, Sequence[Record]], *, title: str) -> None:
    """One line for each label, over the pooled test pairs of its runs. A dot's area shows its bin's share."""
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1)
    for label, records in runs.items():
        predictions = [record.predictions() for record in records]
        pooled = (np.concatenate([p[name] for p in predictions]) for name in ("probability", "label"))
        predicted, observed, count = reliability(*pooled)
        [line] = axes.plot(predicted, observed, linewidth=1.2, label=label)
        axes.scatter(predicted, observed, s=4 + 250 * count / count.sum(), color=line.get_color(), clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Predicted probability", ylabel="Share that are links", title=title)
    axes.legend(frameon=False, loc="lower right")
