"""The columns that hold a table's sets: one of names, one of yes or no for each class, or one for each person."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from candor.errors import CandorError, listed, suggest
from candor.readers.partial_labels.candidate_text import Sets, sets_in_cells
from candor.readers.partial_labels.votes import is_numbered_annotator, joined_votes
from candor.readers.sheets.sheet import Sheet
from candor.tabular.numbers import NO, YES, is_missing


def candidate_columns(sheet: Sheet, wanted: str | Sequence[str]) -> dict[str, str]:
    """The columns that a name, a list of names or a pattern such as is_* picks, each with its class's name."""
    if not isinstance(wanted, str):
        return {found: found for found in sheet.spellings(wanted, "named in dataset.candidates").values()}
    if "*" not in wanted or sheet.find(wanted):
        return candidate_columns(sheet, [wanted])
    start, end = wanted.index("*"), len(wanted) - wanted.rindex("*") - 1
    matches = [
        name
        for name in sheet.columns
        if fnmatchcase(name.casefold(), wanted.casefold().replace("[", "[[]") if "[*" in wanted else wanted.casefold())
    ]
    if len(matches) < 2:
        raise CandorError(
            f"{wanted} should match two or more columns of {sheet.path}. {suggest(wanted, sheet.columns)}"
        )
    return {name: name[start : len(name) - end] for name in matches}


def hold_votes(sheet: Sheet, columns: Sequence[str]) -> bool:
    """Whether several columns name classes, rather than each saying yes or no to its own."""
    if len(columns) < 2:
        return False
    answers = [sheet.columns[name].where(_is_yes_or_no) for name in columns]
    filled = sum((~sheet.columns[name].blank()).sum() for name in columns)
    return all(map(is_numbered_annotator, columns)) or sum((~its).sum() for its in answers) > 0.1 * filled


def _is_yes_or_no(cell: str) -> bool:
    return cell.casefold() in YES | NO or is_missing(cell)


def read_sets(
    sheet: Sheet, columns: dict[str, str], separator: str | None, known: Sequence[object] = (), *, votes: bool = False
) -> Sets:
    cells = [sheet.columns[name] for name in columns]
    if votes:
        return joined_votes(dict(zip(columns, cells, strict=True)), separator, known, sheet.remarks)
    if len(columns) == 1:
        return sets_in_cells(cells[0], separator, known)
    for name, column in zip(columns, cells, strict=True):
        if len(odd := np.flatnonzero(~column.where(_is_yes_or_no))):
            raise CandorError(
                f"Column {name} of {sheet.path} should say yes or no, but {listed(sheet.lines[odd], 'line')} has "
                f"{column[odd[0]]!r}. Write 1 or 0 there."
            )
    ticks = np.stack([column.where(lambda cell: cell.casefold() in YES) for column in cells], axis=1)
    return sets_of_matrix(ticks, list(columns.values()), sorted(columns.values()))


def sets_of_matrix(ticks: np.ndarray, names: list[str], classes: list[str]) -> Sets:
    """`names` are those of the columns of `ticks` (n, K)."""
    packed = np.ascontiguousarray(np.packbits(ticks, axis=1))
    _, first, codes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    return Sets(codes, [[names[number] for number in np.flatnonzero(row)] for row in ticks[first]], classes)
