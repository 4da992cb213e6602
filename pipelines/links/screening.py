"""Finds the most promising unlinked pairs of a graph cheaply, in bounded memory."""

import numpy as np

from candor.baselines.links.stack import StackModel
from candor.errors import CandorError
from candor.graphs.graph import Graph, key_pairs, pair_keys
from candor.graphs.pair_features import Neighbourhoods, bounded_slices


def candidates(stack: StackModel | None, graph: Graph, *, barred: Graph, overall: int, per_node: int = 0) -> np.ndarray:
    """What `screen_nearby` keeps and, given a stack, what `screen` does. Each misses pairs that the other finds."""
    pairs = screen_nearby(graph, barred=barred, overall=overall, per_node=per_node)
    if stack is not None:
        return (
            graph.with_edges(pairs).plus(screen(stack, graph, barred=barred, overall=overall, per_node=per_node)).edges
        )
    if not len(pairs):
        raise CandorError(
            "No two unlinked nodes are within three steps. Raise shortlist.all_pairs_up_to to screen all pairs."
        )
    return pairs


def screen(stack: StackModel, graph: Graph, *, barred: Graph, overall: int, per_node: int = 0) -> np.ndarray:
    """The best `overall` pairs that are not edges of `barred`, and the best `per_node` of each node."""
    best = _Best(overall)
    keys = [np.empty(0, dtype=np.int64)]
    everyone = np.arange(graph.num_nodes)[:, None]
    for nodes, scores in stack.all_pairs(graph):
        linked = barred.adjacency[nodes].tocoo()
        scores[linked.col, linked.row] = scores[nodes, np.arange(len(nodes))] = -np.inf
        if graph.sides is not None:
            scores[~graph.could_link(everyone, nodes)] = -np.inf
        if per_node:
            others = np.argpartition(-scores, min(per_node, len(scores)) - 1, axis=0)[:per_node]
            pairs = np.stack(np.broadcast_arrays(others, nodes), axis=-1)
            keys.append(pair_keys(pairs[np.take_along_axis(scores, others, axis=0) > -np.inf], graph.num_nodes))
        others, column = np.nonzero(scores[: nodes[-1]] > best.threshold)
        once = others < nodes[column]
        best.offer(others[once] * graph.num_nodes + nodes[column[once]], scores[others[once], column[once]])
    return key_pairs(np.unique(np.concatenate([*keys, best.keys()])), graph.num_nodes)


def screen_nearby(graph: Graph, *, barred: Graph, overall: int, per_node: int = 0) -> np.ndarray:
    """Like `screen`, but among the pairs at most three steps apart, so that its time grows with the edges.

    Their score is resource allocation carried one step further: Σ 1 / (d_a d_b) over the walks u-a-b-v, which may
    pause at a node. The walks skip hubs, which would join millions of pairs.
    """
    around, best = Neighbourhoods(graph), _Best(overall)
    scale = np.sqrt(graph.degrees + 1, dtype=np.float32)
    keys = [np.empty(0, dtype=np.int64)]
    reach = (around.one_step != 0) @ np.diff(around.two_steps.indptr).astype(np.int64)
    for part in bounded_slices(reach.clip(max=graph.num_nodes)):
        near = (around.one_step[part] @ around.two_steps).tocoo()
        u, v = near.row + part.start, near.col
        scores = near.data * scale[u] * scale[v]
        wanted = np.flatnonzero(u != v if per_node else (scores > best.threshold) & (u < v))
        pairs = np.stack([u[wanted], v[wanted]], axis=1)
        free = graph.could_link(*pairs.T) & ~barred.has_edges(pairs)
        pairs, scores = pairs[free], scores[wanted[free]]
        if per_node:
            order = np.lexsort((-scores, pairs[:, 0]))
            place = np.arange(len(order)) - np.searchsorted(pairs[order, 0], pairs[order, 0])
            keys.append(pair_keys(pairs[order[place < per_node]], graph.num_nodes))
        once = pairs[:, 0] < pairs[:, 1]
        best.offer(pair_keys(pairs[once], graph.num_nodes), scores[once])
    return key_pairs(np.unique(np.concatenate([*keys, best.keys()])), graph.num_nodes)


class _Best:
    """The `count` highest of a stream, holding at most about twice that many."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.threshold = -np.inf
        self._keys, self._scores = [np.empty(0, dtype=np.int64)], [np.empty(0)]

    def offer(self, keys: np.ndarray, scores: np.ndarray) -> None:
        self._keys.append(keys)
        self._scores.append(scores)
        if sum(map(len, self._keys)) > 2 * self.count:
            self.keys()

    def keys(self) -> np.ndarray:
        keys, scores = np.concatenate(self._keys), np.concatenate(self._scores)
        if len(keys) > self.count:
            top = np.argpartition(-scores, self.count - 1)[: self.count]
            keys, scores = keys[top], scores[top]
            self.threshold = scores.min()
        self._keys, self._scores = [keys], [scores]
        return keys
