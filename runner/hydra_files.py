"""Keeps Hydra's own files and folders to Candor's rule for outputs."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from candor.errors import Notice
from candor.reporting.records import RESULT
from candor.reporting.terminal import say, warn
from candor.runtime.ownership import Outputs


def hydra_files(cfg: DictConfig) -> dict[str, str]:
    """The text of each file in `.hydra/`, for the job that is running."""
    hydra: Any = HydraConfig.instance().cfg
    nodes = {"config": cfg, "hydra": hydra, "overrides": hydra.hydra.overrides.task}
    return {f".hydra/{name}.yaml": OmegaConf.to_yaml(node) for name, node in nodes.items()}


class GuardOutputs(Callback):
    """Hydra calls this before it writes anything."""

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        """Hydra always makes the output folder, so a dry run gets a temporary one."""
        if config.get("dry_run"):
            self.scratch = TemporaryDirectory()
            with read_write(config.hydra):
                config.hydra.run.dir = config.hydra.sweep.dir = self.scratch.name
                config.hydra.overrides.hydra.append(f"hydra.sweep.dir='{self.scratch.name}'")  # each job composes anew

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        """Write `multirun.yaml` just before the sweeper writes the same text, so that a user's file is kept."""
        self.on_run_start(config)
        Outputs(Path(config.hydra.sweep.dir), "multirun", tell=warn).write("multirun.yaml", OmegaConf.to_yaml(config))

    def on_run_end(self, config: DictConfig, **kwargs: Any) -> None:
        if config.get("dry_run"):
            self.scratch.cleanup()

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        """Hydra joins nothing, so say what does."""
        self.on_run_end(config)
        if len(list((folder := Path(config.hydra.sweep.dir)).rglob(RESULT))) > 1:
            advice = "For one table and report of these jobs, run sweep.py (candor-sweep) with {options}"
            say([Notice(advice, options=Notice("`report_only=true` `hydra.sweep.dir={folder}`", folder=str(folder)))])
