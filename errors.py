"""What Candor tells a user who can put a problem right: errors, cautions, and the wording that they share."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

__all__ = ["CandorError", "CandorWarning"]


class CandorError(ValueError):
    """Names a cause and its remedy. The commands print it without a traceback."""

    def __str__(self) -> str:
        return printable(super().__str__())


class MissingDataError(CandorError):
    """A data set is not on disk and could not be fetched."""


class WriteError(CandorError):
    """An output could not be written. The same work can succeed once there is room."""


class Caution(str):
    """A paragraph that the reader must not miss."""


class CandorWarning(UserWarning):
    """A `Caution`, as the estimators raise it."""


def printable(text: str) -> str:
    """With control characters spelled out, so that a name in a file cannot drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda code: f"\\x{ord(code[0]):02x}", text)


def suggest(name: str, choices: Iterable[str], *, most: int = 30) -> str:
    """The end of a message about an unknown `name`: its nearest match, and the choices."""
    choices = list(choices)
    nearest = get_close_matches(name, choices, n=1)
    return (f"Did you mean {nearest[0]}? " if nearest else "") + f"Choose from: {names(choices, most=most)}."


def names(items: Sequence[Any], *, most: int = 8) -> str:
    """'a, b, c', or the first few 'and 12 more'."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def listed(numbers: Any, unit: str) -> str:
    """'row 2', or 'rows 2, 5, 6, 7, 9 and 12 more'."""
    return f"{unit}{'s' * (len(numbers) > 1)} {names(numbers, most=5)}"
