"""The network of the deep partial-label methods."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from candor.networks.dropout import Dropout
from candor.networks.linear import Linear
from candor.options import Count, NonNegative, Share, checked
from candor.runtime.recipes import Rebuildable

__all__ = ["MLP"]


@checked
class MLP(Rebuildable, nn.Sequential):
    """By default DNPL's d-512-256-K, with batch normalisation and then ELU on the hidden layers.

    It maps features (b, d) to scores (b, K).

    Args:
        in_features: d.
        classes: K.
        hidden: The widths of the hidden layers. Without any, the network is linear.
        batch_norm: Whether each hidden layer is normalised before its activation.
        activation: The activation of the hidden layers: `elu` or `relu`.
        dropout: The dropout after each activation.
        noise: The standard deviation of Gaussian noise on the input, in training.
    """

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
        self.width = widths[-1]

    def encode(self, features: Tensor) -> Tensor:
        """The last hidden layer (b, width), from which `decode` gives the scores."""
        for layer in list(self)[:-1]:
            features = layer(features)
        return features

    def decode(self, hidden: Tensor) -> Tensor:
        return self[-1](hidden)


class GaussianNoise(nn.Module):
    def __init__(self, deviation: float) -> None:
        super().__init__()
        self.deviation = deviation

    def forward(self, rows: Tensor) -> Tensor:
        return rows.add(torch.randn_like(rows), alpha=self.deviation) if self.training else rows


def with_input_noise(network: Callable[..., nn.Module], *, noise: float, in_features: int, classes: int) -> nn.Module:
    """For a network that has no `noise` option of its own."""
    return nn.Sequential(GaussianNoise(noise), network(in_features=in_features, classes=classes))
