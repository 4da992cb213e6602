"""HeaRT's hard negatives (Li et al., 2023): for each held-out edge, the wrong pairs that look most like it."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from candor.errors import refusal
from candor.graphs.graph import Graph

_RESTART = 0.15
_BLOCK = 128


def hard_negatives(train: Graph, known: Graph, edges: np.ndarray, *, count: int, seed: int) -> np.ndarray:
    """(p, count, 2): half keep each edge's first endpoint, and half its second. Edges of `known` are never used.

    A small graph gets fewer than `count`.
    """
    if count < 2:
        raise refusal("Set `dataset.hard_negatives` to 0, or to at least 2: one for each endpoint.")
    nodes, everyone = np.unique(edges), np.arange(train.num_nodes)
    fewest_unlinked = min(int(train.could_link(everyone, node).sum() - known.degrees[node]) for node in nodes)
    each = min(count // 2, fewest_unlinked - 1)
    if each < 1:
        raise refusal("This graph is too dense for hard negatives. Set `dataset.hard_negatives=0`.")
    rng = np.random.default_rng(seed)
    best = {}
    for node, scores in _heuristics(train, nodes):
        allowed = np.setdiff1d(everyone[train.could_link(everyone, node)], known.adjacency[[node]].indices)
        scores = scores[:, allowed]
        ranks = np.where(scores > 0, rankdata(-scores, method="min", axis=1), np.inf).min(axis=0)
        best[node] = allowed[np.lexsort((rng.random(len(allowed)), ranks))[: each + 1]]  # one spare: the true endpoint
    negatives = np.repeat(edges[:, None], 2 * each, axis=1)
    for row, (u, v) in zip(negatives, edges, strict=True):
        row[:each, 1] = best[u][best[u] != v][:each]
        row[each:, 0] = best[v][best[v] != u][:each]
    return negatives


def personalised_pagerank(graph: Graph, sources: np.ndarray) -> np.ndarray:
    """(s, n): π = α e + (1 − α) π D⁻¹A, to within 1e-7. An isolated node keeps all of its own."""
    spread = (graph.adjacency @ sparse.diags_array((1 - _RESTART) / np.maximum(graph.degrees, 1))).tocsr()
    term = np.zeros((graph.num_nodes, len(sources)))
    term[sources, np.arange(len(sources))] = np.where(graph.degrees[sources] > 0, _RESTART, 1)
    total = term.copy()
    while term.max() > 1e-7 * _RESTART:
        term = spread @ term
        total += term
    return total.T


def _heuristics(graph: Graph, nodes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each node with its scores (h, n) against all: resource allocation, PageRank and, given features, cosine."""
    from sklearn.preprocessing import normalize
    from sklearn.utils import gen_batches

    allocation = sparse.diags_array(1 / np.maximum(graph.degrees, 1)) @ graph.adjacency
    unit = None if graph.features is None else normalize(graph.features)
    for block in (nodes[part] for part in gen_batches(len(nodes), _BLOCK)):
        scores = [(graph.adjacency[block] @ allocation).toarray(), personalised_pagerank(graph, block)]
        if unit is not None:
            scores.append((unit @ unit[block].toarray().T).T)
        yield from zip(block, np.stack(scores, axis=1), strict=True)
