"""A person's answers, as a program hands them over."""

from typing import Any

import numpy as np
import pandas

from candor.errors import CandorError
from candor.readers.partial_labels.checks import DOUBTFUL, with_checks
from candor.readers.partial_labels.objects import GivenRows, label_numbers
from candor.readers.partial_labels.rows import Checks
from candor.readers.sheets.column import as_text


def with_given_checks(given: GivenRows, checked: Any, index: pandas.Index) -> GivenRows:
    """`checked` is a filled-in to_check_, a Series on `index`, or one answer for each row."""
    if not isinstance(checked, pandas.DataFrame | pandas.Series):
        if len(checked) != len(index):
            raise CandorError(f"X has {len(index):,} rows and checked has {len(checked):,}. Give one entry for each.")
        checked = pandas.Series(list(checked), index=index, dtype=object)
    form = checked if isinstance(checked, pandas.DataFrame) else checked.to_frame("label")
    if "label" not in form:
        raise CandorError("checked has no column label. Put the answers there.")
    form = form.astype(object).set_axis(_places(form, index, given.data.ids))
    form = form[form["label"].map(as_text) != ""]
    form = form[~form.index.duplicated(keep="last")].reindex(index=range(len(index)), columns=["label", "sample"])
    checks = Checks(
        label_numbers(given, form["label"], "checked"), (form["sample"] == DOUBTFUL).to_numpy()[given.data.kept]
    )
    return given._replace(data=with_checks(given.data, checks, source="checked"))


def _places(form: pandas.DataFrame, index: pandas.Index, ids: list[str]) -> np.ndarray:
    """By the index. A to_check_ that has been through a file has lost that, and goes by its column id."""
    places = np.arange(len(index)) if form.index.equals(index) else np.full(len(form), -1)
    if index.is_unique:
        places = index.get_indexer(form.index)
    if "id" in form:
        ours, theirs = (pandas.Index([as_text(name).lstrip("'0") for name in its]) for its in (ids, form["id"]))
        if "sample" in form and ours.is_unique:
            places = ours.get_indexer(theirs)
        elif not ours[places].equals(theirs):
            raise CandorError("The column id of checked is at odds with its index. Index it like X, and drop id.")
    if (places < 0).any():
        raise CandorError("checked has rows that X lacks. Index it like X, whose index must name each row once.")
    return places
