"""The reports of the link task."""

from collections.abc import Iterator, Sequence
from typing import cast

from candor.reporting import charts, comparison, details, forecast, shift, shortlist
from candor.reporting.chart import Chart
from candor.reporting.forecast_statements import has_repeats
from candor.reporting.listing import MEGABYTE, Listing
from candor.reporting.node_lookup import LINK_COLUMNS, link_listing
from candor.reporting.page import Section
from candor.reporting.records import Record
from candor.reporting.results import MethodResult, ReportOptions, gather_results, group
from candor.reporting.settings_chart import settings_charts
from candor.reporting.statements import LinkFindings, link_summary
from candor.reporting.summary import Summary
from candor.reporting.tasks.report import TaskReport, read_output

_BUDGET = 8.5 * MEGABYTE  # for all listed links


class LinkReport(TaskReport):
    outputs = ("links.csv",)
    further_outputs = ("repeats.csv",)

    def summary(self, record: Record) -> Summary:
        return link_summary(record.metrics, cast(LinkFindings, record.findings), record.notes[0])

    def owners_title(self, record: Record) -> str | None:
        if "forecast" in record.notes[0]:
            return f"Links to come in {record.dataset}"
        listed = record.notes[0].get("shortlist")
        return f"Links that may be missing from {record.dataset}" if listed and "checks" not in listed else None

    def run_sections(self, record: Record) -> Iterator[Section]:
        if "forecast" in record.notes[0]:
            yield from _forecast_sections(record)
        elif "shortlist" in record.notes[0]:
            about = "These pairs are not linked in the data. A probability of 30% promises that three in ten are real."
            effort = shortlist.effort_chart(record) if self.owners_title(record) else None
            yield Section("The proposed links", [about, _listing(record, "links.csv", _BUDGET), effort])
        if record.config.get("probe") == "shift":
            yield shift.shift_section(gather_results([record], ReportOptions()))

    def metrics_caption(self, record: Record) -> str:
        if "forecast" in record.notes[0]:
            return "These come from the latest events, and most compare them with random pairs. The backtests say more."
        return "Some known links were hidden from the model, and these measure how well it finds them."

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

    def _comparison(self, results: Sequence[MethodResult], options: ReportOptions, not_run: list[str]) -> Section:
        metrics = dict.fromkeys([comparison.headline_metric(results, options), "aupr", "ece"])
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


def _forecast_sections(record: Record) -> Iterator[Section]:
    summary = record.notes[0]["forecast"]
    kinds = ["new", "repeats"] if has_repeats(summary) else ["new"]
    yield Section("The backtests", [forecast.backtest_chart(summary, kind) for kind in kinds])
    about = (
        "These pairs have never linked. A probability of 30% promises that three in ten will link in the "
        f"{summary['horizon']} after {summary['now']}."
    )
    yield Section("New links", [about, _listing(record, "links.csv", _BUDGET / len(kinds))])
    if "repeats" in kinds:
        about = "These pairs have linked before, and may link again in the same time."
        yield Section("Repeats", [about, _listing(record, "repeats.csv", _BUDGET / len(kinds))])


def _listing(record: Record, file: str, budget: float) -> Listing | None:
    return link_listing(read_output(record, file, LINK_COLUMNS), file, budget)
