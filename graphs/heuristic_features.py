"""The strongest link heuristics as pair features, on scales that suit a model that combines them."""

import numpy as np

from candor.graphs.direction import direction_features
from candor.graphs.graph import Graph
from candor.graphs.structure import RANKS, RIDGES, structure_of


def heuristic_features(graph: Graph, pairs: np.ndarray, *, exact: bool, rank: int = 0) -> np.ndarray:
    """(b, 37): degrees, common neighbours, three-step paths, resemblance, low-rank scores and EASE.

    `exact` and `rank` choose EASE's form, as in `Structure.ease`. A directed graph gets the columns twice, without
    and with its directions, followed by its `direction_features`.
    """
    if graph.directed:
        views = (graph.undirected, pairs), (graph.cover, graph.in_cover(pairs))
        tables = [heuristic_features(*view, exact=exact, rank=rank) for view in views]
        return np.hstack([*tables, direction_features(graph, pairs)])
    pairs, structure = graph.in_feature_order(pairs), structure_of(graph)
    common, degrees = structure.neighbourhoods.common_neighbours(pairs), graph.degrees[pairs] + 1.0
    flow, shared = structure.neighbourhoods.three_step_paths(pairs), np.diff(common.indptr)
    twins = np.stack([structure.neighbourhoods.resemblance(way) for way in (pairs, pairs[:, ::-1])], axis=1)
    paths = np.where(degrees[:, 1] <= degrees[:, 0], *twins[..., 0].T)  # the same, unless one is from a sample
    size = np.sqrt(degrees.prod(axis=1))
    columns = [
        np.log(degrees),
        np.log1p(shared),
        np.sqrt(common @ structure.neighbourhoods.inverse_degrees),
        shared / (degrees.sum(axis=1) - shared - 1),
        shared / degrees.min(axis=1),
        np.log1p(5 * flow),
        np.log1p(20 * flow / size),
        np.sqrt(paths) / size,
        np.log1p(30 * twins[..., 1]),
        np.sqrt(twins[..., 2:]).reshape(len(pairs), 4),
        np.sqrt((shared + flow)[:, None] / (1 + structure.second_neighbours[pairs])),
        spectral_features(graph, pairs, exact=exact, rank=rank, paths=paths),
    ]
    return np.column_stack(columns).astype(np.float32)


def spectral_features(
    graph: Graph, pairs: np.ndarray, *, exact: bool, rank: int = 0, paths: np.ndarray | None = None
) -> np.ndarray:
    """(b, 20): the low-rank scores and EASE, without direction. `paths` is A³ at the pairs, if that is known."""
    pairs, structure = graph.in_feature_order(pairs), structure_of(graph)
    size, spectrum = np.sqrt((graph.degrees[pairs] + 1.0).prod(axis=1)), structure.spectrum()
    columns = [np.arcsinh(20 * spectrum.at(pairs, np.stack([spectrum.leading(low) for low in RANKS], axis=1)))]
    if paths is None and not exact:
        paths = structure.neighbourhoods.three_step_paths(pairs, weighted=False)
    for ridge in RIDGES:
        ease = structure.ease(ridge, exact=exact, rank=rank)
        each_way = ease.at(pairs, paths)[:, None] / ease.diagonal[pairs] * max(20, ridge / 5)
        both = each_way.sum(axis=1)
        columns += [np.arcsinh(np.column_stack([both, each_way, 2.5 * both / size])), ease.diagonal[pairs]]
    return np.column_stack(columns).astype(np.float32)
