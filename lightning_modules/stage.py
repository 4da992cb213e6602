"""One call of `trainer.fit` in one process, with Candor's messages in place of Lightning's."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytorch_lightning import LightningDataModule, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from candor.errors import CandorError

# Lightning's warnings about what is meant to be so. Any other reaches the user.
_SILENCED = (
    r".*does not have many workers",  # batches are cut from tensors in memory
    r"The number of training batches .* is smaller than the logging interval",  # we log once an epoch
    r"Total length of `RowBatches` across ranks is zero",  # no validation share
    r"GPU available but not used",  # trainer.accelerator says so
    r"The `srun` command is available",
    r"Checkpoint directory .* exists and is not empty",  # a job that resumes or runs again
    r"You're resuming from a checkpoint that ended before the epoch ended",  # Resume saves as the epoch ends
    r"Grad strides do not match bucket view strides",  # DDP's, about the first layer for pictures with one channel
    r".*isinstance\(treespec, LeafSpec\)",  # torch's, about Lightning's own code
)


@dataclass(frozen=True, kw_only=True)
class Stage:
    module: LightningModule
    datamodule: LightningDataModule
    arguments: dict[str, Any]  # of the Trainer
    given: Mapping[str, Any]  # the user's part of them, for messages
    checkpoint: Path | None  # to resume from

    def trainer(self, **changes: Any) -> Trainer:
        arguments = self.arguments | changes
        has_checkpoints = any(isinstance(callback, Checkpoint) for callback in arguments["callbacks"])
        try:
            with _quiet():
                return Trainer(**arguments, enable_checkpointing=has_checkpoints)
        except (MisconfigurationException, TypeError, ValueError, RuntimeError, ModuleNotFoundError) as error:
            raise CandorError(f"Lightning refuses the trainer options {dict(self.given)}: {error}") from error

    def fit(self, trainer: Trainer) -> None:
        with _quiet(), _interruptible():
            try:
                trainer.fit(self.module, datamodule=self.datamodule, ckpt_path=self.checkpoint, weights_only=True)
            except (MisconfigurationException, RuntimeError) as error:
                if isinstance(error, RuntimeError) and not str(error).startswith("Early stopping conditioned on"):
                    raise
                raise CandorError(f"Lightning refuses this fit: {error}") from error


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
