"""The configs that Hydra would write over whatever is in the folder."""

from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from candor.reporting.terminal import warn
from candor.runtime.ownership import Outputs


def hydra_files(cfg: DictConfig) -> dict[str, str]:
    """The text of each file in `.hydra/`, for the job that is running."""
    hydra: Any = HydraConfig.instance().cfg
    nodes = {"config": cfg, "hydra": hydra, "overrides": hydra.hydra.overrides.task}
    return {f".hydra/{name}.yaml": OmegaConf.to_yaml(node) for name, node in nodes.items()}


class KeepMultirunYaml(Callback):
    """Writes `multirun.yaml` just before the sweeper writes the same text, so that a user's file is kept."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        Outputs(Path(config.hydra.sweep.dir), "multirun", tell=warn).write("multirun.yaml", OmegaConf.to_yaml(config))
