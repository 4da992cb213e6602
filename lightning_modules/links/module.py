"""The LightningModule of every neural link method."""

from typing import Any

import torch
from pytorch_lightning import LightningModule
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from candor.datamodules.links.batches import PairBatch
from candor.datamodules.links.graph import Graph
from candor.datamodules.links.tensors import GraphTensors
from candor.evaluation.links import aupr, hits_at, nll
from candor.evaluation.uncertainty import Rule, combine_passes
from candor.lightning_modules.anchoring import passes
from candor.lightning_modules.optimisation import Optimizer


def two_node_example(in_features: int) -> tuple[GraphTensors, Tensor]:
    """The smallest input of a link network."""
    graph = Graph.from_pairs([(0, 1)], num_nodes=2, features=sparse.eye_array(2, in_features))
    return GraphTensors.of(graph), torch.tensor([[0, 1]])


class LinkModule(LightningModule):
    """Trains any `network(graph, pairs) -> logits`. The `Anchoring` callback turns it into E-ΔUQ."""

    def __init__(self, *, network: nn.Module, in_features: int, optimizer: Optimizer, rule: Rule = "mean") -> None:
        super().__init__()
        self.network = network
        self.optimizer = optimizer
        self.rule = rule
        self.example_input_array = two_node_example(in_features)

    def forward(self, graph: GraphTensors, pairs: Tensor) -> Tensor:
        return self.network(graph, pairs)

    def training_step(self, batch: PairBatch) -> Tensor:
        return binary_cross_entropy_with_logits(self.network(batch.graph, batch.pairs) + batch.offsets, batch.labels)

    def validation_step(self, batch: PairBatch) -> None:
        self._measure(batch, "val")

    def test_step(self, batch: PairBatch) -> None:
        self._measure(batch, "test")

    def _measure(self, batch: PairBatch, part: str) -> None:
        logits = combine_passes(passes(self.network, batch.graph, batch.pairs).double().cpu().numpy(), self.rule).logit
        labels = batch.labels.cpu().numpy()
        metrics = {"aupr": aupr(logits, labels), "nll": nll(logits, labels)}
        negatives = logits[labels == 0]
        metrics["hits_at_100"] = hits_at(min(100, len(negatives)), logits[labels == 1], negatives) or 0.0
        self.log_dict({f"{part}_{name}": value for name, value in metrics.items()}, batch_size=len(labels))

    def configure_optimizers(self) -> Any:
        return self.optimizer.for_lightning(self.network, epochs=self.trainer.max_epochs or 1)
