"""Cutoffs of an event log: the graph up to each, and what happened within the horizon after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from candor.errors import CandorError, Notice, refusal
from candor.graphs.graph import Graph
from candor.graphs.history import History


@dataclass(frozen=True, eq=False)
class Window:
    nodes: Graph  # its edges do not matter
    history: History  # up to the cutoff
    pairs: np.ndarray  # of the events after it; −1 for a node that `nodes` lacks

    @cached_property
    def before(self) -> Graph:
        return self.nodes.with_history(self.history)

    @property
    def events_before(self) -> int:
        return len(self.history.times)

    @cached_property
    def is_foreseeable(self) -> np.ndarray:
        """For each event, whether both its nodes had appeared by the cutoff."""
        return np.append(self.before.is_present, False)[self.pairs].all(axis=1)

    @cached_property
    def linked(self) -> Graph:
        return self.before.with_edges(self.pairs[:0]).plus(self.pairs[self.is_foreseeable])

    @property
    def new(self) -> np.ndarray:
        return self.linked.edges[~self.before.has_edges(self.linked.edges)]

    @property
    def repeats(self) -> np.ndarray:
        return self.linked.edges[self.before.has_edges(self.linked.edges)]


def history_of(graph: Graph) -> History:
    if graph.history is None:
        raise refusal("This method needs the time of each edge. Set `dataset.time` to that column.")
    return graph.history


class TooLittleHistory(CandorError):
    """At the beginning of an event log there is nothing to learn from, which ends the backtests."""


def too_little_history(graph: Graph) -> TooLittleHistory:
    history = history_of(graph)
    message = Notice(
        "The event log has too little history for a horizon of {horizon}. It spans {span:,.1f} horizons, and a "
        "forecast needs more than two, with some dozens of new pairs between nodes that had appeared before. Set a "
        "shorter `dataset.horizon` if it has few horizons, or use a longer log.",
        horizon=history.clock.duration(history.horizon),
        span=float(history.ages.max(initial=0)),
    )
    return TooLittleHistory(message)


def earlier_windows(graph: Graph) -> Iterator[Window]:
    """Latest first, a horizon apart. Those without any event are passed over, as gaps in the record."""
    history = history_of(graph)
    for number in np.unique(np.floor(history.ages + 1e-7)).astype(np.int64).tolist():
        if len((past := history.earlier(number + 1)).times):
            yield Window(graph, past, history.following(past))
