"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from candor.runtime.formulas import escaped


def csv_text(rows: Sequence[Sequence[object]], *, separator: str = ",") -> str:
    """CSV that a spreadsheet opens as UTF-8, and in which it finds no formula to run."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return ("" if text.getvalue().isascii() else "\ufeff") + text.getvalue()


def columns_csv(columns: Mapping[str, Iterable[Any]], *, separator: str = ",") -> str:
    """Floats get four significant digits."""
    rows = (
        [float(f"{c:.4g}") if isinstance(c, float) else c for c in row] for row in zip(*columns.values(), strict=True)
    )
    return csv_text([list(columns), *rows], separator=separator)
