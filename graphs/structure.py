"""The costly results of a graph's edges, which retrievers, heuristics and pair features share."""

from functools import cached_property

import numpy as np

from candor.graphs.deflated_ease import DeflatedEase
from candor.graphs.filters import Frequencies, Side, usual_rank
from candor.graphs.graph import Graph
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.spectra import Block, ExactEase, Spectrum, TruncatedEase

RIDGES = (10.0, 100.0, 500.0)  # EASE's λ
RANKS = (16, 64)
_MOST_TO_INVERT = 6000

Ease = ExactEase | DeflatedEase | TruncatedEase


class Structure:
    """Computes each part on first use. Get one with `structure_of`."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.neighbourhoods = Neighbourhoods(graph)
        self._spectra: dict[int, Spectrum] = {}
        self._eases: dict[tuple[float, bool, int], Ease] = {}
        self._frequencies: dict[int, Frequencies] = {}
        self._leading: dict[int, Frequencies] = {}
        self._sides: dict[bool, Side] = {}

    @cached_property
    def block(self) -> Block:
        return Block.of(self.graph)

    @property
    def is_worth_inverting(self) -> bool:
        """An inverse takes cubic time, and only in a dense graph does it find more than the leading vectors do."""
        columns = len(self.block.columns)
        return columns <= _MOST_TO_INVERT and columns**2 <= 1000 * len(self.graph.edges)

    def spectrum(self, rank: int = max(RANKS)) -> Spectrum:
        """The leading singular vectors, at least `rank` of them."""
        if (rank := max(rank, *RANKS)) not in self._spectra:
            self._spectra[rank] = Spectrum(self.graph, self.block, rank)
        return self._spectra[rank]

    def frequencies(self, rank: int = 0) -> Frequencies:
        """The leading singular vectors of the normalised matrix, at least `rank` of them."""
        if (rank := max(rank, usual_rank(self.block))) not in self._frequencies:
            self._frequencies[rank] = Frequencies.of(self.graph, self.block, rank)
        return self._frequencies[rank]

    def side(self, second: bool) -> Side:
        """With the nodes of the first type as sources, or with those of the `second`."""
        if second not in self._sides:
            self._sides[second] = Side(self.graph, second)
        return self._sides[second]

    def ease(self, ridge: float, *, exact: bool, rank: int = 0) -> Ease:
        """Unless it is `exact`, from that many singular vectors. Without a `rank` it is the truncated form."""
        if (ease := self._eases.get((ridge, exact, rank))) is None:
            self._eases = dict(list(self._eases.items())[1 - len(RIDGES) :])  # an inverse is large
            if exact:
                ease = ExactEase(self.graph, self.block, ridge)
            elif rank:
                if rank not in self._leading:
                    self._leading[rank] = Frequencies.of_links(self.graph, self.block, rank)
                ease = DeflatedEase(self.neighbourhoods, self._leading[rank], ridge)
            else:
                ease = TruncatedEase(self.neighbourhoods, self.spectrum(), ridge)
            self._eases[ridge, exact, rank] = ease
        return ease

    @cached_property
    def second_neighbours(self) -> np.ndarray:
        """(n,): for each node, the number of walks of two steps that do not come back."""
        return self.graph.adjacency @ self.graph.degrees - self.graph.degrees


def structure_of(graph: Graph) -> Structure:
    """Ignores edge direction. Pass `graph.cover` to keep it."""
    is_bipartite = graph.sides is not None  # kept apart, since a directed graph takes turns with its cover
    return graph.undirected.cached((Structure, is_bipartite), Structure)
