"""Finds the most promising unlinked pairs of a graph cheaply, in bounded memory."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch
from scipy import sparse

from candor.graphs.graph import Graph, distinct, key_pairs
from candor.graphs.products import bounded_slices
from candor.graphs.structure import structure_of
from candor.runtime.cores import each_block
from candor.runtime.stages import counted

Rows = Callable[[np.ndarray], Any]  # from nodes (b,) to their scores against all nodes (b, n), dense or sparse
_BLOCK = 128


class Screen(Protocol):
    def against_all(self, graph: Graph) -> Rows:
        """Among the nodes of `graph.cover`."""


def screen(
    stack: Screen, graph: Graph, *, barred: Graph, overall: int, per_node: int = 0, nodes: np.ndarray | None = None
) -> np.ndarray:
    """The best `overall` pairs that are not edges of `barred`, and the best `per_node` of each node.

    Given `nodes`, only their pairs are looked at.
    """
    rows, kept = stack.against_all(graph), _Kept(*_in_cover(graph, barred, nodes), overall, per_node)
    parts = [kept.nodes[start : start + _BLOCK] for start in range(0, len(kept.nodes), _BLOCK)]
    for block in each_block(lambda part: (part, rows(part)), counted(parts, "Screening all pairs")):
        kept.offer(*block)
    return kept.pairs() % graph.num_nodes


def screen_nearby(
    graph: Graph, *, barred: Graph, overall: int, per_node: int = 0, nodes: np.ndarray | None = None
) -> np.ndarray:
    """Like `screen`, but among the pairs at most three steps apart, so that its time grows with the edges.

    Their score is resource allocation carried one step further: Σ 1 / (d_a d_b) over the walks u-a-b-v, which may
    pause at a node. The walks skip hubs, which would join millions of pairs.
    """
    around, kept = structure_of(graph.cover).around, _Kept(*_in_cover(graph, barred, nodes), overall, per_node)
    scale, first = np.sqrt(graph.cover.degrees + 1, dtype=np.float32), around.one_step[kept.nodes]
    reach = (first != 0) @ np.diff(around.two_steps.indptr).astype(np.int64)

    def scores(part: slice) -> tuple[np.ndarray, sparse.csr_array]:
        near = first[part] @ around.two_steps
        near.data *= np.repeat(scale[kept.nodes[part]], np.diff(near.indptr)) * scale[near.indices]
        return kept.nodes[part], near

    parts = bounded_slices(reach.clip(max=graph.cover.num_nodes))
    for block in each_block(scores, counted(parts, "Screening nearby pairs")):
        kept.offer(*block)
    return kept.pairs() % graph.num_nodes


def screen_popular(
    graph: Graph,
    *,
    barred: Graph,
    overall: int,
    per_node: int = 0,
    nodes: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Like `screen`, by the product of the degrees. In a graph of any size it gives each node its `per_node` pairs.

    `weights`, for the nodes of `graph.cover`, take the place of the degrees.
    """
    count, is_present = graph.num_nodes, np.resize(graph.is_present, graph.cover.num_nodes)
    graph, barred, nodes = _in_cover(graph, barred, nodes)
    weights = graph.degrees if weights is None else weights
    by_degree = np.argsort(-weights, kind="stable")
    by_degree = by_degree[is_present[by_degree]]
    sides = [by_degree] if graph.sides is None else [by_degree[graph.sides[by_degree] == its] for its in (False, True)]
    found = []
    for own, others in zip(sides, reversed(sides), strict=True):
        wanted = np.maximum(overall // np.arange(1, len(own) + 1), per_node)  # below the i-th node lie i times as many
        is_asked = (wanted > 0) & (nodes is None or np.isin(own, nodes))
        own, wanted = own[is_asked], wanted[is_asked]
        tried = np.minimum(wanted + barred.degrees[own] + 1, len(others))
        owner = np.repeat(np.arange(len(own)), tried)
        pairs = np.stack([own[owner], others[places_within(owner)]], axis=1)
        free = graph.could_link(*pairs.T) & ~barred.has_edges(pairs)
        pairs, owner = pairs[free], owner[free]
        found.append(pairs[places_within(owner) < per_node])
        found.append(pairs[np.argsort(-weights[pairs].prod(axis=1), kind="stable")[: 2 * overall // len(sides)]])
    return united(graph, found) % count


def _in_cover(graph: Graph, barred: Graph, nodes: np.ndarray | None) -> tuple[Graph, Graph, np.ndarray | None]:
    """A directed graph is screened as its cover, where each of the `nodes` is a source and a target."""
    if not graph.directed:
        return graph, barred, nodes
    loops = graph.in_cover(np.arange(graph.num_nodes)[:, None])
    return graph.cover, barred.cover.plus(loops), None if nodes is None else loops[nodes].T.ravel()


def united(graph: Graph, parts: list[np.ndarray]) -> np.ndarray:
    return key_pairs(distinct(graph.keys_of(np.concatenate(parts))), graph.num_nodes)


def places_within(groups: np.ndarray) -> np.ndarray:
    """For sorted group numbers, each entry's place in its group."""
    counts = np.bincount(groups)
    return np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]


class _Kept:
    """What a screen keeps of the blocks of scores that it is offered."""

    def __init__(self, graph: Graph, barred: Graph, nodes: np.ndarray | None, overall: int, per_node: int) -> None:
        self.graph, self.barred, self.overall, self.per_node = graph, barred, overall, per_node
        if nodes is None and graph.sides is not None and not per_node:
            nodes = np.flatnonzero(graph.sides == (graph.sides.mean() < 0.5))  # the smaller side meets every pair
        self.nodes = np.arange(graph.num_nodes) if nodes is None else nodes
        self._is_asked = np.zeros(graph.num_nodes, dtype=bool)
        self._is_asked[self.nodes] = True
        self._threshold = -np.inf if overall else np.inf
        self._of_nodes = [graph.edges[:0]]
        self._best, self._scores = [graph.edges[:0]], [np.empty(0)]

    def offer(self, nodes: np.ndarray, scores: Any) -> None:
        if sparse.issparse(scores):
            self._offer_entries(nodes, scores.tocoo())
            return
        linked = self.barred.adjacency[nodes].tocoo()
        scores[linked.row, linked.col] = scores[np.arange(len(nodes)), nodes] = -np.inf
        if self.graph.sides is not None or self.graph.history is not None:
            np.copyto(scores, -np.inf, where=~self.graph.could_link(nodes[:, None], np.arange(scores.shape[1])))
        if self.per_node:
            values, others = torch.from_numpy(scores).topk(min(self.per_node, scores.shape[1]), sorted=False)
            pairs = np.stack(np.broadcast_arrays(nodes[:, None], others.numpy()), axis=-1)
            self._of_nodes.append(pairs[values.numpy() > -np.inf])
        if self.overall:
            row, v = np.divmod(np.flatnonzero(scores > self._threshold), scores.shape[1])
            self._offer_pairs(nodes[row], v, scores[row, v])

    def pairs(self) -> np.ndarray:
        self._cut()
        return united(self.graph, [*self._of_nodes, *self._best])

    def _offer_entries(self, nodes: np.ndarray, scores: sparse.coo_array) -> None:
        is_high = self.per_node > 0 or scores.data > self._threshold
        wanted = np.flatnonzero(self.graph.could_link(nodes[scores.row], scores.col) & is_high)
        row, v, values = scores.row[wanted], scores.col[wanted].astype(np.int64), scores.data[wanted]
        if self.per_node:  # sparse scores are positive, so one sort orders them by row and within it
            order = np.argsort(row + 1 / (1 + values.astype(np.float64)))
            order = order[places_within(row[order]) < self.per_node + self.barred.degrees[nodes[row[order]]]]
            pairs = np.stack([nodes[row[order]], v[order]], axis=1)
            free = ~self.barred.has_edges(pairs)
            self._of_nodes.append(pairs[free][places_within(row[order][free]) < self.per_node])
        high = np.flatnonzero(values > self._threshold)
        high = high[~self.barred.has_edges(np.stack([nodes[row[high]], v[high]], axis=1))]
        self._offer_pairs(nodes[row[high]], v[high], values[high])

    def _offer_pairs(self, u: np.ndarray, v: np.ndarray, scores: np.ndarray) -> None:
        once = (u < v) | ~self._is_asked[v]
        self._best.append(np.stack([u[once], v[once]], axis=1))
        self._scores.append(scores[once])
        if sum(map(len, self._scores)) > 2 * self.overall:
            self._cut()

    def _cut(self) -> None:
        pairs, scores = np.concatenate(self._best), np.concatenate(self._scores)
        if len(pairs) > self.overall:
            top = np.argpartition(-scores, self.overall - 1)[: self.overall]
            pairs, scores, self._threshold = pairs[top], scores[top], float(scores[top].min())
        self._best, self._scores = [pairs], [scores]
