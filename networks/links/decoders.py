"""Decoders: the embeddings (b, w) of both endpoints of each pair to its logit (b,)."""

import torch
from torch import Tensor, nn

from candor.graphs.sparse_matrix import gather
from candor.networks.gathered import Gathered
from candor.networks.linear import Linear


def _one_output_mlp(in_features: int, width: int) -> nn.Sequential:
    return nn.Sequential(Linear(in_features, width), nn.ReLU(inplace=True), Linear(width, 1))


class Endpoints(nn.Module):
    """Each node's vector as a source and as a target, which gives any decoder a direction."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.source, self.target = Linear(width, width), Linear(width, width)

    def forward(self, z: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        return gather(z + self.source(z), pairs[:, 0]), gather(z + self.target(z), pairs[:, 1])


class ProductDecoder(nn.Module):
    """MLP(z_u ⊙ z_v). Anchored, it is E-ΔUQ Eq. 6."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = _one_output_mlp(width, width)

    def forward(self, z_u: Tensor, z_v: Tensor) -> Tensor:
        return self.mlp(z_u * z_v).squeeze(-1)


class ConcatDecoder(nn.Module):
    """MLP(z_u ‖ z_v), averaged over both orders at inference unless `directed`. Anchored, it is E-ΔUQ Eq. 7."""

    def __init__(self, width: int, *, directed: bool = False) -> None:
        super().__init__()
        self.directed = directed
        self.mlp = _one_output_mlp(2 * width, width)

    def forward(self, z_u: Tensor, z_v: Tensor) -> Tensor:
        logits = self.mlp(torch.cat([z_u, z_v], dim=-1))
        if not (self.training or self.directed):  # training batches come in random order
            logits = (logits + self.mlp(torch.cat([z_v, z_u], dim=-1))) / 2
        return logits.squeeze(-1)

    def from_nodes(self, z: Tensor, pairs: Tensor) -> Tensor:
        """The same logits, but the first layer is applied to each node once rather than to each pair."""
        return self(Gathered.of(z, pairs[:, 0]), Gathered.of(z, pairs[:, 1]))


class InnerDecoder(nn.Module):
    """z_u · z_v."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, z_u: Tensor, z_v: Tensor) -> Tensor:
        return (z_u * z_v).sum(dim=-1)
