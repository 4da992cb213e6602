"""The tables and the figure of the shift probe."""

from collections.abc import Sequence

import numpy as np

from candor.evaluation.doubt import COVERAGES, DEGREES
from candor.reporting.chart import Chart, add_legend, colours, panels
from candor.reporting.page import Section
from candor.reporting.results import MethodResult, group
from candor.reporting.table import Table, mean_text

_SHIFTS = {"none": "no shift", "features": "corrupted features", "edges": "removed edges", "class": "unseen class"}
_SIGNALS = {"confidence": "confidence", "degree": "degree", "sigma": "σ", "sigma_given_p": "σ at equal p"}


def shift_section(results: Sequence[MethodResult]) -> Section:
    return Section(
        "Under shift",
        [
            "Three tenths of the nodes get corrupted features, or lose half of their edges; or one class of nodes is "
            "kept out of the fit. Calibrators see unshifted pairs only. Each figure is a mean over the seeds.",
            calibration_table(results),
            doubt_table(results),
            degree_table(results),
            *map(risk_chart, group(results, lambda result: result.dataset).values()),
        ],
    )


def calibration_table(results: Sequence[MethodResult]) -> Table:
    columns = {"AUPR": "aupr", "ECE": "ece", "Brier": "brier", "ECE, Platt": "platt/ece", "Brier, Platt": "platt/brier"}
    return _by_shift(
        results,
        columns | {"Brier, Platt with σ": "platt_with_sigma/brier", "Brier, with a decoy": "platt_with_decoy/brier"},
        name="shift_calibration",
        title="Calibration under shift",
        caption="Plain ECE and Brier are under each job's own calibrator, which may be none; the Platt columns "
        "compare like with like. The decoy is the σ of the next pair in the ranking, which only lets Platt's curve "
        "bend. If σ knows something that the probability does not, it does better than the decoy.",
    )


def doubt_table(results: Sequence[MethodResult]) -> Table:
    columns = {
        f"{target}: {shown}": f"{signal}/{metric}"
        for target, metric in (("errors", "error_auroc"), ("shifted", "shift_auroc"))
        for signal, shown in _SIGNALS.items()
    }
    return _by_shift(
        results,
        columns,
        name="shift_doubt",
        title="What each signal of doubt finds",
        caption="Each figure is the AUROC with which a signal finds the pairs that are classified wrongly after Platt "
        "scaling, or those with a shifted endpoint. Chance gives 0.5. A pair's degree is the lower of its endpoints' "
        "degrees. σ at equal p is the rank of σ among the pairs of about the same probability.",
    )


def degree_table(results: Sequence[MethodResult]) -> Table:
    metrics = {"ECE": "ece", "Brier": "brier", "mean σ": "sigma"}
    return Table(
        name="shift_degree",
        title="By degree",
        header=["data set", "method", "degree", *metrics],
        rows=[
            [row.dataset, row.method, degree, *(_cell(row, f"none/degree_{degree}/{key}") for key in metrics.values())]
            for row in results
            for degree in DEGREES
        ],
        caption="The unshifted pairs are grouped by the lower of their endpoints' degrees in the training graph. "
        "Each job uses its own calibrator.",
        text_columns=3,
    )


def risk_chart(results: Sequence[MethodResult]) -> Chart:
    """Of the methods on one data set."""
    figure, all_axes = panels([result.method for result in results], width=3.2, height=2.6)
    colour = colours(_SIGNALS)
    for axes, result in zip(all_axes, results, strict=True):
        curves = [shift for split in result.chosen.values() for shift in split.notes["risk_curves"].values()]
        for signal in ("confidence", "degree", "sigma"):
            if risks := [shift[signal] for shift in curves if signal in shift]:
                axes.plot(COVERAGES, np.mean(risks, axis=0), color=colour[signal], label=_SIGNALS[signal])
        axes.set(xlabel="share of the pairs answered", ylabel="share of those wrong", xlim=(0, 1), ylim=(0, None))
    add_legend(figure)
    dataset = results[0].dataset
    caption = "Only the pairs that a signal doubts least are answered. Each line is a mean over shifts and seeds."
    name = "risk_coverage_" + "".join(sign if sign.isalnum() else "_" for sign in results[0].stored[0])
    return Chart(name=name, title=f"Risk against coverage on {dataset}", figure=figure, caption=caption)


def _by_shift(
    results: Sequence[MethodResult], columns: dict[str, str], *, name: str, title: str, caption: str
) -> Table:
    rows = [
        [dataset, shown, result.method, *(_cell(result, f"{shift}/{key}") for key in columns.values())]
        for dataset, same in group(results, lambda result: result.dataset).items()
        for shift, shown in _SHIFTS.items()
        for result in same
        if result.values(f"test/shift/{shift}/aupr")
    ]
    header = ["data set", "shift", "method", *columns]
    return Table(name=name, title=title, header=header, rows=rows, caption=caption, text_columns=3)


def _cell(result: MethodResult, key: str) -> str:
    return mean_text(result.test(f"shift/{key}"))
