"""Runs one stage of a fit in a Lightning Trainer."""

import pickle
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningDataModule, LightningModule, Trainer
from pytorch_lightning.callbacks import LearningRateMonitor, Timer
from pytorch_lightning.loggers.logger import DummyLogger

from candor.contracts import OUT_OF_TIME, FitContext
from candor.devices import process_count
from candor.errors import refusal
from candor.lightning_modules.callbacks import Curve, NeedsValidation, Resume
from candor.lightning_modules.ddp import fit_in_processes
from candor.lightning_modules.module import NetworkModule
from candor.lightning_modules.stage import Stage
from candor.lightning_modules.stage_options import is_ddp, stage_options

__all__ = ["train"]


def train(
    module: LightningModule,
    datamodule: LightningDataModule,
    *,
    options: Mapping[str, Any],
    context: FitContext,
    callbacks: Sequence[Callback] = (),
) -> None:
    """Run `trainer.fit(module, datamodule=datamodule)` as one stage of a method's fit.

    The stage gets the user's callbacks and loggers, reports its curve, and resumes if it was interrupted.
    On several devices, other processes train copies of the module and the data module for the length of the call.

    Args:
        module: Its training step returns the loss.
        datamodule: Holds only what the fit may see.
        options: Arguments of the Trainer.
        context: As the method was given it, or from its `within`.
        callbacks: The method's own.
    """
    arguments = stage_options(options, context)
    if isinstance(module, NetworkModule):
        module.logs_underscored_names = False
        if not module.is_distributable and arguments["devices"] == "auto":
            arguments["devices"] = 1
        if module.only_logs is not None:
            arguments["callbacks"] = [c for c in arguments["callbacks"] if _monitor(c) in ("", *module.only_logs)]
    arguments["callbacks"] = [*callbacks, *arguments["callbacks"], Curve(context)]
    _serve_watchers(arguments, module)
    checkpoint = None
    if context.checkpoints is not None:
        path = context.checkpoints / (re.sub(r"\W+", "_", f"fit {context.stage}") + ".ckpt")
        arguments["callbacks"].append(Resume(path, every_seconds=context.checkpoint_seconds))
        checkpoint = path if _can_resume_from(path) else None
    if (count := process_count(arguments)) == 1 and is_ddp(arguments.get("strategy")):
        del arguments["strategy"]  # it would have nothing to share
    stage = Stage(module=module, datamodule=datamodule, arguments=arguments, given=options, checkpoint=checkpoint)
    if count > 1:
        trainer = fit_in_processes(stage, count=count, seed=context.seed)
    else:
        stage.fit(trainer := stage.trainer())
    if trainer.global_step == 0:
        raise refusal("The fit took no step. Raise `trainer.max_epochs`.")
    if _ran_out_of_time(trainer):
        context.notes.setdefault(OUT_OF_TIME, {})[context.stage] = trainer.current_epoch


def _ran_out_of_time(trainer: Trainer) -> bool:
    timers = (callback for callback in trainer.callbacks if isinstance(callback, Timer))  # type: ignore[attr-defined]
    is_late = any(left is not None and left <= 0 for left in map(Timer.time_remaining, timers))
    return is_late and trainer.should_stop


def _monitor(watcher: Any) -> str:
    return name if isinstance(name := getattr(watcher, "monitor", None), str) else ""


def _serve_watchers(arguments: dict[str, Any], module: LightningModule) -> None:
    if not arguments["logger"] and any(isinstance(each, LearningRateMonitor) for each in arguments["callbacks"]):
        arguments["logger"] = DummyLogger()  # it insists on one, although the curve gets its rates anyway
    watched = map(_monitor, (*arguments["callbacks"], getattr(module, "optimizer", None)))
    if (name := next((name for name in watched if name.startswith("val")), None)) is not None:
        arguments["callbacks"].insert(0, NeedsValidation(name))


def _can_resume_from(path: Path) -> bool:
    """A checkpoint that is damaged, or that holds a callback's own objects, only costs its progress."""
    try:
        return zipfile.is_zipfile(path) and bool(torch.load(path, map_location="meta", weights_only=True))
    except (pickle.UnpicklingError, RuntimeError):
        return False
