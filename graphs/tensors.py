"""A graph as the tensors that networks take."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from candor.graphs.content import content_of
from candor.graphs.graph import Graph
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.pair_features import PairFeatures
from candor.graphs.sparse_matrix import SparseMatrix

__all__ = ["GraphTensors"]


@dataclass(frozen=True, eq=False)
class GraphTensors:
    """What a network sees of a graph. Each form of the adjacency is built once, when first asked for.

    For torch-geometric's layers, take `features.dense` (n, f) and `edge_index`.

    Args:
        graph: The edges that the network may see.
        features: (n, f), sparse; the identity for a graph without features.
    """

    graph: Graph
    features: SparseMatrix

    @classmethod
    def of(cls, graph: Graph, device: torch.device | str = "cpu", *, fitted_nodes: int | None = None) -> Self:
        """Without features, a node beyond the `fitted_nodes` gets a row of zeros."""
        features = graph.features
        if features is None:
            features = sparse.eye_array(graph.num_nodes, fitted_nodes, format="csr")
        return cls(graph, SparseMatrix.from_scipy(features, device))

    @property
    def device(self) -> torch.device:
        return self.features.values.device

    def to(self, device: torch.device, non_blocking: bool = False) -> Self:
        """Lightning calls this for every batch, so the copy on another device is kept."""
        if device == self.device:
            return self
        if device not in self._copies:
            self._copies[device] = replace(self, features=self.features.to(device))
        return self._copies[device]

    @cached_property
    def edge_index(self) -> Tensor:
        """As torch-geometric's layers take it: (2, m) in a directed graph, and else (2, 2m), both ways."""
        edges = torch.tensor(self.graph.edges.T, device=self.device)
        return edges if self.graph.directed else torch.cat([edges, edges.flip(0)], dim=1)

    @cached_property
    def mean_adjacency(self) -> SparseMatrix:
        """D⁻¹A: its product with H is the mean over each node's neighbours."""
        degrees = self.graph.degrees
        shares = torch.tensor(1 / np.repeat(degrees, degrees), dtype=torch.float32, device=self.device)
        return SparseMatrix.from_scipy(self.graph.adjacency, self.device).with_values(shares)

    @cached_property
    def mean_arcs(self) -> list[SparseMatrix]:
        """The same for each node's targets, and for its sources."""
        means = (arcs / arcs.sum(axis=1).clip(1)[:, None] for arcs in (self.graph.arcs, self.graph.arcs.T))
        return [SparseMatrix.from_scipy(mean.tocsr(), self.device) for mean in means]

    @cached_property
    def normalised_arcs(self) -> list[SparseMatrix]:
        """Â = D̃_out^(-1/2) (A + I) D̃_in^(-1/2), and its transpose."""
        arcs = self.graph.arcs + sparse.eye_array(self.graph.num_nodes, dtype=np.float32)
        arcs = arcs * arcs.sum(axis=1)[:, None] ** -0.5 * arcs.sum(axis=0) ** -0.5
        return [SparseMatrix.from_scipy(matrix.tocsr(), self.device) for matrix in (arcs, arcs.T)]

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods:
        return Neighbourhoods(self.graph)

    @cached_property
    def pair_features(self) -> PairFeatures:
        return PairFeatures(self.neighbourhoods)

    @cached_property
    def normalised_adjacency(self) -> SparseMatrix:
        """Â = D̃^(-1/2) (A + I) D̃^(-1/2), without direction."""
        return SparseMatrix.from_scipy(self.neighbourhoods.normalised, self.device, symmetric=True)

    @cached_property
    def weighted_features(self) -> SparseMatrix:
        """The features as TF-IDF rows of length 1, whatever their own scale."""
        content = content_of(self.graph)
        if content is None:
            return self.features
        weights = torch.from_numpy(content.tfidf.data).to(self.device)
        return self.features.with_values(weights * self.features.values.bool())  # pretraining hides entries as zeros

    @cached_property
    def _copies(self) -> dict[torch.device, Self]:
        return {}


def two_node_example(in_features: int) -> tuple[GraphTensors, Tensor]:
    """The smallest input of a link network."""
    graph = Graph.from_pairs([(0, 1)], num_nodes=2, features=sparse.eye_array(2, in_features))
    return GraphTensors.of(graph), torch.tensor([[0, 1]])
