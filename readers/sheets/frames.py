"""A DataFrame as a sheet, so that it is read by the same rules as a file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from candor.errors import CandorError
from candor.readers.sheets.cells import as_text
from candor.readers.sheets.sheet import Sheet, matching_form


class NumberCells(Sequence[str]):
    """A column that is known to hold numbers. It becomes text only cell by cell, if asked."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        part = self.values[index]
        return NumberCells(part) if isinstance(index, slice) else as_text(float(part))


def has_named_columns(rows: Any) -> bool:
    """A DataFrame of numbers whose column names do not tell its columns apart is just a matrix."""
    if not hasattr(rows, "dtypes") or not hasattr(rows, "columns"):
        return False
    distinct = {matching_form(name) for name in rows.columns if isinstance(name, str)}
    return len(distinct) == len(rows.columns) or any(dtype.kind not in "biuf" for dtype in rows.dtypes)


def frame_sheet(frame: Any, name: str) -> Sheet:
    """Messages call it `name`, and count its rows from 1."""
    if twice := [key for key, count in Counter(matching_form(str(c)) for c in frame.columns).items() if count > 1]:
        raise CandorError(f"{name} has more than one column named {twice[0]}. Give each its own name.")
    columns = {str(column): _cells(values) for column, values in frame.items()}
    return Sheet(path=Path(name), columns=columns, lines=list(range(1, len(frame) + 1)), remarks=[])


def declared_categories(frame: Any) -> list[str]:
    return [str(column) for column, dtype in frame.dtypes.items() if dtype.name == "category"]


def _cells(values: Any) -> Sequence[str]:
    if values.dtype.kind in "iuf":
        return NumberCells(values.to_numpy(dtype=np.float64, na_value=np.nan))
    return ["" if missing else as_text(value) for value, missing in zip(values.tolist(), values.isna(), strict=True)]
