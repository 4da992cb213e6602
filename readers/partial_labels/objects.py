"""Takes rows and their candidate sets from Python's objects, as they would be read from a file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.readers.partial_labels.candidate_columns import sets_of_matrix
from candor.readers.partial_labels.candidate_text import Ballots, Sets, sets_in_cells, spelled_alike
from candor.readers.partial_labels.hierarchy import Leaves, leaves_of, with_leaves
from candor.readers.partial_labels.matrices import matrix_data
from candor.readers.partial_labels.tables import TableReader, group_numbers
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.partial_labels.votes import is_numbered_annotator, to_weigh
from candor.readers.sheets.cells import declared_categories
from candor.readers.sheets.frames import frame_sheet, has_named_columns
from candor.readers.sheets.sheet import Sheet
from candor.tabular.columns import Column, as_text
from candor.tabular.data import LabelData

_COLLECTION = list | tuple | set | frozenset | np.ndarray


class GivenRows(NamedTuple):
    data: LabelData  # its classes are in the order that a file would give them
    classes: np.ndarray  # as they were given, sorted
    order: list[int]  # the number of each of those in `data`
    set_columns: list[str]  # where a file would have the sets


def read_objects(
    X: Any,
    y: Any,
    *,
    reader: TableReader,
    labels: Any = None,
    groups: Any = None,
    hierarchy: Mapping[Any, Any] | None = None,
) -> GivenRows:
    """`X` is a DataFrame with named columns, or an array (n, d)."""
    remarks: list[str] = []
    pairs = [(as_text(child), as_text(parent)) for child, parent in dict(hierarchy or {}).items()]
    leaves = leaves_of(pairs, source="hierarchy")
    sets = _as_sets(y, separator=reader.candidate_separator)
    for name, values in {"y": sets, "labels": labels, "groups": groups}.items():
        if values is not None and len(values) != len(X):
            raise CandorError(f"X has {len(X):,} rows and {name} has {len(values):,}. Give one entry for each row.")
    set_columns = [y.name if isinstance(getattr(y, "name", None), str) else "candidates"]
    if isinstance(sets, np.ndarray):
        if leaves:
            raise CandorError("A hierarchy needs the names of the candidates. Give y as sets, not as a matrix.")
        classes = np.arange(sets.shape[1])
        names = list(map(str, y.columns if has_named_columns(y) else classes))
        in_file, set_columns = (sorted(names), names) if has_named_columns(y) else (names, set_columns)
        texts = sets_of_matrix(sets, names, in_file)
    else:
        texts = replace(
            Sets.of(map(as_text, its) for its in sets), ballots=ballots_in(y, separator=reader.candidate_separator)
        )
        texts = reader.without_blanks(spelled_alike(texts), remarks)
        texts = with_leaves(texts, leaves, remarks) if leaves else texts
        in_file = sorted(texts.names)
        typed = {*dict(hierarchy or {}), *set().union(*sets)}
        given = {name: name for name in in_file} | {as_text(label): label for label in typed}
        classes = np.array(sorted(given[name] for name in in_file))
        names = sorted(in_file, key=given.__getitem__)

    if has_named_columns(X):
        reader = replace(reader, categorical=[*np.ravel(reader.categorical).tolist(), *declared_categories(X)])
        data = reader.with_sets(frame_sheet(X, "X", options=("categorical", "ignore", "decimal")), texts, set_columns)
    else:
        data = matrix_data(X, texts.indicators(in_file), None, source="X", empty_sets=reader.empty_sets)
        votes = to_weigh(texts, in_file) if reader.weigh_votes is not False else None
        data = replace(data, votes=votes and votes.take(data.kept))
        if not X.size and votes is None:
            raise CandorError("Without features, y must have a column of votes for each person.")
    data = replace(data, classes=in_file, leaves=leaves, notices=remarks + data.notices)
    if groups is not None:
        data = replace(data, groups=group_numbers(list(map(as_text, _values(groups))))[data.kept])
    read = GivenRows(data.counted("X"), classes, list(map(in_file.index, names)), set_columns)
    if labels is None:
        return read
    return read._replace(data=replace(read.data, labels=label_numbers(read, labels, "labels")[data.kept]))


def label_numbers(given: GivenRows, labels: Any, name: str) -> np.ndarray:
    """From labels and gaps."""
    data = given.data
    spelling = {label: data.classes[k] for label, k in zip(given.classes.tolist(), given.order, strict=True)}
    cells = [spelling.get(label) or ("" if label == -1 else as_text(label)) for label in _values(labels)]
    sheet = Sheet(path=Path(name), columns={"": cells}, lines=list(range(1, len(cells) + 1)), remarks=[])
    return class_numbers(sheet, "", data.classes)


def candidates_among(
    y: Any,
    classes: Sequence[str],
    separator: str | None = None,
    *,
    aliases: Sequence[Any] = (),
    leaves: Leaves | None = None,
) -> np.ndarray:
    """(n, K). A class may also go by its entry in `aliases`. Names that are neither are ignored."""
    if has_named_columns(y) and set(y.columns) == set(classes):
        y = y[list(classes)]
    sets = _as_sets(y, [*classes, *(leaves or ())], separator)
    if isinstance(sets, np.ndarray):
        if sets.shape[1] != len(classes):
            raise CandorError(f"The matrix of candidates needs one column for each of {len(classes)} classes.")
        return sets
    names = dict(zip(aliases, classes, strict=False))
    texts = Sets.of([names.get(label) or as_text(label) for label in its] for its in sets)
    return texts.replaced(lambda name: (leaves or {}).get(name, [name])).indicators(classes)


def ballots_in(
    y: Any, classes: Sequence[str] = (), leaves: Leaves | None = None, separator: str | None = None
) -> Ballots | None:
    """If `y` has a column for each person. People are known by their columns' names, or their numbers from 1."""
    if len(getattr(y, "shape", ())) != 2 or isinstance(sets := _as_sets(y, classes, separator), np.ndarray):
        return None
    table = [[_members(cell, separator) for cell in _values(row)] for row in _values(y)]
    cast = [(row, person) for row, cells in enumerate(table) for person, cell in enumerate(cells) if cell]
    answers = Sets.of([as_text(label) for label in table[row][person] if label in sets[row]] for row, person in cast)
    people = list(map(str, getattr(y, "columns", range(1, y.shape[1] + 1))))
    row, person = np.array(cast, dtype=np.intp).reshape(-1, 2).T
    answers = answers.replaced(lambda name: (leaves or {}).get(name, [name]))
    return Ballots(row=row, person=Column(person, people), answers=answers)


def _members(cell: Any, separator: str | None) -> list[Any]:
    """One person's answer, which may be a set."""
    given = cell if isinstance(cell, _COLLECTION) else [cell]
    if isinstance(cell, str):
        given = [name.strip() for name in (cell.split(separator) if separator else re.split("[|;]", cell))]
    return [label for label in given if label not in ("", None) and label == label]


def _as_sets(y: Any, classes: Sequence[Any] = (), separator: str | None = None) -> np.ndarray | list[list[Any]]:
    """Two-dimensional zeros and ones are an indicator matrix; anything else holds the labels themselves."""
    is_table = len(getattr(y, "shape", ())) == 2
    are_votes = has_named_columns(y) and all(is_numbered_annotator(str(name)) for name in y.columns)
    y = [as_text(row) if isinstance(row, dict) else row for row in _values(y)]
    if all(isinstance(row, str) for row in y):
        read = sets_in_cells(list(map(str, y)), separator, known=classes)
        return read.rows() if read.classes is None else read.indicators(read.classes)
    rows = [_values(row if isinstance(row, _COLLECTION) else [row]) for row in y]
    members = partial(_members, separator=separator) if is_table else lambda cell: [cell]
    sets = [[label for cell in row for label in members(cell) if label != ""] for row in rows]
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
