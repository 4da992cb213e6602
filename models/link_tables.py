"""Recommendations as the columns of links.csv, in the graph's own ids."""

from typing import Any, NamedTuple

import numpy as np

from candor.graphs.evidence import evidence_columns
from candor.graphs.graph import Graph
from candor.graphs.lists import entries_of, owners_of
from candor.ranking.recommender import Recommender
from candor.ranking.top_k import Recommendations

Columns = dict[str, Any]


class LinkTable(NamedTuple):
    """Columns, and the node numbers behind their ids. An unknown node has the number −1."""

    columns: Columns
    pairs: np.ndarray  # (r, 2): source and target
    owners: np.ndarray | None = None  # (r,): whose list each row is in


def list_table(recommender: Recommender, listed: Recommendations, marks: Columns | None = None) -> LinkTable:
    """The content of links.csv or repeats.csv. `marks` are further columns, with a cell for each listed pair.

    Without two sides or a direction, a pair that is in the lists of both its endpoints has two rows.
    """
    graph, top_k = recommender.graph, recommender.top_k
    pairs, pair, owner, of_owners = graph.first_side_first(listed.pairs), np.arange(len(listed.pairs)), None, {}
    if isinstance(top_k.per_node, str):
        entries = entries_of(pairs, owners_of(graph, top_k.per_node))
        pair, owner, ahead = (column[entries[2] < top_k.size] for column in entries)
        pairs = np.stack([owner, pairs[pair].sum(axis=1) - owner], axis=1)
        pairs = pairs if top_k.per_node == "source" else pairs[:, ::-1]
        of_owners = {"node": graph.ids[owner], "rank": ahead + 1}
    columns = link_columns(graph, pairs, listed.take(pair))
    columns |= {name: cells[pair] for name, cells in (marks or {}).items()} | of_owners
    if graph.sides is None and not graph.directed and graph.history is None:  # `evidence` is for shared neighbours
        texts = list(zip(columns["evidence"], columns["shared_neighbours"], strict=True))
        columns["evidence"] = [text if shared else "" for text, shared in texts]
        columns["other_evidence"] = ["" if shared else text for text, shared in texts]
    return LinkTable(columns, pairs, owner)


def link_columns(graph: Graph, pairs: np.ndarray, found: Recommendations) -> Columns:
    """`pairs` are those of `found`, each with its source first."""
    endpoints = {"source": graph.ids[pairs[:, 0]], "target": graph.ids[pairs[:, 1]]}
    figures = {"probability": found.probability, "score": found.scores.logit, "spread": found.scores.sigma}
    return endpoints | figures | evidence_columns(graph, pairs)
