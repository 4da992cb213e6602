"""The network of the deep partial-label methods."""

from collections.abc import Sequence
from itertools import pairwise

from torch import nn

from candor.lightning_modules.linear import Linear
from candor.options import Count, checked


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
    ) -> None:
        widths = [in_features, *hidden]
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise(widths):
            layers.append(Linear(inputs, outputs))
            if batch_norm:
                layers.append(nn.BatchNorm1d(outputs))
            layers.append(nn.ELU())
        super().__init__(*layers, Linear(widths[-1], classes))
