"""From a table to its schema, and from both to rows with candidate sets."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pandas import DataFrame

from candor.errors import suggest
from candor.options import as_list
from candor.readers.exports import unpack_export, with_export_roles
from candor.readers.headers import with_header_or_numbers
from candor.readers.partial_labels import answers
from candor.readers.partial_labels.candidate_text import sets_in_cells
from candor.readers.partial_labels.class_names import check_class_names, is_no_answer, with_classes
from candor.readers.partial_labels.features import feature_roles
from candor.readers.partial_labels.hierarchy import Leaves, read_hierarchy, with_leaves
from candor.readers.partial_labels.options import TableOptions
from candor.readers.partial_labels.roles import USUAL_CANDIDATES, infer_roles, item_column, names_annotators, row_roles
from candor.readers.partial_labels.row_keys import hash_cells
from candor.readers.partial_labels.rows import check_classes, checked_data
from candor.readers.partial_labels.sets import Ballots, Sets
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.raw_table import RawTable
from candor.tabular.columns import cells_of, never_repeats
from candor.tabular.data import LabelData, Layout, Reading, Shown
from candor.tabular.encodings import FeatureEncoding
from candor.tabular.feature_roles import holds_prose
from candor.tabular.frames import find, find_all, named_in
from candor.tabular.pixels.columns import PixelEncoding
from candor.tabular.schema import BY_NAME, ColumnRole, Schema
from candor.tabular.source import Source, source_of
from candor.tabular.tuning import TunableEncoding, Tuning
from candor.tabular.votes import NAMELESS

_MOST_SHOWN = 20
_MOST_STRATA = 1000
_ROLES = {  # the role and the type, with what is added to the reason for one column and for several
    "sets": ("candidates", "sets", "", "; together they hold the set"),
    "indicators": ("candidates", "yes or no", "", "; each stands for one class"),
    "votes": ("votes", "sets", "; each name in a cell is one vote", "; each holds one annotator's votes"),
    "counts": ("votes", "counts", "; it counts each class's votes", "; each counts the votes for one class"),
}


class Said(NamedTuple):
    """What one file says of its items."""

    frame: DataFrame  # with a row for each item
    sets: Sets
    schema: Schema  # of the columns that cannot be features
    reading: Reading


def read_labels(
    table: RawTable, options: TableOptions, *, votes: Sequence[RawTable] = (), hierarchy: Path | None = None
) -> LabelData:
    """The sets come from the files of `votes` if there are any, and else from the table itself."""
    expected = [*as_list(options.candidates or USUAL_CANDIDATES), options.id or "id"]
    frame, *voted = (with_header_or_numbers(raw, expected=expected) for raw in (table, *votes))
    if voted:
        keys, said = _said_elsewhere(frame, voted, options)
    else:
        frame, options = unpack_export(frame, options)
        said = _said_in(frame, options)
        keys = said.schema
    source = source_of(said.frame)
    leaves = read_hierarchy(hierarchy, said.sets.names) if hierarchy else {}
    sets, reading, leaves = settled(said.sets, said.reading, options, source, leaves)
    data = label_data(said.frame, sets, keys, options, said.schema if voted else None)
    are_annotators = reading.layout == "votes" and len(reading.columns) > 1
    columns = {"votes" if are_annotators else "candidates": sorted(reading.columns, key=reading.columns.__getitem__)}
    columns |= {role: said.schema.names(role) for role in ("item", "annotator", "count") if said.schema.name(role)}
    data = replace(data, leaves=leaves, reading=reading, columns=data.columns | columns, notices=source.notices)
    return with_export_roles(data, *voted or [frame])


def settled(
    sets: Sets, reading: Reading, options: TableOptions, source: Source, leaves: Leaves
) -> tuple[Sets, Reading, Leaves]:
    """With classes in the place of the answers as typed, and with what a model has to remember of that."""
    sets, abstain = with_classes(sets, options, source, leaves)
    if not (sets.classes or options.layout or options.candidate_separator):
        check_class_names(sets, source, "votes" if sets.ballots else "sets")
    sets, leaves = with_leaves(sets, leaves, source) if leaves else (sets, leaves)
    abstain = list(dict.fromkeys([*options.answers("abstain"), *filterfalse(is_no_answer, abstain)]))
    return sets, replace(reading, abstain=abstain, has_all_classes=bool(options.answers("classes"))), leaves


def in_layout(column: ColumnRole, layout: Layout, count: int) -> ColumnRole:
    """The role of one of `count` columns of answers."""
    role, dtype, *reasons = _ROLES[layout]
    return replace(column, role=role, dtype=dtype, reason=column.reason + reasons[count > 1])


def label_data(
    frame: DataFrame, sets: Sets, keys: Schema, options: TableOptions, of_votes: Schema | None = None
) -> LabelData:
    """`frame` has a row for each of the `sets`, and `keys` the roles of its columns that cannot be features."""
    source, classes = source_of(frame), sets.classes or sorted(sets.names)
    check_classes(len(frame), len(classes), source=str(source.path))
    others = Schema(feature_roles(frame, sets, options, taken=[column.name for column in keys]))
    encoding = _encoding(frame, others, options)
    votes = answers.votes_to_weigh(sets, classes, options)
    if sets.ballots and not votes and options.weigh_votes is not False and not options.layout:
        source.note("The answers name no two annotators who ever agree, so they are read as plain sets.")
    if not encoding.names and votes is None:
        template = "{path} has no usable feature column.\n{schema}"
        raise source.error(template, schema=str(Schema([*keys, *others])))
    shown = _shown(frame, others, encoding)
    if not keys.names("id", "item") and shown.pictures and never_repeats(frame[shown.pictures[0]]):
        keys = Schema([*keys, ColumnRole(shown.pictures[0], "id", "text", "each row has its own picture")])
    ids, label, group = keys.names("id", "item"), keys.name("label"), keys.name("group")
    data = checked_data(
        encoding(frame, decimal=options.decimal),
        sets.indicators(classes),
        class_numbers(frame[label], classes) if label else None,
        source=str(source.path),
        empty_sets=options.empty_sets or "unlabelled",
        lines=frame.index if source.unit == "line" else None,
        ids=cells_of(frame[ids[0]]).tolist() if ids else None,
    )
    source.notices += data.notices
    return replace(
        data,
        classes=classes,
        groups=group_numbers(cells_of(frame[group]))[data.kept] if group else None,
        strata=_strata(frame, options.by) if options.by else None,
        encoding=encoding,
        votes=votes and votes.take(data.kept),
        shown=shown,
        missing_rows=encoding.missing_rows(data.rows.features),
        columns={"id": ids},
        schema=Schema([*(of_votes or ()), *keys, *others]),
        notices=source.notices,
    )


def _encoding(frame: DataFrame, schema: Schema, options: TableOptions) -> FeatureEncoding | PixelEncoding:
    if options.pixels:
        return PixelEncoding.fit(frame[schema.names("feature")[0]], options.picture_size)
    tuning = Tuning.of(options.finetune) if options.finetune else None
    frozen = FeatureEncoding.fit(
        frame,
        schema,
        decimal=options.decimal,
        date_order=options.date_order,
        encoder=options.encoder,
        text_prefix=options.text_prefix,
        tunable=tuning is not None,
    )
    if tuning is None:
        return frozen
    source_of(frame).notices.append(f"Fine-tuning: {tuning}.")
    return TunableEncoding.of(frozen, tuning)


def group_numbers(cells: list[str] | np.ndarray) -> np.ndarray:
    """A row without a group is one of its own."""
    return np.unique([f"g{cell}" if cell else f"r{row}" for row, cell in enumerate(cells)], return_inverse=True)[1]


def _strata(frame: DataFrame, name: str) -> np.ndarray:
    """Each row's value in the column that `resolve.by` names."""
    if (column := find(frame, name)) is None:
        template = "{path} has no column {name} with one value for each item, which `resolve.by` needs. {choices}"
        raise source_of(frame).error(template, name=name, choices=suggest(name, frame))
    cells = np.array(cells_of(frame[column]).tolist(), dtype=str)
    if (count := len(np.unique(cells))) > _MOST_STRATA:
        template = "Column {name} of {path} has {count:,} values. Give `resolve.by` a column with at most {most:,}."
        raise source_of(frame).error(template, name=column, count=count, most=_MOST_STRATA)
    return np.where(cells == "", "(empty)", cells)


def _said_in(frame: DataFrame, options: TableOptions, *, is_one_annotator: bool = False) -> Said:
    schema = infer_roles(frame, options, has_votes=is_one_annotator)
    item, found, wanted = schema.name("item"), schema.names("candidates"), options.candidates
    columns, reading = dict(zip(found, found, strict=True)), (options.candidate_separator, options.answers("classes"))
    if len(found) > 1 and isinstance(wanted, str):  # a column's class is the part of its name that * matched
        start, end = wanted.index("*"), len(wanted) - wanted.rindex("*") - 1
        columns = {name: name[start : len(name) - end] for name in found}
    layout: Layout = "sets"
    if len(found) == 1 and item:
        sets = sets_in_cells(frame[found[0]], *reading, are_votes=True)
    else:
        sets, layout = answers.read_sets(frame, columns, options.layout, *reading)
    if item:
        frame, sets = answers.joined_by_item(
            frame, sets, item=item, annotator=schema.name("annotator"), count=schema.name("count")
        )
    roles = [in_layout(column, layout, len(found)) if column.role == "candidates" else column for column in schema]
    return Said(frame, sets, Schema(roles), Reading(layout=layout, columns=columns))


def _said_elsewhere(frame: DataFrame, files: list[DataFrame], options: TableOptions) -> tuple[Schema, Said]:
    """The roles in the table, and what its files of votes say of its rows."""
    is_own = options.id and not find(files[0], options.id)
    key = named_in(frame, "id", options.id)[0] if is_own else item_column(frame, options)
    paths, ballots, roles = [source_of(voted).path for voted in files], list[Ballots](), list[ColumnRole]()
    stems_differ = len({path.stem for path in paths}) == len(paths)
    for path, file in reversed(list(zip(paths, files, strict=True))):
        voted, own = unpack_export(file, options)
        named = find_all(voted, *as_list(own.candidates))
        annotator = own.annotator or next((n for n in voted if names_annotators(n) and n not in named), None)
        item = item_column(voted, replace(own, id=key), repeating=bool(annotator))
        own = replace(own, id=item, annotator=annotator, label=None, group=None, ignore=())
        said = _said_in(voted, own, is_one_annotator=True)
        source_of(frame).notices += source_of(said.frame).notices
        who = NAMELESS if len(files) == 1 else path.stem if stems_differ else f"{path.parent.name}/{path.stem}"
        ballots.insert(0, answers.joined_by_id(said.sets, said.frame[item], frame[key], annotator=who))
        roles[:0] = [_found_in(path, column, options) for column in said.schema]
    joining = ColumnRole(key, "id", "text", "it joins the votes to the table", given=bool(options.id))
    keys = Schema([joining, *row_roles(frame, replace(options, id=key))[1:]])
    sets = Ballots.together(ballots).joined(len(frame))
    if len(files) == 1 and said.sets.ballots is None and never_repeats(said.frame[item]):  # a file of plain sets
        sets = replace(sets, ballots=None)
    return keys, Said(frame, sets, Schema(roles), said.reading)


def _found_in(path: Path, column: ColumnRole, options: TableOptions) -> ColumnRole:
    """The item and the annotator were found by their names, unless the user gave them."""
    if {"id": not options.id, "item": not options.id, "annotator": not options.annotator}.get(column.role):
        column = replace(column, reason=BY_NAME, given=False)
    return replace(column, reason=f"in {path.name}; {column.reason}")


def _shown(frame: DataFrame, schema: Schema, encoding: FeatureEncoding | PixelEncoding) -> Shown:
    """Texts and pictures first, with any that are no feature, and then the first other features."""
    embedded = {c.name: c.dtype for c in schema if c.role == "feature" and c.dtype in ("text", "image")}
    unused = [frame[column.name] for column in schema if column.role == "ignored" and not column.given]
    prose = [values.name for values in unused if holds_prose(values) and never_repeats(values)]
    order = list(dict.fromkeys([*embedded, *prose, *encoding.names]))
    return Shown(
        values={name: frame[name].values for name in order[:_MOST_SHOWN]},
        pictures=[name for name, kind in embedded.items() if kind == "image"],
        table=source_of(frame).path,
        hashes=hash_cells(
            frame, order, encoding if isinstance(encoding, FeatureEncoding) else FeatureEncoding(columns=[])
        ),
    )
