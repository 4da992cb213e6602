"""From a composed Hydra config to checked settings, and the hash that names a job."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

from omegaconf import DictConfig, OmegaConf

import candor.conf  # noqa: F401 - a launcher's workers need its resolvers too
from candor.errors import CandorError, suggest
from candor.moves import stable_targets
from candor.options import Count, Name, Natural, NonNegative, check_options
from candor.runner.choices import choices
from candor.runner.instantiate import instantiate

# Keys that describe a data set or a method rather than being arguments of its class.
_DESCRIPTIVE = {"dataset": {"name", "task", "scaling", "decoder"}, "method": {"name", "task"}}
# Where data and logs are kept and how fast a job runs have no bearing on its numbers.
_NO_EFFECT = {"data_dir", "download", "workers", "checkpoint_seconds", "wandb", "trainer", "reuse"}
_NO_EFFECT_AT_THE_TOP = {"logger", "trust", "tune_process"}
# These only shape the loaders of a Trainer of your own.
_INSTEAD = {"batch_size": "method.batch_size", "batching": "method.batching", "fold": "dataset.max_folds"}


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
    callbacks: dict[str, Any] | None = None
    logger: dict[str, Any] | None = None
    trust: list[str] | None = None
    tune_process: bool = True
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
        for key in _INSTEAD.keys() & values["dataset"].keys():
            raise CandorError(f"dataset.{key} has no effect on a job. Use {_INSTEAD[key]}.")
        for group in ("callbacks", "logger"):
            values[group] = _named_nodes(group, values.get(group))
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

    def recipes(self, group: Literal["callbacks", "logger"]) -> list[Any]:
        nodes = getattr(self, group) or {}
        return [instantiate(node | {"_partial_": True}, f"{group}.{name}") for name, node in nodes.items()]


def _named_nodes(group: str, given: Any) -> dict[str, Any] | None:
    """Without those that are set to null. None if there are none, which keeps them out of a job's hash."""
    if isinstance(given, list):
        given = dict(zip(map(str, range(len(given))), given, strict=True))
    if not isinstance(given or {}, dict) or "_target_" in (given or {}):
        given = {group: given}
    nodes = {name: node for name, node in (given or {}).items() if node is not None}
    for name, node in nodes.items():
        if not isinstance(node, dict) or "_target_" not in node:
            raise CandorError(
                f"{group}.{name} names no class. Write '+{group}.{name}={{_target_:mine.Mine}}', or choose a shipped "
                f"one with {group}=NAME. {suggest(str(name), choices(group))}"
            )
    return nodes or None


def fit_key(config: dict[str, Any], data_hash: str) -> str:
    """Names the fitted model, whatever is done with it afterwards."""
    return _digest(fit_settings(config), data_hash)


def fit_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The part of a job's config that decides its fitted model."""
    dataset = {name: value for name, value in config["dataset"].items() if name != "hard_negatives"}
    return _relevant(
        {name: config.get(name) for name in ("method", "seed", "threads", "callbacks")} | {"dataset": dataset}
    )


def _relevant(config: dict[str, Any]) -> dict[str, Any]:
    def without(ignored: set[str], options: dict[str, Any]) -> dict[str, Any]:
        # Leaving out what is unset keeps names stable when a later version adds an option.
        return {name: value for name, value in options.items() if name not in ignored and value is not None}

    top = without(_NO_EFFECT | _NO_EFFECT_AT_THE_TOP, config)
    return stable_targets(top | {"dataset": without(_NO_EFFECT, config["dataset"])})


def _digest(config: dict[str, Any], data_hash: str) -> str:
    return hashlib.sha256(json.dumps([_relevant(config), data_hash], sort_keys=True).encode()).hexdigest()[:12]
