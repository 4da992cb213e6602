"""Hands the unfinished jobs to a Hydra launcher, and watches them."""

import copy
import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean

from hydra._internal.callbacks import Callbacks  # no public way to start a launcher; hence hydra-core<1.4
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import cpu_count
from joblib.externals.loky.process_executor import TerminatedWorkerError
from omegaconf import DictConfig

from candor.errors import CandorError
from candor.reporting.progress import progress
from candor.reporting.records import Record
from candor.reporting.results import group
from candor.reporting.terminal import warn
from candor.runner.grid.gpus import room_for
from candor.runner.grid.plan import Job, Plan
from candor.runner.grid.worker import ERROR, STARTED, Worker, errors_in
from candor.runner.launched import shares_machine
from candor.runtime.stages import Stage

_KILLED = "Its process was killed, perhaps for lack of memory or time."


def launch(plan: Plan, cfg: DictConfig) -> dict[str, str]:
    """Run the plan's pending jobs. Returns the cause of each failure by its job's name."""

    def unfinished(jobs: Sequence[Job]) -> list[Job]:
        return [job for job in jobs if not job.has_new_record]

    def run(jobs: Sequence[Job], *, isolated: bool = False) -> None:
        for job in jobs:
            (job.folder / STARTED).unlink(missing_ok=True)
        try:
            _hand_over(jobs, copy.deepcopy(cfg), plan, isolated=isolated)
        except TerminatedWorkerError:
            # joblib then kills its other workers and drops its queue. Running each suspect alone finds the culprit.
            left = [job for job in unfinished(jobs) if not (job.folder / ERROR).exists()]
            suspects = [job for job in left if (job.folder / STARTED).exists()]
            if len(jobs) > 1 and suspects:
                for batch in [*([job] for job in suspects), [job for job in left if job not in suspects]]:
                    run(batch, isolated=True)
        except (RuntimeError, OSError) as error:  # submitit's errors are of these kinds
            warn(f"The launcher failed: {error}")

    for job in plan.to_run:
        errors_in(job.folder).remove(ERROR)
    with progress("Jobs", poll=partial(_count_ended, plan.to_run, {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A worker stopped")  # joblib replaces one that has grown, which is harmless
        run(plan.to_run)
    return {f"{job.settings.label} ({job.folder})": _cause(job) for job in unfinished(plan.to_run)}


def _hand_over(jobs: Sequence[Job], cfg: DictConfig, plan: Plan, *, isolated: bool) -> None:
    if not jobs:
        return
    options, cores = cfg.hydra.launcher, None
    gpus: tuple[str, ...] = ()
    if shares_machine(options._target_):
        at_once, (room, gpus) = len(jobs), room_for([job.settings for job in jobs])
        if "n_jobs" in options:
            at_once = min(at_once, options.n_jobs if options.n_jobs > 0 else room)
            options.n_jobs = max(at_once, 1 + isolated)  # with 1, joblib would run the job in this process
            options.batch_size = "1"
        cores = max(1, cpu_count() // at_once)  # with few jobs, their folds fill the spare cores
    HydraConfig.instance().set_config(cfg)
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(config_loader=GlobalHydra.instance().config_loader(), callbacks=Callbacks(cfg)),
        task_function=Worker(
            rerun_stale=plan.rerun_stale,
            cores=cores,
            sweep_process=os.getpid(),
            differences=plan.differences(),
            gpus=gpus,
        ),
        config=cfg,
    )
    cells = [[*job.overrides, f"hydra.sweep.subdir=jobs/{job.folder.name}"] for job in jobs]
    for returned in launcher.launch(cells, initial_job_idx=0):
        _ = returned.return_value  # raises what a job could not record itself


def _count_ended(jobs: Sequence[Job], seconds: dict[Path, float], stage: Stage) -> None:
    """Jobs may run on other machines, so only their folders tell how long each ended job took."""
    for job in (job for job in jobs if job.folder not in seconds):
        if (job.folder / ERROR).exists():
            seconds[job.folder] = 0
        elif job.has_new_record:
            with suppress(CandorError):
                seconds[job.folder] = Record.read(job.folder).seconds
    done, left = sum(seconds.values()), 0.0
    for alike in group(jobs, lambda job: job.kind).values() if done else ():  # these should take equally long
        known = [seconds[job.folder] for job in alike if job.folder in seconds]
        left += (len(alike) - len(known)) * mean(known or seconds.values())
    stage.name = f"Jobs ({len(seconds)} of {len(jobs)})"
    stage.advance(done and done / (done + left))


def _cause(job: Job) -> str:
    if (job.folder / ERROR).exists():
        return (job.folder / ERROR).read_text(encoding="utf-8").partition("\n\n")[0].strip()
    return _KILLED if (job.folder / STARTED).exists() else "The launcher did not start it."
