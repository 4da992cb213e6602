"""A sweep from its command line to its report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from hydra import compose, initialize_config_module
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from candor.conf.choices import sweep_options
from candor.errors import CandorError, refusal
from candor.options import check_options
from candor.reporting.grid_report import print_report, write_report
from candor.reporting.results import SELECTS, ReportOptions
from candor.reporting.sweeps import Manifest
from candor.reporting.terminal import err, print_table
from candor.runner.grid.experiment import Experiment, key_of
from candor.runner.grid.finished import complete_records, doubts
from candor.runner.grid.launch import launch
from candor.runner.grid.plan import Plan, make_plan
from candor.runner.grid.search import Search
from candor.runner.settings import checked_metrics
from candor.runner.siblings import OUTAGE
from candor.runner.tuning import tune_for_grid
from candor.runtime.files import only_one_in


def sweep(arguments: Sequence[str], *, config_dir: Path | None = None) -> None:
    with initialize_config_module("candor.conf", version_base="1.3", job_name="sweep"):
        if config_dir is not None:
            loader: Any = GlobalHydra.instance().config_loader()
            search_path = loader.get_search_path()
            search_path.prepend("command-line", f"file://{config_dir.absolute()}", SearchPathQuery("schema"))
            loader.repository.initialize_sources(search_path)
        grid = Sweep.of(arguments)
        if grid.options.report_only:
            grid.report_only()
            return
        plan = grid.plan()
        print_table(plan.table())
        if not grid.options.dry_run:
            grid.run(plan)


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """A command line, sorted. Use it inside Hydra's `initialize`."""

    experiment: Experiment
    axes: list[str]  # the overrides for the jobs
    options: DictConfig  # the keys of conf/sweep.yaml
    report: ReportOptions
    search: Search
    launching: DictConfig  # a job's config, with the launcher and the folder under `hydra`

    @classmethod
    def of(cls, arguments: Sequence[str]) -> Self:
        own = {key_of(given): given for given in arguments if key_of(given).partition(".")[0] in sweep_options()}
        for_hydra = {key_of(given): given for given in arguments if key_of(given).startswith(("hydra.", "hydra/"))}
        axes = [given for given in arguments if key_of(given) not in own | for_hydra]
        # Hydra would take `experiment` for the config group of that folder, which a path is not part of.
        named = own.pop("experiment", None)
        experiment = Experiment.load(named and named.partition("=")[2].strip("'\""))
        options = compose("sweep", list(map(_forced, own.values())))

        def chosen(kind: Any, group: str) -> Any:
            """The command line wins over the experiment file, and that over conf/sweep.yaml."""
            values: Any = OmegaConf.to_container(options[group])
            for key, value in getattr(experiment, group).items():
                if isinstance(value, dict) and isinstance(values.get(key), dict):
                    values[key] = value | values[key]
                elif f"{group}.{key}" not in own:
                    values[key] = value
            return kind(**check_options(kind.__init__, values, prefix=f"{group}."))

        defaults = {"hydra/launcher": "joblib", "hydra.sweep.dir": f"'outputs/{experiment.name}'"}
        overrides = {key: f"{key}={value}" for key, value in defaults.items()} | for_hydra
        loader = GlobalHydra.instance().config_loader()
        return cls(
            experiment=experiment,
            axes=axes,
            options=options,
            report=chosen(ReportOptions, "report"),
            search=chosen(Search, "search"),
            launching=loader.load_configuration("config", list(overrides.values()), run_mode=RunMode.MULTIRUN),
        )

    @property
    def folder(self) -> Path:
        return Path(self.launching.hydra.sweep.dir).expanduser().absolute()

    def plan(self) -> Plan:
        uses_joblib = not self.options.dry_run and "Joblib" in self.launching.hydra.launcher._target_
        plan = make_plan(
            self.experiment.cells(self.axes, self.search),
            self.folder,
            rerun_stale=self.options.rerun_stale,
            download=not self.options.dry_run,
            is_search=self.search.trials is not None,
            before_building=partial(tune_for_grid, uses_joblib=uses_joblib),
        )
        if plan.jobs:
            self.report.check_metrics([asdict(job.settings) for job in plan.jobs])
        for job in (job.settings for job in plan.jobs if job.settings.optimized_metric):
            if (name := str(job.optimized_metric).removeprefix("val/")) != self.report.select_by(job.task):
                template = "`optimized_metric` is for other sweepers. A grid chooses by report.{key}={name}."
                raise refusal(template, key=SELECTS[job.task], name=name)
        return plan

    def run(self, plan: Plan) -> None:
        from candor.runner.tracking import log_summary  # a report alone needs neither torch nor wandb
        from candor.runner.wandb_runs import describe_mode, wandb_mode

        if not plan.jobs:
            raise CandorError("None of the grid's data could be had, so there is nothing to run.")
        folder, experiment, wandb = self.folder, self.experiment, plan.jobs[0].settings.wandb
        is_one_group = all(job.settings.wandb.group == wandb.group for job in plan.jobs)
        wandb = replace(wandb, name=f"{experiment.name} summary", group=wandb.group if is_one_group else None)
        err.print(f"Weights & Biases: {describe_mode(wandb_mode(wandb))}")
        with only_one_in(folder, kind="sweep", option="hydra.sweep.dir"):
            (folder / OUTAGE).unlink(missing_ok=True)
            jobs = [job.folder.relative_to(folder).as_posix() for job in plan.jobs]
            title = experiment.title or experiment.name
            Manifest(title=title, description=experiment.description, jobs=jobs, missing=plan.missing).write(folder)
            failures = launch(plan, self.launching)
            problems = complete_records({job.folder: job.settings.metrics for job in plan.jobs})
            if len(failures) < len(jobs):
                print_report(page := write_report(folder, self.report, doubts=doubts), folder)
                log_summary(page, wandb, folder, with_dashboard=self.options.dashboard)
        if failures:
            listed = "".join(f"\n  {job}: {cause}" for job, cause in failures.items())
            problems.insert(
                0, f"{len(failures)} of {len(jobs)} jobs failed. The same command tries them again.{listed}"
            )
        if problems:
            raise CandorError("\n".join(problems))

    def report_only(self) -> None:
        """Only the metrics that the command or its experiment names are imported, never those of a stored record."""
        given = [option for option in self.experiment.overrides(self.axes) if key_of(option).split(".")[0] == "metrics"]
        metrics = checked_metrics(OmegaConf.to_container(compose("config", given).metrics)) if given else None
        folder, problems = self.folder, []
        if metrics and folder.is_dir():
            with only_one_in(folder, kind="sweep", option="hydra.sweep.dir"):
                problems = complete_records({folder / job: metrics for job in Manifest.read(folder).jobs})
        try:
            print_report(write_report(folder, self.report, doubts=doubts), folder)
        except CandorError as error:
            problems = problems or [str(error)]
        if problems:
            raise CandorError("\n".join(problems))


def _forced(argument: str) -> str:
    """A display name needs no plus."""
    return "++" + argument.lstrip("+") if key_of(argument).startswith("report.names") else argument
