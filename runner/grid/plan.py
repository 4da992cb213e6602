"""Turns the cells of a grid into jobs, and finds out which of them are done."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from candor.errors import MissingDataError, names
from candor.reporting.progress import progress
from candor.reporting.records import RESULT, DamagedRecordError, Record
from candor.reporting.results import group
from candor.reporting.table import Table
from candor.runner.grid.cells import compose_cells
from candor.runner.grid.experiment import key_of
from candor.runner.machine import unused_devices
from candor.runner.metrics import metric_functions
from candor.runner.settings import Settings, fit_key, shapes_a_result
from candor.runner.task import task_of
from candor.runner.versions import is_stale, versions

State = Literal["done", "stale", "damaged", "new"]  # stale: done by another version of the code


@dataclass(frozen=True)
class Job:
    overrides: list[str]
    settings: Settings
    folder: Path
    state: State
    written_at: int | None = None  # of its record, when the plan was made

    @property
    def kind(self) -> tuple[str, str]:
        return self.settings.dataset["name"], self.settings.method["name"]

    @property
    def has_new_record(self) -> bool:
        return _written_at(self.folder) not in (None, self.written_at)


@dataclass(kw_only=True)
class Plan:
    rerun_stale: bool
    jobs: list[Job] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # data set: task
    notices: list[str] = field(default_factory=list)

    @property
    def to_run(self) -> list[Job]:
        """Seed by seed, so that an interrupted grid has something in every cell."""
        pending = (job for job in self.jobs if needs_running(job.state, rerun_stale=self.rerun_stale))
        return sorted(pending, key=lambda job: job.settings.seed)

    def differences(self) -> dict[str, list[str]]:
        """By the name of its folder, the overrides that tell each job from others of its data set and method."""
        found = {}
        for jobs in group(self.jobs, lambda job: job.kind).values():
            shared = set.intersection(*(set(job.overrides) for job in jobs))
            for job in jobs:
                found[job.folder.name] = [o for o in job.overrides if o not in shared and shapes_a_result(key_of(o))]
        return found

    def table(self) -> Table:
        pending, rows = {job.folder for job in self.to_run}, []
        for dataset, jobs in group(self.jobs, lambda job: job.settings.dataset["name"]).items():
            methods = ", ".join(group(jobs, lambda job: job.settings.method["name"]))
            to_run = sum(job.folder in pending for job in jobs)
            rows.append([dataset, methods, str(len(jobs) - to_run), str(to_run)])
        rows += [[dataset, "data missing", "–", "–"] for dataset in self.missing]
        return Table(
            name="plan",
            title=f"Plan: {len(self.jobs) - len(pending)} done, {len(pending)} to run",
            header=["data set", "methods", "done", "to run"],
            rows=rows,
            caption="\n".join(self.notices),
            text_columns=2,
        )


def make_plan(
    grid: Iterable[list[str]],
    folder: Path,
    *,
    rerun_stale: bool,
    download: bool,
    is_search: bool = False,
    before_building: Callable[[list[Settings]], None] = lambda jobs: None,
) -> Plan:
    """Call inside Hydra's `initialize`. Every job is built here, so a mistake stops the grid before it starts."""
    plan = Plan(rerun_stale=rerun_stale)
    cells = compose_cells(grid, plan.notices, is_search=is_search)
    before_building([cell.settings for cell in cells])
    from candor.contracts import takes_pictures  # it imports torch, which a report alone does not need

    hashes: dict[str, str] = {}
    jobs: dict[Path, Job] = {}
    for cell in cells:
        settings, name = cell.settings, cell.settings.dataset["name"]
        if name in plan.missing:
            continue
        datamodule = (pipeline := task_of(settings)).datamodule
        versions(asdict(settings))  # notes the code as it was just imported, should it be edited during the sweep
        metric_functions(settings.metrics, settings.task)
        if (data := json.dumps([settings.dataset, takes_pictures(pipeline.method)])) not in hashes:
            if not download:
                datamodule.download = False
            try:
                with progress(f"Reading {name}"):
                    hashes[data] = datamodule.fingerprint()
            except MissingDataError as error:
                plan.missing[name] = settings.task
                plan.notices.append(f"{name}: {error}" + ("" if download else " A real run tries to download it."))
                continue
        label = re.sub(r"[^A-Za-z0-9_]+", "_", f"{name}_{settings.method['name']}")[:80]
        keys = f"{fit_key(asdict(settings), hashes[data])}-{settings.key(hashes[data])}"
        place = folder / "jobs" / f"{label}_seed{settings.seed}_{keys}"
        jobs.setdefault(place, Job(cell.overrides, settings, place, state_of(place), _written_at(place)))
    plan.jobs = list(jobs.values())
    plan.notices += dict.fromkeys(line for job in plan.jobs for line in unused_devices(job.settings))
    plan.notices += _about_records(plan)
    return plan


def _about_records(plan: Plan) -> Iterator[str]:
    if stale := [job.settings.method["name"] for job in plan.jobs if job.state == "stale"]:
        methods = names(list(dict.fromkeys(stale)))
        action = "They will run again." if plan.rerun_stale else "They are kept; rerun_stale=true runs them again."
        yield f"{len(stale)} records were made by another version of the code ({methods}). {action}"
    for job in (job for job in plan.jobs if job.state == "damaged"):
        files = ""
        with suppress(DamagedRecordError):
            files = names(Record.read(job.folder).damaged_files())
        yield f"The record in {job.folder} is damaged{files and f' ({files})'} and will be made again."


def state_of(folder: Path) -> State:
    if not (folder / RESULT).exists():
        return "new"
    try:
        record = Record.read_whole(folder)
    except DamagedRecordError:
        return "damaged"
    return "damaged" if record.damaged_files() else "stale" if is_stale(record) else "done"


def needs_running(state: State, *, rerun_stale: bool) -> bool:
    return state != "done" and (state != "stale" or rerun_stale)


def _written_at(folder: Path) -> int | None:
    try:
        return (folder / RESULT).stat().st_mtime_ns
    except OSError:
        return None
