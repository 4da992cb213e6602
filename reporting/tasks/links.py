"""The reports of the link task."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from candor.reporting import charts, comparison, details, forecast, shift, shortlist
from candor.reporting.chart import Chart, panels
from candor.reporting.forecast_statements import has_repeats
from candor.reporting.page import Section
from candor.reporting.records import Record
from candor.reporting.results import MethodResult, ReportOptions, gather_results, group
from candor.reporting.settings_chart import settings_charts
from candor.reporting.statements import LinkFindings, link_statement
from candor.reporting.tasks.report import Rows, TaskReport, output_rows, rows_table


class LinkReport(TaskReport):
    outputs = ("links.csv",)
    further_outputs = ("repeats.csv",)

    def statements(self, record: Record) -> list[str]:
        return link_statement(record.metrics, cast(LinkFindings, record.findings), record.notes[0])

    def for_the_owner(self, record: Record) -> tuple[str, list[Section]] | None:
        if summary := record.notes[0].get("forecast"):
            sections = [Section("The backtest", [forecast.backtest_chart(summary)]), _forecast_section(record)]
            return f"Links to come in {record.dataset}", sections
        if not record.findings.get("read") or "shortlist" not in record.notes[0]:
            return None
        return f"Links worth checking in {record.dataset}", [_link_section(output_rows(record, "links.csv"))]

    def run_figures(self, record: Record) -> dict[str, Chart]:
        figures = {"test/reliability": charts.reliability_chart(gather_results([record], ReportOptions()))}
        summary = record.notes[0].get("forecast")
        return figures | ({"test/backtest": forecast.backtest_chart(summary)} if summary else {})

    def grid_sections(
        self, results: Sequence[MethodResult], options: ReportOptions, not_run: list[str]
    ) -> Iterator[Section]:
        by_probe = group(results, lambda result: result.probe == "shift")
        if plain := by_probe.get(False):
            yield self._comparison(plain, options, not_run)
        if probed := by_probe.get(True):
            yield shift.shift_section(probed)

    def run_sections(self, record: Record) -> list[Section]:
        is_probed = record.config.get("probe") == "shift"
        return [shift.shift_section(gather_results([record], ReportOptions()))] if is_probed else []

    def _comparison(self, results: Sequence[MethodResult], options: ReportOptions, not_run: list[str]) -> Section:
        metrics = dict.fromkeys([options.table_metric(results) or "aupr", "aupr", "ece"])
        return Section(
            "Links",
            [
                comparison.link_table(results, options, not_run=not_run),
                details.selection_table(results, options),
                *settings_charts(results, options),
                details.calibration_table(results),
                forecast.forecast_table(results),
                shortlist.shortlist_table(results),
                shortlist.shortlist_chart(results),
                charts.reliability_chart(results),
                *(charts.spread_chart(results, metric, options) for metric in metrics),
                charts.curves_chart(results),
                charts.validation_curves_chart(results, "aupr", options),
                details.metrics_table(results),
            ],
        )


def _forecast_section(record: Record) -> Section:
    columns = ["source", "target", "evidence", "probability"]
    repeats = output_rows(record, "repeats.csv") if has_repeats(record.notes[0]["forecast"]) else []
    return Section(
        "The forecast",
        [
            "links.csv lists pairs that have never linked, best first, and repeats.csv those that have. Of ten pairs "
            "with a probability of 0.3, expect three to link within the horizon.",
            rows_table("New pairs", output_rows(record, "links.csv"), columns, 3),
            rows_table("Repeats", repeats, columns, 3),
        ],
    )


def _link_section(rows: Rows) -> Section:
    figure, [axes] = panels([""], width=5.5, height=2.6)
    pairs = {(row["source"], row["target"]): float(row["probability"]) for row in rows}
    rows = [row | {"evidence": row["evidence"] or row.get("other_evidence", "")} for row in rows]
    axes.plot(np.cumsum([0, *sorted(pairs.values(), reverse=True)]))
    axes.set(xlabel="pairs checked, likeliest first", ylabel="real links expected", xlim=(0, len(rows)), ylim=(0, None))
    caption = "Where the curve flattens, further checking pays little."
    return Section(
        "The shortlist",
        [
            "links.csv lists pairs that are not linked in your file, best first. Of ten pairs with a probability of "
            "0.3, expect three to be real. The evidence names neighbours that the two have in common, or else the "
            "two nodes on a path from the source to the target, as in a > b. The spread "
            "is how far the model's passes disagree. It is no measure of doubt, so go by the probability.",
            rows_table("The top of the list", rows, ["source", "target", "evidence", "probability"], 3),
            Chart(name="effort", title="What checking will yield", figure=figure, caption=caption),
        ],
    )
