"""Finds the most promising unlinked pairs of a graph in bounded memory, with the cheap heuristic stack."""

import numpy as np

from candor.baselines.links.stack import StackModel
from candor.datamodules.links.graph import Graph, key_pairs, pair_keys
from candor.datamodules.links.pair_features import Neighbourhoods
from candor.errors import CandorError

_NODES_AT_ONCE = 2000
_CANDIDATES_PER_PLACE = 10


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


def screen_nearby(stack: StackModel, graph: Graph, *, barred: Graph, overall: int, per_node: int = 0) -> np.ndarray:
    """Like `screen`, for a graph too large for all pairs: it looks only at pairs with a neighbour in common."""
    around, best = Neighbourhoods(graph), _Best(_CANDIDATES_PER_PLACE * overall)
    # These steps skip hubs, which would join millions of pairs. Across two sides, the nearest pairs are three apart.
    onward = around.one_step if graph.sides is None else around.two_steps
    keys = [np.empty(0, dtype=np.int64)]
    for start in range(0, graph.num_nodes, _NODES_AT_ONCE):
        near = (around.one_step[start : start + _NODES_AT_ONCE] @ onward).tocoo()
        pairs = np.stack([near.row + start, near.col], axis=1)
        free = graph.could_link(*pairs.T) & ~barred.has_edges(pairs)
        pairs = pairs[free]
        scores = near.data[free] * np.sqrt((graph.degrees[pairs] + 1.0).prod(axis=1))  # resource allocation
        if per_node:
            order = np.lexsort((-scores, pairs[:, 0]))
            place = np.arange(len(order)) - np.searchsorted(pairs[order, 0], pairs[order, 0])
            keys.append(pair_keys(pairs[order[place < per_node]], graph.num_nodes))
        offered = (scores > best.threshold) & (pairs[:, 0] < pairs[:, 1])
        best.offer(pair_keys(pairs[offered], graph.num_nodes), scores[offered])
    candidates = key_pairs(best.keys(), graph.num_nodes)
    if not len(candidates):
        raise CandorError(
            "No two unlinked nodes share a neighbour. Raise shortlist.all_pairs_up_to to screen all pairs."
        )
    kept = candidates[np.argsort(-stack.predict(graph, candidates).logit)[:overall]]
    return key_pairs(np.unique(np.concatenate([*keys, pair_keys(kept, graph.num_nodes)])), graph.num_nodes)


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
