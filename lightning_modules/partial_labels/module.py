"""The LightningModule of every deep partial-label method."""

from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from candor.datamodules.partial_labels.batches import RowBatch
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.partial_labels.losses import CandidateLoss, deep_naive_loss


class PartialLabelModule(LightningModule):
    def __init__(self, *, network: nn.Module, loss: CandidateLoss, optimizer: Optimizer) -> None:
        super().__init__()
        self.network = network
        self.loss = loss
        self.optimizer = optimizer

    def forward(self, features: Tensor) -> Tensor:
        return self.network(features)

    def training_step(self, batch: RowBatch) -> Tensor:
        return self.loss.of(self.network, batch)

    def on_train_batch_end(self, outputs: Any, batch: RowBatch, batch_idx: int) -> None:
        with torch.no_grad():
            self.loss.after_step(self.network, batch)

    def on_train_epoch_end(self) -> None:
        self.loss.after_epoch(self.current_epoch + 1, self.trainer.max_epochs or 1)

    def validation_step(self, batch: RowBatch) -> None:
        self._measure(batch, "val")

    def test_step(self, batch: RowBatch) -> None:
        self._measure(batch, "test")

    def _measure(self, batch: RowBatch, part: str) -> None:
        risk = deep_naive_loss(self.network(batch.features), batch.candidates)
        self.log(f"{part}_cc_risk", risk, batch_size=len(batch.features))

    def configure_optimizers(self) -> Any:
        return self.optimizer.for_lightning(self.network, epochs=self.trainer.max_epochs or 1)
