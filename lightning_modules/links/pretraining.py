"""Attribute masking (Hu et al., 2020), the pretraining stage of E-ΔUQ v3."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from torch import Tensor
from torch.nn.functional import mse_loss

from candor.datamodules.links.batches import PairBatch
from candor.errors import CandorError
from candor.graphs.tensors import GraphTensors, two_node_example
from candor.lightning_modules.module import NetworkModule
from candor.lightning_modules.optimisation import Optimizer
from candor.networks.dropout import coin_flips
from candor.networks.linear import Linear
from candor.networks.seeding import seeded
from candor.options import Count, Positive, PositiveShare, checked

__all__ = ["AttributeMasking", "MaskingModule"]


@checked
@dataclass(frozen=True, kw_only=True)
class AttributeMasking:
    """The settings of pretraining.

    Args:
        epochs: The number of epochs, each of which is one step on the whole graph.
        rate: The share of the features that is hidden.
        hide: `entries` hides single entries of the features, and `rows` hides whole nodes' rows.
        lr: Adam's learning rate.
    """

    epochs: Count = 50
    rate: PositiveShare = 0.15
    hide: Literal["entries", "rows"] = "entries"
    lr: Positive = 0.001


def attribute_loss(reconstructed: Tensor, features: Tensor) -> Tensor:
    """The mean squared error over the hidden entries, 0 if there are none: L_Attr of E-ΔUQ, section 3."""
    return mse_loss(reconstructed, features, reduction="sum") / max(1, features.numel())


class MaskingModule(NetworkModule):
    """Trains `network.encode` to restore hidden features, through a linear head that is then discarded.

    It logs `train/loss`, and `val/loss` or `test/loss` under one fixed mask. `predict` gives embeddings (n, width).

    Args:
        network: Has `encode(graph)` and `width`, as a `LinkNetwork` does.
        in_features: f, the number of node features.
        masking: What is hidden, and the learning rate.
    """

    only_logs = ("train/loss", "val/loss")

    def __init__(self, *, network: Any, in_features: int, masking: AttributeMasking) -> None:
        super().__init__()
        if not hasattr(network, "encode") or not hasattr(network, "width"):
            raise CandorError("Pretraining needs a network with `encode(graph)` and `width`.")
        self.network: Any = network
        self.head = Linear(network.width, in_features)
        self.masking = masking
        self.example_input_array = two_node_example(in_features)

    def arguments(self) -> dict[str, Any]:
        return {"network": self.network, "in_features": self.head.out_features, "masking": self.masking}

    def forward(self, graph: GraphTensors, pairs: Tensor | None = None) -> Tensor:
        return self.network.encode(graph)

    def training_step(self, batch: PairBatch) -> Tensor:
        graph, features = batch.graph, batch.graph.features
        rows, columns = features.places
        if self.masking.hide == "entries":
            hidden = coin_flips(features.shape, self.masking.rate, self.device)
            reconstructed = self.head(self._encode_without(graph, hidden[rows, columns]))
            entries = hidden.view(-1).nonzero().squeeze(1)
            return attribute_loss(*(part.view(-1).index_select(0, entries) for part in (reconstructed, features.dense)))
        hidden = coin_flips(features.shape[:1], self.masking.rate, self.device)
        return attribute_loss(self.head(self._encode_without(graph, hidden[rows])[hidden]), features.dense[hidden])

    def validation_step(self, batch: PairBatch) -> None:
        self._measure(batch, "val")

    def test_step(self, batch: PairBatch) -> None:
        self._measure(batch, "test")

    def predict_step(self, batch: PairBatch) -> Tensor:
        return self(batch.graph)

    def configure_optimizers(self) -> Any:
        return Optimizer(lr=self.masking.lr).for_trainer(self.trainer, self.network, head=self.head)

    def _measure(self, batch: PairBatch, part: str) -> None:
        with seeded(0):
            self.log(f"{part}/loss", self.training_step(batch), batch_size=1)

    def _encode_without(self, graph: GraphTensors, hidden_values: Tensor) -> Tensor:
        visible = graph.features.values.masked_fill(hidden_values, 0)
        return self.network.encode(replace(graph, features=graph.features.with_values(visible)))
