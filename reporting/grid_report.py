"""The report of a grid, built from its stored records alone."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from candor.errors import CandorError, names, warning
from candor.reporting import details
from candor.reporting.page import Page, Section
from candor.reporting.records import RESULT, DamagedRecordError, Record
from candor.reporting.results import ReportOptions, Result, gather_results, group
from candor.reporting.tasks import TASK_REPORTS
from candor.reporting.terminal import warn
from candor.runtime.files import write_json, write_text
from candor.runtime.ownership import STAGING, Outputs

_HASHES = ("code", "metrics")  # among a record's versions


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """`sweep.json`: which of a folder's jobs belong to the grid that was last run there."""

    title: str
    description: str = ""
    jobs: list[str]  # folders, relative to the sweep's
    missing: dict[str, str] = field(default_factory=dict)  # the task of each data set that could not be had

    def write(self, folder: Path) -> None:
        with Outputs(folder, "manifest", tell=warn).replacing() as staging:
            write_json(staging / "sweep.json", asdict(self))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Without a readable manifest, as after `train.py -m`, every record below the folder counts."""
        try:
            return cls(**json.loads((folder / "sweep.json").read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            jobs = sorted(path.parent.relative_to(folder).as_posix() for path in folder.rglob(RESULT))
            return cls(title=folder.name, jobs=[job for job in jobs if STAGING not in job])


def write_report(
    folder: Path, options: ReportOptions, *, doubts: Callable[[Sequence[Record]], list[str]] = lambda records: []
) -> Page:
    """`doubts` says what else may be wrong with the records, such as that their code has changed."""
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
    options.check_metrics([record.config for record in records])
    results = gather_results(records, options)
    cautions += [*doubts(records), *_cautions(results, options)]
    if guessing := [f"{its.method} on {its.dataset}" for its in results if _is_no_better_than_chance(its)]:
        cautions.insert(0, f"These did no better than chance in most of their runs: {names(guessing)}.")
    packages = {name: its for name, its in records[-1].versions.items() if name.partition(".")[0] not in _HASHES}
    page = Page(
        title=manifest.title,
        lead=[manifest.description, *(warning("{text}", text=text) for text in cautions)],
        sections=list(_sections(results, manifest, options)),
        footer=f"{len(records)} jobs. " + ", ".join(f"{name} {v}" for name, v in packages.items()),
    )
    with Outputs(folder, "report", tell=warn).replacing() as staging:
        if not (folder / RESULT).exists():  # a single run keeps its own page
            page.write(staging)
        page.write_parts(staging)
        write_text(staging / "splits.csv", details.splits_csv(results))
        write_text(staging / "results.csv", details.results_csv(results, options))
    return page


def _cautions(results: Sequence[Result], options: ReportOptions) -> Iterator[str]:
    def those(chosen: Callable[[Result], object]) -> str:
        found = dict.fromkeys(f"{its.records[0].method} on {its.stored[0]}" for its in results if chosen(its))
        return names(list(found)) if found else ""

    if mixed := those(_mixes_code):
        yield f"Jobs that differ only in their seed come from different versions of the code: {mixed}."
    if unchosen := those(lambda its: its.lacks_validation):
        yield (
            f"Nothing could choose among the settings of {unchosen}, for want of a validation figure, so each has a "
            "row of its own. To pick the best row would overstate it. They need dataset.validation_share=0.1, and a "
            "metric to select by that is defined on those rows."
        )
    metrics = {task: options.table_metric(same) for task, same in group(results, lambda its: its.task).items()}
    if lacking := those(
        lambda its: metrics[its.task] and len(its.values(f"test/{metrics[its.task]}")) < len(its.chosen)
    ):
        yield f"The table's metric is missing from some or all splits of {lacking}."
    if options.metric and not options.table_metric(results):
        yield f"No job has a value of {options.metric}, so the table shows its usual metric."


def _mixes_code(result: Result) -> bool:
    return any(len({split.record.versions["code"] for split in same}) > 1 for same in result.tried.values())


def _is_no_better_than_chance(result: Result) -> bool:
    """`majority` is left out, since it is chance itself."""
    return result.method != "majority" and 2 * sum(not its["is_above"] for its in result.chances) > len(result.chances)


def _sections(results: Sequence[Result], manifest: Manifest, options: ReportOptions) -> Iterator[Section]:
    for task, report in TASK_REPORTS.items():
        if its := [result for result in results if result.task == task]:
            not_run = [dataset for dataset, its_task in manifest.missing.items() if its_task == task]
            yield from report.grid_sections(its, options, not_run)
