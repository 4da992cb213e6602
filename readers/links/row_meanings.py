"""The relation that a row of an edge table has, and the column that an option names."""

from collections import Counter

from candor.errors import CandorError, names, suggest
from candor.readers.links import column_names
from candor.readers.links.edge_tables import EdgeTable
from candor.readers.links.ends import Ends, is_text
from candor.readers.sheets.sheet import matching_form
from candor.tabular.numbers import NO, YES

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
                f"Read the rows of every relation in {table.called(likely[0])} ({names(sorted(kinds))}); "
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


def column_called(table: EdgeTable, name: str, *, option: str) -> int:
    """By its name, or by its number from 1."""
    spellings = [matching_form(its.lstrip("#% ")) for its in table.header or []]
    if matching_form(name) in spellings:
        return spellings.index(matching_form(name))
    if name.isdecimal() and 0 < int(name) <= len(table.columns):
        return int(name) - 1
    choices = table.header or [str(n + 1) for n in range(len(table.columns))]
    raise CandorError(f"{table.path} has no column {name}, named in dataset.{option}. {suggest(name, choices)}")
