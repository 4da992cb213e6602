"""Jobs as Hydra starts them, alone or under a launcher."""

from pathlib import Path

from omegaconf import DictConfig

from candor.errors import CandorError, WriteError
from candor.files import only_one_in
from candor.reporting.terminal import err
from candor.runner.settings import Settings
from candor.runner.tuning import tune_process


def train_job(cfg: DictConfig, folder: Path, *, launcher: str | None) -> None:
    try:
        settings = Settings.of(cfg)
        tune_process(settings)  # imports for seconds, so only once the settings hold
        from candor.reporting.run_report import print_summary
        from candor.runner.job import run_job

        option = "hydra.run.dir" if launcher is None else "hydra.sweep.dir"
        with only_one_in(folder, kind="job", option=option):
            print_summary(run_job(settings, folder, cores=1 if shares_machine(launcher) else None))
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
