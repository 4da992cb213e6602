"""Puts pandas objects in the order of the rows of X."""

from typing import Any

import pandas

from candor.errors import CandorError, names

_PANDAS = pandas.Series | pandas.DataFrame


def aligned(values: Any, X: Any, name: str, *, may_lack_rows: bool = False) -> Any:
    """Match by index, or by the column of `X` that is named like that index. Other objects go by position."""
    if not isinstance(values, _PANDAS) or not isinstance(X, _PANDAS):
        return values
    theirs, ours = values.index, _row_names(X, values.index)
    if theirs.equals(ours):
        return values.set_axis(X.index)
    by_position = f"If its rows are in the order of X, pass {name}.set_axis(X.index)."
    # pandas numbers the rows of any new object, so such an index may or may not say which row is which.
    if len(theirs) == len(ours) and (_is_default(theirs) or _is_default(ours)):
        if theirs.is_unique and theirs.isin(ours).all() and ours.is_unique:
            raise CandorError(
                f"X and {name} have the same index in different orders. To match them by index, pass "
                f"{name}.loc[X.index]. {by_position}"
            )
        if theirs.name is None:
            return values.set_axis(X.index)
    if not theirs.is_unique:
        raise CandorError(f"The index of {name} repeats, so it cannot be matched to that of X. {by_position}")
    lacking = ours[~ours.isin(theirs)].tolist()
    if lacking and not (may_lack_rows and theirs.isin(ours).all()):
        raise CandorError(f"The index of {name} lacks rows of X: {names(lacking, most=3)}. Add them. {by_position}")
    return (values.astype(object) if lacking else values).reindex(ours).set_axis(X.index)


def _is_default(index: pandas.Index) -> bool:
    return index.name is None and index.equals(pandas.RangeIndex(len(index)))


def _row_names(X: pandas.DataFrame | pandas.Series, theirs: pandas.Index) -> pandas.Index:
    if isinstance(X, pandas.DataFrame) and theirs.name is not None and X.index.name != theirs.name:
        for column in (theirs.name, "id"):
            if column in X and (column == theirs.name or X[column].isin(theirs).all()):
                return pandas.Index(X[column])
    return X.index
