"""The reports of the partial-label task."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, cast

from candor.reporting import charts, comparison, details, generalization
from candor.reporting.doubtful_rows import CONTENT, Doubts
from candor.reporting.label_statements import LabelFindings, accepts_rows, label_summary
from candor.reporting.learners import learner_statement, tuning_statement
from candor.reporting.listing import MEGABYTE, Column, Listing, fitting, left_to, shortened
from candor.reporting.page import Section
from candor.reporting.records import Record
from candor.reporting.results import MethodResult, ReportOptions, group
from candor.reporting.settings_chart import settings_charts
from candor.reporting.summary import Summary, percent
from candor.reporting.tasks.report import TaskReport, read_output

Rows = list[dict[Any, str]]


class PartialLabelReport(TaskReport):
    outputs = ("resolved.csv",)
    further_outputs = ("annotators.csv", "shares.csv", CONTENT)

    def summary(self, record: Record) -> Summary:
        return label_summary(record.metrics, cast(LabelFindings, record.findings), record.splits)

    def about_the_method(self, record: Record) -> list[str]:
        return learner_statement(record.notes) + tuning_statement(record.notes)

    def owners_title(self, record: Record) -> str | None:
        return f"Labels for {record.dataset}" if "temperature" in record.findings else None

    def run_sections(self, record: Record) -> Iterator[Section]:
        if self.owners_title(record):
            yield Section("The doubtful rows", [_doubtful_rows(record)])
        if "shares" in record.findings:
            yield Section("The share of each class", [_shares(read_output(record, "shares.csv").to_dict("records"))])
        if record.findings.get("votes", {}).get("people"):
            yield Section("The annotators", [_annotators(read_output(record, "annotators.csv").to_dict("records"))])

    def metrics_caption(self, record: Record) -> str:
        if "votes" in record.findings and not record.findings["votes"]["has_features"]:
            return "Without features, these measure only a constant guess. They say nothing of the resolved labels."
        return "These measure prediction from a row's features alone, with its candidates hidden."

    def grid_sections(
        self, results: Sequence[MethodResult], options: ReportOptions, not_run: list[str]
    ) -> Iterator[Section]:
        by_probe = group(results, lambda result: result.probe)
        if plain := by_probe.get(None):
            yield Section(
                "Partial labels",
                [
                    comparison.accuracy_table(plain, options, not_run=not_run),
                    details.selection_table(plain, options),
                    *settings_charts(plain, options),
                    charts.spread_chart(plain, comparison.headline_metric(plain, options), options),
                    charts.curves_chart(plain),
                    charts.validation_curves_chart(plain, "covering_rate", options),
                    details.metrics_table(plain),
                ],
            )
        if study := by_probe.get("generalization"):
            tables = generalization.gap_table(study), generalization.theory_table(study)
            yield Section("Generalisation", [generalization.gap_chart(study), *tables])
        if study := by_probe.get("simplicity"):
            yield Section("Simplicity", [generalization.simplicity_table(study)])


def _doubtful_rows(record: Record) -> Listing | None:
    if (resolved := read_output(record, "resolved.csv")).empty:
        return None
    has_content = CONTENT in record.files and (record.folder / CONTENT).exists()
    content = json.loads((record.folder / CONTENT).read_bytes()) if has_content else {}
    given = "given label" if record.findings.get("single_labels") else "candidates"
    doubts = Doubts(resolved, has_guarantee=accepts_rows(cast(LabelFindings, record.findings)))
    return doubts.listing(content, given="voted for" if "votes" in record.findings else given)


def _shares(rows: Rows) -> Listing | None:
    if not rows:
        return None
    has_groups, has_ranges = "group" in rows[0], bool(rows[0]["low"])
    columns = [*[Column("group")] * has_groups, Column("class"), Column("share", "share")]
    cells = (
        [shortened(row.get("group") or "all rows")] * has_groups
        + [shortened(row["class"]), percent(float(row["share"]))]
        + [_range(row)] * has_ranges
        for row in sorted(rows, key=lambda row: (row.get("group", ""), -float(row["share"])))
    )
    about = "This is the estimated share of the rows that truly belongs to each class. " + (
        "The range is a 95% interval, from the true labels of random rows."
        if has_ranges
        else "It may be biased until random rows are checked, which also gives each share a range."
    )
    shown = fitting(cells, MEGABYTE)
    return Listing(
        about=f"{about} {left_to('shares.csv', len(shown), len(rows))}",
        columns=columns + [Column("range", "number")] * has_ranges,
        rows=shown,
        noun="shares",
        no_match="Look for it in shares.csv.",
    )


def _annotators(rows: Rows) -> Listing | None:
    if not rows:
        return None
    has_ranges, has_copies = "low" in rows[0], any(row.get("repeats") for row in rows)
    columns = [Column("annotator"), Column("votes", "number"), Column("reliability", "share")]
    columns += [
        *[Column("range", "number")] * has_ranges,
        Column("commonest mistake"),
        *[Column("repeats")] * has_copies,
    ]
    cells = (
        [shortened(row["annotator"]), f"{int(row['votes']):,}", percent(float(row["reliability"]))]
        + [_range(row)] * has_ranges
        + [shortened(f"says {row['often_says']} for {row['instead_of']}") if row["often_says"] else ""]
        + [shortened(row.get("repeats", ""))] * has_copies
        for row in rows
    )
    about = (
        "The least reliable come first. Reliability is the estimated share of an annotator's answers that are right, "
        "and with few votes it stays near the average. It is too high if the annotators share a mistake that no "
        "check has shown."
    )
    shown = fitting(cells, 2 * MEGABYTE)
    return Listing(
        about=f"{about} {left_to('annotators.csv', len(shown), len(rows))}",
        columns=columns,
        rows=shown,
        noun="annotators",
        no_match="Look for them in annotators.csv.",
    )


def _range(row: dict[Any, str]) -> str:
    return f"{percent(float(row['low']))} to {percent(float(row['high']))}" if row.get("low") else ""
