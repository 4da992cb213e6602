"""Infers which of a table's other columns are features, and which give a row's label or its set away."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
from pandas import DataFrame, Series

from candor.errors import CandorError, names, refusal
from candor.readers.partial_labels.candidate_text import sets_in_cells
from candor.readers.partial_labels.options import TableOptions
from candor.readers.partial_labels.sets import Sets
from candor.readers.partial_labels.true_labels import looks_like_labels
from candor.tabular.columns import SAMPLE, count_distinct, is_blank, is_numeric, sample
from candor.tabular.feature_roles import feature_role, holds_prose, names_pictures
from candor.tabular.frames import matching_form, named_in
from candor.tabular.numbers import NO, YES
from candor.tabular.pixels.columns import picture_column
from candor.tabular.schema import ColumnRole
from candor.tabular.source import option, source_of

_NEARLY_ALWAYS = 0.98


def feature_roles(frame: DataFrame, sets: Sets, options: TableOptions, *, taken: Collection[str]) -> list[ColumnRole]:
    """For the columns that are not `taken`. None need be a feature if there are votes, which can be weighed alone."""
    chosen, ignore, categorical, text, image = (
        named_in(frame, key, getattr(options, key)) for key in ("features", "ignore", "categorical", "text", "image")
    )
    if options.pixels:
        return _pictures_alone(frame, image, options, taken)
    if options.picture_size:
        raise refusal("Only a method that learns from pixels takes `dataset.picture_size`. Leave it out.")
    embedded = [_embedded(frame[name], "text" if name in text else "image") for name in dict.fromkeys(text + image)]
    free = [name for name in frame if name not in {*taken, *ignore, *text, *image}]
    if chosen:
        reasons = {name: "it is not among the features that you named" for name in free if name not in chosen}
    else:
        reasons = _giving_away(frame, free, sets)
    judged = [
        ColumnRole.ignored(name, "it names picture files")
        if names_pictures(values := frame[name])
        else feature_role(values, is_category=name in categorical, is_chosen=bool(chosen), decimal=options.decimal)
        for name in free
        if name not in reasons
    ]
    left_out = [ColumnRole.ignored(name, reason) for name, reason in reasons.items()]
    asked = [ColumnRole.named(name, "ignored") for name in ignore if name not in (*taken, *text, *image)]
    return _with_texts_and_pictures(frame, judged + embedded) + left_out + asked


def _pictures_alone(
    frame: DataFrame, given: list[str], options: TableOptions, taken: Collection[str]
) -> list[ColumnRole]:
    if options.finetune:
        raise refusal(
            "This method trains its own network from the pixels, so it has no pretrained encoder to fine-tune. Leave "
            "out `dataset.finetune`, or choose another `method`."
        )
    if options.encoder or options.text or options.features:
        raise refusal(
            "This method learns from the pixels of pictures alone. Leave out `dataset.encoder`, `dataset.text` and "
            "`dataset.features`, or choose another `method`."
        )
    name = (
        given[0] if len(given) == 1 else picture_column(frame.drop(columns=named_in(frame, "ignore", options.ignore)))
    )
    others = [other for other in frame if other not in (name, *taken)]
    return [
        ColumnRole(name, "feature", "image", "it names picture files", given=bool(given)),
        *(ColumnRole.ignored(other, "the method learns from the pictures alone") for other in others),
    ]


def _embedded(values: Series, kind: str) -> ColumnRole:
    source, name = source_of(values), str(values.name)
    if is_blank(values).all():
        raise source.error("Column {name} of {path} is empty. Leave it out of {key}.", name=name, key=option(kind))
    if kind == "text" and names_pictures(values):
        template = "Column {name} of {path} holds the names of pictures. Give it as `dataset.image`."
        raise source.error(template, name=name)
    return ColumnRole.named(name, "feature", kind)


def _with_texts_and_pictures(frame: DataFrame, roles: list[ColumnRole]) -> list[ColumnRole]:
    """They are features unasked only in a table that has no others, since no other reading is then plausible."""
    unused = [column.name for column in roles if column.role == "ignored"]
    files = [name for name in unused if names_pictures(frame[name])]
    prose = [name for name in unused if name not in files and holds_prose(frame[name])]
    prose = [name for name in prose if count_distinct(frame[name]) > 1]
    if len(unused) == len(roles):
        found = ColumnRole("", "feature", "text", "the table has no other features")
        embedded = [replace(found, name=name, dtype="image" if name in files else "text") for name in prose + files]
        return embedded + [column for column in roles if column.name not in prose + files]
    if prose:
        source_of(frame).note("To learn from the text in {prose}, name it in `dataset.text`.", prose=names(prose))
    if files:
        source_of(frame).note("`dataset.image` uses the pictures that {files} names.", files=names(files))
    return sorted(roles, key=lambda column: column.role == "ignored")


def _giving_away(frame: DataFrame, columns: list[str], sets: Sets) -> dict[str, str]:
    """The reason to leave out each of the columns that say more than a new row would."""
    has_fractions, rows = any("." in name for name in sets.names), sets.rows(SAMPLE)
    samples = {name: sample(frame[name]) for name in columns if has_fractions or not _is_measured(frame[name])}
    ticks, reasons = _ticks_of_classes(samples, sets), {}
    for name in columns:
        if name in source_of(frame).row_names:
            reasons[name] = "it only names the rows"
        elif name in ticks or (name in samples and not is_numeric(frame[name]) and _spells_out(samples[name], rows)):
            reasons[name] = "it repeats the candidates"
        elif looks_like_labels(samples.get(name, []), rows):
            reasons[name] = "it looks like true labels, which would give the answer away"
    return reasons


def _is_measured(values: Series) -> bool:
    return is_numeric(values) and int((values.values[:20] > np.floor(values.values[:20])).sum()) > 5


def _ticks_of_classes(samples: dict[str, list[str]], sets: Sets) -> list[str]:
    """Survey tools export an answer twice: joined in one column, and as a yes-or-no column for each choice."""
    ticks = {name: cells for name, cells in samples.items() if all(cell.casefold() in YES | NO for cell in set(cells))}
    classes, found = sorted(sets.names), {}
    members = sets.take(np.s_[:SAMPLE]).indicators(classes) if ticks else np.empty((0, 0))
    for name, cells in ticks.items():
        is_ticked, is_member = np.array([cell.casefold() in YES for cell in cells])[:, None], members[: len(cells)]
        agreement = (is_ticked & is_member).sum(0) / (is_ticked | is_member).sum(0).clip(min=1)
        if agreement.max(initial=0) >= _NEARLY_ALWAYS:
            found[name] = classes[agreement.argmax()]
    covers_all = len(set(found.values())) == len(classes)
    return [name for name, label in found.items() if covers_all or matching_form(label) in matching_form(name)]


def _spells_out(cells: list[str], rows: list[list[str]]) -> bool:
    wanted = [set(map(matching_form, members)) for members in rows[:200]]
    if any(name in matching_form(cell) for members, cell in zip(wanted, cells, strict=False) for name in members):
        with suppress(CandorError):  # it is some other text
            theirs = [set(map(matching_form, members)) for members in sets_in_cells(cells).rows(200)]
            return sum(a == b for a, b in zip(theirs, wanted, strict=False)) >= _NEARLY_ALWAYS * len(wanted)
    return False
