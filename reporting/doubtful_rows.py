"""The rows whose labels are in doubt, and how a report lists them."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from candor.reporting.listing import MEGABYTE, MOST_ROWS, Column, Listing, fitting, shortened
from candor.reporting.summary import counted, percent

if TYPE_CHECKING:
    from pandas import DataFrame

CONTENT = "doubtful_rows.json"  # what the report shows of each listed row, by its place in resolved.csv
_SURE = 0.9
_FEWEST = 50  # rows that are listed, even if fewer are doubtful
_MOST_PICTURED = 300  # because thumbnails take time
_MOST_VALUES = 8  # of a row
_BUDGET = 4 * MEGABYTE


class Doubts:
    """`resolved` holds the columns of resolved.csv, as text or as values. Earlier releases lack some."""

    def __init__(self, resolved: "DataFrame") -> None:
        self.resolved, probability = resolved, self._numbers(resolved, "probability")
        self.has_label = (resolved["label"].fillna("") != "").to_numpy()
        self.reasons = {  # the first that applies is shown
            "answer overruled": self._flags("outside"),
            "answer suspect": self._flags("suspect"),
            "checker undecided": self._flags("undecided"),
            "classes inseparable": self._flags("shadowed"),
            "unsure": probability < _SURE,
            "not accepted": ~self._flags("accept") & ("accept" in resolved),
        }
        is_open = self.has_label & ~self._flags("checked")
        is_doubtful = is_open & np.any(list(self.reasons.values()), axis=0)
        doubt = np.maximum(1 - probability, self._numbers(resolved, "suspicion")).round(4)
        order = np.lexsort((-doubt, ~is_doubtful))
        self.count = int(is_doubtful.sum())
        self.places = order[is_open[order]][: max(self.count, _FEWEST)].tolist()  # the most doubtful first

    def _flags(self, name: str) -> np.ndarray:
        if name not in self.resolved:
            return np.zeros(len(self.resolved), dtype=bool)
        return (self.resolved[name].astype(str) == "True").to_numpy()

    @staticmethod
    def _numbers(resolved: "DataFrame", name: str) -> np.ndarray:
        """Rounded as in the file, so that the run and its report agree."""
        import pandas

        return pandas.to_numeric(resolved[name], errors="coerce").to_numpy(dtype=float).round(4)

    def content(self, shown_row: Callable[[int], Mapping[str, Any]], *, has_pictures: bool) -> str:
        """The text of the file `CONTENT`. `shown_row` gives the `ShownRow` at a place."""

        def brief(row: Mapping[str, Any]) -> dict[str, Any]:
            values = [(shortened(name), shortened(value)) for name, value in row["values"] if value]
            return {"pictures": row["pictures"], "values": values[:_MOST_VALUES]}

        rows = ((place, brief(shown_row(place))) for place in self.places)
        return json.dumps(dict(fitting(rows, _BUDGET, most=_MOST_PICTURED if has_pictures else MOST_ROWS)))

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
                next((reason for reason, applies in self.reasons.items() if applies[place]), ""),
            ]
            for place, row in zip(places, self.resolved.iloc[places].to_dict("records"), strict=True)
        )
        rows = fitting(cells, _BUDGET)
        if not any(row["pictures"] or row["values"] for row in content.values()):
            columns, rows = [columns[0], *columns[2:]], [[row[0], *row[2:]] for row in rows]
        no_match = "Only the rows listed here are searched. Look for the others in resolved.csv."
        listing = Listing(about=self._about(len(rows)), columns=columns, rows=rows, noun="rows", no_match=no_match)
        return listing if rows else None

    def _about(self, shown: int) -> str:
        held = f"This page holds the {shown:,} that are most in doubt"
        if shown == self.count:
            held = "This page holds them all, the most doubtful first"
        elif shown > self.count:
            held = f"This page holds the {shown:,} least certain rows"
        return (
            f"A label is doubtful if its probability is below {_SURE:.0%}, or for another reason that the table gives. "
            f"That applies to {counted(self.count, 'row')}. {held}, and resolved.csv has all "
            f"{int(self.has_label.sum()):,} labels."
        )
