"""Jobs as Hydra starts them, alone or under a launcher."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from candor.errors import CandorError, WriteError
from candor.reporting.terminal import err, out, print_in_any_encoding
from candor.runner.grid.experiment import key_of
from candor.runner.hydra_files import hydra_files
from candor.runner.settings import Settings, shapes_a_result
from candor.runner.tuning import tune_process
from candor.runtime.files import only_one_in

if TYPE_CHECKING:
    from candor.runner.tracking import Siblings


def train_job(cfg: DictConfig, folder: Path, *, launcher: str | None, hydra: Any = None) -> float | None:
    """Returns the job's `optimized_metric`. `hydra` is Hydra's own config."""
    print_in_any_encoding()  # a launcher's worker has streams of its own
    try:
        settings = Settings.of(cfg)
        tune_process(settings)  # imports for seconds, so only once the settings hold
        from candor.reporting.run_report import print_summary
        from candor.runner.job import run_job
        from candor.runner.objective import objective

        settings = _ready_for_a_sweeper(settings, hydra.sweeper if hydra and launcher else None)
        siblings = hydra and _siblings(hydra, is_multirun=launcher is not None)
        option = "hydra.run.dir" if launcher is None else "hydra.sweep.dir"
        with only_one_in(folder, kind="job", option=option):
            cores, configs = 1 if shares_machine(launcher) else None, hydra and hydra_files(cfg)
            record = run_job(settings, folder, cores=cores, siblings=siblings, extra_files=configs)
        print_summary(record)
        return objective(settings, record)
    except (CandorError, KeyboardInterrupt) as error:
        if launcher is not None and isinstance(error, CandorError):  # of several failures, Hydra passes on the first
            err.print(f"The job in {folder} failed: {error}")
        if launcher is None and isinstance(error, WriteError | KeyboardInterrupt) and (folder / "checkpoints").is_dir():
            place = f"\"hydra.run.dir='{folder}'\""
            error.add_note(f"To continue from the last checkpoint, run the same command with {place}")
        raise


def shares_machine(launcher: str | None) -> bool:
    """Whether the launcher runs several jobs on the same cores. Slurm gives each job its own."""
    return launcher is not None and not launcher.endswith(("BasicLauncher", "SlurmLauncher"))


def _ready_for_a_sweeper(settings: Settings, sweeper: Any) -> Settings:
    from candor.runner.objective import check_direction, objective_key

    if sweeper is not None and not sweeper._target_.endswith("BasicSweeper"):
        check_direction(settings, sweeper)
    elif settings.optimized_metric is None and "WANDB_SWEEP_ID" not in os.environ:
        return settings
    settings = replace(settings, optimized_metric=objective_key(settings))
    if settings.lacks_validation:
        out.print(f"A tenth of each training fold is held out, to measure {settings.optimized_metric}.")
        return replace(settings, dataset=settings.dataset | {"validation_share": 0.1})
    return settings


def _siblings(hydra: Any, *, is_multirun: bool) -> "Siblings":
    """A job alone differs from the defaults. One of several differs in what their command did not fix."""
    from candor.runner.tracking import Siblings
    from candor.runner.wandb_runs import OUTAGE

    own = [override for override in hydra.overrides.task if shapes_a_result(key_of(override))]
    if not is_multirun or not (command := Path(hydra.sweep.dir, "multirun.yaml")).exists():
        return Siblings(None, own)
    typed = OverridesParser.create().parse_overrides(list(OmegaConf.load(command).hydra.overrides.task))
    fixed = {override.key_or_group for override in typed if not override.is_sweep_override()}
    with suppress(OSError):
        if (outage := command.with_name(OUTAGE)).stat().st_mtime < command.stat().st_mtime:  # an earlier command's
            outage.unlink()
    return Siblings(command.parent, [override for override in own if key_of(override) not in fixed])
