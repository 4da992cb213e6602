"""The report of a grid, built from its stored records alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from candor.errors import CandorError, Caution, names
from candor.files import write_json, write_text
from candor.reporting import details
from candor.reporting.page import Page, Section
from candor.reporting.records import RESULT, DamagedRecordError, Record
from candor.reporting.results import ReportOptions, Result, gather_results
from candor.reporting.tasks import TASK_REPORTS


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """`sweep.json`: which of a folder's jobs belong to the grid that was last run there."""

    title: str
    description: str = ""
    jobs: list[str]  # folders, relative to the sweep's
    missing: dict[str, str] = field(default_factory=dict)  # the task of each data set that could not be had

    def write(self, folder: Path) -> None:
        write_json(folder / "sweep.json", asdict(self))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Without a readable manifest, as after `train.py -m`, every record below the folder counts."""
        try:
            return cls(**json.loads((folder / "sweep.json").read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            jobs = sorted(path.parent.relative_to(folder).as_posix() for path in folder.rglob(RESULT))
            return cls(title=folder.name, jobs=jobs)


def write_report(folder: Path, options: ReportOptions) -> Page:
    manifest, records, cautions = Manifest.read(folder), [], []
    for job in manifest.jobs:
        if (folder / job / RESULT).exists():
            try:
                records.append(Record.read_whole(folder / job))
            except DamagedRecordError as error:
                cautions.append(str(error))
    if not records:
        raise CandorError(f"{folder} holds no finished job to report on. Run the grid first, or set hydra.sweep.dir.")
    if manifest.missing:
        cautions.append(f"Left out, because the data could not be had: {', '.join(manifest.missing)}.")
    if unfinished := len(manifest.jobs) - len(records):
        cautions.append(f"{unfinished} of {len(manifest.jobs)} jobs failed or have not finished.")
    if len(codes := {record.versions["code"] for record in records}) > 1:
        cautions.append(f"The records come from {len(codes)} versions of the code.")

    results = gather_results(records, options)
    if guessing := [f"{its.method} on {its.dataset}" for its in results if _is_no_better_than_chance(its)]:
        cautions.insert(0, f"These did no better than chance in most of their runs: {names(guessing)}.")
    page = Page(
        title=manifest.title,
        lead=[manifest.description, *map(Caution, cautions)],
        sections=list(_sections(results, manifest, options)),
        footer=f"{len(records)} jobs. " + ", ".join(f"{name} {v}" for name, v in records[-1].versions.items()),
    )
    page.write(folder)
    page.write_parts(folder)
    write_text(folder / "splits.csv", details.splits_csv(results))
    return page


def _is_no_better_than_chance(result: Result) -> bool:
    """`majority` is left out, since it is chance itself."""
    return result.method != "majority" and 2 * sum(not its["is_above"] for its in result.chances) > len(result.chances)


def _sections(results: Sequence[Result], manifest: Manifest, options: ReportOptions) -> Iterator[Section]:
    for task, report in TASK_REPORTS.items():
        if its := [result for result in results if result.task == task]:
            not_run = [dataset for dataset, its_task in manifest.missing.items() if its_task == task]
            yield from report.grid_sections(its, options, not_run)
