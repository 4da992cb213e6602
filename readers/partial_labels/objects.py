"""Takes rows and their candidate sets from Python's objects, as they would be read from a file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from pandas import DataFrame, Series
from scipy import sparse

from candor.errors import CandorError
from candor.readers.partial_labels.answers import read_sets, votes_to_weigh
from candor.readers.partial_labels.hierarchy import leaves_of
from candor.readers.partial_labels.options import TableOptions
from candor.readers.partial_labels.roles import row_roles
from candor.readers.partial_labels.rows import matrix_data
from candor.readers.partial_labels.sets import Sets
from candor.readers.partial_labels.tables import group_numbers, in_layout, label_data, settled
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.printed_lists import parse_list
from candor.tabular.columns import as_text
from candor.tabular.data import LabelData, Layout, Reading
from candor.tabular.frames import declared_categories, from_python, has_named_columns, new_frame, plain_cells
from candor.tabular.schema import ColumnRole, Schema
from candor.tabular.source import Source, source_of


class GivenRows(NamedTuple):
    data: LabelData  # its classes are in the order that a file would give them
    classes: np.ndarray  # as they were given, sorted
    order: list[int]  # the number of each of those in `data`
    set_columns: list[str]  # where a file would have the sets


def read_objects(
    X: Any,
    y: Any,
    *,
    options: TableOptions,
    labels: Any = None,
    groups: Any = None,
    hierarchy: Mapping[Any, Any] | None = None,
) -> GivenRows:
    """`X` is a DataFrame with named columns, or an array (n, d)."""
    (said, as_given), hierarchy = answers_frame(y), dict(hierarchy or {})
    leaves = leaves_of([(as_text(child), as_text(parent)) for child, parent in hierarchy.items()], source="hierarchy")
    _check_lengths(X, y=said, labels=labels, groups=groups)
    is_named, listed = has_named_columns(y), options.answers("classes")
    unnamed = listed if len(listed) == said.shape[1] else map(str, range(said.shape[1]))
    columns = dict(zip(said, said if is_named else unnamed, strict=True))
    sets, layout = read_sets(said, columns, options.layout, options.candidate_separator, listed)
    if leaves and sets.classes and not (is_named or listed):
        raise CandorError("A hierarchy needs the names of the candidates. Give y as sets, not as a matrix.")
    sets, reading, leaves = settled(sets, Reading(layout=layout, columns=columns), options, source_of(said), leaves)
    as_given = {as_text(label): label for label in [*hierarchy, *options.listed("classes")]} | as_given
    if listed or leaves or not sets.classes:
        classes = _as_given(sets.classes or list(sets.names), as_given)
    else:
        sets, classes = _by_column(sets, list(said) if is_named else None, layout)
    names = list(said) if is_named or said.shape[1] == 1 else ["candidates"]
    of_y = [in_layout(ColumnRole(name, "", "", "it is y", True), layout, said.shape[1]) for name in names]
    data = _rows(X, sets, of_y, options)
    data = replace(data, leaves=leaves, reading=reading, notices=source_of(said).notices + data.notices)
    if groups is not None:
        data = replace(data, groups=group_numbers(list(map(as_text, _values(groups))))[data.kept])
    read = GivenRows(data, np.array(list(classes.values())), list(map(data.classes.index, classes)), names)
    if labels is None:
        return read
    return read._replace(data=replace(data, labels=label_numbers(read, labels, "labels")[data.kept]))


def _check_lengths(X: Any, **others: Any) -> None:
    for name, values in others.items():
        if values is not None and len(values) != len(X):
            raise CandorError(f"X has {len(X):,} rows and {name} has {len(values):,}. Give one entry for each row.")


def _by_column(sets: Sets, columns: list[str] | None, layout: Layout) -> tuple[Sets, dict[str, Any]]:
    """The classes of a matrix go by the numbers of its columns, but those of named counts by their names."""
    names = [name for name in columns or sorted(sets.classes or (), key=int) if name in (sets.classes or ())]
    classes = {name: name if columns and layout == "counts" else number for number, name in enumerate(names)}
    return (sets if columns else replace(sets, classes=names)), classes


def answers_frame(y: Any, classes: int = 0) -> tuple[DataFrame, dict[str, Any]]:
    """`y` with the cells that a file would have, and each of its values by its text. A model has `classes`."""
    if isinstance(y, list) and y and all(map(_has_votes_by_annotator, y)):
        y = DataFrame(y)
    if not isinstance(y, DataFrame) and len(getattr(y, "shape", ())) != 2:
        entries = [_values(row) if _is_collection(row) else row for row in _values(y)]
        is_table = not isinstance(next(iter(y), None), set | frozenset) and _form_a_table(entries, classes)
        name = y.name if isinstance(getattr(y, "name", None), str) else "candidates"
        y = np.array(entries, dtype=object) if is_table else DataFrame({name: Series(entries, dtype=object)})
    if not isinstance(y, DataFrame):
        y = DataFrame(y.toarray() if sparse.issparse(y) else _array(y)).rename(columns=lambda number: number + 1)
    columns, as_given = {}, dict[str, Any]()
    for place, (name, values) in enumerate(y.items()):
        if values.dtype == object:
            values = values.map(lambda cell: _values(cell) if _is_collection(cell) else cell)
        columns[str(name) if y.columns.is_unique else str(place + 1)] = plain_cells(values)
        members = values.explode() if values.dtype == object else values.drop_duplicates()
        as_given |= {as_text(label): label for label in set(members[~members.map(_is_nested).astype(bool)].tolist())}
    return new_frame(columns, np.arange(len(y)) + 1, Source.in_python("y")), as_given


def _has_votes_by_annotator(entry: Any) -> bool:
    """As {"ann": "oak"}, unlike counts, ticks and a tool's {"label": "oak"}."""
    return isinstance(entry, dict) and parse_list(as_text(entry)) is None


def _form_a_table(rows: list[Any], classes: int) -> bool:
    """Lists of one length are sets, unless they have gaps or hold only 0 and 1. [0, 1] may name two of the classes."""
    if not all(isinstance(row, list) for row in rows) or len(set(map(len, rows))) != 1 or len(rows[0]) < 2:
        return False
    values = {label for row in rows for label in row if not _is_collection(label)}
    return bool({-1, ""} & values) or (values <= {0, 1} and not len(rows[0]) == 2 < classes)


def _as_given(classes: list[str], as_given: dict[str, Any]) -> dict[str, Any]:
    """Each class as the caller knows it, in that order. 2.0 is 2, since a gap turns whole numbers into floats."""
    labels = [as_given.get(name, name) for name in classes]
    labels = [int(label) if isinstance(label, float) and label.is_integer() else label for label in labels]
    labels = classes if any(isinstance(label, str) for label in labels) else labels
    return dict(sorted(zip(classes, labels, strict=True), key=lambda pair: pair[1]))


def _rows(X: Any, sets: Sets, of_y: list[ColumnRole], options: TableOptions) -> LabelData:
    if has_named_columns(X):
        options = replace(options, categorical=[*np.ravel(options.categorical).tolist(), *declared_categories(X)])
        frame = from_python(X, "X", options=("categorical", "ignore", "decimal", "date_order"))
        return label_data(frame, sets, Schema(of_y + row_roles(frame, options)), options)
    classes = sets.classes or sorted(sets.names)
    data = matrix_data(X, sets.indicators(classes), None, source="X", empty_sets=options.empty_sets or "unlabelled")
    votes = votes_to_weigh(sets, classes, options)
    if not X.size and votes is None:
        raise CandorError("Without features, y must hold votes, such as a column for each annotator.")
    schema = Schema(
        of_y
        + [ColumnRole("X", "feature", "image" if data.encoding else "number", "it is an array", True)] * bool(X.size)
    )
    return replace(data, classes=classes, votes=votes and votes.take(data.kept), schema=schema)


def label_numbers(given: GivenRows, labels: Any, name: str) -> np.ndarray:
    """From labels and missing values."""
    data = given.data
    spelling = {label: data.classes[k] for label, k in zip(given.classes.tolist(), given.order, strict=True)}
    cells = [spelling.get(label) or ("" if label == -1 else as_text(label)) for label in _values(labels)]
    frame = new_frame({name: cells}, np.arange(len(cells)) + 1, Source.in_python(name))
    return class_numbers(frame[name], data.classes)


def as_rows(X: Any) -> Any:
    """A list of texts or of pictures' files becomes the column `text`, and a tensor an array."""
    X = _array(X) if hasattr(X, "detach") else X
    is_flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    if is_flat and any(isinstance(entry, str | PurePath) for entry in X):
        return DataFrame({"text": X if isinstance(X, Series) else list(X)})
    return X


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) > 0


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def _array(given: Any) -> np.ndarray:
    return np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)


def _values(given: Any) -> list[Any]:
    """The entries or rows of anything like a list, with "" for a missing one."""
    if hasattr(given, "isna"):
        given = given.astype(object).where(~given.isna(), None).to_numpy()
    values = _array(given).tolist() if hasattr(given, "__array__") else given
    values = [value.item() if getattr(value, "ndim", None) == 0 else value for value in values]
    return ["" if value is None or (isinstance(value, float) and np.isnan(value)) else value for value in values]
