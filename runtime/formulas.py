"""Keeps a spreadsheet from running a user's text as a formula, and gets the text back."""

import re
from collections.abc import Sequence

# '=A counts too and is written as ''=A, or it would read back as =A.
_FORMULA = re.compile(r"'*([\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def escaped(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescaped(cells: Sequence[str]) -> list[str]:
    """A column with a bare formula in it was not written by Candor, and stays as it is."""
    if any(cell[:1] != "'" and escaped(cell) != cell for cell in cells):
        return list(cells)
    return [cell[1:] if cell[:1] == "'" and escaped(cell[1:]) == cell else cell for cell in cells]
