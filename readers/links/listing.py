"""A graph as a file lists it, and how large that may be."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas

from candor.errors import CandorError
from candor.graphs.clocks import Clock
from candor.options import Name
from candor.tabular.columns import Column

MOST_NODES = 5_000_000
MOST_EDGES = 20_000_000

Bipartite = bool | Literal["auto", "columns"]


@dataclass(frozen=True, kw_only=True)
class EdgeOptions:
    """conf/dataset/edges.yaml explains them."""

    source: Name | None = None
    target: Name | None = None
    header: bool | None = None
    label: Literal[False] | Name | None = None
    relation: Name | None = None
    bipartite: Bipartite = "auto"
    variable: str | None = None
    separator: str | None = None
    sheet: str | None = None
    directed: bool | None = None
    time: Literal[False] | Name | None = None
    horizon: Name | None = None
    until: Name | None = None

    @property
    def names_columns(self) -> bool:
        """Then a table is a list of edges, and no matrix."""
        return bool(self.source or self.target or self.label or self.relation or self.time)


@dataclass(frozen=True, kw_only=True)
class Timing:
    times: np.ndarray  # of a listing's pairs
    now: float
    horizon: float
    clock: Clock
    following: list[Column] | None  # the two ends of the events in the next horizon, if the log goes on that far


@dataclass(kw_only=True)
class Listing:
    """A file's nodes and edges as it lists them, duplicates and all."""

    ids: list[str]  # with `sides`, one id may name a node on each
    pairs: np.ndarray  # (m, 2) places in `ids`
    non_links: np.ndarray = field(default_factory=lambda: np.empty((0, 2), dtype=np.int64))
    is_negative: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=bool))  # each non-link's value
    sides: np.ndarray | None = None  # (n,) bool, if the file says which node is of which kind
    kinds: list[str] | None = None  # the names of the two columns
    aliases: list[str] | None = None  # the file's own ids, where its nodes also have names
    attributes: dict[str, list[str]] = field(default_factory=dict)  # of the nodes
    columns: tuple[int, int] | None = None  # of a table: the two that were taken for the ends
    remarks: list[str] = field(default_factory=list)
    direction: Literal["all", "none", "some"] | None = None  # which edges have one, if the file says so
    timing: Timing | None = None

    @classmethod
    def of_ids(
        cls,
        sources: Sequence[str],
        targets: Sequence[str],
        *,
        others: Iterable[str] = (),
        path: Path | None = None,
        **fields: Any,
    ) -> Self:
        """Ids are sorted, so that nothing depends on the order of the rows."""
        ids, (u, v, _) = numbered([Column.of(sources), Column.of(targets), Column.of(list(others))], path)
        return cls(ids=ids, pairs=np.stack([u, v], axis=1), **fields)

    @classmethod
    def of_kinds(cls, sources: Column, targets: Column, *, path: Path, **fields: Any) -> Self:
        """The two columns number their nodes apart, and the first one's come first."""
        (first, [u]), (second, [v]) = numbered([sources], path), numbered([targets], path)
        sides = np.arange(len(first) + len(second)) >= len(first)
        return cls(ids=first + second, pairs=np.stack([u, v + len(first)], axis=1), sides=sides, **fields)

    def add_nodes(self, ids: list[str], *, like: int) -> None:
        """Without edges, and on the side of the node `like`."""
        self.ids = self.ids + ids
        self.aliases = self.aliases and self.aliases + ids
        self.sides = None if self.sides is None else np.append(self.sides, [self.sides[like]] * len(ids)).astype(bool)

    def keep_links(self, verdicts: np.ndarray) -> None:
        """The pairs whose verdict is not positive become known non-links."""
        if not (is_link := verdicts > 0).all():
            self.pairs, self.non_links = self.pairs[is_link], self.pairs[~is_link]
            self.is_negative = verdicts[~is_link] < 0


def numbered(columns: Sequence[Column], path: Path | None) -> tuple[list[str], list[np.ndarray]]:
    """The sorted ids of all columns, and each cell's place among them."""
    integers = [column.integers for column in columns if column.integers is not None]
    if len(integers) == len(columns):
        values, places = _numbered_integers(np.concatenate(integers))
        check_graph_size(path, len(values), len(columns[0]))
        return list(map(str, values.tolist())), np.split(
            places, np.cumsum([len(its) for its in columns[:-1]], dtype=int)
        )
    merged = Column.of([text for column in columns for text in column.texts])
    check_graph_size(path, len(merged.texts), len(columns[0]))
    order = sorted(range(len(merged.texts)), key=merged.texts.__getitem__)
    if any(map(str.isdigit, merged.texts)):
        order.sort(key=[id_order(name)[0] for name in merged.texts].__getitem__)
    places = np.argsort(order)[merged.codes]
    parts = np.split(places, np.cumsum([len(column.texts) for column in columns[:-1]], dtype=int))
    return [merged.texts[n] for n in order], [part[c.codes] for part, c in zip(parts, columns, strict=True)]


def _numbered_integers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if values.max(initial=0) > 4 * len(values) + 1000:
        places, distinct = pandas.factorize(values, sort=True)
        return distinct, places
    occurs = np.zeros(values.max(initial=0) + 1, dtype=bool)  # several times as fast as hashing
    occurs[values] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[values]


def direction_of(have_one: set[bool]) -> str:
    """A listing's `direction`, from that of its edges."""
    return "some" if len(have_one) > 1 else "all" if True in have_one else "none"


def id_order(name: str) -> tuple[float, str]:
    """Whole numbers by size, and then text."""
    return len(name) if name.isdigit() else np.inf, name


def check_graph_size(path: Path | None, nodes: int, edges: int) -> None:
    if nodes > MOST_NODES or edges > MOST_EDGES:
        size = f"{nodes:,} nodes" if nodes > MOST_NODES else f"{edges:,} edges"
        raise CandorError(
            f"{path or 'The graph'} has {size}, and the limits are {MOST_NODES:,} nodes and {MOST_EDGES:,} edges. "
            "Use a part of the graph."
        )
