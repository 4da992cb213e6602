"""A person's answers, as a program hands them over."""

from typing import Any

import numpy as np
import pandas

from candor.errors import CandorError
from candor.readers.partial_labels.checked_rows import GONE, Answers
from candor.readers.partial_labels.checks import with_answers
from candor.readers.partial_labels.objects import GivenRows, label_numbers
from candor.readers.partial_labels.row_keys import rows_named
from candor.readers.sheets.sheet import matching_form
from candor.tabular.columns import as_text
from candor.tabular.data import UNKNOWN


def with_given_checks(given: GivenRows, checked: Any, index: pandas.Index) -> GivenRows:
    """`checked` is a filled-in to_check_, a Series on `index`, or one answer for each row."""
    if not isinstance(checked, pandas.DataFrame | pandas.Series):
        if len(checked) != len(index):
            raise CandorError(f"X has {len(index):,} rows and checked has {len(checked):,}. Give one entry for each.")
        checked = pandas.Series(list(checked), index=index, dtype=object)
    form, data = checked if isinstance(checked, pandas.DataFrame) else checked.to_frame("label"), given.data
    if "label" not in form:
        raise CandorError("checked has no column label. Put the answers there.")
    labels = label_numbers(given, form["label"], "checked")
    if not len(answered := np.flatnonzero(labels != UNKNOWN)):
        return given
    cells = {matching_form(str(name)): list(map(as_text, its.iloc[answered])) for name, its in form.items()}
    answers = Answers(cells=cells, labels=labels[answered], lines=answered + 1, source="checked", data=data)
    if not form.index.equals(index) and not index.is_unique and "id" not in cells:
        raise CandorError("The index of X repeats, so checked cannot be matched to it. Give X a unique index.")
    row_of = {place: [row] for row, place in enumerate(data.kept.tolist())}
    places = np.arange(len(index)) if form.index.equals(index) else np.full(len(form), GONE)
    places = index.get_indexer(form.index) if index.is_unique else places
    named, by_number = [row_of.get(place, []) for place in places[answered]], isinstance(index, pandas.RangeIndex)
    if "id" not in cells:
        if (places[answered] < 0).any():
            raise CandorError("checked has rows that X lacks. Index it like X, whose index must name each row once.")
        rows = np.array([its[0] if its else GONE for its in named])
        return given._replace(data=with_answers(data, [(answers, rows)], source="checked"))
    by_id = rows_named(cells["id"], [data.ids[place] for place in data.kept])
    if by_id != named and not {"sample", "row key"} & {*cells}:
        raise CandorError("The column id of checked is at odds with its index. Index it like X, and drop id.")
    # A to_check_ that has been through a file has lost its index.
    if data.columns.get("id") or not index.is_unique or form.index.equals(pandas.RangeIndex(len(form))):
        named, by_number = by_id, not data.columns.get("id")
    rows = answers.rows(named, by_number=by_number)
    return given._replace(data=with_answers(data, [(answers, rows)], source="checked"))
