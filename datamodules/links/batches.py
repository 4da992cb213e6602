"""A graph as tensors, and the batches of pairs that train and validate a network on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from candor.datamodules.links.graph import Graph, LabelledPairs
from candor.datamodules.links.sparse_matrix import SparseMatrix
from candor.datamodules.links.splits import random_non_edges


@dataclass(frozen=True, eq=False)
class GraphTensors:
    """What a network sees of a graph. Each form of the adjacency is built once, when first asked for."""

    graph: Graph
    features: SparseMatrix  # (n, f); the identity for a graph without features

    @classmethod
    def of(cls, graph: Graph, device: torch.device | str = "cpu") -> Self:
        features = sparse.eye_array(graph.num_nodes, format="csr") if graph.features is None else graph.features
        return cls(graph, SparseMatrix.from_scipy(features, torch.device(device)))

    @property
    def device(self) -> torch.device:
        return self.features.values.device

    def to(self, device: torch.device, non_blocking: bool = False) -> Self:
        """Lightning calls this for every batch, so the copy on another device is kept."""
        if device == self.device:
            return self
        if device not in self._copies:
            self._copies[device] = self.of(self.graph, device)
        return self._copies[device]

    def with_features(self, features: SparseMatrix) -> Self:
        return replace(self, features=features)

    @cached_property
    def edge_index(self) -> Tensor:
        """(2, 2m), both directions, as torch-geometric's layers take it."""
        edges = torch.tensor(self.graph.edges.T, device=self.device)
        return torch.cat([edges, edges.flip(0)], dim=1)

    @cached_property
    def mean_adjacency(self) -> SparseMatrix:
        """D⁻¹A: its product with H is the mean over each node's neighbours."""
        degrees = self.graph.degrees
        shares = torch.tensor(1 / np.repeat(degrees, degrees), dtype=torch.float32, device=self.device)
        return SparseMatrix.from_scipy(self.graph.adjacency, self.device).with_values(shares)

    @cached_property
    def _copies(self) -> dict[torch.device, Self]:
        return {}


class PairBatch(NamedTuple):
    graph: GraphTensors
    pairs: Tensor  # (b, 2)
    labels: Tensor  # (b,) 1 for a link

    @classmethod
    def of(cls, graph: GraphTensors, pairs: LabelledPairs) -> Self:
        return cls(graph, torch.from_numpy(pairs.pairs), torch.from_numpy(pairs.labels).float())


class TrainingBatches:
    """One step an epoch: every training edge against as many freshly drawn non-edges."""

    def __init__(self, graph: GraphTensors) -> None:
        self.tensors = graph

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator[PairBatch]:
        # Drawn from torch's generator, whose state a checkpoint keeps.
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        graph = self.tensors.graph
        pairs = graph.edges, random_non_edges(graph, len(graph.edges), rng)
        yield PairBatch.of(self.tensors, LabelledPairs(*(_in_random_order(part, rng) for part in pairs)))


def _in_random_order(pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Swap the ends of half the pairs, so that an asymmetric decoder cannot learn from u < v."""
    return np.where(rng.random((len(pairs), 1)) < 0.5, pairs, pairs[:, ::-1])


class SingleBatch:
    """A loader of one batch. Lightning would take a plain list for several loaders."""

    def __init__(self, batch: object) -> None:
        self.batch = batch

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator[object]:
        yield self.batch
