"""The LightningModule of every deep partial-label method."""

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
        return self.loss(self.network(batch.features), batch)

    def validation_step(self, batch: RowBatch) -> None:
        risk = deep_naive_loss(self.network(batch.features), batch.candidates)
        self.log("val_cc_risk", risk, batch_size=len(batch.features))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimizer.build(self.network)
