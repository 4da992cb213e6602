"""A linear classifier on a row's features, whose embeddings come from encoders that train with it."""

import numpy as np
import torch
from torch import Tensor, nn

from candor.tabular.encoders.pretrained import Pretrained
from candor.tabular.encoders.top_layers import TopLayers
from candor.tabular.tuning import TunableBatch


class TunedNetwork(nn.Module):
    """Maps a `TunableBatch` to scores (b, K). It starts as the given linear model of the frozen features.

    Args:
        encoders: One for each column of texts or pictures. Their embeddings are the last features.
        layers: How many of the last layers of each are trained.
        centre: (d,), taken off the features.
        scale: (d,), divides what is left.
        weights: (d, K).
        intercept: (K,).
    """

    centre: Tensor
    scale: Tensor

    def __init__(
        self,
        *,
        encoders: list[Pretrained],
        layers: int,
        centre: np.ndarray,
        scale: np.ndarray,
        weights: np.ndarray,
        intercept: np.ndarray,
    ) -> None:
        super().__init__()
        self.encoders = nn.ModuleList([TopLayers(encoder, layers) for encoder in encoders])
        self.other_features = len(centre) - sum(encoder.width for encoder in encoders)
        self.register_buffer("centre", torch.tensor(centre, dtype=torch.float32), persistent=False)
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32), persistent=False)
        self.head = nn.Linear(*weights.shape)
        self.head.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(intercept)})
        self.train()

    def forward(self, batch: TunableBatch) -> Tensor:
        embeddings = [encoder(items) for encoder, items in zip(self.encoders, batch.items, strict=True)]
        as_features = [vectors * vectors.shape[1] ** 0.5 for vectors in embeddings]  # as `EmbeddedColumn` writes them
        features = torch.cat([batch.features[:, : self.other_features], *as_features], dim=1)
        return self.head((features - self.centre) / self.scale)
