"""Why does DNPL generalise? Its Figure 1, its two theorems, and the simplicity that it appeals to."""

import math
from collections.abc import Sequence
from statistics import mean

import numpy as np

from candor.evaluation.theory import estimation_error_bound, sample_complexity
from candor.reporting.chart import Chart, panels
from candor.reporting.results import MethodResult, Split, group
from candor.reporting.table import Table, mean_and_spread

_EPSILON, _DELTA = 0.1, 0.05


def gap_chart(results: Sequence[MethodResult]) -> Chart:
    studies = _studies(results, "training")
    figure, all_axes = panels(list(studies), width=4.4)
    for axes, splits in zip(all_axes, studies.values(), strict=True):
        sizes = _by_size(splits)
        risk_axes = axes.twinx()
        risk_axes.spines["top"].set_visible(False)
        for target, measure, colour, label in (
            (axes, _gap, "tab:blue", "|Err − empirical partial risk|"),
            (risk_axes, _test_risk, "tab:orange", "CC risk on test rows"),
        ):
            values = [[measure(split) for split in same] for same in sizes.values()]
            spread = [float(np.std(same, ddof=1)) if len(same) > 1 else 0 for same in values]
            target.errorbar(list(sizes), list(map(mean, values)), spread, color=colour, marker="o", ms=4, capsize=3)
            target.set_ylabel(label, color=colour)
            target.set_ylim(bottom=0)
        axes.set_xlabel("training rows")
    caption = "A dot is the mean over the repeats. Each repeat keeps its test rows and adds ever more training rows."
    caption += " A bar is the standard deviation." * any(
        len(same) > 1 for splits in studies.values() for same in _by_size(splits).values()
    )
    return Chart(
        name="generalization", title="Generalisation gap against training size", figure=figure, caption=caption
    )


def gap_table(results: Sequence[MethodResult]) -> Table:
    measures = (_gap, lambda split: split.notes["training"]["partial_risk"], _test_risk)
    return Table(
        name="generalization",
        title="Generalisation gap",
        header=["study", "training rows", "gap", "training partial risk", "test CC risk"],
        rows=[
            [name, f"{rows:,}", *(mean_and_spread([measure(split) for split in same]) for measure in measures)]
            for name, splits in _studies(results, "training").items()
            for rows, same in _by_size(splits).items()
        ],
        caption="The gap is |test error − training partial risk|. A cell with ± is the mean and standard deviation.",
    )


def theory_table(results: Sequence[MethodResult]) -> Table | None:
    rows = []
    for name, splits in _studies(results, "capacity").items():
        facts, size = splits[0].notes["capacity"], splits[0].notes["training"]["rows"]
        classes, rademacher = facts["classes"], mean(split.notes["capacity"]["rademacher"] for split in splits)
        needed = sample_complexity(
            gamma=facts["ambiguity"], dimension=facts["parameters"], classes=classes, epsilon=_EPSILON, delta=_DELTA
        )
        most = math.log(1 + (classes - 1) * math.e**2)
        bound = estimation_error_bound(
            rademacher=[rademacher] * classes, rho=math.sqrt(2), most=most, rows=size, delta=_DELTA
        )
        demand = f"{needed:.1e}" if math.isfinite(needed) else "does not apply"
        theorem_1 = [f"{facts['ambiguity']:.2f}", f"{facts['parameters']:,}", demand, f"{size:,}"]
        rows.append([name, *theorem_1, f"{rademacher:.2f}", f"{most:.1f}", f"{bound:.0f}"])
    header = ["study", "γ", "parameters", "rows for Theorem 1", "rows at hand", "Rademacher", "M", "Theorem 2's bound"]
    caption = (
        f"Theorem 1 with ε = {_EPSILON} and δ = {_DELTA}; the parameter count stands in for the Natarajan dimension, "
        "and γ, the ambiguity degree, is estimated from below with the true labels. Theorem 2 bounds the excess CC "
        "risk, assuming scores between −1 and 1, so that ρ = √2 and the loss is at most M = ln(1 + (K − 1)e²). The "
        "Rademacher complexity is estimated from below, by fitting the network with one tanh output to random signs."
    )
    table = Table(name="theory", title="What the theorems promise", header=header, rows=rows, caption=caption)
    return table if rows else None


def simplicity_table(results: Sequence[MethodResult]) -> Table:
    columns = {"partial_risk": 3, "training": 0, "held_out": 0}
    return Table(
        name="simplicity",
        title="Lempel-Ziv complexity of the fitted function",
        header=["study", "candidate sets", "training partial risk", "on training rows", "on held-out rows"],
        rows=[
            [name, sets]
            + [
                mean_and_spread([s.notes["simplicity"][sets][key] for s in splits], digits=d)
                for key, d in columns.items()
            ]
            for name, splits in _studies(results, "simplicity").items()
            for sets in ("true", "random")
        ],
        caption=(
            "The rows are ordered by Ward clustering of their features, and the complexity is that of their predicted "
            "classes. Random sets are the true ones dealt out to other rows. A cell with ± is the mean and standard "
            "deviation."
        ),
        text_columns=2,
    )


def _studies(results: Sequence[MethodResult], note: str) -> dict[str, list[Split]]:
    splits = (split for result in results for split in result.chosen.values() if note in split.notes)
    return group(splits, lambda split: f"{split.record.dataset}, {split.record.method}")


def _by_size(splits: Sequence[Split]) -> dict[int, list[Split]]:
    shares = group(splits, lambda split: split.record.config["dataset"].get("train_share", 1))
    return {round(mean(s.notes["training"]["rows"] for s in same)): same for _, same in sorted(shares.items())}


def _gap(split: Split) -> float:
    accuracy = split.metric("test/accuracy")
    return math.nan if accuracy is None else abs(1 - accuracy - split.notes["training"]["partial_risk"])


def _test_risk(split: Split) -> float:
    return split.metric("test/cc_risk") or 0.0
