"""Whether each row of an edge table is a link, by its label, its rating or its weight."""

import re
from typing import Literal

import numpy as np

from candor.errors import CandorError, listed, names
from candor.readers.links import column_names
from candor.readers.links.edge_tables import EdgeTable
from candor.readers.links.ends import Ends, is_fractional, is_text
from candor.readers.links.listing import EdgeOptions
from candor.readers.links.row_meanings import column_called
from candor.readers.sheets.sheet import matching_form
from candor.tabular.columns import Column, NumberColumn
from candor.tabular.number_columns import cell_values
from candor.tabular.numbers import is_missing

# A label says yes or no in every row. A weight or a rating may be missing, and its row is then a link.
Meaning = Literal["label", "weight", "unclear"]

_FOR = ("like", "likes", "liked", "trust", "trusts", "friend", "upvote", "thumbs up", "thumbs_up")
_AGAINST = ("dislike", "dislikes", "disliked", "distrust", "distrusts", "foe", "downvote", "thumbs down", "thumbs_down")
_OPINIONS = dict.fromkeys(_FOR, "1") | dict.fromkeys(_AGAINST, "-1")
# These may also describe a link, so their column's name decides.
_SIGNS = dict.fromkeys(("+", "up", "positive", "good", "accepted"), "1") | {"neutral": "0"}
_SIGNS |= dict.fromkeys(("-", "down", "negative", "bad", "rejected"), "-1")
_TRAILING_MINUS = re.compile(r"^([\d.,]+)-$")  # as accounting systems write it
_MOST_WORDS = 8  # a column with more holds names or free text
_NARROW = 5  # columns; in a wider table, one with an unknown name is just another attribute
_TOP_OF_A_SCALE = 10
_SIGNED = ("rating", "weight", "third")  # the roles in which a negative value always counts


def verdicts_of(
    table: EdgeTable, ends: Ends, options: EdgeOptions, *, time: int | None = None, is_addition: bool = False
) -> tuple[np.ndarray, int | None]:
    """For each row, 1 for a link, 0 for none and −1 for a negative value; and the column that says so.

    Rows that are added to a model may be too few to show a scale, and may all be non-links.
    """
    if options.label:
        number, meaning = column_called(table, options.label, option="label"), "label"
    else:
        others = [n for n in range(len(table.columns)) if n not in (*ends, time) and options.label is None]
        others = [n for n in others if not (options.relation and _is_only(options.relation, table.columns[n]))]
        meanings = {n: _meaning(table, n, ends, is_addition=is_addition) for n in others}
        if (found := _deciding_column(table, meanings, is_addition=is_addition)) is None:
            return np.ones(len(table.lines), dtype=np.int8), None
        number, meaning = found, str(meanings[found])
    values = _values(table.columns[number])
    if len(odd := np.flatnonzero(~np.isfinite(values) if meaning == "label" else np.isinf(values))):
        raise CandorError(
            f"Column {table.called(number)} of {table.path} should hold 1 for a link and 0 for none, unlike "
            f"{listed(table.lines[odd], 'line')} ({table.columns[number][odd[0]]!r}). Correct or remove those"
            + ("." if is_addition else ", or set dataset.label=false to take every row as a link.")
        )
    verdicts = np.sign(np.nan_to_num(values, nan=1)).astype(np.int8)
    if not is_addition and not (verdicts > 0).any():
        raise CandorError(
            f"By {table.called(number)}, no row of {table.path} is a link. Check dataset.label, or set "
            "dataset.label=false to take every row as a link."
        )
    if count := (verdicts <= 0).sum():
        table.remarks.append(
            f"By {table.called(number)}, {count:,} rows are known non-links, which are never proposed"
            + ("." if is_addition else "; dataset.label=false takes every row as a link.")
        )
    return verdicts, number


def _is_only(relation: str, column: Column) -> bool:
    return all(matching_form(cell) == matching_form(relation) for cell in column.sample)


def _values(column: Column) -> np.ndarray:
    """NaN for a gap, and infinity for a cell that is no verdict."""
    if isinstance(column, NumberColumn):
        return cell_values(column)
    # A dash is a minus beside a plus, and otherwise a gap.
    words = _OPINIONS | {word: sign for word, sign in _SIGNS.items() if word != "-" or "+" in column.texts}
    return cell_values(column.map(lambda cell: words.get(cell.casefold()) or _TRAILING_MINUS.sub(r"-\1", cell)))


def _deciding_column(table: EdgeTable, meanings: dict[int, Meaning | None], *, is_addition: bool) -> int | None:
    """A label counts before a weight. It stops where columns of one kind disagree, or are all unclear."""
    for kind in ("label", "weight", "unclear"):
        if not (numbers := [number for number, meaning in meanings.items() if meaning == kind]):
            continue
        first, *others = (_values(table.columns[number]) <= 0 for number in numbers)
        if kind == "unclear" or any((other != first).any() for other in others):
            raise _question(table, numbers, is_addition=is_addition)
        return numbers[0]
    return None


def _question(table: EdgeTable, numbers: list[int], *, is_addition: bool) -> CandorError:
    column, name = table.columns[numbers[0]], table.name(numbers[0])
    values, called = _values(column), names(list(map(table.called, numbers)))
    rows, gaps = np.flatnonzero(values <= 0), table.lines[~np.isfinite(values)]
    question = (
        f"Does {called if len(numbers) == 1 else f'one of {called}'} say whether a row of {table.path} is a link? "
        f"There is a zero, a no or a negative value in {listed(table.lines[rows], 'line')} ({column[rows[0]]!r})."
    )
    if is_addition:
        return CandorError(f"{question} If so, replace it with a column label of yes and no. If not, remove it.")
    first = f"write 1 or 0 in {listed(gaps, 'line')} and " * bool(len(gaps))
    return CandorError(
        f"{question} If such rows are no links, {first}set dataset.label="
        f"{name if name.isidentifier() and name.isascii() else numbers[0] + 1}; if every row is a link, set "
        "dataset.label=false."
    )


def _meaning(table: EdgeTable, number: int, ends: Ends, *, is_addition: bool) -> Meaning | None:
    """None if the column marks no row as a non-link."""
    column, name = table.columns[number], table.name(number)
    role = column_names.role_in_verdict(name) if name else _role_by_place(table, number, ends)
    has_words = not isinstance(column, NumberColumn) and is_text(column)
    if role == "other" or (has_words and _is_free_text(column)):
        return None
    if has_words and (said := {text.casefold() for text in column.texts if not is_missing(text)}) & set(_AGAINST):
        return "label" if said <= {*_OPINIONS, "neutral"} else "unclear"
    values = _values(column)
    known = values[np.isfinite(values)]
    if not len(known) or known.min() > 0 or (role is None and np.isinf(values).any()):
        return None
    is_meant = (role and is_addition) or (role == "label" and has_words) or (role in _SIGNED and known[0] < 0)
    if known.min() == known.max() and not is_meant:
        return None  # a placeholder
    if role == "third":
        return _of_a_third_column(column, values, width=len(table.columns), is_addition=is_addition)
    return _of_a_named_column(role, known, width=len(table.columns), is_addition=is_addition)


def _is_free_text(column: Column) -> bool:
    values = _values(Column.of(column.sample))
    return len(column.texts) > _MOST_WORDS and bool(np.isinf(values).sum() > np.isfinite(values).sum())


def _role_by_place(table: EdgeTable, number: int, ends: Ends) -> str | None:
    """By convention, a bare edge list has a weight or a label after its ends, or a label before them."""
    if number == 0 and len(table.columns) == 3:
        return "label" if np.isin(_values(table.columns[0]), (-1, 0, 1)).all() else "other"
    return "third" if number == max(ends) + 1 else None if is_text(table.columns[number]) else "other"


def _of_a_named_column(role: str | None, known: np.ndarray, *, width: int, is_addition: bool) -> Meaning | None:
    is_sign, has_negatives = np.isin(known, (-1, 0, 1)).all(), known.min() < 0
    if role in ("label", "y") and is_sign:
        return "label"
    if role == "weight" or (role == "rating" and is_sign and known.max() != known.min()):
        return "weight"
    if role == "rating":  # on a scale of stars, 0 may be the worst rating or none at all
        return "weight" if has_negatives and (is_addition or not _marks_gaps(known)) else "unclear"
    if role in ("label", "score"):
        return None if _counts_rows(known) else "unclear"
    is_scale = abs(known).max() <= _TOP_OF_A_SCALE and len(np.unique(known)) <= 2 * _TOP_OF_A_SCALE + 1
    return "unclear" if role is None and width <= _NARROW and (is_sign or (has_negatives and is_scale)) else None


def _of_a_third_column(column: Column, values: np.ndarray, *, width: int, is_addition: bool) -> Meaning | None:
    """It has no name, so it may also hold times, coordinates or numbered relations."""
    known = values[np.isfinite(values)]
    if np.isin(known, (-1, 0, 1)).all() and width <= 4 and not np.isinf(values).any():
        return "label"
    if known.min() == 0:
        return None if _counts_rows(known) else "weight" if is_fractional(column.take(values != 0)) else "unclear"
    is_scale = abs(known).max() <= _TOP_OF_A_SCALE and not (known % 1).any()
    may_be_more = _marks_gaps(known) or (np.diff(known) >= 0).all()
    return "weight" if is_scale and (is_addition or not may_be_more) else "unclear"


def _marks_gaps(known: np.ndarray) -> bool:
    """Whether the only negative value lies far from the scale, as −1 beside ratings from 1 to 10."""
    negatives = np.unique(known[known < 0])
    return len(negatives) == 1 and known.max() > 1 and not 0.5 <= -negatives[0] / known.max() <= 2


def _counts_rows(known: np.ndarray) -> bool:
    """As row numbers and elapsed times do, from 0 on."""
    if known.min() < 0 or (distinct := len(np.unique(known))) <= 2:
        return False
    return bool((np.diff(known) >= 0).all()) or (distinct == len(known) and not (known % 1).any())
