"""The two answers to a check that name no class: "Can't tell" and "None of these"."""

from collections.abc import Sequence

import numpy as np

from candor.readers.partial_labels.spellings import form_of
from candor.tabular.data import NO_CLASS, UNDECIDED, UNKNOWN

_WORDS = {UNDECIDED: "Can't tell", NO_CLASS: "None of these"}
_MARK = " (not a class)"


def other_answers(classes: Sequence[str]) -> dict[int, str]:
    """How each is written. A class with that very name keeps it, and the answer gets a mark."""
    taken, written = set(map(_loosely, classes)), {}
    for answer, words in _WORDS.items():
        while _loosely(words) in taken:
            words += _MARK
        written[answer] = words
    return written


def read_other_answers(cells: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """(n,) UNDECIDED or NO_CLASS for the cells that say so, and UNKNOWN for all others."""
    answers = {_loosely(words): answer for answer, words in other_answers(classes).items()}
    of_cell = {cell: answers.get(_loosely(cell), UNKNOWN) for cell in set(cells)}
    return np.array([of_cell[cell] for cell in cells], dtype=int)


def _loosely(text: str) -> str:
    """A spreadsheet curls the apostrophe, and a hasty typist leaves it out."""
    return form_of(text).replace("’", "").replace("'", "")
