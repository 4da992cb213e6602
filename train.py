"""Train and evaluate one method on one data set. `python train.py --help` lists them."""

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

import candor.conf  # noqa: F401 - registers the resolvers
from candor.runner.cli import command


@hydra.main(config_path="pkg://candor.conf", config_name="config", version_base="1.3")
def train(cfg: DictConfig) -> float | None:
    """Returns `optimized_metric`, for Hydra's sweepers."""
    from candor.runner.launched import train_job

    return train_job(cfg, HydraConfig.get())


def main() -> None:
    with command():
        train()


if __name__ == "__main__":
    main()
