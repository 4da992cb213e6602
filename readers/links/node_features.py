"""Turns tables of nodes into features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from candor.errors import CandorError, names
from candor.readers.links.listing import Listing
from candor.readers.links.node_tables import NodeTable
from candor.readers.sheets.sheet import Sheet
from candor.tabular.encodings import FeatureEncoding
from candor.tabular.node_encodings import NodeEncoding, SideEncodings
from candor.tabular.numbers import Decimal


def encode_tables(
    tables: Sequence[NodeTable],
    listing: Listing,
    *,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    decimal: Decimal | None = None,
) -> tuple[NodeEncoding | SideEncodings | None, np.ndarray | None]:
    """One table for all nodes, or one for each side. What was made of them is added to the listing's remarks."""
    sides = [None if its.described.all() else bool(listing.sides[its.described.argmax()]) for its in tables]  # type: ignore[index]
    if len(tables) == 1:
        encoding, features = encode_nodes(tables[0].sheet, ignore=ignore, categorical=categorical, decimal=decimal)
        listing.remarks += tables[0].sheet.remarks
        return encoding and replace(encoding, id_column=tables[0].id_column, side=sides[0]), features
    if len(tables) != 2 or set(sides) != {False, True}:
        raise CandorError(
            f"Of {names([its.sheet.path for its in tables])}, each should describe one of the graph's two sides. "
            "Give one table of nodes, or one for each side; dataset.bipartite=columns makes two sides of two columns."
        )
    for name in (*ignore, *categorical):
        if not any(its.sheet.find(name) for its in tables):
            tables[0].sheet.require(name, "named in dataset.ignore or dataset.categorical")
    encodings, blocks = [], []
    for side in (False, True):
        table = tables[sides.index(side)]
        nodes = np.flatnonzero(table.described)
        sheet = table.sheet.take(nodes)
        its_own = [[name for name in given if sheet.find(name)] for given in (ignore, categorical)]
        encoding, features = encode_nodes(sheet, ignore=its_own[0], categorical=its_own[1], decimal=decimal)
        if encoding is None:
            raise CandorError(f"{sheet.path} has no column that can serve as a feature. Leave that table out.")
        listing.remarks += sheet.remarks
        encodings.append(replace(encoding, id_column=table.id_column, side=side))
        blocks.append(np.zeros((len(listing.ids), len(encoding.centre)), dtype=np.float32))
        blocks[-1][nodes] = features
    return SideEncodings(sides=encodings), np.hstack(blocks)


def encode_nodes(
    sheet: Sheet, *, ignore: Sequence[str] = (), categorical: Sequence[str] = (), decimal: Decimal | None = None
) -> tuple[NodeEncoding, np.ndarray] | tuple[None, None]:
    """The encoding that suits a table with one row for each node, and the features that it gives."""
    left_out, forced = (
        set(sheet.spellings(given, f"named in dataset.{option}").values())
        for option, given in (("ignore", ignore), ("categorical", categorical))
    )
    used = [name for name in sheet.columns if name not in left_out and name not in sheet.index]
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
