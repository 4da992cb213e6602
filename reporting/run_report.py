"""The report of one run, for a reader who knows no machine learning, and the same in short for the terminal."""

from itertools import groupby
from pathlib import PurePosixPath

from candor.errors import is_warning, printable, warning
from candor.reporting.metric_names import meanings
from candor.reporting.page import Page, Section
from candor.reporting.records import RESULT, Record
from candor.reporting.table import Table, mean_and_spread
from candor.reporting.tasks import TASK_REPORTS
from candor.reporting.terminal import out, print_opening, print_table, say

_PARTS = {
    "val": "Measured on data that was set aside to choose among settings, so it may flatter the model.",
    "test": "Measured on data that the model never saw.",
    "chance": "What guessing scores.",
}


def run_report(record: Record) -> Page:
    report = TASK_REPORTS[record.task]
    summary, title, read = report.summary(record), report.owners_title(record), record.findings.get("read", [])
    inputs = {PurePosixPath(path).name: path for path in record.inputs}
    outputs = {path.name: path.name for suffix in ("csv", "html") for path in record.folder.glob(f"*.{suffix}")}
    doubts = [warning("{text}", text=text) for text, warns in read if warns]
    notes, metrics = [note for note in summary.notes if not is_warning(note)], summary_table(record)
    return Page(
        title=title or f"{record.method} on {record.dataset}",
        opening=summary.opening,
        sections=[
            Section("Warnings", [*doubts, *filter(is_warning, summary.notes)], inputs),
            Section("The figures", [summary.measures, *notes, None if title else metrics]),
            *report.run_sections(record),
            Section("What was read", _with_the_schema_joined([text for text, warns in read if not warns]), inputs),
            Section("For specialists", [*report.about_the_method(record), metrics if title else None]),
        ],
        footer=f"Made by Candor {record.versions['candor']} with the method {record.method} and seed {record.seed}. "
        f"{RESULT} has all settings and figures.",
        files=inputs | outputs | {RESULT: RESULT},
    )


def _with_the_schema_joined(lines: list[str]) -> list[str]:
    """The schema's lines are indented, and the page keeps the alignment of an indented text."""
    runs = groupby(lines, key=lambda line: line.startswith("  "))
    return [text for is_schema, run in runs for text in (["\n".join(run)] if is_schema else run)]


def print_summary(record: Record) -> None:
    """The specialists' table is left to the report, unless it is the run's purpose or holds a user's own metric."""
    report = TASK_REPORTS[record.task]
    summary = report.summary(record)
    print_opening(summary.opening)
    if details := [*summary.details, *report.about_the_method(record)]:
        out.print()
        say(details)
    if not report.owners_title(record) or record.config.get("metrics"):
        print_table(summary_table(record))
    out.print(f"\nFinished in {record.seconds:.1f} s. Results are in {printable(str(record.folder))}")
    out.print(f"The report is {printable(str(record.folder / 'report.html'))}")


def summary_table(record: Record) -> Table:
    parts = [part for part in ("val", "test") if any(key.startswith(f"{part}/") for key in record.metrics)]
    defined = [key for key, value in record.metrics.items() if value is not None and key.count("/") == 1]
    names = [key.removeprefix("test/") for key in defined if key.startswith("test/")]
    folds = f", mean ± std over {len(record.splits)} folds" if len(record.splits) > 1 else ""
    rows = [[name, *(mean_and_spread(record.values(f"{p}/{name}"), digits=4) for p in parts)] for name in names]
    if chance := record.findings.get("chance"):
        parts, rows = [*parts, "chance"], [[*row, f"{chance[row[0]]:.4f}" if row[0] in chance else ""] for row in rows]
    return Table(
        name="summary",
        title=f"{record.dataset} · {record.method} · seed {record.seed}{folds}",
        header=["metric", *parts],
        rows=rows,
        caption=TASK_REPORTS[record.task].metrics_caption(record),
        meanings=_PARTS | meanings(record.task, record.config.get("metrics")),
    )
