"""Puts pandas objects in the order of the rows of X.

They are matched to a DataFrame X by their index. Lists and arrays are matched by position, and so are two pandas
objects of equal length if one has the default index. If the other has that index shuffled, either matching could be
meant, and the call is refused.
"""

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


def checks_by_position(checked: Any, y: Any) -> Any:
    """For an `X` without an index. Its rows then go by their positions, and `checked` may instead follow `y`."""
    if not isinstance(checked, _PANDAS) or "id" in getattr(checked, "columns", ()):  # a form names its own rows
        return checked
    positions = pandas.RangeIndex(y.shape[0] if hasattr(y, "shape") else len(y))
    is_full = checked.ndim == 1 and len(checked) == len(positions)
    # Without an index of its own, y may come from the same shuffled table as `checked`.
    of_y = y.index if isinstance(y, _PANDAS) else checked.index if is_full else positions
    follows_y = isinstance(y, _PANDAS) and checked.index.equals(of_y)
    if is_full and (follows_y or not checked.index.isin(positions).all()):
        return list(aligned(checked, y, "checked"))
    if not of_y.equals(positions) and checked.index.isin(of_y).all():
        raise CandorError(
            "X has no index, so it is unclear whether that of checked gives the positions of its rows. Pass X as a "
            "DataFrame, or checked as a list with one entry for each row."
        )
    return checked


def _is_default(index: pandas.Index) -> bool:
    return index.name is None and index.equals(pandas.RangeIndex(len(index)))


def _row_names(X: pandas.DataFrame | pandas.Series, theirs: pandas.Index) -> pandas.Index:
    if isinstance(X, pandas.DataFrame) and theirs.name is not None and X.index.name != theirs.name:
        for column in (theirs.name, "id"):
            if column in X and (column == theirs.name or X[column].isin(theirs).all()):
                return pandas.Index(X[column])
    return X.index
