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

    def from_nodes(self, z: Tensor, pairs: Tensor, anchors: Tensor | None = None) -> Tensor:
        """The same logits, but the first layer is applied to each node once rather than to each pair.

        For Eq. 7, `anchors` (b,) names each pair's anchor node: U(z_u − c) + V(z_v − c) + Cc is linear in c too.
        """
        first, activation, last = cast(tuple[Linear, nn.ReLU, Linear], tuple(self.mlp))
        width = z.shape[1]
        for_u, for_v, *for_c = first.weight.split(width, dim=1)
        # Rows 2u and 2u + 1 hold node u's share of the hidden layer as a pair's first and second end.
        shares = linear(z, torch.cat([for_u, for_v]), first.bias.repeat(2) / 2).view(-1, width)
        ends = torch.arange(2, device=pairs.device)
        groups = [2 * order + ends for order in ([pairs] if self.training else [pairs, pairs.flip(1)])]
        if anchors is not None:  # and row 2n + c its share as an anchor
            shares = torch.cat([shares, linear(z.detach(), for_c[0] - for_u - for_v)])
            groups = [torch.column_stack([group, 2 * len(z) + anchors]) for group in groups]
        return torch.cat([last(activation(gather(shares, group))) for group in groups], dim=1).mean(dim=1)


class InnerDecoder(nn.Module):
    """z_u · z_v."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, z_u: Tensor, z_v: Tensor) -> Tensor:
        return (z_u * z_v).sum(dim=-1)
