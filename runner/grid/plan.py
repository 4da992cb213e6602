"""Turns the cells of a grid into jobs, and finds out which of them are done."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from candor.errors import MissingDataError
from candor.reporting.records import RESULT, DamagedRecordError, Record
from candor.reporting.results import group
from candor.reporting.table import Table
from candor.runner.grid.cells import compose_cells
from candor.runner.settings import Settings, fit_key
from candor.runner.task import task_of
from candor.runner.versions import versions

State = Literal["done", "stale", "damaged", "new"]  # stale: done by another version of the code


@dataclass(frozen=True)
class Job:
    overrides: list[str]
    settings: Settings
    folder: Path
    state: State


@dataclass(kw_only=True)
class Plan:
    rerun_stale: bool
    jobs: list[Job] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # data set: task
    remarks: list[str] = field(default_factory=list)

    @property
    def to_run(self) -> list[Job]:
        """Seed by seed, so that an interrupted grid has something in every cell."""
        pending = (job for job in self.jobs if needs_running(job.state, rerun_stale=self.rerun_stale))
        return sorted(pending, key=lambda job: job.settings.seed)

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
            caption="\n".join(self.remarks),
            text_columns=2,
        )


def make_plan(
    grid: Iterable[list[str]],
    folder: Path,
    *,
    rerun_stale: bool,
    download: bool,
    before_building: Callable[[list[Settings]], None] = lambda jobs: None,
) -> Plan:
    """Call inside Hydra's `initialize`. Every job is built here, so a mistake stops the grid before it starts."""
    plan = Plan(rerun_stale=rerun_stale)
    cells = compose_cells(grid, plan.remarks)
    before_building([cell.settings for cell in cells])
    hashes: dict[str, str] = {}
    jobs: dict[Path, Job] = {}
    for cell in cells:
        settings, name = cell.settings, cell.settings.dataset["name"]
        if name in plan.missing:
            continue
        datamodule = task_of(settings).datamodule
        if (data := json.dumps(settings.dataset)) not in hashes:
            if not download:
                datamodule.download = False
            try:
                hashes[data] = datamodule.fingerprint()
            except MissingDataError as error:
                plan.missing[name] = settings.task
                plan.remarks.append(f"{name}: {error}" + ("" if download else " A real run tries to download it."))
                continue
        label = re.sub(r"[^A-Za-z0-9_]+", "_", f"{name}_{settings.method['name']}")[:80]
        keys = f"{fit_key(asdict(settings), hashes[data])}-{settings.key(hashes[data])}"
        place = folder / "jobs" / f"{label}_seed{settings.seed}_{keys}"
        jobs.setdefault(place, Job(cell.overrides, settings, place, state_of(place)))
    plan.jobs = list(jobs.values())
    states = [job.state for job in plan.jobs]
    if stale := states.count("stale"):
        action = "They will run again." if rerun_stale else "They are kept; rerun_stale=true runs them again."
        plan.remarks.append(f"{stale} records were made by another version of the code. {action}")
    plan.remarks += [
        f"The record in {job.folder} is damaged and will be made again." for job in plan.jobs if job.state == "damaged"
    ]
    return plan


def state_of(folder: Path) -> State:
    if not (folder / RESULT).exists():
        return "new"
    try:
        return "done" if Record.read_whole(folder).versions["code"] == versions()["code"] else "stale"
    except DamagedRecordError:
        return "damaged"


def needs_running(state: State, *, rerun_stale: bool) -> bool:
    return state != "done" and (state != "stale" or rerun_stale)
