"""The Trainer arguments of one stage of a fit, with its own callbacks, loggers and profiler."""

import copy
import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer, profilers
from pytorch_lightning.loggers import CSVLogger, Logger
from pytorch_lightning.plugins.environments import ClusterEnvironment, LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy, SingleDeviceStrategy, StrategyRegistry

from candor.contracts import FitContext
from candor.devices import process_count
from candor.errors import CandorError, Notice, refusal, suggest
from candor.options import as_list
from candor.runtime.recipes import Recipe

_DEFAULTS = {
    "accelerator": "cpu",
    "devices": 1,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
    "inference_mode": False,  # tensors cached during validation may be used in training too
}
_ADD_A_LOGGER = Notice("Add `logger=csv` or `logger=tensorboard`.", python='Give the method trainer={"logger": ...}.')
_PROFILERS = {
    "simple": profilers.SimpleProfiler,
    "advanced": profilers.AdvancedProfiler,
    "pytorch": profilers.PyTorchProfiler,
}


def stage_options(given: Mapping[str, Any], context: FitContext) -> dict[str, Any]:
    """`given` are a method's `trainer` options, which all its fits and stages share."""
    _check_names(given)
    _check_strategy(given)
    options: dict[str, Any] = _DEFAULTS | {"default_root_dir": context.logs} | dict(given)
    folder = Path(options["default_root_dir"] or context.logs, *re.sub(r"[^\w./]+", "_", context.stage).split("/"))
    plugins, callbacks, loggers = (as_list(options.get(name) or None) for name in ("plugins", "callbacks", "logger"))
    if not any(isinstance(plugin, ClusterEnvironment) for plugin in plugins):
        plugins.append(LightningEnvironment())  # a Slurm job is one fit's host, not its cluster
    every, epochs = options.get("check_val_every_n_epoch"), options.get("max_epochs")
    if isinstance(every, int) and isinstance(epochs, int) and 0 < epochs < every:
        options["check_val_every_n_epoch"] = epochs  # so that a short fit validates at all
    return options | {
        "default_root_dir": folder,
        "callbacks": [_callback(each) for each in (*callbacks, *context.callbacks)],
        "logger": [_logger(each, folder) for each in (*loggers, *context.loggers)] or False,
        "profiler": _profiler(options.get("profiler"), folder),
        "plugins": plugins,
    }


def _check_names(given: Mapping[str, Any]) -> None:
    known = set(inspect.signature(Trainer).parameters) - {"enable_checkpointing"}
    for name in given.keys() - known:
        remedy = suggest(name, sorted(known), most=50)
        if name == "enable_checkpointing":
            remedy = Notice("Use `callbacks=checkpoint`.", python="Add a ModelCheckpoint to its callbacks.")
        in_python = 'There is no option trainer["{name}"]. {remedy}'
        raise refusal("There is no option trainer.{name}. {remedy}", python=in_python, name=name, remedy=remedy)


def _check_strategy(given: Mapping[str, Any]) -> None:
    strategy = given.get("strategy", "auto")
    is_single = strategy == "single_device" or isinstance(strategy, SingleDeviceStrategy)
    if not (strategy == "auto" or is_ddp(strategy) or (is_single and process_count(given) == 1)):
        name = strategy if isinstance(strategy, str) else type(strategy).__name__
        raise refusal("A fit cannot use the strategy {name}. Set `trainer.strategy=ddp`.", name=name)
    if given.get("num_nodes", 1) != 1:
        raise refusal("A fit uses the devices of one machine. Leave out `trainer.num_nodes`.")


def is_ddp(strategy: Any) -> bool:
    """Any of DDP's names or objects. They differ in how they start processes, which `train` does itself."""
    if isinstance(strategy, str):
        return strategy.startswith("ddp") and strategy in StrategyRegistry
    return type(strategy) is DDPStrategy


def _callback(given: Any) -> Callback:
    """An instance with state is copied, or one stage's early stopping would end the next. Any other is shared."""
    if isinstance(given, Callback):
        return given if type(given).state_dict is Callback.state_dict else copy.deepcopy(given)
    if not callable(given) or not isinstance(built := given(), Callback):
        raise CandorError(f"{given!r} does not give a callback. Subclass pytorch_lightning.Callback.")
    return built


def _logger(given: Any, folder: Path) -> Logger:
    if isinstance(given, Logger):
        return copy.deepcopy(given)
    if given is True:
        return CSVLogger(folder, name="")
    if not callable(given):
        raise refusal("{given} is no logger. {remedy}", given=repr(given), remedy=_ADD_A_LOGGER)
    try:
        return Recipe.of(given).offered(save_dir=str(folder))()
    except ModuleNotFoundError as error:
        if "tensorboard" not in str(error):
            raise CandorError(f"The logger lacks a package: {error}") from error
        raise CandorError("TensorBoard needs an extra. In Candor's folder: pip install '.[tensorboard]'") from error


def _profiler(given: Any, folder: Path) -> Any:
    """Without a file's name, its report would go to Lightning's own log, which a fit keeps quiet."""
    profiler = _PROFILERS[given]() if isinstance(given, str) and given in _PROFILERS else copy.deepcopy(given)
    if isinstance(profiler, profilers.Profiler):
        profiler.dirpath, profiler.filename = profiler.dirpath or folder, profiler.filename or "profile"
    return profiler
