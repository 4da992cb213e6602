"""What tells a row from others wherever it stands in the table: its id, and a hash of its values."""

from collections.abc import Sequence

import numpy as np
from pandas import DataFrame
from pandas.util import hash_array

from candor.runtime.formulas import unescaped
from candor.tabular.columns import factorized
from candor.tabular.data import LabelData
from candor.tabular.encodings import FeatureEncoding, NumericColumn
from candor.tabular.inputs import identities_of
from candor.tabular.number_columns import numbers_in

_MOST_COLUMNS = 100


def rows_named(names: Sequence[str], ids: Sequence[str]) -> list[list[int]]:
    """The places among `ids` that each name matches. A spreadsheet may have saved 007 as 7."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    taken = set(names)
    for place, name in enumerate(ids):
        exact.setdefault(name, []).append(place)
        if name not in taken:
            loose.setdefault(_loosely(name), []).append(place)
    return [
        exact.get(plain) or exact.get(name) or loose.get(_loosely(name), [])
        for name, plain in zip(names, unescaped(names), strict=True)
    ]


def hash_cells(frame: DataFrame, columns: Sequence[str], encoding: FeatureEncoding) -> np.ndarray:
    """(n,) the same for a row whether it has 5 or 5.0, and whatever the order of the columns."""
    numeric = {column.name for column in encoding.columns if type(column) is NumericColumn and not column.unit}
    total = np.zeros(len(frame), dtype=np.uint64)
    for name in sorted(columns)[:_MOST_COLUMNS]:
        if name in numeric:
            cells = _hash_numbers(numbers_in(frame[name], encoding.decimal or "point"))
        else:
            codes, texts = factorized(frame[name])
            cells = hash_array(np.array(texts, dtype=object), categorize=False)[codes]
        total = hash_array(total + cells)
    return total


def row_keys(data: LabelData, rows: np.ndarray) -> list[str]:
    """They start with a letter, so that no spreadsheet takes one for a number."""
    if data.shown is not None:
        hashes = data.shown.hashes[data.kept[rows]]
    else:
        hashes = np.zeros(len(rows), dtype=np.uint64)
        for feature, values in enumerate(identities_of(data.rows.features[rows])[:, :_MOST_COLUMNS].T):
            is_filled = np.isin(rows, data.missing_rows.get(feature, []))  # with a median, which other rows move
            hashes = hash_array(hashes + _hash_numbers(np.where(is_filled, np.nan, values)))
    return [f"k{number >> 16:012x}" for number in hashes.tolist()]


def _hash_numbers(values: np.ndarray) -> np.ndarray:
    return hash_array(np.nan_to_num(values.astype(np.float32), nan=np.inf) + np.float32(0))  # -0 becomes 0


def _loosely(name: str) -> str:
    return name.removesuffix(".0").lstrip("'0") or name[-1:]
