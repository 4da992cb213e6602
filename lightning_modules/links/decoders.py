"""Decoders: the embeddings (b, w) of both ends of each pair to its logit (b,)."""

from typing import cast

import torch
from torch import Tensor, nn

from candor.datamodules.links.sparse_matrix import gather
from candor.lightning_modules.linear import Linear, linear


def scorer(in_features: int, width: int) -> nn.Sequential:
    """An MLP with one hidden layer and one output."""
    return nn.Sequential(Linear(in_features, width), nn.ReLU(inplace=True), Linear(width, 1))


class ProductDecoder(nn.Module):
    """MLP(z_u ⊙ z_v). Anchored, it is E-ΔUQ Eq. 6."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = scorer(width, width)

    def forward(self, z_u: Tensor, z_v: Tensor) -> Tensor:
        return self.mlp(z_u * z_v).squeeze(-1)


class ConcatDecoder(nn.Module):
    """MLP(z_u ‖ z_v), averaged over both orders at inference. Anchored, it is E-ΔUQ Eq. 7."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = scorer(2 * width, width)

    def forward(self, z_u: Tensor, z_v: Tensor) -> Tensor:
        logits = self.mlp(torch.cat([z_u, z_v], dim=-1))
        if not self.training:  # training batches come in random order
            logits = (logits + self.mlp(torch.cat([z_v, z_u], dim=-1))) / 2
        return logits.squeeze(-1)

    def from_nodes(self, z: Tensor, pairs: Tensor) -> Tensor:
        """The same logits, but the first layer is applied to each node once rather than to each pair."""
        first, activation, last = cast(tuple[Linear, nn.ReLU, Linear], tuple(self.mlp))
        width = z.shape[1]
        # Rows 2u and 2u + 1 hold node u's share of the hidden layer as a pair's first and second end.
        weight = torch.cat(first.weight.split(width, dim=1))
        shares = linear(z, weight, first.bias.repeat(2) / 2).view(-1, width)
        ends = torch.arange(2, device=pairs.device)
        orders = [pairs] if self.training else [pairs, pairs.flip(1)]
        return torch.cat([last(activation(gather(shares, 2 * order + ends))) for order in orders], dim=1).mean(dim=1)


class InnerDecoder(nn.Module):
    """z_u · z_v."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, z_u: Tensor, z_v: Tensor) -> Tensor:
        return (z_u * z_v).sum(dim=-1)
