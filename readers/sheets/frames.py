"""A DataFrame as a sheet, so that it is read by the same rules as a file."""

from pathlib import Path
from typing import Any

from candor.readers.sheets.cells import Cells
from candor.readers.sheets.sheet import Sheet, matching_form
from candor.readers.user_file import Settable


def has_named_columns(rows: Any) -> bool:
    """A DataFrame of numbers whose column names do not tell its columns apart is just a matrix."""
    if not hasattr(rows, "dtypes") or not hasattr(rows, "columns"):
        return False
    distinct = {matching_form(name) for name in rows.columns if isinstance(name, str)}
    return len(distinct) == len(rows.columns) or any(dtype.kind not in "biuf" for dtype in rows.dtypes)


def frame_sheet(frame: Any, name: str, *, options: tuple[str, ...] = ()) -> Sheet:
    """Messages call it `name`, count its rows from 1, and offer these `options`."""
    return Sheet.of(Cells.of_frame(frame, Path(name), settable=Settable(options)))
