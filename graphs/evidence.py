"""Why a pair of nodes may be linked, in the graph's own ids."""

import numpy as np

from candor.graphs.graph import Graph
from candor.graphs.likeness import Likeness
from candor.graphs.pair_features import Neighbourhoods
from candor.graphs.products import row_products
from candor.graphs.recency import recency_of
from candor.graphs.windows import history_of
from candor.ranking.retrieval import places_within

_NEIGHBOURS, _PATHS = 5, 3  # that are named
_FIRST_STEPS = 50  # that are tried
_PAIRS_AT_ONCE = 2000


def shared_neighbours(graph: Graph, pairs: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Their number, and a few by name. A neighbour with few links says more than a hub does."""
    common = Neighbourhoods(graph).common_neighbours(pairs).tocoo()
    named = _best_of_each(common.row, graph.degrees[common.col], _NEIGHBOURS)
    return np.bincount(common.row, minlength=len(pairs)), _joined(
        common.row[named], graph.ids[common.col[named]], pairs
    )


def other_evidence(graph: Graph, pairs: np.ndarray) -> list[str]:
    """The first that there is of: paths of three steps, similar nodes with the link, similar features, the degrees."""
    texts = np.full(len(pairs), "", dtype=object)
    for kind in (_paths, *([] if graph.features is None else [_similar_nodes, _similar_features]), _degrees):
        lacking = np.flatnonzero(texts == "")
        for part in (lacking[start : start + _PAIRS_AT_ONCE] for start in range(0, len(lacking), _PAIRS_AT_ONCE)):
            texts[part] = kind(graph, pairs[part])
    return texts.tolist()


def links_back(graph: Graph, pairs: np.ndarray) -> list[str]:
    return ["the target links to the source" * its for its in graph.has_edges(pairs[:, ::-1]).tolist()]


def recent_events(graph: Graph, pairs: np.ndarray) -> list[str]:
    """The pair's own events if it has any, and else those of each end within the last horizon."""
    recency, history = recency_of(graph), history_of(graph)
    counts, ages = recency.at(pairs, np.column_stack([recency.weights(np.inf), recency.last])).T
    lately = recency.of_nodes(np.bincount(recency.edge, recency.ages < 1))[graph.in_cover(pairs)]
    within = history.clock.duration(history.horizon)
    return [
        f"{count:,.0f} so far, the last at {history.moment(round(history.now - age * history.horizon, 3))}"
        if count
        else f"{u:,.0f} and {v:,.0f} events in the last {within}"
        for count, age, (u, v) in zip(counts, ages, lately, strict=True)
    ]


def _paths(graph: Graph, pairs: np.ndarray) -> list[str]:
    """u-a-b-v, through those neighbours a of u whose links are most like v's."""
    first = graph.adjacency[pairs[:, 0]].tocoo()
    tried = _best_of_each(first.row, graph.degrees[first.col], _FIRST_STEPS)
    tried = tried[first.col[tried] != pairs[first.row[tried], 1]]  # no path goes over the pair's own edge
    pair, a = first.row[tried], first.col[tried].astype(np.int64)
    common = Neighbourhoods(graph).common_neighbours(np.stack([a, pairs[pair, 1]], axis=1))
    common.data *= common.indices != np.repeat(pairs[pair, 0], np.diff(common.indptr))
    common.eliminate_zeros()
    counts = np.diff(common.indptr)
    reaching = np.flatnonzero(counts)
    best = reaching[_best_of_each(pair[reaching], -counts[reaching] / np.sqrt(graph.degrees[a[reaching]]), _PATHS)]
    middle = common[best].tocoo()
    b = middle.col[_best_of_each(middle.row, graph.degrees[middle.col], 1)]
    return _joined(pair[best], graph.ids[a[best]] + " > " + graph.ids[b], pairs, lead="through ")


def _similar_nodes(graph: Graph, pairs: np.ndarray) -> list[str]:
    """For an end without edges."""
    likeness, (u, v) = Likeness(graph), np.where(graph.degrees[pairs[:, :1]] == 0, pairs, pairs[:, ::-1]).T
    texts = np.full(len(pairs), "", dtype=object)
    for block in likeness.blocks(np.unique(u[graph.degrees[u] == 0])):
        its, nearest = np.flatnonzero(np.isin(u, block)), likeness.nearest(block, likeness.cosines(block))
        linked = nearest[np.searchsorted(block, u[its])].multiply(graph.adjacency[v[its]]).tocoo()
        named = _best_of_each(linked.row, -linked.data, _PATHS)
        texts[its] = _joined(linked.row[named], graph.ids[linked.col[named]], its, lead="similar nodes have it: ")
    return texts.tolist()


def _similar_features(graph: Graph, pairs: np.ndarray) -> list[str]:
    rows = Likeness(graph).content.tfidf
    return [f"similar features (cosine {its:.2f})" if its >= 0.05 else "" for its in row_products(rows, rows, pairs)]


def _degrees(graph: Graph, pairs: np.ndarray) -> list[str]:
    return [f"nothing close by; they have {u:,} and {v:,} links" for u, v in graph.degrees[pairs].tolist()]


def _best_of_each(groups: np.ndarray, costs: np.ndarray, count: int) -> np.ndarray:
    """The places of each group's `count` lowest, by group and then by cost."""
    order = np.lexsort((costs, groups))
    return order[places_within(groups[order]) < count]


def _joined(groups: np.ndarray, names: np.ndarray, pairs: np.ndarray, *, lead: str = "") -> list[str]:
    parts = np.split(names, np.searchsorted(groups, np.arange(1, len(pairs))))[: len(pairs)]
    return [lead + " | ".join(its) if len(its) else "" for its in parts]
