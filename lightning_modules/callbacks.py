"""Callbacks around a fit: its training curve, its best epoch, and the checkpoint that lets it resume."""

import copy
import math
import re
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from torch import Tensor

from candor.contracts import Epoch, FitContext
from candor.errors import CandorError, refusal, suggest
from candor.runtime.files import writing

__all__ = ["KeepBest"]


class Curve(Checkpoint):
    """Reports each epoch's mean loss and whatever else was logged, under the names that curves.json has for them.

    It saves nothing. Lightning calls a `Checkpoint` last, when the module and the other callbacks have logged.
    """

    def __init__(self, context: FitContext) -> None:
        self.context = context
        self.points: list[dict[str, float]] = []
        self._losses: list[Tensor] = []
        self._validation: dict[str, float] = {}
        self._training_names: set[str] = set()
        self._validation_names: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return Curve, (FitContext(),)  # the copy in another of the fit's processes reports to nobody

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        for number, metrics in enumerate(self.points, start=1):  # those of the run being resumed
            self._report(trainer, number, metrics)

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any) -> None:
        self._losses.append(outputs["loss"])

    def on_validation_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._training_names = trainer.callback_metrics.keys() - self._validation_names

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        logged = {name: value for name, value in trainer.callback_metrics.items() if name not in self._training_names}
        self._validation_names = set(logged)
        if not trainer.sanity_checking:
            self._validation = {f"val_{name}": value for name, value in _plain(logged, "val").items()}

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        loss = float(trainer.strategy.reduce(torch.stack(self._losses).mean())) * trainer.accumulate_grad_batches
        if not math.isfinite(loss):
            problem = (
                "The training loss became {loss} in epoch {epoch}. Lower `method.optimizer.lr`, or scale features "
                "that are very large."
            )
            raise refusal(problem, loss=loss, epoch=trainer.current_epoch + 1)
        logged = {name: value for name, value in trainer.callback_metrics.items() if name not in self._validation_names}
        self.points.append(_plain(logged, "train") | {"loss": loss} | self._validation)
        self._losses, self._validation = [], {}
        self._report(trainer, len(self.points), self.points[-1])

    def state_dict(self) -> dict[str, Any]:
        return {"points": self.points}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.points = state_dict["points"]

    def _report(self, trainer: Trainer, number: int, metrics: dict[str, float]) -> None:
        self.context.on_epoch(Epoch(self.context.stage, number, max(trainer.max_epochs or 0, number), metrics))


def _plain(logged: dict[str, Tensor], part: str) -> dict[str, float]:
    """The values that JSON can hold, by names without slashes and without the prefix `part`."""
    values = {re.sub(f"^{part}[/_]", "", name).replace("/", "_"): float(value) for name, value in logged.items()}
    return {name: value for name, value in values.items() if math.isfinite(value)}


class KeepBest(Callback):
    """Ends a fit on the weights of its best epoch. Lightning's own callbacks need files for that.

    Args:
        metric: A validation metric, such as `val/loss`.
        patience: Stop that many epochs after the best one.
        mode: Whether its highest or its lowest value is the best.
    """

    def __init__(self, metric: str, *, patience: int | None = None, mode: Literal["max", "min"] = "max") -> None:
        self.metric = self.monitor = metric
        self.patience = patience
        self.mode = mode
        self.best: dict[str, Any] = {}

    @property
    def state_key(self) -> str:
        return f"KeepBest({self.metric}, {self.patience})"  # a method may have one, and the user another

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        if self.metric not in (logged := trainer.callback_metrics):
            raise CandorError(f"There is no metric {self.metric} to keep the best of. {suggest(self.metric, logged)}")
        # Rank 0 decides, in case the metric differs between processes.
        value = trainer.strategy.broadcast(float(logged[self.metric])) * (1 if self.mode == "max" else -1)
        # A tie goes to the later epoch: a few validation pairs are ranked perfectly long before a fit is good.
        if value >= self.best.get("value", -math.inf):
            weights = {
                name: state.clone() if isinstance(state, Tensor) else copy.deepcopy(state)  # a module's extra state
                for name, state in pl_module.state_dict().items()
            }
            self.best = {"value": value, "epoch": trainer.current_epoch + 1, "weights": weights}
        elif self.patience is not None and trainer.current_epoch + 1 - self.best.get("epoch", 0) >= self.patience:
            trainer.should_stop = True

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.best:
            pl_module.load_state_dict(self.best["weights"])

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict


class NeedsValidation(Callback):
    """Refuses to start a fit that watches a validation metric and has nothing to validate on."""

    def __init__(self, metric: str) -> None:
        self.metric = metric

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.fit_loop.epoch_loop.val_loop.setup_data()
        if not any(trainer.num_val_batches):
            problem = "Watching {metric} needs validation rows. Set `dataset.validation_share=0.1`."
            raise refusal(problem, metric=self.metric)


class Resume(Checkpoint):
    """Saves the fit between epochs, with the random state, so that a resumed fit ends on the same weights."""

    def __init__(self, path: Path, *, every_seconds: float) -> None:
        self.path = path
        self.every_seconds = every_seconds
        self._saved_at = time.monotonic()
        self._random_state: dict[str, Any] | None = None

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._random_state is not None and trainer.is_global_zero:  # other ranks are seeded for each epoch
            torch.set_rng_state(self._random_state["cpu"])
            if self._random_state["cuda"]:
                torch.cuda.set_rng_state_all(self._random_state["cuda"])
            self._random_state = None

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Resumed after its end, a fit would skip the callbacks or forget an early stop, so its last epoch is redone.
        is_last = trainer.current_epoch + 1 == trainer.max_epochs or trainer.global_step == trainer.max_steps
        is_due = trainer.strategy.broadcast(time.monotonic() - self._saved_at >= self.every_seconds)
        if is_due and not (is_last or trainer.should_stop):
            # Every process has to take part, and Lightning lets rank 0 write.
            with writing(self.path) if trainer.is_global_zero else nullcontext(self.path) as temporary:
                trainer.save_checkpoint(temporary, weights_only=False)
            self._saved_at = time.monotonic()

    def state_dict(self) -> dict[str, Any]:
        cuda = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
        return {"cpu": torch.get_rng_state(), "cuda": cuda}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._random_state = state_dict
