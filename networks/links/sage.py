"""GraphSAGE (Hamilton, Ying and Leskovec, 2017), arranged for speed."""

from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from candor.graphs.sparse_matrix import SparseMatrix
from candor.networks.dropout import Dropout
from candor.networks.linear import Linear
from candor.networks.links.network import Step


# torch-geometric's SAGEConv computes the same, but it averages the wide, dense features before projecting.
class SageLayer(nn.Module):
    """W h_u + V mean(h_w over the neighbours w of u) + b."""

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__()
        self.own = Linear(in_features, out_features)
        self.neighbours = Linear(in_features, out_features, bias=False)

    def forward(self, h: Tensor | SparseMatrix, mean_adjacency: SparseMatrix) -> Tensor:
        own = self.own(h)
        return (mean_adjacency @ self.neighbours(h)).add_(own)

    def shifted(self, output: Tensor, row: Tensor, *, mean_adjacency: SparseMatrix) -> Tensor:
        """What `output` becomes if `row` is added to every h."""
        has_neighbours = (mean_adjacency.pattern.by_row.offsets.diff() > 0).unsqueeze(1).to(output.dtype)
        return torch.addcmul(output + row @ self.own.weight.T, has_neighbours, row @ self.neighbours.weight.T)


class DirectedSageLayer(nn.Module):
    """The same with one mean over the targets of u, and another over its sources."""

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__()
        self.own = Linear(in_features, out_features)
        self.targets, self.sources = (Linear(in_features, out_features, bias=False) for _ in range(2))

    def forward(self, h: Tensor | SparseMatrix, mean_arcs: list[SparseMatrix]) -> Tensor:
        return self.own(h) + mean_arcs[0] @ self.targets(h) + mean_arcs[1] @ self.sources(h)


class GraphSage(nn.Module):
    """If `directed`, its `mean_adjacency` is `GraphTensors.mean_arcs`."""

    def __init__(
        self, *, in_features: int, width: int, layers: int, dropout: float = 0.0, directed: bool = False
    ) -> None:
        super().__init__()
        layer = DirectedSageLayer if directed else SageLayer
        self.convs = nn.ModuleList(layer(*sizes) for sizes in pairwise([in_features] + [width] * layers))
        self.dropout = Dropout(dropout)

    def forward(self, features: Tensor | SparseMatrix, mean_adjacency: Any) -> Tensor:
        h: Any = features
        for step in self.steps(mean_adjacency):
            h = step.run(h)
        return h

    def steps(self, mean_adjacency: Any) -> list[Step]:
        steps = []
        for number, conv in enumerate(self.convs):
            shifted = partial(conv.shifted, mean_adjacency=mean_adjacency) if type(conv) is SageLayer else None
            steps += [
                Step("dropout", lambda h: self.dropout(h.relu())),
                Step(f"convs.{number}", partial(_convolve, conv, mean_adjacency), shifted),
            ]
        return steps[1:]


def _convolve(conv: nn.Module, mean_adjacency: Any, h: Tensor) -> Tensor:
    return conv(h, mean_adjacency)
