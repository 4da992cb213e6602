"""Which pair features a ranker learns from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from candor.graphs.deflated_ease import affordable_rank
from candor.graphs.filter_features import filter_features_of
from candor.graphs.graph import Graph
from candor.graphs.heuristic_features import heuristic_features, spectral_features
from candor.graphs.pair_features import PairFeatures
from candor.graphs.structure import structure_of
from candor.runtime.stages import counted

_PAIRS_AT_ONCE = 65_536
_VOTES_AT_ONCE = 3_000_000  # pairs; each such part compares its nodes with all others anew
_MOST_NODES, _MOST_OF_ONE_TYPE = 30_000, 300_000  # that are filtered, without node types and with them
_MOST_PAIRS = 10_000_000_000
_MOST_VECTORS = 512  # for EASE; every round needs its own


@dataclass(frozen=True, kw_only=True)
class FeatureSet:
    """The default is that of a sparse graph with node features, and of one that is too large for filters."""

    walks: bool = True  # graphs/pair_features.py, which also compares the node features
    heuristics: bool = True  # graphs/heuristic_features.py; without them, EASE is there if it is exact or has a rank
    filters: bool = False  # graphs/filter_features.py
    ease_rank: int = 0  # see `Structure.ease`

    @classmethod
    def suited_to(cls, graph: Graph, *, per_node: bool) -> Self:
        """Long walks cost most where nodes have many neighbours, and there they add nothing to the filters."""
        has_features = graph.features is not None
        if not can_be_filtered(graph) or (has_features and graph.is_sparse and not per_node):
            return cls()
        is_catalogue = per_node and graph.sides is not None
        return cls(
            walks=has_features or (graph.is_sparse and graph.sides is None),
            heuristics=not is_catalogue,
            filters=True,
            ease_rank=0 if is_catalogue and graph.num_nodes > _MOST_NODES else _ease_rank(graph),
        )

    def blocks(
        self, graph: Graph, pairs: np.ndarray, walks: PairFeatures, *, exact: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The positions of some of the `pairs` and their features, until all are done."""
        # Nearby rows are read faster. A single block keeps its order, in which a network may ask for the same pairs.
        order = np.argsort(graph.keys_of(pairs)) if len(pairs) > _PAIRS_AT_ONCE else np.arange(len(pairs))
        for many in np.split(order, range(_VOTES_AT_ONCE, len(order), _VOTES_AT_ONCE)):
            filters = filter_features_of(graph) if self.filters else None
            votes = filters.votes(graph.in_cover(pairs[many])) if filters else np.empty(0)
            for start in counted(range(0, len(many), _PAIRS_AT_ONCE), "Scoring pairs"):
                part = slice(start, start + _PAIRS_AT_ONCE)
                columns = self._local(graph, pairs[many[part]], walks, exact=exact)
                if filters:
                    columns.append(filters.of(graph.in_cover(pairs[many[part]]), votes[part]))
                yield many[part], np.hstack(columns)

    def table(self, graph: Graph, pairs: np.ndarray, walks: PairFeatures, *, exact: bool) -> np.ndarray:
        """(b, s), for at least one pair."""
        places, features = map(np.concatenate, zip(*self.blocks(graph, pairs, walks, exact=exact), strict=True))
        return features[np.argsort(places)]

    def _local(self, graph: Graph, pairs: np.ndarray, walks: PairFeatures, *, exact: bool) -> list[np.ndarray]:
        columns = []
        if self.walks:
            columns += [walks.shared_words(pairs), walks.of(pairs)]
        if self.heuristics:
            columns.append(heuristic_features(graph, pairs, exact=exact, rank=self.ease_rank))
        elif exact or self.ease_rank:
            columns.append(spectral_features(graph, pairs, exact=exact, rank=self.ease_rank))
        return columns


def _ease_rank(graph: Graph) -> int:
    structure = structure_of(graph)
    most = _MOST_VECTORS // (1 + structure.block.is_symmetric)  # which keeps two for each
    return 0 if structure.is_worth_inverting else min(affordable_rank(structure.block), most)


def can_be_filtered(graph: Graph) -> bool:
    """Whether a look at all pairs is affordable."""
    if graph.sides is None:
        return graph.num_nodes <= _MOST_NODES
    first, second = int((~graph.sides).sum()), int(graph.sides.sum())
    return first * second <= _MOST_PAIRS and max(first, second) <= _MOST_OF_ONE_TYPE
