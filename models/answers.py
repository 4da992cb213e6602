"""What a link model answers about pairs and about nodes, by their numbers. An unknown node has the number −1."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from candor.errors import CandorError
from candor.evaluation.top import best_first
from candor.graphs.graph import Graph
from candor.graphs.lists import are_listed, entries_of, owners_of, owning_nodes
from candor.models.link_tables import evidence_columns, pair_columns
from candor.models.links import GraphModel
from candor.models.shortlist import PairList, ShortlistOptions
from candor.ranking.retrieval import united
from candor.ranking.retrievers import candidates

_MOST_CERTAIN = 0.9999  # so that no rounding makes it 1

Columns = dict[str, Any]


def about_pairs(model: GraphModel, pairs: np.ndarray, ids: Sequence[Sequence[str]]) -> Columns:
    """One row for each pair. `ids` are its two columns as they were given."""
    known = model.known or model.graph
    is_known = ((pairs := _present(known, pairs)) >= 0).all(axis=1)
    columns = _about_known_pairs(model, known, pairs[is_known])
    if not is_known.all():
        columns = {name: _spread(cells, is_known) for name, cells in columns.items()}
    ends = [
        np.where(end >= 0, known.ids[end], np.array(list(its), object)) for end, its in zip(pairs.T, ids, strict=True)
    ]
    unknown = [" | ".join(its[pair < 0]) for its, pair in zip(np.stack(ends, axis=1), pairs, strict=True)]
    return {"source": ends[0], "target": ends[1], **columns, "unknown": unknown}


def best_links(model: GraphModel, top: int) -> tuple[np.ndarray, Columns]:
    """The best `top` of all unlinked pairs, and their columns."""
    known = model.known or model.graph
    pairs, probability, scores = _ranked(model, None, top)
    pairs = known.first_side_first(pairs[:top])
    return pairs, pair_columns(known, pairs, probability[:top], scores.take(np.s_[:top]))


def current_shortlist(model: GraphModel, earlier: PairList) -> PairList:
    """One of the same kind and size, for a graph that has grown since."""
    size, is_owner = earlier.size or len(earlier.pairs), owners_of(model.known or model.graph, earlier.per_node)
    pairs, probability, scores = _ranked(model, owning_nodes(is_owner) if is_owner.any() else None, size)
    kept = are_listed(pairs, size, is_owner)
    return replace(earlier, pairs=pairs[kept], scores=scores.take(kept), own_probability=probability[kept])


def current_repeats(model: GraphModel) -> PairList:
    known, earlier = model.known or model.graph, model.repeats
    if earlier is None:
        raise CandorError("Only a log has repeats. Fit with time= set to the column of its times.")
    if not model.has_grown:
        return earlier
    scores = model.ranking_scores(known.edges)
    order = best_first(scores.logit)
    order = order[~earlier.excludes(known.edges[order])]
    order = order[are_listed(known.edges[order], earlier.size or 0, owners_of(known, earlier.per_node))]
    return replace(earlier, pairs=known.edges[order], scores=scores.take(order))


def best_links_of(
    model: GraphModel, nodes: np.ndarray, ids: Sequence[str], top: int, *, as_targets: bool = False
) -> tuple[np.ndarray, Columns]:
    """`top` rows for each of the `nodes` in turn, and their pairs. An unknown one, or one without a pair, gets one.

    In a directed graph the nodes are the sources, or else the targets.
    """
    known = model.known or model.graph
    nodes = _present(known, nodes)
    asked = np.unique(nodes[nodes >= 0])
    is_owner = owners_of(known, ("target" if as_targets else "source") if known.directed else True)
    pairs, probability, scores = _ranked(model, asked, top)
    entries = entries_of(pairs, is_owner & np.isin(np.arange(known.num_nodes), asked)[:, None])
    pair, owner, ahead = (its[entries[2] < top] for its in entries)
    ends = known.first_side_first(np.stack([owner, pairs[pair].sum(axis=1) - owner], axis=1))
    ends = pairs[pair] if known.directed else ends
    found = pair_columns(known, ends, probability[pair], scores.take(pair))
    starts, stops = (np.searchsorted(owner, nodes, side=side) for side in ("left", "right"))
    rows = np.concatenate([np.arange(a, b) if b > a else [-1] for a, b in zip(starts, stops, strict=True)])
    question, is_answer = np.repeat(np.arange(len(nodes)), np.maximum(stops - starts, 1)), rows >= 0

    def laid_out(cells: Any) -> Any:
        cells = np.asarray(cells, dtype=object if isinstance(cells, list) else None)[rows[is_answer]]
        return cells if is_answer.all() else _spread(cells, is_answer)

    given, node = np.array(list(ids), dtype=object)[question], nodes[question]
    columns = {name: laid_out(cells) for name, cells in found.items()}
    columns |= {"node": np.where(node >= 0, known.ids[node], given), "rank": laid_out(ahead + 1)}
    return np.vstack([ends, [-1, -1]])[rows], columns | {"unknown": np.where(node >= 0, "", given)}


def _present(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """A forecast does not know a node that has no event."""
    return np.where(graph.is_present[nodes], nodes, -1)


def _about_known_pairs(model: GraphModel, known: Graph, pairs: np.ndarray) -> Columns:
    names = ("probability", "balanced_probability", "spread", "already_linked", "shared_neighbours", "evidence")
    if not len(pairs):
        return dict.fromkeys(names, ())
    scores = model.predict(pairs)
    probability = scores.probability if model.shortlist is None else model.link_probability(pairs)
    figures = [np.minimum(its, _MOST_CERTAIN) for its in (probability, scores.probability)]
    cells = [*figures, scores.sigma, known.has_edges(pairs), *evidence_columns(known, pairs).values()]
    return dict(zip(names, cells, strict=True))


def _ranked(model: GraphModel, nodes: np.ndarray | None, top: int) -> tuple[np.ndarray, np.ndarray, Any]:
    """The screened pairs of those nodes, or of all, best first, with their probabilities and scores."""
    known, is_new = model.known or model.graph, model.is_new
    excluded = None if model.shortlist is None else model.shortlist.excluded
    barred = known if excluded is None else known.plus(excluded)
    overall, per_node = (max(ShortlistOptions().pool, 2 * top), 0) if nodes is None else (0, 2 * top)
    old, found = None if nodes is None else nodes[~is_new[nodes]], [known.edges[:0]]
    if old is None or len(old):
        screen: Any = model.screen
        found += [candidates(screen, known, barred=barred, overall=overall, per_node=per_node, nodes=old, size=top)]
        found[-1] = found[-1][~is_new[found[-1]].any(axis=1)]
    if model.newcomers is not None and is_new.any():
        new = np.flatnonzero(is_new) if nodes is None or not is_new[nodes].all() else nodes
        found += [model.newcomers.best_pairs(known, new, barred=barred, overall=min(overall, top), per_node=per_node)]
    pairs = united(known, found)
    pairs = pairs if nodes is None else pairs[np.isin(pairs, nodes).any(axis=1)]
    scores = model.ranking_scores(pairs)
    order = best_first(scores.logit)
    if is_new.any():  # their scores are on another scale
        comparable = model.probability_from(pairs, scores.logit, as_listed=False)
        order = order[np.argsort(-comparable[order], kind="stable")]
    if model.shortlist is None:  # a calibration on balanced pairs is far too high for the best of all
        return pairs[order], np.full(len(pairs), None), scores.take(order)
    return pairs[order], model.probability_from(pairs, scores.logit)[order], scores.take(order)


def _spread(cells: Any, is_filled: Any) -> list[Any]:
    """With None in the other rows."""
    filled = iter(cells.tolist() if isinstance(cells, np.ndarray) else cells)
    return [next(filled) if its else None for its in is_filled]
