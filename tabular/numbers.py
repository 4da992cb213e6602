"""Numbers as people write them, with a decimal point or a decimal comma."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

Decimal = Literal["point", "comma"]

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-", "–", "—", "."}
YES = {"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "✓", "✔", "checked", "selected"}
NO = {"0", "0.0", "0,0", "false", "f", "no", "n", "", "unchecked", "not selected"}
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_WHOLE = re.compile(r"-?\d+\.0+|\d(\.\d+)?[eE]\+\d\d")  # as pandas, R and Excel print a whole number
_SIGNS = str.maketrans({"−": "-"} | dict.fromkeys("$€£¥%"))
_WITH_UNIT = re.compile(r"[+\-−]?[\d.,]*\d\s*(?P<unit>(?:[^\W\d_]|[°℃℉/²³]){1,12})")
_FORMS = {
    decimal: re.compile(rf"[+-]?(([1-9]\d{{0,2}}([{groups} '’]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?")
    for decimal, mark, groups in (("point", ".", ","), ("comma", ",", "."))
}


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_yes_or_no(cell: str) -> bool:
    return cell.casefold() in YES | NO or is_missing(cell)


def as_whole(name: str) -> str:
    """7 for 7.0, and 100000 for 1e+05. Any other name stays as it is."""
    if not _WHOLE.fullmatch(name):
        return name
    return name.partition(".")[0] if "+" not in name else str(int(float(name))) if float(name).is_integer() else name


def common_unit(cells: Sequence[str]) -> str:
    """The kg of a column such as `5 kg`, `7.5kg`. It is empty unless every filled cell has the same."""
    matches = (_WITH_UNIT.fullmatch(cell) for cell in cells if not is_missing(cell))
    first = next(matches, None)
    return first["unit"] if first and all(match and match["unit"] == first["unit"] for match in matches) else ""


def parse_numbers(cells: Sequence[str], decimal: Decimal) -> np.ndarray:
    """NaN where a cell is missing, and infinity where it is not a finite number in this convention."""
    if decimal == "point":
        with suppress(ValueError):
            if "_" not in "".join(cells):  # Python would read 1_000
                return np.array([cell or "nan" for cell in cells], dtype=np.float64)
    elif "." not in (text := "\n".join(cells)) and re.fullmatch(r"[-\d,\n]*", text):
        with suppress(ValueError):
            return np.array([cell.replace(",", ".") or "nan" for cell in cells], dtype=np.float64)
    values = {cell: _parse(cell, decimal) for cell in set(cells)}
    return np.array([values[cell] for cell in cells], dtype=np.float64)


def _parse(cell: str, decimal: Decimal) -> float:
    if is_missing(cell):
        return np.nan
    text = unicodedata.normalize("NFKC", cell)
    text = re.sub(r"^\((.*)\)$", r"-\1", text).translate(_SIGNS).strip()  # accountants' brackets are a minus
    if not _FORMS[decimal].fullmatch(text):
        return np.inf
    mark = "." if decimal == "point" else ","
    return float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", ".")) / (100 if "%" in cell else 1)
