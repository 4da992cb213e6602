"""The LightningModule of every neural link method."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from candor.datamodules.links.batches import PairBatch
from candor.evaluation.links import aupr, hits_at, nll
from candor.evaluation.uncertainty import PairScores, Rule, combine_passes
from candor.graphs.tensors import GraphTensors, two_node_example
from candor.lightning_modules.module import NetworkModule
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.plain_losses import FunctionLoss
from candor.networks.inference import passes
from candor.runtime.recipes import is_module

__all__ = ["LinkModule"]


class LinkModule(NetworkModule):
    """Trains a network to tell links from other pairs. The `Anchoring` callback turns it into E-ΔUQ.

    It logs `train/loss`, and under `val/` or `test/`: `aupr`, `hits_at_100`, `nll`, and `loss`, which is the NLL
    whatever the training loss. `predict` gives probabilities (b,), before any calibration.

    Args:
        network: Maps `GraphTensors` and pairs (b, 2) to logits (b,).
        in_features: f, the number of node features, or of nodes in a graph without features.
        optimizer: For the weights of the network and the loss.
        rule: How the passes of an anchored network become one probability.
        loss: A module or function of logits (b,) and labels (b,). Binary cross-entropy by default.
    """

    def __init__(
        self,
        *,
        network: nn.Module,
        in_features: int,
        optimizer: Optimizer,
        rule: Rule = "mean",
        loss: Any = binary_cross_entropy_with_logits,
    ) -> None:
        super().__init__()
        self.network = network
        self.in_features = in_features
        self.optimizer = Optimizer.of(optimizer)
        self.rule = rule
        self.loss: nn.Module = loss if is_module(loss) else FunctionLoss(loss)
        self.example_input_array = two_node_example(in_features)
        self._scored: list[tuple[np.ndarray, np.ndarray]] = []

    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("network", "in_features", "optimizer", "rule", "loss")}

    def forward(self, graph: GraphTensors, pairs: Tensor) -> Tensor:
        return self.network(graph, pairs)

    def scores(self, graph: GraphTensors, pairs: Tensor) -> PairScores:
        """The combined logit of each pair, with μ and σ over the anchors."""
        return combine_passes(passes(self.network, graph, pairs).cpu().double().numpy(), self.rule)

    def training_step(self, batch: PairBatch) -> Tensor:
        return self.loss(self.network(batch.graph, batch.pairs) + batch.offsets, batch.labels)

    def validation_step(self, batch: PairBatch) -> None:
        self._scored.append((self.scores(batch.graph, batch.pairs).logit, batch.labels.cpu().numpy()))

    def test_step(self, batch: PairBatch) -> None:
        self.validation_step(batch)

    def on_validation_epoch_end(self) -> None:
        self._measure("val")

    def on_test_epoch_end(self) -> None:
        self._measure("test")

    def predict_step(self, batch: PairBatch) -> Tensor:
        return torch.from_numpy(self.scores(batch.graph, batch.pairs).probability)

    def configure_optimizers(self) -> Any:
        return self.optimizer.for_trainer(self.trainer, self.network, loss=self.loss)

    def _measure(self, part: str) -> None:
        """Once over all batches: a mean of their AUPRs would be another number."""
        scored, self._scored = self._scored, []
        if scored:
            logits, labels = map(np.concatenate, zip(*scored, strict=True))
            negatives, loss = logits[labels == 0], nll(logits, labels)
            hits = hits_at(min(100, len(negatives)), logits[labels == 1], negatives) if len(negatives) else None
            metrics = {"loss": loss, "aupr": aupr(logits, labels), "nll": loss, "hits_at_100": hits or 0.0}
            self.log_metrics(part, metrics, size=len(labels))
