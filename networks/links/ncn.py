"""Neural common neighbours (Wang, Yang and Zhang, 2024)."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.sparse_matrix import SparseMatrix, gather
from candor.graphs.tensors import GraphTensors
from candor.networks.dropout import Dropout
from candor.networks.linear import Linear
from candor.networks.links.network import LinkNetwork
from candor.options import Count, Share, checked


@checked
class Ncn(LinkNetwork):
    """s = head(block(z_u ⊙ z_v) + β blocks(Σ z̃_w over the common neighbours w)), with Z = γ Â X W.

    Args:
        in_features: f, the number of node features.
        width: The width of the embeddings and the blocks.
        input_dropout: The dropout on the features.
        projection_dropout: The dropout after their projection.
        output_dropout: The dropout on the embeddings.
        edge_dropout: The share of edges that a training step hides from the search for common neighbours.
        block_dropout: The dropout within each block.
        head_blocks: How many blocks the head has.
    """

    def __init__(
        self,
        *,
        in_features: Count,
        width: Count = 256,
        input_dropout: Share = 0.7,
        projection_dropout: Share = 0.05,
        output_dropout: Share = 0.3,
        edge_dropout: Share = 0.4,
        block_dropout: Share = 0.05,
        head_blocks: Count = 1,
    ) -> None:
        super().__init__()

        def block(*, norm: bool = True) -> nn.Sequential:
            normalisation = nn.LayerNorm(width) if norm else nn.Identity()
            return nn.Sequential(Linear(width, width), normalisation, Dropout(block_dropout), nn.ReLU())

        self.width = width
        self.encoder = _Encoder(in_features, width, input_dropout, projection_dropout, output_dropout)
        self.edge_dropout = edge_dropout
        self.neighbour = nn.Sequential(block(norm=False), block())
        self.pooled = nn.Sequential(block(norm=False), block())
        self.product = block()
        self.beta = nn.Parameter(torch.ones(1))
        self.head = nn.Sequential(*(block() for _ in range(head_blocks)), Linear(width, 1))

    def encode(self, graph: GraphTensors) -> Tensor:
        return self.encoder(graph)

    def describe_pairs(self, graph: GraphTensors, pairs: Tensor) -> tuple[Tensor, SparseMatrix]:
        """The nodes that are some pair's common neighbour, and which of them each pair has."""
        neighbourhoods = graph.neighbourhoods
        if self.training and self.edge_dropout:
            dropped = np.flatnonzero(torch.rand(len(graph.graph.edges)).numpy() < self.edge_dropout)
            neighbourhoods = Neighbourhoods(graph.graph.without(dropped))
        common = neighbourhoods.common_neighbours(pairs.cpu().numpy())
        # Node 0 keeps the set from being empty.
        nodes, places = np.unique(np.append(common.indices, 0), return_inverse=True)
        members = sparse.csr_array((common.data, places[:-1], common.indptr), shape=(len(pairs), len(nodes)))
        return torch.from_numpy(nodes).to(graph.device), SparseMatrix.from_scipy(members, graph.device)

    def decode(self, z: Tensor, pairs: Tensor, described: Any = None) -> Tensor:
        nodes, members = described
        z_w = gather(z, nodes)
        pooled = members @ (z_w + self.neighbour(z_w))
        product = self.product(gather(z, pairs[:, 0]) * gather(z, pairs[:, 1]))
        return self.head(product + self.beta * self.pooled(pooled)).squeeze(1)


class _Encoder(nn.Module):
    def __init__(self, in_features: int, width: int, before: float, between: float, after: float) -> None:
        super().__init__()
        self.project = nn.Sequential(Dropout(before), Linear(in_features, width), Dropout(between))
        self.dropout = Dropout(after)
        self.gamma = nn.Parameter(torch.ones(1))

    def forward(self, graph: GraphTensors) -> Tensor:
        return self.gamma * self.dropout(graph.normalised_adjacency @ self.project(graph.features))
