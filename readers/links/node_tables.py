"""Joins a table of node features to a graph by id."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from candor.errors import CandorError, names
from candor.readers.sheets.cells import Cells, is_comment
from candor.readers.sheets.features import FeatureEncoding
from candor.readers.sheets.numbers import Decimal
from candor.readers.sheets.sheet import Sheet


def read_node_table(cells: Cells, ids: Collection[str], id_column: str | None) -> tuple[Sheet, str]:
    """The table and its id column: the one named, or the one that holds the most of the graph's ids."""
    first = next((row for row in cells.rows if not is_comment(row)), cells.rows[0])
    if id_column is None and first.cells[0] in ids:  # no header
        header = ["id", *(f"column {number + 2}" for number in range(len(first.cells) - 1))]
        sheet = Sheet.under(header, cells.rows[cells.rows.index(first) :], cells, list(cells.remarks))
    else:
        sheet = Sheet.of(cells, expected=[id_column or "id"])
    if id_column is None:
        matches = {name: len(set(column).intersection(ids)) for name, column in sheet.columns.items()}
        named = sheet.find("id", "node", "node_id", "name")
        best = [name for name, count in matches.items() if count == max(matches.values())]
        best = [name for name in best if not name.startswith("Unnamed: ")] or best  # pandas' row numbers
        if named and matches[named] >= len(ids) / 2:
            best = [named]
        if matches[best[0]] and len({tuple(sheet.columns[name]) for name in best}) > 1:
            raise CandorError(
                f"Any of the columns {names(best)} of {sheet.path} could hold the ids. Set dataset.node_id."
            )
        id_column = best[0]
    id_column = sheet.require(id_column, "named in dataset.node_id")
    listed = Counter(sheet.columns[id_column])
    if twice := [name or "(empty)" for name, count in listed.items() if count > 1 or not name]:
        raise CandorError(
            f"Column {id_column} of {sheet.path} should name each node once, unlike {names(twice)}. "
            "Correct it, or set dataset.node_id."
        )
    absent = [name for name in ids if name not in listed]
    if len(absent) > len(ids) / 2:
        raise CandorError(
            f"Column {id_column} of {sheet.path} lacks most of the graph's nodes ({names(absent)}). "
            "Set dataset.node_id."
        )
    sheet.remarks.append(f"Joined {sheet.path.name} by its column {id_column}.")
    if absent:
        sheet.remarks.append(f"Not in {sheet.path.name}, so their features count as missing: {names(absent)}.")
    return sheet, id_column


def in_node_order(sheet: Sheet, id_column: str, ids: list[str]) -> Sheet:
    """One row for each node, empty where the table has none, and without the id."""
    place = {name: row for row, name in enumerate(sheet.columns[id_column])}
    rows = [place.get(name, -1) for name in ids]
    columns = {name: [*cells, ""] for name, cells in sheet.columns.items() if name != id_column}
    lines = [*sheet.lines, 0]
    return replace(
        sheet,
        columns={name: [cells[row] for row in rows] for name, cells in columns.items()},
        lines=[lines[row] for row in rows],
    )


@dataclass(frozen=True, kw_only=True)
class NodeEncoding:
    """From the columns of a node table to features (n, f), the same way for the fitted nodes and for later ones."""

    columns: FeatureEncoding
    centre: np.ndarray  # (f,)
    scale: np.ndarray

    def __call__(self, sheet: Sheet, *, decimal: Decimal | None = None) -> np.ndarray:
        return (self.columns(sheet, decimal=decimal) - self.centre) / self.scale


def encode_nodes(
    sheet: Sheet, *, ignore: Sequence[str] = (), categorical: Sequence[str] = (), decimal: Decimal | None = None
) -> tuple[NodeEncoding, np.ndarray] | tuple[None, None]:
    """The encoding that suits a table with one row for each node, and the features that it gives."""
    left_out, forced = (
        set(sheet.spellings(given, f"named in dataset.{option}").values())
        for option, given in (("ignore", ignore), ("categorical", categorical))
    )
    used = [name for name in sheet.columns if name not in left_out]
    columns = FeatureEncoding.fit(sheet, used, categorical=forced, decimal=decimal)
    if not columns.columns:
        return None, None
    features = columns(sheet, decimal=decimal)
    centre, scale = _standardisation(features)
    return NodeEncoding(columns=columns, centre=centre, scale=scale), (features - centre) / scale


def _standardisation(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For measurements, so that a year does not drown the rest. Counts and indicators stay sparse."""
    mostly_filled, indicators = (features != 0).mean(axis=0) > 0.5, np.isin(features, (0, 1)).all(axis=0)
    measured = (mostly_filled & ~indicators) | (features < 0).any(axis=0)
    spread = features.std(axis=0)
    return np.where(measured, features.mean(axis=0), 0), np.where(measured & (spread > 0), spread, 1)
