"""A sweep from its command line to its report."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra import compose, initialize_config_module
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from candor.errors import CandorError, is_warning
from candor.options import check_options
from candor.reporting.grid_report import Manifest, write_report
from candor.reporting.page import Page
from candor.reporting.results import SELECTS, ReportOptions
from candor.reporting.table import Table
from candor.reporting.terminal import err, out, print_table, printable, warn
from candor.runner.grid.experiment import Experiment, key_of
from candor.runner.grid.finished import complete_records, doubts
from candor.runner.grid.search import Search
from candor.runner.settings import Settings, WandbSettings, checked_metrics
from candor.runtime.files import only_one_in

if TYPE_CHECKING:
    from candor.runner.grid.plan import Plan


def sweep(arguments: Sequence[str], *, config_dir: Path | None = None) -> None:
    with initialize_config_module("candor.conf", version_base="1.3", job_name="sweep"):
        if config_dir is not None:
            loader: Any = GlobalHydra.instance().config_loader()
            loader.get_search_path().prepend(
                "command-line", f"file://{config_dir.absolute()}", SearchPathQuery("schema")
            )
            loader.repository.initialize_sources(loader.get_search_path())
        own_keys = set(compose("sweep"))
        own = [a for a in arguments if key_of(a).partition(".")[0] in own_keys]
        for_hydra = [a for a in arguments if key_of(a).startswith(("hydra.", "hydra/"))]
        axes = [a for a in arguments if a not in own and a not in for_hydra]
        # Hydra would take `experiment` for the config group of that folder, which a path is not part of.
        options = compose("sweep", [_forced(a) for a in own if key_of(a) != "experiment"])
        named = [a.partition("=")[2].strip("'\"") for a in own if key_of(a) == "experiment"]
        experiment = Experiment.load(named[-1] if named else None)
        report = ReportOptions(**_chosen(ReportOptions, "report", experiment, options, own))
        search = Search(**_chosen(Search, "search", experiment, options, own))
        cfg = _launcher_config(experiment, for_hydra)
        folder = Path(cfg.hydra.sweep.dir).expanduser().absolute()
        if options.report_only:
            _report_only(folder, report, _metrics(experiment, axes))
            return

        from candor.runner.grid.plan import make_plan

        plan = make_plan(
            experiment.cells(axes, search),
            folder,
            rerun_stale=options.rerun_stale,
            download=not options.dry_run,
            is_search=search.trials is not None,
            before_building=partial(_tune, forks=not options.dry_run and "Joblib" in cfg.hydra.launcher._target_),
        )
        if plan.jobs:
            report.check_metrics([asdict(job.settings) for job in plan.jobs])
        for job in (job.settings for job in plan.jobs if job.settings.optimized_metric):
            _check_selection(job, report)
        print_table(plan.table())
        if not options.dry_run:
            _run(plan, cfg, folder, experiment, report, with_dashboard=options.dashboard)


def _run(
    plan: "Plan", cfg: DictConfig, folder: Path, experiment: Experiment, report: ReportOptions, *, with_dashboard: bool
) -> None:
    from candor.runner.grid.launch import launch
    from candor.runner.tracking import log_summary
    from candor.runner.wandb_runs import OUTAGE, describe_mode, wandb_mode

    if not plan.jobs:
        raise CandorError("None of the grid's data could be had, so there is nothing to run.")
    wandb: WandbSettings = plan.jobs[0].settings.wandb
    is_one_group = all(job.settings.wandb.group == wandb.group for job in plan.jobs)
    wandb = replace(wandb, name=f"{experiment.name} summary", group=wandb.group if is_one_group else None)
    err.print(f"Weights & Biases: {describe_mode(wandb_mode(wandb))}")
    with only_one_in(folder, kind="sweep", option="hydra.sweep.dir"):
        (folder / OUTAGE).unlink(missing_ok=True)
        jobs = [job.folder.relative_to(folder).as_posix() for job in plan.jobs]
        title = experiment.title or experiment.name
        Manifest(title=title, description=experiment.description, jobs=jobs, missing=plan.missing).write(folder)
        failures = launch(plan, cfg)
        problems = complete_records({job.folder: job.settings.metrics for job in plan.jobs})
        if len(failures) < len(jobs):
            page = write_report(folder, report, doubts=doubts)
            _show(page, folder)
            log_summary(page, wandb, folder, name=experiment.name, with_dashboard=with_dashboard)
    if failures:
        listed = "".join(f"\n  {job}: {cause}" for job, cause in failures.items())
        problems.insert(0, f"{len(failures)} of {len(jobs)} jobs failed. The same command tries them again.{listed}")
    if problems:
        raise CandorError("\n".join(problems))


def _check_selection(job: Settings, report: ReportOptions) -> None:
    if (name := str(job.optimized_metric).removeprefix("val/")) != report.select_by(job.task):
        raise CandorError(
            f"optimized_metric is for other sweepers. A grid chooses by report.{SELECTS[job.task]}={name}."
        )


def _report_only(folder: Path, report: ReportOptions, metrics: dict[str, Any] | None) -> None:
    problems = []
    if metrics and folder.is_dir():
        with only_one_in(folder, kind="sweep", option="hydra.sweep.dir"):
            problems = complete_records({folder / job: metrics for job in Manifest.read(folder).jobs})
    try:
        _show(write_report(folder, report, doubts=doubts), folder)
    except CandorError as error:
        problems = problems or [str(error)]
    if problems:
        raise CandorError("\n".join(problems))


def _metrics(experiment: Experiment, axes: Sequence[str]) -> dict[str, Any] | None:
    """Those that the command or its experiment names. What a stored record names is never imported."""
    given = [its for its in experiment.overrides(axes) if key_of(its).partition(".")[0] == "metrics"]
    return checked_metrics(OmegaConf.to_container(compose("config", given).metrics)) if given else None


def _tune(jobs: list[Settings], *, forks: bool) -> None:
    from candor.runner.grid.warm_workers import warm_up
    from candor.runner.tuning import tune_process

    if forks and len(jobs) > 1 and jobs[0].tune_process:
        warm_up({job.task for job in jobs})
    for job in jobs:
        tune_process(job)


def _forced(argument: str) -> str:
    """A display name needs no plus."""
    return "++" + argument.lstrip("+") if key_of(argument).startswith("report.names") else argument


def _chosen(kind: Any, group: str, experiment: Experiment, options: DictConfig, own: Sequence[str]) -> dict[str, Any]:
    """The command line wins over the experiment file, and that over conf/sweep.yaml."""
    values: Any = OmegaConf.to_container(options[group])
    typed = {key_of(argument).removeprefix(f"{group}.") for argument in own}
    for key, value in getattr(experiment, group).items():
        if isinstance(value, dict) and isinstance(values.get(key), dict):
            values[key] = value | values[key]
        elif key not in typed:
            values[key] = value
    return check_options(kind.__init__, values, prefix=f"{group}.")


def _launcher_config(experiment: Experiment, overrides: Sequence[str]) -> DictConfig:
    defaults = {"hydra/launcher": "joblib", "hydra.sweep.dir": f"'outputs/{experiment.name}'"}
    given = {key_of(override) for override in overrides}
    overrides = [f"{key}={value}" for key, value in defaults.items() if key not in given] + list(overrides)
    loader = GlobalHydra.instance().config_loader()
    return loader.load_configuration("config", overrides, run_mode=RunMode.MULTIRUN)


def _show(page: Page, folder: Path) -> None:
    for table in page.parts(Table):
        if not table.name.endswith("_metrics"):
            print_table(table)
    for text in page.lead:
        if is_warning(text):
            warn(text)
        elif text:
            out.print(printable(f"\n{text.strip()}"))
    out.print(f"\nThe report is {folder / 'report.html'}, with tables/ and figures/ beside it.")
