"""Verified labels for some rows: a filled-in to_check.csv or `to_check_`, or what review.html saves."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from candor.errors import CandorError, Notice, names, warning
from candor.readers.formats import read_table
from candor.readers.headers import with_header
from candor.readers.partial_labels.checked_rows import GONE, Answers
from candor.readers.partial_labels.objects import GivenRows, label_numbers
from candor.readers.partial_labels.other_answers import read_other_answers
from candor.readers.partial_labels.row_keys import rows_named
from candor.readers.partial_labels.true_labels import class_numbers
from candor.tabular.columns import as_text, cells_of
from candor.tabular.data import NO_CLASS, UNDECIDED, UNKNOWN, Checks, LabelData
from candor.tabular.frames import matching_form, require
from candor.tabular.source import Source

RANDOM, DOUBTFUL = "random", "doubtful"  # in the column `sample`


def with_checked_labels(data: LabelData, *paths: Path) -> LabelData:
    """A later file corrects an earlier one."""
    forms = []
    for path in paths:
        form = with_header(raw := read_table(path, options=()), expected=["label"])
        _, label = require(form, ["id", "label"], Notice("which `dataset.checked` needs"))
        labels = read_other_answers(cells_of(form[label]).tolist(), data.classes)
        is_plain = labels == UNKNOWN
        labels[is_plain] = class_numbers(form[is_plain][label], data.classes)
        if (given := labels != UNKNOWN).any():
            cells = {matching_form(name): cells_of(values).tolist() for name, values in form[given].items()}
            answers = Answers(cells=cells, labels=labels[given], lines=form.index[given], source=raw.source, data=data)
            forms.append((answers, answers.rows(_rows_by_id(cells["id"], data), by_number=not data.columns.get("id"))))
    return _with_answers(data, forms, source=names([path.name for path in paths]))


def with_given_checks(given: GivenRows, checked: Any, index: pandas.Index) -> GivenRows:
    """`checked` is a filled-in to_check_, a Series on `index`, or one answer for each row."""
    form, data, source = _as_form(checked, index), given.data, Source.in_python("checked")
    labels = _given_answers(given, form["label"])
    if not len(answered := np.flatnonzero(labels != UNKNOWN)):
        return given
    cells = {matching_form(str(name)): list(map(as_text, values.iloc[answered])) for name, values in form.items()}
    answers = Answers(cells=cells, labels=labels[answered], lines=answered + 1, source=source, data=data)
    named = _rows_by_index(form, index, answered, data, has_ids="id" in cells)
    if "id" not in cells:
        rows = np.array([found[0] if found else GONE for found in named])
    elif (by_id := _rows_by_id(cells["id"], data)) != named and not {"sample", "row key"} & {*cells}:
        raise CandorError("The column id of checked is at odds with its index. Index it like X, and drop id.")
    elif data.columns.get("id") or not index.is_unique or form.index.equals(pandas.RangeIndex(len(form))):
        rows = answers.rows(by_id, by_number=not data.columns.get("id"))  # a form from a file has lost its index
    else:
        rows = answers.rows(named, by_number=isinstance(index, pandas.RangeIndex))
    return given._replace(data=_with_answers(data, [(answers, rows)], source="checked"))


def with_checks(data: LabelData, checks: Checks, *, source: str) -> LabelData:
    """Only the random ones join the labels that measure."""
    answered = checks.labels != UNKNOWN
    what = "answers" if np.isin(checks.labels, [UNDECIDED, NO_CLASS]).any() else "true labels"
    notice = f"Took {answered.sum():,} {what} from {source}" + (
        f", of which {checks.is_random.sum():,} are a random sample." if checks.chosen.any() else "."
    )
    overrules = checks.is_random & (checks.labels != UNDECIDED)
    labels = np.where(overrules, np.maximum(checks.labels, UNKNOWN), data.labels)
    return replace(data, labels=labels, checks=checks if answered.any() else None, notices=[*data.notices, notice])


def _given_answers(given: GivenRows, cells: pandas.Series) -> np.ndarray:
    others = read_other_answers(list(map(as_text, cells)), given.data.classes)
    is_plain = others == UNKNOWN
    if not is_plain.all():
        cells = cells.astype(object).where(is_plain, None)
        if given.classes.dtype.kind in "iuf":  # beside those words, a form that was read from a file has only text
            with suppress(ValueError):
                cells = pandas.to_numeric(cells)
    return np.where(is_plain, label_numbers(given, cells, "checked"), others)


def _as_form(checked: Any, index: pandas.Index) -> pandas.DataFrame:
    if not isinstance(checked, pandas.DataFrame | pandas.Series):
        if len(checked) != len(index):
            raise CandorError(f"X has {len(index):,} rows and checked has {len(checked):,}. Give one entry for each.")
        checked = pandas.Series(list(checked), index=index, dtype=object)
    form = checked if isinstance(checked, pandas.DataFrame) else checked.to_frame("label")
    if "label" not in form:
        raise CandorError("checked has no column label. Put the answers there.")
    return form


def _rows_by_id(ids: Sequence[str], data: LabelData) -> list[list[int]]:
    return rows_named(ids, [data.ids[place] for place in data.kept])


def _rows_by_index(
    form: pandas.DataFrame, index: pandas.Index, answered: np.ndarray, data: LabelData, *, has_ids: bool
) -> list[list[int]]:
    if form.index.equals(index):
        places = answered
    elif index.is_unique:
        places = index.get_indexer(form.index)[answered]
    elif has_ids:
        return [[] for _ in answered]
    else:
        raise CandorError("The index of X repeats, so checked cannot be matched to it. Give X a unique index.")
    if not has_ids and (places < 0).any():
        raise CandorError("checked has rows that X lacks. Index it like X, whose index must name each row once.")
    row_of = {place: [row] for row, place in enumerate(data.kept.tolist())}
    return [row_of.get(place, []) for place in places]


def _with_answers(data: LabelData, forms: Sequence[tuple[Answers, np.ndarray]], *, source: str) -> LabelData:
    """Each form comes with the rows of its lines."""
    labels, samples = np.full(len(data.rows), UNKNOWN), np.full(len(data.rows), "", dtype=object)
    changed, notices = [], list(data.notices)
    for answers, rows in forms:
        if len(gone := answers.lines[rows == GONE]):
            template = "The table no longer has the rows that {form} answers in {at}."
            notices.append(warning(template, form=answers.source.path, at=answers.source.at(gone)))
        for row, label, sample in zip(rows, answers.labels, answers.cells.get("sample", [""] * len(rows)), strict=True):
            if row != GONE:
                changed += [data.ids[data.kept[row]]] * (labels[row] not in (UNKNOWN, label))
                labels[row], samples[row] = label, sample.casefold() or samples[row]
    if changed:
        notices.append(
            warning("These ids have two different answers, and the later counts: {ids}.", ids=names(changed))
        )
    is_random = (samples == RANDOM) | ((samples == "") & data.is_declared_random)
    if unsaid := ((labels != UNKNOWN) & ~is_random & (samples != DOUBTFUL)).sum():
        template = (
            "{count:,} answers in {source} do not say how their rows were chosen, so they neither measure nor "
            "calibrate. If those rows were drawn at random, {remedy}."
        )
        remedy = Notice("write random in the column sample", python="set `dataset.random_sample=true`")
        notices.append(warning(template, count=unsaid, source=source, remedy=remedy))
    return with_checks(replace(data, notices=notices), Checks(labels, (labels != UNKNOWN) & ~is_random), source=source)
