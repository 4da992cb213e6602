"""Finds the columns that give a row's label or its set away, and so are no features."""

from collections.abc import Sequence

import numpy as np

from candor.errors import CandorError
from candor.readers.partial_labels.candidate_text import Sets, sets_in_cells
from candor.readers.partial_labels.true_labels import looks_like_labels
from candor.readers.sheets.sheet import Sheet, matching_form
from candor.tabular.columns import SAMPLE, Column, NumberColumn
from candor.tabular.numbers import NO, YES

_NEARLY_ALWAYS = 0.98


def true_label_columns(sheet: Sheet, columns: Sequence[str], sets: Sets) -> list[str]:
    rows = sets.rows(SAMPLE)
    return [name for name in columns if looks_like_labels(sheet.columns[name].sample, rows)]


def repeating_the_sets(sheet: Sheet, columns: Sequence[str], sets: Sets) -> list[str]:
    """Survey tools export an answer twice: joined in one column, and as a yes-or-no column for each choice."""
    rows, names = sets.rows(SAMPLE), sorted(sets.names)
    ticks = {
        name: cells for name in columns if set(cells := [c.casefold() for c in sheet.columns[name].sample]) <= YES | NO
    }
    members = Sets(sets.codes[:SAMPLE], sets.distinct).indicators(names) if ticks else np.empty((0, 0))
    classes = {}
    for name, cells in ticks.items():
        is_ticked = np.array([cell in YES for cell in cells])[:, None]
        agreement = (is_ticked & members[: len(cells)]).sum(0) / (is_ticked | members[: len(cells)]).sum(0).clip(min=1)
        if len(cells) and agreement.max(initial=0) >= _NEARLY_ALWAYS:
            classes[name] = names[agreement.argmax()]
    is_all = len(set(classes.values())) == len(names)
    found = [name for name, its in classes.items() if is_all or matching_form(its) in matching_form(name)]
    return [name for name in columns if name in found or _spells_out(sheet.columns[name], rows)]


def _spells_out(column: Column, rows: list[list[str]]) -> bool:
    if isinstance(column, NumberColumn):
        return False
    wanted = [set(map(matching_form, its)) for its in rows[:200]]
    if not any(name in matching_form(cell) for its, cell in zip(wanted, column.sample, strict=False) for name in its):
        return False
    try:
        theirs = sets_in_cells(column.sample).rows(200)
    except CandorError:  # it is some other text
        return False
    same = sum(set(map(matching_form, a)) == b for a, b in zip(theirs, wanted, strict=False))
    return same >= _NEARLY_ALWAYS * len(wanted)
