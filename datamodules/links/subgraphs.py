"""The part of a graph that one batch needs. torch-geometric's loaders need a library that PyPI has no wheel of."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from scipy import sparse

from candor.errors import refusal
from candor.graphs.graph import Graph, distinct, holds
from candor.graphs.sparse_matrix import SparseMatrix
from candor.graphs.tensors import GraphTensors


@dataclass(frozen=True, eq=False)
class Subgraph(GraphTensors):
    @property
    def neighbourhoods(self) -> NoReturn:
        problem = "This network's pair features need the whole graph. Leave out `method.batching.neighbours`."
        raise refusal(problem)


def subgraph_around(
    whole: GraphTensors, pairs: np.ndarray, *, neighbours: list[int], hidden: np.ndarray, rng: np.random.Generator
) -> tuple[Subgraph, np.ndarray]:
    """The subgraph, and the `pairs` in its node numbers. At step k, each new node draws up to `neighbours[k]`."""
    graph = whole.graph
    nodes = frontier = distinct(pairs.ravel())
    drawn = [pairs[:0]]
    for most in neighbours:
        drawn.append(_some_edges(graph.adjacency, frontier, most, rng))
        reached = distinct(drawn[-1][:, 1])
        frontier = reached[~holds(nodes, reached)]
        nodes = np.sort(np.append(nodes, frontier))
    edges = np.concatenate(drawn)
    if graph.directed:
        edges = np.concatenate([edges, edges[:, ::-1]])
        edges = edges[graph.has_edges(edges)]
    edges = edges[~holds(np.sort(graph.keys_of(hidden)), graph.keys_of(edges))]
    part = Graph.from_pairs(np.searchsorted(nodes, edges), num_nodes=len(nodes), directed=graph.directed)
    features = SparseMatrix.from_scipy(whole.features.pattern.matrix[nodes], whole.device)
    return Subgraph(part, features), np.searchsorted(nodes, pairs)


def _some_edges(adjacency: sparse.csr_array, nodes: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Evenly spaced from a random start, so that all are distinct and each is as likely as another."""
    starts = adjacency.indptr[nodes]
    degrees = adjacency.indptr[nodes + 1] - starts
    owner, turn = np.nonzero(np.arange(most) < degrees[:, None])
    places = (turn + rng.random(len(nodes))[owner]) * np.maximum(degrees / most, 1)[owner]
    return np.stack([nodes[owner], adjacency.indices[starts[owner] + places.astype(np.int64)]], axis=1)
