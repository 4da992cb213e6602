"""What the other columns say about a row of an edge table: its relation, and whether it is a link at all."""

from collections import Counter

import numpy as np

from candor.errors import CandorError, Caution, listed, names, suggest
from candor.readers.links import column_names
from candor.readers.links.edge_tables import EdgeTable
from candor.readers.links.ends import Ends, is_fractional, is_text
from candor.readers.links.listing import EdgeOptions
from candor.readers.sheets.column import NumberColumn
from candor.readers.sheets.number_columns import cell_values
from candor.readers.sheets.numbers import NO, YES
from candor.readers.sheets.sheet import matching_form

_MOST_RELATIONS_TO_NAME = 1000


def of_one_relation(table: EdgeTable, ends: Ends, relation: str | None) -> EdgeTable:
    """The rows of that relation; all of them if none is named."""
    others = [n for n in range(len(table.columns)) if n not in ends]
    named = [n for n in others if column_names.is_relation(table.name(n)) and not table.columns[n].never_repeats]
    likely = [*named, *(n for n in others if min(ends) < n < max(ends) and not table.columns[n].never_repeats)]
    if relation is None:
        kinds = table.columns[likely[0]].texts if likely else []
        if 1 < len(kinds) <= _MOST_RELATIONS_TO_NAME and not {kind.casefold() for kind in kinds} <= YES | NO:
            table.remarks.append(
                f"Every relation in {table.called(likely[0])} counts as a link ({names(sorted(kinds))}); "
                "dataset.relation keeps one."
            )
        return table
    worded = [n for n in others if is_text(table.columns[n])]
    for number in [*likely, *worded, *others[:1]]:
        column = table.columns[number]
        wanted = {relation} & set(column.texts) or {
            t for t in column.texts if matching_form(t) == matching_form(relation)
        }
        if (rows := column.where(wanted.__contains__)).any():
            table.remarks.append(f"Kept the {rows.sum():,} of {len(rows):,} rows whose relation is {relation}.")
            return table.take(rows)
    if not (likely or worded):
        raise CandorError(f"{table.path} has no column of relations. Leave out dataset.relation.")
    known = [name for name, _ in Counter(table.columns[[*likely, *worded][0]]).most_common()]
    raise CandorError(f"No row of {table.path} has the relation {relation}. {suggest(relation, known)}")


def links_among(
    table: EdgeTable, ends: Ends, options: EdgeOptions, *, time: int | None = None
) -> tuple[np.ndarray, int | None]:
    """Which rows are links, and the column that says so."""
    if options.label:
        number = column_called(table, options.label, option="label")
        values = cell_values(table.columns[number])
        if len(odd := np.flatnonzero(~np.isfinite(values))):
            raise CandorError(
                f"Column {table.called(number)} of {table.path} should hold 1 for a link and 0 for none, unlike "
                f"{listed(table.lines[odd], 'line')} ({table.columns[number][odd[0]]!r}). Correct or remove those."
            )
        return _reported(table, number, values > 0)
    others = [n for n in range(len(table.columns)) if n not in (*ends, time) and options.label is None]
    meant = {n: meaning for n in others if (meaning := _meaning(table, n, ends))}
    for sure in ("label", "weight"):
        for number in (n for n, meaning in meant.items() if meaning == sure):
            values = cell_values(table.columns[number])
            if (values < 0).any():
                _warn(table, number, f"{(values < 0).sum():,} negative values")
            return _reported(table, number, values != 0)
    for number in list(meant)[:3]:
        _warn(table, number, meant[number])
    return np.ones(len(table.lines), dtype=bool), None


def _meaning(table: EdgeTable, number: int, ends: Ends) -> str | None:
    """ "label" or "weight" if a zero in the column surely means no link, and else what is doubtful about it."""
    column, name = table.columns[number], table.name(number)
    word = column_names.noun(name)
    is_plain_weight = not name and number == max(ends) + 1  # the third column of a bare edge list, by convention
    is_plain_label = not name and number == 0 and len(table.columns) == 3
    if word in column_names.TIMES or not (name or is_plain_weight or is_plain_label):
        return None
    if not isinstance(column, NumberColumn) and is_text(column) and len(column.texts) > 4:
        return None
    values = cell_values(column)
    known = values[~np.isnan(values)]
    if not len(known) or np.isinf(known).any() or known.min() > 0 or known.min() == known.max():
        return None
    zeros, negatives = int((known == 0).sum()), int((known < 0).sum())
    is_binary = zeros and zeros + (known == 1).sum() == len(known)
    verdict = column_names.verdict_in(name) if name else None
    if is_binary and (verdict == "label" or is_plain_label or (is_plain_weight and len(table.columns) <= 4)):
        return "label"
    if zeros and (verdict == "weight" or (is_plain_weight and is_fractional(column.take(values != 0)))):
        return None if is_plain_weight and (np.diff(known) >= 0).all() else "weight"
    is_counter = not is_binary and not negatives and (column.never_repeats or (np.diff(known) >= 0).all())
    may_be_a_verdict = is_plain_weight or word in column_names.LABELS or column_names.is_measure(name)
    if is_counter or not (may_be_a_verdict or (is_binary and len(table.columns) <= 5)):
        return None
    return " and ".join(f"{n:,} {what}" for n, what in ((zeros, "zeros"), (negatives, "negative values")) if n)


def column_called(table: EdgeTable, name: str, *, option: str) -> int:
    """By its name, or by its number from 1."""
    spellings = [matching_form(its.lstrip("#% ")) for its in table.header or []]
    if matching_form(name) in spellings:
        return spellings.index(matching_form(name))
    if name.isdecimal() and 0 < int(name) <= len(table.columns):
        return int(name) - 1
    choices = table.header or [str(n + 1) for n in range(len(table.columns))]
    raise CandorError(f"{table.path} has no column {name}, named in dataset.{option}. {suggest(name, choices)}")


def _reported(table: EdgeTable, number: int, is_link: np.ndarray) -> tuple[np.ndarray, int]:
    if not is_link.any():
        raise CandorError(f"By {table.called(number)}, no row of {table.path} is a link. Check dataset.label.")
    if not is_link.all():
        table.remarks.append(
            f"By {table.called(number)}, {(~is_link).sum():,} rows are known non-links, which are never proposed; "
            "dataset.label=false takes every row as a link."
        )
    return is_link, number


def _warn(table: EdgeTable, number: int, what: str) -> None:
    table.remarks.append(
        Caution(
            f"In {table.path.name}, {table.called(number)} has {what}, and those rows count as links. If they mean "
            f"no link, set dataset.label={table.name(number) or number + 1}; if not, dataset.label=false."
        )
    )
