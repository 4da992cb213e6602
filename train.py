"""Train and evaluate one method on one data set. `python train.py --help` lists them."""

from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

import candor.conf  # noqa: F401 - registers the resolvers
from candor.runner.cli import command


@hydra.main(config_path="pkg://candor.conf", config_name="config", version_base="1.3")
def train(cfg: DictConfig) -> float | None:
    """Returns `optimized_metric`, for Hydra's sweepers."""
    from candor.runner.launched import train_job

    run = HydraConfig.get()
    launcher = run.launcher._target_ if run.mode == RunMode.MULTIRUN else None
    return train_job(cfg, Path(run.runtime.output_dir), launcher=launcher, hydra=run)


def main() -> None:
    with command():
        train()


if __name__ == "__main__":
    main()
