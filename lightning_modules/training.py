"""Runs one stage of a fit in a Lightning Trainer."""

import logging
import pickle
import re
import signal
import threading
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningDataModule, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint, LearningRateMonitor
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from candor.contracts import FitContext
from candor.errors import CandorError, refusal
from candor.lightning_modules.callbacks import Curve, NeedsValidation, Resume
from candor.lightning_modules.module import NetworkModule
from candor.lightning_modules.stage_options import ADD_A_LOGGER, stage_options

__all__ = ["train"]

# Lightning's warnings about what is meant to be so. Any other reaches the user.
_SILENCED = (
    r".*does not have many workers",  # batches are cut from tensors in memory
    r"The number of training batches .* is smaller than the logging interval",  # we log once an epoch
    r"Total length of `RowBatches` across ranks is zero",  # no validation share
    r"GPU available but not used",  # trainer.accelerator says so
    r"The `srun` command is available",
    r"Checkpoint directory .* exists and is not empty",  # a job that resumes or runs again
    r"You're resuming from a checkpoint that ended before the epoch ended",  # Resume saves as the epoch ends
    r".*isinstance\(treespec, LeafSpec\)",  # torch's, about Lightning's own code
)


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
        if module.only_logs is not None:
            arguments["callbacks"] = [c for c in arguments["callbacks"] if _monitor(c) in ("", *module.only_logs)]
    arguments["callbacks"] = [*callbacks, *arguments["callbacks"], Curve(context)]
    _check_watchers(arguments, module)
    checkpoint = None
    if context.checkpoints is not None:
        path = context.checkpoints / (re.sub(r"\W+", "_", f"fit {context.stage}") + ".ckpt")
        arguments["callbacks"].append(Resume(path, every_seconds=context.checkpoint_seconds))
        checkpoint = path if _can_resume_from(path) else None
    with _quiet(), _interruptible():
        trainer = _trainer(arguments, given=options)
        try:
            trainer.fit(module, datamodule=datamodule, ckpt_path=checkpoint, weights_only=True)
        except (MisconfigurationException, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not str(error).startswith("Early stopping conditioned on"):
                raise
            raise CandorError(f"Lightning refuses this fit: {error}") from error
    if trainer.global_step == 0:
        raise refusal("The fit took no step. Raise `trainer.max_epochs`.")


def _monitor(watcher: Any) -> str:
    return name if isinstance(name := getattr(watcher, "monitor", None), str) else ""


def _check_watchers(arguments: dict[str, Any], module: LightningModule) -> None:
    if not arguments["logger"] and any(isinstance(each, LearningRateMonitor) for each in arguments["callbacks"]):
        raise refusal("The rate monitor needs a logger to write to. {remedy}", remedy=ADD_A_LOGGER)
    watched = map(_monitor, (*arguments["callbacks"], getattr(module, "optimizer", None)))
    if (name := next((name for name in watched if name.startswith("val")), None)) is not None:
        arguments["callbacks"].insert(0, NeedsValidation(name))


def _can_resume_from(path: Path) -> bool:
    """A checkpoint that is damaged, or that holds a callback's own objects, only costs its progress."""
    try:
        return zipfile.is_zipfile(path) and bool(torch.load(path, map_location="meta", weights_only=True))
    except (pickle.UnpicklingError, RuntimeError):
        return False


def _trainer(arguments: dict[str, Any], *, given: Mapping[str, Any]) -> Trainer:
    try:
        trainer = Trainer(
            **arguments, enable_checkpointing=any(isinstance(c, Checkpoint) for c in arguments["callbacks"])
        )
    except (MisconfigurationException, TypeError, ValueError, RuntimeError, ModuleNotFoundError) as error:
        raise CandorError(f"Lightning refuses the trainer options {dict(given)}: {error}") from error
    if trainer.num_devices > 1:
        raise refusal("A fit uses one device. Set `trainer.devices=1`, and run folds or jobs side by side.")
    return trainer


@contextmanager
def _quiet() -> Iterator[None]:
    """Without Lightning's messages about the hardware, which every stage would repeat."""
    with ExitStack() as undo:
        for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(max(logger.level, logging.WARNING))
        undo.enter_context(warnings.catch_warnings())
        for message in _SILENCED:
            warnings.filterwarnings("ignore", message)
        yield


@contextmanager
def _interruptible() -> Iterator[None]:
    """Lightning answers SIGTERM by exiting with status 0, and ignores Ctrl-C from the first one on."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except SystemExit as stop:
        raise KeyboardInterrupt from stop
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in handlers.items():
                if handler is not None:
                    signal.signal(number, handler)
