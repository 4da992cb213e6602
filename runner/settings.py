"""From a composed Hydra config to checked settings, and the hash that names a job."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

from omegaconf import DictConfig, OmegaConf

import candor.conf  # noqa: F401 - a launcher's workers need its resolvers too
from candor.conf.choices import CHECKPOINT_OPTIONS, HOW_TO_RESUME, belongs_to_sweep, choices, sweep_options
from candor.errors import CandorError, refusal, suggest
from candor.options import Count, Name, Natural, NonNegative, check_options
from candor.reporting.metric_names import BUILT_IN
from candor.runner.instantiate import instantiate
from candor.storage.migrations import as_first_released, stable_targets

# Keys that describe a data set or a method rather than being arguments of its class.
_DESCRIPTIVE = {"dataset": {"name", "task", "scaling", "decoder", "mirror"}, "method": {"name", "task"}}
# Where data and logs are kept and how fast a job runs have no bearing on its numbers.
_NO_EFFECT = {"data_dir", "download", "workers", "checkpoint_seconds", "wandb", "trainer", "reuse"}
_NO_EFFECT_AT_THE_TOP = {"logger", "metrics", "optimized_metric", "trust", "tune_process"}
# These only shape the loaders of a Trainer of your own.
_INSTEAD = {"batch_size": "method.batch_size", "batching": "method.batching", "fold": "dataset.max_folds"}
_LATER_DEFAULTS = (("best_rule", True), ("new_nodes", "auto"), ("backtests", 8))  # they stay out of a job's hash
_LATER_TRAINER_DEFAULTS = (("strategy", None), ("precision", None))  # and so do these


@dataclass(frozen=True, kw_only=True)
class WandbSettings:
    project: str
    entity: str | None
    mode: Literal["auto", "online", "offline", "disabled"]
    tags: list[str]
    share_data: bool
    group: Name | None = None
    name: Name | None = None
    log_model: bool = False

    def __post_init__(self) -> None:
        for tag in self.tags:
            if not 1 <= len(tag) <= 64:  # wandb would refuse the whole run
                raise refusal("Each of `wandb.tags` needs 1 to 64 characters, unlike {tag!r}.", tag=tag)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keys of conf/config.yaml. `trainer` takes effect through the methods that refer to it."""

    seed: Natural
    dataset: dict[str, Any]
    method: dict[str, Any]
    trainer: dict[str, Any]
    save_model: bool
    probe: Literal["generalization", "simplicity", "shift"] | None
    data_dir: Name
    download: bool
    workers: Count | Literal["auto"]
    threads: Count
    checkpoint_seconds: NonNegative
    wandb: WandbSettings
    callbacks: dict[str, Any] | None = None
    logger: dict[str, Any] | None = None
    metrics: dict[str, Any] | None = None
    optimized_metric: str | None = None
    trust: list[str] | None = None
    tune_process: bool = True
    reuse: str | None = None
    resolve: dict[str, Any] | None = None  # for a user's table only
    # For links only:
    calibration: Literal["none", "temperature", "platt", "isotonic"] | None = None
    shortlist: dict[str, Any] | None = None

    @classmethod
    def of(cls, cfg: DictConfig) -> Self:
        """Checks that need no heavy import, so that a slip is refused at once."""
        _refuse_misfits(cfg)
        values: Any = OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True)
        values = {key: value for key, value in values.items() if key not in ("hydra", "dry_run", "generator")}
        if isinstance(generator := values["dataset"].get("generator"), dict) and not generator.get("miss_rate", 1):
            del generator["miss_rate"]  # unset, it stays out of a job's hash
        values["metrics"] = checked_metrics(values.get("metrics"))
        for group in ("callbacks", "logger"):
            values[group] = _named_nodes(group, values.get(group))
        if isinstance(resolve := values.get("resolve"), dict):  # what is unset stays out of a job's hash
            values["resolve"] = {key: value for key, value in resolve.items() if value is not None} or None
        if isinstance(shortlist := values.get("shortlist"), dict):
            values["shortlist"] = dict(option for option in shortlist.items() if option not in _LATER_DEFAULTS)
        for node in (values, values["method"]):
            if isinstance(trainer := node.get("trainer"), dict):
                node["trainer"] = dict(option for option in trainer.items() if option not in _LATER_TRAINER_DEFAULTS)
        wandb = WandbSettings(**check_options(WandbSettings.__init__, values["wandb"], prefix="wandb."))
        if wandb.log_model and not values["save_model"]:
            raise refusal("`wandb.log_model` needs a saved model. Add `save_model=true`.")
        return cls(**check_options(cls.__init__, values, prefix=""))

    @property
    def task(self) -> str:
        return self.dataset["task"]

    @property
    def trainer_in_use(self) -> dict[str, Any] | None:
        """None if nothing trains in a Trainer. Fine-tuning does, even beside a method that does not."""
        return self.method.get("trainer", self.trainer if self.dataset.get("finetune") else None)

    @property
    def label(self) -> str:
        return f"{self.dataset['name']} · {self.method['name']} · seed {self.seed}"

    @property
    def lacks_validation(self) -> bool:
        if "validation_share" in self.dataset:
            return not self.dataset["validation_share"]
        return not self.build("dataset").validation_share  # a user's own class, with a default of its own

    def key(self, data_hash: str) -> str:
        """Names a job by its data and by the settings that affect its results."""
        return _digest(asdict(self), data_hash)

    def build(self, group: Literal["dataset", "method"]) -> Any:
        node = getattr(self, group)
        return instantiate({key: value for key, value in node.items() if key not in _DESCRIPTIVE[group]}, group)

    def recipes(self, group: Literal["callbacks", "logger"]) -> list[Any]:
        nodes = getattr(self, group) or {}
        return [instantiate(node | {"_partial_": True}, f"{group}.{name}") for name, node in nodes.items()]


def _refuse_misfits(cfg: DictConfig) -> None:
    """Refuse options that do not belong in a job, or do not go together."""
    for key in sweep_options():
        if key in cfg and key != "dry_run":
            raise CandorError(belongs_to_sweep(key))
    if any(key in CHECKPOINT_OPTIONS for key in (*cfg, *(cfg.get("trainer") or ()))):
        raise CandorError(HOW_TO_RESUME)
    if "method" not in cfg:
        raise refusal("This data set recommends no method. Name one with +`method=NAME`.")
    if OmegaConf.is_missing(cfg.dataset, "path"):
        raise refusal("Name your file with `dataset.path=FILE`.")
    if (task := cfg.dataset.task) != cfg.method.task:
        raise CandorError(
            f"The method {cfg.method.name} does not fit {cfg.dataset.name}, whose task is {task}. "
            f"Choose from: {', '.join(choices('method', task))}."
        )
    if cfg.get("probe") == "shift" and task != "links":
        template = "`probe=shift` needs a graph, and {name} is a table. Remove that option."
        raise refusal(template, name=cfg.dataset.name)
    for key in _INSTEAD.keys() & cfg.dataset.keys():
        raise CandorError(f"dataset.{key} has no effect on a job. Use {_INSTEAD[key]}.")


def _named_nodes(group: str, given: Any) -> dict[str, Any] | None:
    """The group's configs by name, less those set to null. None if there are none, to stay out of a job's hash."""
    if isinstance(given, list):
        given = dict(zip(map(str, range(len(given))), given, strict=True))
    if not isinstance(given or {}, dict) or "_target_" in (given or {}):
        given = {group: given}
    nodes = {str(name): node for name, node in (given or {}).items() if node is not None}
    for name, node in nodes.items():
        if not isinstance(node, dict) or "_target_" not in node:
            remedy = f"{group}.{name} names no class or function. Write '+{group}.{name}={{_target_:mine.Mine}}'"
            if group == "metrics":
                raise CandorError(f"{remedy}.")
            raise CandorError(f"{remedy}, or choose a shipped one with {group}=NAME. {suggest(name, choices(group))}")
    return nodes or None


def checked_metrics(given: Any) -> dict[str, Any] | None:
    if given and (not isinstance(given, dict) or "_target_" in given):
        raise CandorError("Each metric needs a name. Write '+metrics.top3={_target_:mine.top3}'.")
    nodes = _named_nodes("metrics", given)
    for name, node in (nodes or {}).items():
        if not name.isidentifier() or name == "loss" or any(name in taken for taken in BUILT_IN.values()):
            raise CandorError(f"metrics.{name} needs a name of letters, digits and _ that is not one of Candor's own.")
        if node.get("task") not in (None, *BUILT_IN) or not isinstance(node.get("higher_is_better", True), bool):
            raise CandorError(
                f"In metrics.{name}, task is {' or '.join(BUILT_IN)}, and higher_is_better true or false."
            )
    return nodes


def shapes_a_result(key: str) -> bool:
    """Whether that option can change a job's figures, and is not already part of its label."""
    group, _, inner = key.partition(".")
    if key in ("dataset", "method", "seed", "save_model") or inner in ("name", "path", *_NO_EFFECT - {"trainer"}):
        return False
    return group == "trainer" or group not in _NO_EFFECT | _NO_EFFECT_AT_THE_TOP


def targets(node: Any) -> list[str]:
    """Every `_target_` in a plain config."""
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    own = [node["_target_"]] if isinstance(node, dict) and "_target_" in node else []
    return own + [target for child in children for target in targets(child)]


def fit_key(config: dict[str, Any], data_hash: str) -> str:
    """Names the fitted model, whatever is done with it afterwards."""
    return _digest(fit_settings(config), data_hash)


def fit_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The part of a job's config that decides its fitted model."""
    dataset = {name: value for name, value in config["dataset"].items() if name != "hard_negatives"}
    return _relevant(
        {name: config.get(name) for name in ("method", "seed", "threads", "callbacks", "trainer")}
        | {"dataset": dataset}
    )


def _relevant(config: dict[str, Any]) -> dict[str, Any]:
    def without(ignored: set[str], options: dict[str, Any]) -> dict[str, Any]:
        # Leaving out what is unset keeps names stable when a later version adds an option.
        return {name: value for name, value in options.items() if name not in ignored and value is not None}

    if config["dataset"].get("empty_sets", "") is None:  # the default used to be spelled out
        config = config | {"dataset": config["dataset"] | {"empty_sets": "error"}}
    if config["dataset"].get("finetune"):  # it takes the job's trainer, if the method has none
        config = config | {"method": {"trainer": config["trainer"]} | config["method"]}
    top = without(_NO_EFFECT | _NO_EFFECT_AT_THE_TOP, config)
    parts = {"dataset": without(_NO_EFFECT, config["dataset"]), "method": as_first_released(config["method"])}
    return stable_targets(top | parts)


def _digest(config: dict[str, Any], data_hash: str) -> str:
    return hashlib.sha256(json.dumps([_relevant(config), data_hash], sort_keys=True).encode()).hexdigest()[:12]
