"""The report of one run. For a user's own file it is written for someone who knows neither paper."""

from itertools import groupby

from candor.errors import is_warning, warning
from candor.reporting.page import Page, Section
from candor.reporting.records import Record
from candor.reporting.table import Table, mean_and_spread
from candor.reporting.tasks import TASK_REPORTS
from candor.reporting.terminal import out, print_table, say


def run_report(record: Record) -> Page:
    report = TASK_REPORTS[record.task]
    title, sections = report.for_the_owner(record) or (f"{record.method} on {record.dataset}", [])
    read = record.findings.get("read", [])
    if notices := [text for text, warns in read if not warns]:
        sections.append(Section("What was read", _with_the_schema_joined(notices)))
    # A doubt about the reading comes before any figure, but after the news that nothing was learned.
    found, doubts = report.statements(record), [warning("{text}", text=text) for text, warns in read if warns]
    first = int(bool(found) and is_warning(found[0]))
    return Page(
        title=title,
        lead=[*found[:first], *doubts, *found[first:]],
        sections=[*sections, *report.run_sections(record), Section("For specialists", [summary_table(record)])],
        footer=f"Method {record.method}, seed {record.seed}, Candor {record.versions['candor']}.",
    )


def _with_the_schema_joined(lines: list[str]) -> list[str]:
    """The schema's lines are indented, and the page keeps the alignment of an indented text."""
    runs = groupby(lines, key=lambda line: line.startswith("  "))
    return [text for is_schema, run in runs for text in (["\n".join(run)] if is_schema else run)]


def print_summary(record: Record) -> None:
    print_table(summary_table(record))
    say(TASK_REPORTS[record.task].statements(record))
    out.print(f"Finished in {record.seconds:.1f} s. Results are in {record.folder}")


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
    )
