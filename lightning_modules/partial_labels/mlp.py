"""The network of the deep partial-label methods."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from candor.lightning_modules.dropout import Dropout
from candor.lightning_modules.linear import Linear
from candor.options import Count, NonNegative, Share, checked


@checked
class MLP(nn.Sequential):
    """By default DNPL's d-512-256-K, with batch normalisation and then ELU on the hidden layers."""

    def __init__(
        self,
        *,
        in_features: Count,
        classes: Count,
        hidden: Sequence[Count] = (512, 256),
        batch_norm: bool = True,
        activation: Literal["elu", "relu"] = "elu",
        dropout: Share = 0.0,
        noise: NonNegative = 0.0,
    ) -> None:
        widths = [in_features, *hidden]
        layers: list[nn.Module] = [GaussianNoise(noise)] if noise else []
        for inputs, outputs in pairwise(widths):
            layers.append(Linear(inputs, outputs))
            if batch_norm:
                layers.append(nn.BatchNorm1d(outputs))
            layers.append(nn.ELU(inplace=True) if activation == "elu" else nn.ReLU(inplace=True))
            if dropout:
                layers.append(Dropout(dropout))
        super().__init__(*layers, Linear(widths[-1], classes))


class GaussianNoise(nn.Module):
    def __init__(self, deviation: float) -> None:
        super().__init__()
        self.deviation = deviation

    def forward(self, rows: Tensor) -> Tensor:
        return rows.add(torch.randn_like(rows), alpha=self.deviation) if self.training else rows
