"""One job of a grid, in whichever process the launcher gives it."""

import os
import threading
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from candor.errors import CandorError
from candor.reporting.terminal import print_in_any_encoding, warn
from candor.runner.grid.gpus import claim_gpu
from candor.runner.grid.plan import needs_running, state_of
from candor.runner.hydra_files import hydra_files
from candor.runner.metrics import MetricError
from candor.runner.settings import Settings
from candor.runner.siblings import Siblings
from candor.runner.tuning import tune_process
from candor.runtime.ending import exit_when_orphaned
from candor.runtime.files import HIDDEN, write_text
from candor.runtime.ownership import Outputs

STARTED = f"{HIDDEN}/started"  # present while the job runs, and after its process was killed
ERROR = "error.txt"  # the cause in its first paragraph

_busy = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Worker:
    rerun_stale: bool
    cores: int | None
    sweep_process: int
    differences: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by the name of a job's folder
    gpus: tuple[str, ...] = ()  # to spread the workers over

    def __call__(self, cfg: DictConfig) -> None:
        print_in_any_encoding()
        tune_process(settings := Settings.of(cfg))
        from candor.runner.job import run_job

        folder = Path(HydraConfig.get().runtime.output_dir)
        exit_when_orphaned(self.sweep_process, _busy)  # joblib's workers would outlive a killed sweep
        if self.gpus and os.getpid() != self.sweep_process:
            claim_gpu(self.gpus, folder.parent)
        # A worker of a killed sweep may still be at this job: wait for it, then look again. Jobs that differ
        # only in what follows the fit share the lock, so that the second finds the first one's model.
        fit = folder.name.rpartition("-")[0]
        with _busy, FileLock(folder.with_name(f".{fit}.lock")):
            if self._is_finished(folder):
                return
            write_text(folder / STARTED, "")
            try:
                same_fit = list(filter(self._is_finished, sorted(folder.parent.glob(f"{fit}-*"))))
                siblings = Siblings(folder.parents[1], self.differences.get(folder.name, ()), same_fit)
                run_job(settings, folder, cores=self.cores, quiet=True, siblings=siblings, extra_files=hydra_files(cfg))
            except MetricError:
                pass  # the job is done, and the sweep will try the metric again and say what is wrong
            except CandorError as error:
                errors_in(folder).write(ERROR, f"{error}\n")
            except Exception as error:
                errors_in(folder).write(ERROR, f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}")
            finally:
                (folder / STARTED).unlink(missing_ok=True)

    def _is_finished(self, folder: Path) -> bool:
        return not needs_running(state_of(folder), rerun_stale=self.rerun_stale)


def errors_in(folder: Path) -> Outputs:
    return Outputs(folder, "error", tell=warn)
