"""The LightningModule of every deep partial-label method."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from candor.datamodules.partial_labels.batches import RowBatch, RowBatches
from candor.datamodules.partial_labels.datamodule import PartialLabelDataModule
from candor.errors import CandorError
from candor.evaluation.partial_labels import approximated_accuracy, covering_rate
from candor.lightning_modules.distributed import share_row_state
from candor.lightning_modules.module import NetworkModule
from candor.lightning_modules.optimisation import Optimizer, planned_epochs
from candor.lightning_modules.partial_labels.losses import CandidateLoss, PlainLoss, deep_naive_loss
from candor.lightning_modules.plain_losses import FunctionLoss
from candor.runtime.recipes import Rebuildable, is_module

__all__ = ["PartialLabelModule"]


class PartialLabelModule(NetworkModule):
    """Trains a network on candidate sets. No metric that it logs needs a true label.

    It logs `train/loss`, and under `val/` or `test/`: `cc_risk`, `covering_rate`, `approximated_accuracy`, and `loss`,
    which is the CC risk whatever the training loss. `predict` gives probabilities (b, K).

    Args:
        network: Maps features (b, d) to scores (b, K).
        loss: A `CandidateLoss`, or any module or function of scores (b, K) and candidate sets (b, K).
        optimizer: The optimiser of the network and the loss.
        augmentation: Changes a training batch's features at random, wherever the loss asks for a view of them.
    """

    precisions = (*NetworkModule.precisions, "64-true")
    is_distributable = True

    def __init__(self, *, network: nn.Module, loss: Any, optimizer: Optimizer, augmentation: Any = None) -> None:
        super().__init__()
        self.network = network
        self.loss: CandidateLoss = (
            loss if hasattr(loss, "after_step") else PlainLoss(loss if is_module(loss) else FunctionLoss(loss))
        )
        self.optimizer = Optimizer.of(optimizer)
        self._started_on: Tensor | None = None
        if augmentation is not None:
            self.loss.augmentation = copy.deepcopy(augmentation)

    def arguments(self) -> dict[str, Any]:
        arguments = {"network": self.network, "loss": self.loss, "optimizer": self.optimizer}
        augmentation = getattr(self.loss, "augmentation", None)
        return arguments | ({"augmentation": augmentation} if isinstance(augmentation, Rebuildable) else {})

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == "fit" and self.trainer.world_size > 1:  # DDP must see the weights that `start` adds
            self.trainer.strategy.model_to_device()
            self._start_loss_once()

    def forward(self, features: Tensor) -> Tensor:
        return self.network(features)

    def training_step(self, batch: RowBatch) -> Tensor:
        return self.loss.of(self.network, _row_batch(batch))

    def on_train_batch_end(self, outputs: Any, batch: RowBatch, batch_idx: int) -> None:
        super().on_train_batch_end(outputs, batch, batch_idx)
        with torch.no_grad():
            self.loss.after_step(self.network, _row_batch(batch))
            if self._started_on is not None and self.trainer.world_size > 1:
                share_row_state(self.loss, _row_batch(batch).positions, rows=len(self._started_on))

    def on_train_epoch_end(self) -> None:
        super().on_train_epoch_end()
        self.loss.after_epoch(self.current_epoch + 1, planned_epochs(self.trainer))

    def validation_step(self, batch: RowBatch) -> None:
        self._measure(_row_batch(batch), "val")

    def test_step(self, batch: RowBatch) -> None:
        self._measure(_row_batch(batch), "test")

    def predict_step(self, batch: RowBatch | Tensor) -> Tensor:
        return self.network(batch if isinstance(batch, Tensor) else batch[0]).float().softmax(dim=1)

    def configure_optimizers(self) -> Any:
        # Here, since the loader is at hand and the optimiser has yet to see the weights that `start` adds.
        self._start_loss_once()
        return self.optimizer.for_trainer(self.trainer, self.network, loss=self.loss)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        if self._started_on is not None:
            checkpoint["candidates"] = self._started_on

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        if self._started_on is None and "candidates" in checkpoint:
            self._start_loss(checkpoint["candidates"])

    def _start_loss_once(self) -> None:
        if self._started_on is None and type(self.loss).start is not CandidateLoss.start:
            self._start_loss(self._training_sets())

    def _start_loss(self, candidates: Tensor) -> None:
        self._started_on = candidates
        self.loss.start(self.network, candidates.to(self.device))
        self.loss.to(self.device, self.dtype)  # type: ignore[arg-type]

    def _training_sets(self) -> Tensor:
        """(n, K), in the order of the loader's `positions`."""
        self.trainer.fit_loop.setup_data()
        loader: Any = self.trainer.train_dataloader
        datamodule = getattr(self.trainer, "datamodule", None)
        if isinstance(loader, RowBatches):
            return loader.candidates
        if is_stock := isinstance(loader, DataLoader) and bool(loader.batch_size):  # it may sample, or drop a batch
            loader = DataLoader(loader.dataset, batch_size=1024, collate_fn=loader.collate_fn)
        elif isinstance(datamodule, PartialLabelDataModule):  # some wrapper of the data module's own batches
            return torch.tensor(datamodule.data.rows.candidates[datamodule.split(datamodule.fold).train])
        with torch.random.fork_rng(devices=[]):
            candidates, positions = zip(*(_row_batch(batch)[1:] for batch in loader), strict=True)
        seen = None if positions[0] is None else torch.cat(positions)
        if seen is None or not (is_stock or len(seen.unique()) == seen.max() + 1):
            raise CandorError(
                f"{type(self.loss).__name__} keeps state for each row. Let the loader yield features, candidates and "
                "positions, which number its rows from 0."
            )
        sets = candidates[0].new_ones(int(seen.max()) + 1, candidates[0].shape[1])  # a subset skips rows
        sets[seen] = torch.cat(candidates)
        return sets

    def _measure(self, batch: RowBatch, part: str) -> None:
        scores = self.network(batch.features).float()
        risk = deep_naive_loss(scores, batch.candidates)
        arrays = scores.softmax(dim=1).cpu().numpy(), batch.candidates.cpu().numpy()
        metrics = {"covering_rate": covering_rate(*arrays), "approximated_accuracy": approximated_accuracy(*arrays)}
        self.log_metrics(part, {"loss": risk, "cc_risk": risk, **metrics}, size=len(scores))


def _row_batch(batch: Any) -> RowBatch:
    """A stock DataLoader yields a list, which may lack the positions."""
    if isinstance(batch, RowBatch):
        return batch
    features, candidates, *positions = batch
    return RowBatch(features, candidates.bool(), positions[0] if positions else None)  # type: ignore[arg-type]
