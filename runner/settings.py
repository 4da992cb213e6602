"""From a composed Hydra config to checked settings, and the hash that names a job."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

from omegaconf import DictConfig, OmegaConf

import candor.conf  # noqa: F401 - a launcher's workers need its resolvers too
from candor.errors import CandorError
from candor.options import Count, Name, Natural, NonNegative, check_options
from candor.runner.choices import choices
from candor.runner.instantiate import instantiate

# Keys that describe a data set or a method rather than being arguments of its class.
_DESCRIPTIVE = {"dataset": {"name", "task", "scaling", "decoder"}, "method": {"name", "task"}}
# Where data and logs are kept and how fast a job runs have no bearing on its numbers.
_NO_EFFECT = {"data_dir", "download", "workers", "checkpoint_seconds", "wandb", "trainer", "reuse"}


@dataclass(frozen=True, kw_only=True)
class WandbSettings:
    project: str
    entity: str | None
    mode: Literal["auto", "online", "offline", "disabled"]
    tags: list[str]
    share_data: bool


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keys of conf/config.yaml. `trainer` takes effect through the methods that refer to it."""

    seed: Natural
    dataset: dict[str, Any]
    method: dict[str, Any]
    trainer: dict[str, Any]
    save_model: bool
    probe: Literal["generalization", "simplicity"] | None
    data_dir: Name
    download: bool
    workers: Count | Literal["auto"]
    threads: Count
    checkpoint_seconds: NonNegative
    wandb: WandbSettings
    # For links only:
    calibration: Literal["none", "temperature", "platt", "isotonic"] | None = None
    shortlist: dict[str, Any] | None = None
    reuse: str | None = None

    @classmethod
    def of(cls, cfg: DictConfig) -> Self:
        """Checks that need no heavy import, so that a slip is refused at once."""
        if "method" not in cfg:
            raise CandorError("This data set recommends no method. Name one with +method=NAME.")
        if OmegaConf.is_missing(cfg.dataset, "path"):
            raise CandorError("Name your file with dataset.path=FILE.")
        if (task := cfg.dataset.task) != cfg.method.task:
            raise CandorError(
                f"The method {cfg.method.name} does not fit {cfg.dataset.name}, whose task is {task}. "
                f"Choose from: {', '.join(choices('method', task))}."
            )
        values: Any = OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True)
        values.pop("hydra", None)
        for key, instead in {"batch_size": "method.batch_size", "fold": "dataset.max_folds"}.items():
            if key in values["dataset"]:  # these only shape the dataloaders of a Trainer of your own
                raise CandorError(f"dataset.{key} has no effect on a job. Use {instead}.")
        check_options(WandbSettings.__init__, values["wandb"], prefix="wandb.")
        return cls(**check_options(cls.__init__, values, prefix=""))

    @property
    def task(self) -> str:
        return self.dataset["task"]

    @property
    def label(self) -> str:
        return f"{self.dataset['name']} · {self.method['name']} · seed {self.seed}"

    def key(self, data_hash: str) -> str:
        """Names a job by its data and by the settings that affect its results."""
        return _digest(asdict(self), data_hash)

    def build(self, group: Literal["dataset", "method"]) -> Any:
        node = getattr(self, group)
        return instantiate({key: value for key, value in node.items() if key not in _DESCRIPTIVE[group]}, group)


def fit_key(config: dict[str, Any], data_hash: str) -> str:
    """Names the fitted model, whatever is done with it afterwards."""
    dataset = {name: value for name, value in config["dataset"].items() if name != "hard_negatives"}
    return _digest({name: config[name] for name in ("method", "seed", "threads")} | {"dataset": dataset}, data_hash)


def _digest(config: dict[str, Any], data_hash: str) -> str:
    def relevant(options: dict[str, Any]) -> dict[str, Any]:
        # Leaving out what is unset keeps names stable when a later version adds an option.
        return {name: value for name, value in options.items() if name not in _NO_EFFECT and value is not None}

    settings = relevant(config) | {"dataset": relevant(config["dataset"])}
    return hashlib.sha256(json.dumps([settings, data_hash], sort_keys=True).encode()).hexdigest()[:12]
