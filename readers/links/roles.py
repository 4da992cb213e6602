"""Infers the role of each column of a table of edges."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pandas import DataFrame, Series

from candor.errors import names, suggest
from candor.readers.links import column_names
from candor.readers.links.edge_headers import Label, called, header_of, title
from candor.readers.links.endpoints import FEW, Endpoints, find_endpoints
from candor.readers.links.event_times import likely_time_column
from candor.readers.links.listing import EdgeOptions
from candor.readers.links.non_links import label_role
from candor.tabular.columns import cells_of, count_distinct, distinct, has_words, never_repeats, overlap, sample, where
from candor.tabular.frames import matching_form
from candor.tabular.numbers import NO, YES
from candor.tabular.schema import GIVEN, ColumnRole, Schema
from candor.tabular.source import option, source_of

_MOST_RELATIONS_TO_NAME = 1000


def infer_edge_schema(frame: DataFrame, options: EdgeOptions, *, declared: str | None = None) -> Schema:
    """If the format has `declared` the first two columns to be the endpoints, that is the reason to give."""
    time = given_column(frame, "time", options.time)
    ends, reason = (tuple(frame.columns[:2]), declared) if declared else find_endpoints(frame, options, time=time)
    roles = endpoint_roles(ends, reason)
    if time is not None:
        roles.append(ColumnRole.named(called(time), "time", "time"))
    if (relation := relation_column(frame, ends, options.relation)) is not None:
        roles.append(ColumnRole(called(relation), "relation", "category", f"it holds {options.relation}", given=True))
        frame = frame[is_of_relation(frame[relation], str(options.relation))]
    roles += label_role(frame, ends, options, label=given_column(frame, "label", options.label), time=time)
    used = {column.name for column in roles}
    unused = [label for label in frame if called(label) not in used and any(sample(frame[label]))]
    _warn_of_unused(frame, unused, None if declared else ends[1], options)
    return Schema(
        roles + [ColumnRole.ignored(called(label), "edges keep no weights or attributes") for label in unused]
    )


def endpoint_roles(ends: Sequence[Label], reason: str) -> list[ColumnRole]:
    roles = zip(ends, ("source", "target"), strict=True)
    return [ColumnRole(called(label), role, "node", reason, given=reason == GIVEN) for label, role in roles]


def given_column(frame: DataFrame, key: str, name: str | bool | None) -> Label | None:
    """The one that the option `key` gives by its name, or by its number from 1."""
    if not name or not isinstance(name, str):
        return None
    if matching_form(name) in (spellings := list(map(matching_form, header_of(frame)))):
        return frame.columns[spellings.index(matching_form(name))]
    if name.isdecimal() and 0 < int(name) <= frame.shape[1]:
        return frame.columns[int(name) - 1]
    template = "{path} has no column {name}, named in {key}. {choices}"
    raise source_of(frame).error(template, name=name, key=option(key), choices=suggest(name, map(str, frame)))


def relation_column(frame: DataFrame, ends: Endpoints, relation: str | None) -> Label | None:
    """The one that holds `relation`. If none is asked for, it only says which there are."""
    source, others = source_of(frame), [label for label in frame if label not in ends]
    low, high = sorted(map(frame.columns.get_loc, ends))
    likely = [*(label for label in others if column_names.is_relation(title(label))), *frame.columns[low + 1 : high]]
    likely = [label for label in likely if not never_repeats(frame[label])]
    if relation is None:
        if likely:
            _name_the_relations(frame[likely[0]])
        return None
    likely += [label for label in others if has_words(frame[label])]
    for label in [*likely, *others[:1]]:
        if is_of_relation(frame[label], relation).any():
            return label
    if not likely:
        raise source.error("{path} has no column of relations. Leave out `dataset.relation`.")
    known = [name for name, _ in Counter(cells_of(frame[likely[0]])).most_common()]
    raise source.error("No row of {path} has the relation {name}. {hint}", name=relation, hint=suggest(relation, known))


def is_of_relation(values: Series, relation: str) -> np.ndarray:
    """(n,) bool. Letter case counts only if some row has the very spelling."""
    if (exact := cells_of(values) == relation).any():
        return exact
    return where(values, lambda cell: matching_form(cell) == matching_form(relation))


def _name_the_relations(values: Series) -> None:
    kinds = distinct(values)
    if 1 < len(kinds) <= _MOST_RELATIONS_TO_NAME and not {kind.casefold() for kind in kinds} <= YES | NO:
        template = "Read the rows of every relation in {column} ({kinds}); `dataset.relation` keeps one."
        source_of(values).note(template, column=called(values.name), kinds=names(sorted(kinds)))


def _warn_of_unused(frame: DataFrame, unused: list[Label], target: Label | None, options: EdgeOptions) -> None:
    """They may hold times, or further nodes like those of `target`."""
    if options.time is None and (time := likely_time_column(frame, unused)) is not None:
        source_of(frame).warn(
            "In {file}, {column} seems to hold times, and they were set aside: the list is of links that are missing "
            "from the data, and not a forecast. For a forecast set `dataset.time={time}`; if none is wanted, "
            "`dataset.time=false`.",
            column=called(time),
            time=title(time) or frame.columns.get_loc(time) + 1,
        )
    if target is None or not has_words(frame[target]):
        return
    worded = [values for label in unused if has_words(values := frame[label]) and count_distinct(values) > FEW]
    if further := [called(values.name) for values in worded if overlap(values, frame[target]) > 0.3]:
        source_of(frame).warn(
            "In {file}, nodes also seem to be in {further}, and those were set aside. If they are further neighbours, "
            "keep only the columns of nodes.",
            further=names(further),
        )
