"""The error for problems that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class CandorError(ValueError):
    """Names a cause and its remedy. The commands print it without a traceback."""


class MissingDataError(CandorError):
    """A data set is not on disk and could not be fetched."""


def suggest(name: str, choices: Iterable[str], *, most: int = 30) -> str:
    """The end of a message about an unknown `name`: its nearest match, and the choices."""
    choices = list(choices)
    nearest = get_close_matches(name, choices, n=1)
    listed = ", ".join(choices[:most]) + (", ..." if len(choices) > most else "")
    return (f"Did you mean {nearest[0]}? " if nearest else "") + f"Choose from: {listed}."
