"""Attribute masking (Hu et al., 2020), the pretraining stage of E-ΔUQ v3."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from pytorch_lightning import LightningModule
from torch import Tensor
from torch.nn.functional import mse_loss

from candor.datamodules.links.tensors import GraphTensors
from candor.errors import CandorError
from candor.lightning_modules.dropout import coin_flips
from candor.lightning_modules.linear import Linear
from candor.lightning_modules.links.module import two_node_example
from candor.lightning_modules.optimisation import Optimizer
from candor.options import Count, Positive, PositiveShare, checked


@checked
@dataclass(frozen=True, kw_only=True)
class AttributeMasking:
    epochs: Count = 50
    rate: PositiveShare = 0.15
    hide: Literal["entries", "rows"] = "entries"
    lr: Positive = 0.001


def attribute_loss(reconstructed: Tensor, features: Tensor) -> Tensor:
    """The mean squared error over the hidden entries, 0 if there are none: L_Attr of E-ΔUQ, section 3."""
    return mse_loss(reconstructed, features, reduction="sum") / max(1, features.numel())


class MaskingModule(LightningModule):
    """Trains `network.encode` to restore hidden features, through a linear head that is then discarded."""

    def __init__(self, *, network: Any, in_features: int, masking: AttributeMasking) -> None:
        super().__init__()
        if not hasattr(network, "encode") or not hasattr(network, "width"):
            raise CandorError("Pretraining needs a network with `encode(graph)` and `width`.")
        self.network = network
        self.head = Linear(network.width, in_features)
        self.masking = masking
        self.example_input_array = two_node_example(in_features)

    def training_step(self, graph: GraphTensors) -> Tensor:
        features = graph.features
        rows, columns = features.places
        if self.masking.hide == "entries":
            hidden = coin_flips(features.shape, self.masking.rate, self.device)
            reconstructed = self.head(self._encode_without(graph, hidden[rows, columns]))
            entries = hidden.view(-1).nonzero().squeeze(1)
            return attribute_loss(reconstructed.view(-1).index_select(0, entries), features.dense.take(entries))
        hidden = coin_flips(features.shape[:1], self.masking.rate, self.device)
        return attribute_loss(self.head(self._encode_without(graph, hidden[rows])[hidden]), features.dense[hidden])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return Optimizer(lr=self.masking.lr).build(self)

    def _encode_without(self, graph: GraphTensors, hidden_values: Tensor) -> Tensor:
        visible = graph.features.values.masked_fill(hidden_values, 0)
        return self.network.encode(graph.with_features(graph.features.with_values(visible)))
