"""The work of `train.py`: a job as Hydra starts it, alone or under a launcher."""

from pathlib import Path
from typing import Any

from hydra.types import RunMode
from omegaconf import DictConfig

from candor.errors import CandorError, WriteError
from candor.reporting.terminal import err, print_in_any_encoding
from candor.runner.hydra_files import hydra_files
from candor.runner.objective import objective, ready_for_a_sweeper
from candor.runner.settings import Settings
from candor.runner.siblings import Siblings
from candor.runner.tuning import tune_process
from candor.runtime.files import only_one_in


def train_job(cfg: DictConfig, hydra: Any) -> float | None:
    """Run the job, and return its `optimized_metric`. `hydra` is Hydra's own config."""
    print_in_any_encoding()  # a launcher's worker has streams of its own
    folder, is_multirun = Path(hydra.runtime.output_dir), hydra.mode == RunMode.MULTIRUN
    try:
        settings = Settings.of(cfg)
        tune_process(settings)  # imports for seconds, so only once the settings hold
        from candor.reporting.run_report import print_summary
        from candor.runner.job import dry_run, run_job

        settings = ready_for_a_sweeper(settings, hydra.sweeper if is_multirun else None)
        if cfg.get("dry_run"):
            dry_run(settings)
            return None
        siblings = Siblings.under_hydra(hydra, is_multirun=is_multirun)
        cores = 1 if is_multirun and shares_machine(hydra.launcher._target_) else None
        with only_one_in(folder, kind="job", option="hydra.sweep.dir" if is_multirun else "hydra.run.dir"):
            record = run_job(settings, folder, cores=cores, siblings=siblings, extra_files=hydra_files(cfg))
        print_summary(record)
        return objective(settings, record)
    except (CandorError, KeyboardInterrupt) as error:
        if is_multirun and isinstance(error, CandorError):  # of several failures, Hydra passes on only the first
            err.print(f"The job in {folder} failed: {error}")
        if not is_multirun and isinstance(error, WriteError | KeyboardInterrupt) and (folder / "checkpoints").is_dir():
            place = f"\"hydra.run.dir='{folder}'\""
            error.add_note(f"To continue from the last checkpoint, run the same command with {place}")
        raise


def shares_machine(launcher: str) -> bool:
    """Whether the launcher runs several jobs on the same cores. Slurm gives each job its own."""
    return not launcher.endswith(("BasicLauncher", "SlurmLauncher"))
