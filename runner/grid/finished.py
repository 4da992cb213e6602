"""The finished jobs of a grid, before they are reported: what they lack, and what is wrong with them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from candor.errors import names
from candor.reporting.records import DamagedRecordError, Record
from candor.reporting.run_report import run_report
from candor.runner.metrics import MetricError, Nodes, add_metrics
from candor.runner.run_folder import outputs_in
from candor.runner.versions import is_stale, stale_metrics


def complete_records(metrics: Mapping[Path, Nodes | None]) -> list[str]:
    """Give each finished job the user's metrics for its folder, and a page if it lost it. Returns what failed."""
    problems = []
    for folder, nodes in metrics.items():
        with suppress(DamagedRecordError):  # the report names it
            try:
                record = add_metrics(Record.read(folder), nodes)
            except MetricError as error:
                problems.append(str(error))
            else:
                if record.files and not _has_page(record) and not record.damaged_files():
                    outputs_in(folder).write("report.html", run_report(record).html())
    return list(dict.fromkeys(problems))


def doubts(records: Sequence[Record]) -> list[str]:
    found = [
        f"In {record.folder}, {names(files)} changed or went missing after the job had ended."
        for record in records
        if (files := record.damaged_files())
    ]
    if stale := [record for record in records if is_stale(record)]:
        methods = names(list(dict.fromkeys(record.method for record in stale)))
        found.append(
            f"{len(stale)} of {len(records)} jobs were made by another version of the code ({methods}). "
            "A sweep with rerun_stale=true runs them again."
        )
    if changed := list(dict.fromkeys(name for record in records for name in stale_metrics(record))):
        found.append(f"The code of {names(changed)} has changed. Name it with +metrics.NAME=... to measure it again.")
    return found


def _has_page(record: Record) -> bool:
    page = record.folder / "report.html"
    return page.exists() and page.read_bytes().rstrip().endswith(b"</html>")
