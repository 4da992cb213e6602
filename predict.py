"""Apply a saved model to new rows or to given pairs: `python predict.py model=RUN_DIR input=new.csv`."""

import hydra
from omegaconf import DictConfig

from candor.runner.cli import command
from candor.runner.imports import importing


@hydra.main(config_path="pkg://candor.conf", config_name="predict", version_base="1.3")
def predict(cfg: DictConfig) -> None:
    with importing():
        from candor.runner.predicting import predict_command

    predict_command(cfg)


def main() -> None:
    with command():
        predict()


if __name__ == "__main__":
    main()
