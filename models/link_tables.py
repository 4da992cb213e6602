"""Pairs as the columns of links.csv, in the graph's own ids."""

from typing import Any, NamedTuple

import numpy as np

from candor.evaluation.uncertainty import PairScores
from candor.graphs.evidence import links_back, other_evidence, recent_events, shared_neighbours
from candor.graphs.graph import Graph
from candor.graphs.lists import entries_of, owners_of
from candor.models.shortlist import PairList

RELEASED_COLUMNS = 7  # up to `evidence`; a benchmark's `is_test_edge` follows them


class Rows(NamedTuple):
    pair: np.ndarray  # its place in the shortlist
    ends: np.ndarray  # (r, 2): source and target
    node: np.ndarray | None = None  # whose list it is in
    rank: np.ndarray | None = None  # from 1


def shortlist_rows(shortlist: PairList, known: Graph) -> Rows:
    """Without two sides or a direction, a pair that is in the lists of both its ends has two rows."""
    pairs = known.first_side_first(shortlist.pairs)
    if isinstance(shortlist.per_node, bool):
        return Rows(np.arange(len(pairs)), pairs)
    entries = entries_of(pairs, owners_of(known, shortlist.per_node))
    pair, node, ahead = (its[entries[2] < shortlist.size] for its in entries)
    ends = np.stack([node, pairs[pair].sum(axis=1) - node], axis=1)
    return Rows(pair, ends if shortlist.per_node == "source" else ends[:, ::-1], node, ahead + 1)


def shortlist_columns(shortlist: PairList, known: Graph) -> dict[str, Any]:
    """The content of links.csv. In a plain graph, `evidence` is kept for shared neighbours, as programs expect."""
    rows = shortlist_rows(shortlist, known)
    columns = pair_columns(known, rows.ends, shortlist.probability[rows.pair], shortlist.scores.take(rows.pair))
    if rows.node is not None:
        columns |= {"node": known.ids[rows.node], "rank": rows.rank}
    if known.sides is None and not known.directed and known.history is None:
        has_shared = columns["shared_neighbours"] > 0
        for name, is_its in (("other_evidence", ~has_shared), ("evidence", has_shared)):
            columns[name] = [text if its else "" for text, its in zip(columns["evidence"], is_its, strict=True)]
    return columns


def pair_columns(known: Graph, pairs: np.ndarray, probability: np.ndarray, scores: PairScores) -> dict[str, Any]:
    ends = {"source": known.ids[pairs[:, 0]], "target": known.ids[pairs[:, 1]]}
    figures = {"probability": probability, "score": scores.logit, "spread": scores.sigma}
    return ends | figures | evidence_columns(known, pairs)


def evidence_columns(known: Graph, pairs: np.ndarray) -> dict[str, Any]:
    counts, named = shared_neighbours(known, pairs)
    others = iter(other_evidence(known, pairs[counts == 0]))
    kinds = [[its if count else next(others) for its, count in zip(named, counts, strict=True)]]
    if known.directed or known.history is not None:
        kinds = [["both know " * bool(count) + its for its, count in zip(kinds[0], counts, strict=True)]]
    if known.history is not None:
        kinds.insert(0, recent_events(known, pairs))
    if known.directed:
        kinds.insert(0, links_back(known, pairs))
    return {"shared_neighbours": counts, "evidence": ["; ".join(filter(None, its)) for its in zip(*kinds, strict=True)]}
