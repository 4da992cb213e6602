"""The rows whose labels are in doubt, and how a report lists them."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from candor.reporting.listing import MEGABYTE, MOST_ROWS, Column, Listing, fitting, shortened
from candor.reporting.summary import counted, percent

if TYPE_CHECKING:
    from pandas import DataFrame

CONTENT = "doubtful_rows.json"  # what the report shows of each listed row, by its place in resolved.csv
_SURE = 0.9
_FEWEST = 50  # rows that are listed, even if fewer are doubtful
_MOST_PICTURES = 300  # because thumbnails take time
_MOST_VALUES = 8  # of a row
_BUDGET = 4 * MEGABYTE
_REASONS = {  # by the column that marks a row; the first that applies is shown
    "outside": "answer overruled",
    "suspect": "answer suspect",
    "undecided": "checker undecided",
    "shadowed": "classes inseparable",
}


class Doubts:
    """Which rows are doubtful, and why.

    Args:
        resolved: The columns of resolved.csv, as text or as values.
        has_guarantee: True if a guarantee accepts some rows. The doubtful rows are then those that it leaves to review.
    """

    def __init__(self, resolved: "DataFrame", *, has_guarantee: bool = False) -> None:
        self.resolved, self.has_guarantee, probability = resolved, has_guarantee, _numbers(resolved, "probability")
        self.has_label = (resolved["label"].fillna("") != "").to_numpy()
        self.reasons = {reason: _flags(resolved, column) for column, reason in _REASONS.items()}
        is_open = self.has_label & ~_flags(resolved, "checked")
        has_reason = np.any([probability < _SURE, *self.reasons.values()], axis=0)
        self.is_doubtful = is_open & (~_flags(resolved, "accept") if has_guarantee else has_reason)
        self.count = int(self.is_doubtful.sum())
        doubt = np.maximum(1 - probability, _numbers(resolved, "suspicion")).round(4)
        order = np.lexsort((-doubt, ~self.is_doubtful))
        self.places = order[is_open[order]][: max(self.count, _FEWEST)].tolist()  # the most doubtful first

    def content(self, shown_row: Callable[[int], Mapping[str, Any]]) -> dict[int, dict[str, Any]]:
        """For the file `CONTENT`; empty if the rows have nothing to show. `shown_row` gives a place's `ShownRow`."""

        def rows() -> Iterator[tuple[int, dict[str, Any]]]:
            pictures = 0
            for place in self.places:
                row = shown_row(place)
                values = [(shortened(name), shortened(value)) for name, value in row["values"] if value]
                yield place, {"pictures": row["pictures"], "values": values[:_MOST_VALUES]}
                if (pictures := pictures + len(row["pictures"])) >= _MOST_PICTURES:
                    return

        content = dict(fitting(rows(), _BUDGET))
        return content if any(row["pictures"] or row["values"] for row in content.values()) else {}

    def listing(self, content: Mapping[str, Any], *, given: str) -> Listing | None:
        """`content` is that of the file `CONTENT`, and `given` names the column of candidates."""
        places = self.places[: len(content) or MOST_ROWS]
        columns = [Column("id"), Column("row", "content"), Column("label"), Column("probability", "number")]
        columns += [Column("second choice"), Column(given), Column("doubt")]
        cells = (
            [
                shortened(row["id"]),
                content.get(str(place), {"pictures": [], "values": []}),
                shortened(row["label"]),
                percent(float(row["probability"])),
                shortened(row["runner_up"]),
                shortened(row["candidates"].replace("|", " | ")),
                self._reason(place),
            ]
            for place, row in zip(places, self.resolved.iloc[places].to_dict("records"), strict=True)
        )
        rows = fitting(cells, _BUDGET)
        if not content:
            columns, rows = [columns[0], *columns[2:]], [[row[0], *row[2:]] for row in rows]
        no_match = "Only the rows listed here are searched. Look for the others in resolved.csv."
        listing = Listing(about=self._about(len(rows)), columns=columns, rows=rows, noun="rows", no_match=no_match)
        return listing if rows else None

    def _reason(self, place: int) -> str:
        if not self.is_doubtful[place]:
            return ""
        return next((reason for reason, applies in self.reasons.items() if applies[place]), "unsure")

    def _about(self, shown: int) -> str:
        rule = f"its probability is below {_SURE:.0%}, or for another reason that the table gives"
        if self.has_guarantee:
            rule = "the guarantee does not accept it"
        held = f"the {shown:,} that are most in doubt"
        if shown == self.count:
            held = "them all, the most doubtful first"
        elif shown > self.count:
            held = f"the {shown:,} least certain rows"
        return (
            f"A label is doubtful if {rule}. That applies to {counted(self.count, 'row')}. This page holds {held}, "
            f"and resolved.csv has all {int(self.has_label.sum()):,} labels."
        )


def _flags(resolved: "DataFrame", name: str) -> np.ndarray:
    """All false if the column is missing, as some are for some data and in earlier releases."""
    if name not in resolved:
        return np.zeros(len(resolved), dtype=bool)
    return (resolved[name].astype(str) == "True").to_numpy()


def _numbers(resolved: "DataFrame", name: str) -> np.ndarray:
    """Rounded as in the file, so that the run and its report agree."""
    import pandas

    return pandas.to_numeric(resolved[name], errors="coerce").to_numpy(dtype=float).round(4)
