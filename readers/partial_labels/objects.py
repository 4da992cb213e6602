"""Takes rows and their candidate sets from Python's objects, as they would be read from a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.readers.partial_labels.candidate_columns import sets_of_matrix
from candor.readers.partial_labels.candidate_text import Sets, indicators, sets_in_cells, spelled_alike
from candor.readers.partial_labels.matrices import matrix_data
from candor.readers.partial_labels.rows import PartialLabelData
from candor.readers.partial_labels.tables import TableReader, group_numbers
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.partial_labels.votes import is_numbered_annotator
from candor.readers.sheets.cells import declared_categories
from candor.readers.sheets.column import as_text
from candor.readers.sheets.frames import frame_sheet, has_named_columns
from candor.readers.sheets.sheet import Sheet

_COLLECTION = list | tuple | set | frozenset | np.ndarray


class GivenRows(NamedTuple):
    data: PartialLabelData  # its classes are in the order that a file would give them
    classes: np.ndarray  # as they were given, sorted
    order: list[int]  # the number of each of those in `data`
    set_columns: list[str]  # where a file would have the sets


def read_objects(X: Any, y: Any, *, reader: TableReader, labels: Any = None, groups: Any = None) -> GivenRows:
    """`X` is a DataFrame with named columns, or an array (n, d)."""
    remarks: list[str] = []
    sets = _as_sets(y, separator=reader.candidate_separator)
    for name, values in {"y": sets, "labels": labels, "groups": groups}.items():
        if values is not None and len(values) != len(X):
            raise CandorError(f"X has {len(X):,} rows and {name} has {len(values):,}. Give one entry for each row.")
    set_columns = [y.name if isinstance(getattr(y, "name", None), str) else "candidates"]
    if isinstance(sets, np.ndarray):
        classes = np.arange(sets.shape[1])
        names = list(map(str, y.columns if has_named_columns(y) else classes))
        in_file, set_columns = (sorted(names), names) if has_named_columns(y) else (names, set_columns)
        texts = sets_of_matrix(sets, names, in_file)
    else:
        texts = reader.without_blanks(spelled_alike(Sets.of(map(as_text, its) for its in sets)), remarks)
        in_file = sorted(texts.names)
        given = {name: name for name in in_file} | {as_text(label): label for label in set().union(*sets)}
        classes = np.array(sorted(given[name] for name in in_file))
        names = sorted(in_file, key=given.__getitem__)

    if has_named_columns(X):
        reader = replace(reader, categorical=[*np.ravel(reader.categorical).tolist(), *declared_categories(X)])
        data = reader.with_sets(frame_sheet(X, "X", options=("categorical", "ignore", "decimal")), texts, set_columns)
    else:
        data = matrix_data(X, texts.indicators(in_file), None, source="X", empty_sets=reader.empty_sets)
    data = replace(data, classes=in_file, remarks=remarks + data.remarks)
    if labels is not None:
        spelling = dict(zip(classes.tolist(), names, strict=True))
        cells = [spelling.get(label) or ("" if label == -1 else as_text(label)) for label in _values(labels)]
        sheet = Sheet(path=Path("labels"), columns={"": cells}, lines=list(range(1, len(X) + 1)), remarks=[])
        data = replace(data, labels=class_numbers(sheet, "", in_file)[data.kept])
    if groups is not None:
        data = replace(data, groups=group_numbers(list(map(as_text, _values(groups))))[data.kept])
    return GivenRows(data.counted("X"), classes, list(map(in_file.index, names)), set_columns)


def candidates_among(
    y: Any, classes: Sequence[str], separator: str | None = None, *, aliases: Sequence[Any] = ()
) -> np.ndarray:
    """(n, K). A class may also go by its entry in `aliases`. Names that are neither are ignored."""
    if has_named_columns(y) and set(y.columns) == set(classes):
        y = y[list(classes)]
    sets = _as_sets(y, classes, separator)
    if isinstance(sets, np.ndarray):
        if sets.shape[1] != len(classes):
            raise CandorError(f"The matrix of candidates needs one column for each of {len(classes)} classes.")
        return sets
    names = dict(zip(aliases, classes, strict=False))
    return indicators([[names.get(label) or as_text(label) for label in its] for its in sets], classes)


def _as_sets(y: Any, classes: Sequence[Any] = (), separator: str | None = None) -> np.ndarray | list[list[Any]]:
    """Two-dimensional zeros and ones are an indicator matrix; anything else holds the labels themselves."""
    is_table = len(getattr(y, "shape", ())) == 2
    are_votes = has_named_columns(y) and all(is_numbered_annotator(str(name)) for name in y.columns)
    y = [as_text(row) if isinstance(row, dict) else row for row in _values(y)]
    if all(isinstance(row, str) for row in y):
        read = sets_in_cells(list(map(str, y)), separator, known=classes)
        return read.rows() if read.classes is None else read.indicators(read.classes)
    rows = [_values(row if isinstance(row, _COLLECTION) else [row]) for row in y]
    sets = [[label for label in row if label != ""] for row in rows]
    values = set().union(*sets)
    is_even = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1 and not isinstance(y[0], set | frozenset)
    if is_even and _marks_no_vote(values, classes, is_table=is_table):
        return [[_plain(label) for label in row if label != -1] for row in sets]
    if are_votes or len(sets[0]) == 2 < len(classes):  # [0, 1] then names two classes
        return [list(map(_plain, row)) for row in sets]
    is_matrix = is_even and len({len(row) for row in sets}) == 1 and len(sets[0]) > 1 and values <= {0, 1}
    return np.array(sets, dtype=bool) if is_matrix else sets


def _marks_no_vote(values: set[Any], classes: Sequence[Any], *, is_table: bool) -> bool:
    """−1 does, beside classes that count from 0 or from 1."""
    is_a_class = "-1" in classes or values == {-1, 1} or any(isinstance(v, int | float) and v < -1 for v in values)
    return -1 in values and not is_a_class and (is_table or not values <= {-1, 0, 1})


def _plain(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _values(given: Any) -> list[Any]:
    """The entries or rows of anything like a list, with "" for a missing one."""
    if hasattr(given, "isna"):
        given = given.astype(object).where(~given.isna(), None).to_numpy()
    given = given.toarray() if sparse.issparse(given) else np.asarray(given) if hasattr(given, "__array__") else given
    values = given.tolist() if isinstance(given, np.ndarray) else given
    return ["" if value is None or (isinstance(value, float) and np.isnan(value)) else value for value in values]
