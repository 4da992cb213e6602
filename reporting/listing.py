"""A long table that the reader of a page can search and sort."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeVar

from markupsafe import escape

MOST_ROWS = 5000
MEGABYTE = 1_000_000
_MOST_CHARACTERS = 600  # of one cell
_MARKUP = 60  # bytes around each cell

Row = TypeVar("Row", bound=Sequence[Any])


class Column(NamedTuple):
    """A `share` is a percentage with a bar, and `content` is a `ShownRow`."""

    name: str
    kind: Literal["text", "number", "share", "content"] = "text"


@dataclass(frozen=True, kw_only=True)
class Listing:
    about: str  # what the rows are, and what is left to the file
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    noun: str  # for the rows, in the plural
    no_match: str  # for a search that finds nothing
    node_index: str = ""  # from `node_index`; the search then looks up a node


def fitting(rows: Iterable[Row], budget: float, *, most: int = MOST_ROWS) -> list[Row]:
    """The first rows, as many as take up `budget` bytes of a page."""
    kept = []
    for row in islice(rows, most):
        budget -= len(escape(row).encode()) + _MARKUP * len(row)
        if budget < 0:
            break
        kept.append(row)
    return kept


def shortened(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"


def left_to(file: str, shown: int, total: int) -> str:
    """A sentence on how much of a file a listing holds."""
    if shown < total:
        return f"This page holds the first {shown:,} of {total:,}, and leaves the rest to {file}."
    return f"The same is in {file}."
