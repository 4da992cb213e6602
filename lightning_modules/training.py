"""Runs one stage of a fit in a Lightning Trainer."""

import inspect
import logging
import re
import signal
import threading
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from candor.contracts import FitContext
from candor.errors import CandorError, suggest
from candor.lightning_modules.callbacks import Curve, Resume

_DEFAULTS = {
    "accelerator": "cpu",
    "devices": 1,
    "logger": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
    "inference_mode": False,  # tensors cached during validation are used in training too
}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch inside the block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)):
        torch.manual_seed(seed)
        yield


def train(
    module: LightningModule,
    batches: Iterable[Any],
    validation: Iterable[Any] | None = None,
    *,
    options: Mapping[str, Any],
    context: FitContext,
    callbacks: Sequence[Callback] = (),
) -> None:
    """Fit `module`, from this stage's checkpoint if there is one. `options` are Trainer arguments."""
    callbacks = [*callbacks, Curve(context)]
    checkpoint = None
    if context.checkpoints is not None:
        path = context.checkpoints / (re.sub(r"\W+", "_", f"fit {context.stage}") + ".ckpt")
        callbacks.append(Resume(path, every_seconds=context.checkpoint_seconds))
        checkpoint = path if zipfile.is_zipfile(path) else None  # a damaged one only costs its progress
    with _quiet(), _interruptible():
        trainer = _trainer({"limit_val_batches": 0} | dict(options) if validation is None else options, callbacks)
        trainer.fit(module, batches, validation, ckpt_path=checkpoint, weights_only=True)
    if trainer.global_step == 0:
        raise CandorError("The fit took no step. Raise trainer.max_epochs.")


def _trainer(options: Mapping[str, Any], callbacks: list[Callback]) -> Trainer:
    known = set(inspect.signature(Trainer).parameters) - {"callbacks", "plugins", "enable_checkpointing"}
    for name in options.keys() - known:
        raise CandorError(f"There is no option trainer.{name}. {suggest(name, sorted(known), most=50)}")
    try:
        trainer = Trainer(
            **{**_DEFAULTS, **options},
            callbacks=callbacks,
            enable_checkpointing=any(isinstance(callback, Resume) for callback in callbacks),
            plugins=[LightningEnvironment()],  # a Slurm job is one fit's host, not its cluster
        )
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise CandorError(f"Lightning refuses the trainer options {dict(options)}: {error}") from error
    if trainer.num_devices > 1:
        raise CandorError("A fit uses one device. Set trainer.devices=1, and run folds or jobs side by side.")
    return trainer


@contextmanager
def _quiet() -> Iterator[None]:
    loggers = {logging.getLogger(name): 0 for name in ("pytorch_lightning", "lightning_fabric")}
    for logger in loggers:
        loggers[logger] = logger.level
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)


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
