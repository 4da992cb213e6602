"""Adjacency matrices: Matrix Market, MATLAB, and tables with or without names."""

import io
import re
from collections.abc import Callable
from itertools import dropwhile
from pathlib import Path

import numpy as np
from scipy import sparse

from candor.errors import CandorError, names, suggest
from candor.readers.links import column_names
from candor.readers.links.edge_tables import usual_width
from candor.readers.links.ends import is_fractional
from candor.readers.links.listing import EdgeOptions, Listing, check_graph_size, numbered
from candor.readers.matlab import read_arrays
from candor.readers.sheets.cells import Cells, is_comment
from candor.readers.user_file import UserFile
from candor.tabular.columns import Column, overlap
from candor.tabular.number_columns import cell_values
from candor.tabular.numbers import NO

_FEWEST_COLUMNS = 4
_USUAL_ZEROS = 0.3


def read_matrix_market(file: UserFile, options: EdgeOptions) -> Listing:
    from scipy.io import mminfo, mmread

    content = (file.text().replace("\u00a0", " ").strip() + "\n").encode()
    try:
        rows, columns, entries, *_ = mminfo(io.BytesIO(content))
        check_graph_size(file.path, max(rows, columns), entries)
        matrix = sparse.coo_array(mmread(io.BytesIO(content), spmatrix=False))
    except CandorError:
        raise
    except (ValueError, OverflowError) as error:
        raise CandorError(
            f"Cannot read {file.path} as Matrix Market ({error}). Check that the file is whole."
        ) from error
    return _listing(matrix, None, None, file.path, options, file.remarks)


def read_matlab_matrix(file: UserFile, options: EdgeOptions) -> Listing:
    arrays = {name: array for name, array in read_arrays(file).items() if array.ndim == 2}
    square = [name for name, array in arrays.items() if array.shape[0] == array.shape[1]] or list(arrays)
    if (variable := options.variable or (square[0] if len(square) == 1 else None)) not in arrays:
        raise CandorError(
            f"Which variable of {file.path} is the adjacency matrix? Set dataset.variable. {suggest('', arrays)}"
        )
    file.remarks.append(f"Read the adjacency matrix {variable}.")
    return _listing(sparse.coo_array(arrays[variable]), None, None, file.path, options, file.remarks)


def matrix_in_table(cells: Cells, options: EdgeOptions) -> Listing | None:
    """None if the table is no matrix. Its rows and its columns may each have names or not."""
    rows = [row for row in cells.rows if cells.has_header or not is_comment(row) or len(row.cells) > 20]
    rows = list(dropwhile(lambda row: sum(map(bool, row.cells)) < 2, rows))
    while rows and not cells.rest and all(not row.cells[0] and row.cells[1:] for row in rows):  # a sheet's empty margin
        rows = [row._replace(cells=row.cells[1:]) for row in rows]
    width = len(cells.rest) or usual_width(rows)
    if (
        len(rows) + cells.rest_size < _FEWEST_COLUMNS
        or width < _FEWEST_COLUMNS
        or any(len(row.cells) != width for row in rows[1:])
    ):
        return None
    top = rows[0].cells
    has_header = cells.has_header or (
        _are_names(Column.of(top[1 : None if top[-1] else -1])) if options.header is None else options.header
    )
    if len(top) not in (width, width - has_header):
        return None
    columns = cells.columns(rows[has_header:], width)
    across = top[-width:] if has_header else None
    down = columns.pop(0) if _are_names(columns[0]) else None
    across = across and across[-len(columns) :]
    if across and len(across) != len(columns):
        return None
    if across:  # a separator at the end of each line makes an empty column
        across, columns = _kept(across, columns, lambda name, column: name or not column.blank().all())
    if across and down is not None:
        across = _as_before_r(across, list(down))
    is_square = down is not None and across is not None and _are_alike(across, down.texts)
    if not is_square and (len(columns) < _FEWEST_COLUMNS or _has_ends(top, down, columns)):
        return None
    if down is not None and across is not None:
        if any(map(_is_total, [*down.texts, *across])):
            cells.remarks.append(f"Set aside the totals of {cells.path.name}.")
            inner = ~down.where(_is_total)
            down, columns = down.take(inner), [column.take(inner) for column in columns]
            across, columns = _kept(across, columns, lambda name, column: not _is_total(name))
        if is_square and set(down.texts) < set(across):
            cells.remarks.append(f"Set aside the columns {names([n for n in across if n not in down.texts])}.")
            across, columns = _kept(across, columns, lambda name, column: name in down.texts)
        if is_square:
            _require_numbers(down, across, columns, cells.path)
    if (matrix := _values(columns)) is None:
        return None
    if not is_square and matrix.nnz > (1 - _USUAL_ZEROS) * np.prod(matrix.shape) and (matrix.data != 1).any():
        return None
    if matrix.nnz >= 0.95 * matrix.shape[0] * (matrix.shape[1] - 1):
        raise CandorError(
            f"{cells.path} is a matrix with a value for nearly every pair, as distances and similarities are, so no "
            "link is missing. Put 0 wherever there is no link."
        )
    cells.remarks.append(f"Read {cells.path.name} as an adjacency matrix, in which 0 or an empty cell is no link.")
    return _listing(matrix, None if down is None else list(down), across, cells.path, options, cells.remarks)


def _are_names(column: Column) -> bool:
    return len(column) > 2 and "" not in column.sample and column.never_repeats and not is_fractional(column)


def _has_ends(top: list[str], down: Column | None, columns: list[Column]) -> bool:
    """Whether it is rather a list of edges with many numbers beside each."""

    def may_be_nodes(column: Column) -> bool:
        zeros = sum(cell.casefold() in NO for cell in column.sample)
        return zeros < _USUAL_ZEROS * len(column.sample) and len(set(column.sample)) > 2

    if column_names.named_ends(top, None, None):
        return True
    if down is None:
        return any(map(may_be_nodes, columns[:2]))
    is_tree = may_be_nodes(columns[0]) and overlap(down, columns[0]) > 0.1
    return is_tree or all(may_be_nodes(column) and len(column.distinct) > 10 for column in columns[:2])


def _kept(
    header: list[str], columns: list[Column], is_wanted: Callable[[str, Column], object]
) -> tuple[list[str], list[Column]]:
    places = [place for place, pair in enumerate(zip(header, columns, strict=True)) if is_wanted(*pair)]
    return [header[place] for place in places], [columns[place] for place in places]


def _as_before_r(across: list[str], down: list[str]) -> list[str]:
    """R calls a square matrix's columns V1 or X1 for 1, and Al.Li for Al Li."""
    spelled = [re.sub(r"\W", ".", name) for name in down]
    forms = (spelled, [f"X{name}" for name in spelled], [f"V{name}" for name in spelled])
    return (
        down
        if all(name in its for name, *its in zip(across, *forms, strict=False)) and len(down) == len(across)
        else across
    )


def _is_total(name: str) -> bool:
    return name.casefold() in ("total", "totals", "sum", "grand total") or name == "All"  # the last is pandas'


def _are_alike(across: list[str], down: list[str]) -> bool:
    return len(set(across) & set(down)) >= max(_FEWEST_COLUMNS, 0.9 * max(len(across), len(down)))


def _require_numbers(down: Column, across: list[str], columns: list[Column], path: Path) -> None:
    for name, column in zip(across, columns, strict=True):
        for row in np.flatnonzero(np.isinf(cell_values(column)))[:1]:
            raise CandorError(
                f"{path} is an adjacency matrix, but has {column[row]!r} in the row {down[row]} of the column {name}. "
                "Write a number there, or remove that row or column."
            )


def _values(columns: list[Column]) -> sparse.coo_array | None:
    """None unless every cell is a number, a yes or no, or empty."""
    filled, values = [], []
    for column in columns:
        if np.isinf(numbers := cell_values(column)).any():
            return None
        filled.append(np.flatnonzero(np.nan_to_num(numbers)))
        values.append(numbers[filled[-1]])
    places = np.concatenate(filled), np.repeat(np.arange(len(columns)), list(map(len, filled)))
    return sparse.coo_array((np.concatenate(values), places), shape=(len(columns[0]), len(columns)))


def _listing(
    matrix: sparse.coo_array,
    down: list[str] | None,
    across: list[str] | None,
    path: Path,
    options: EdgeOptions,
    remarks: list[str],
) -> Listing:
    """Nodes without names are numbered from 1. Rows and columns are two sides unless they are the same nodes."""
    if options.label or options.relation:
        raise CandorError(f"{path} is a matrix, without labels or relations. Leave out dataset.label and relation.")
    matrix.data[np.isnan(matrix.data)] = 0
    matrix.eliminate_zeros()
    (rows, columns), pairs = matrix.shape, np.stack(matrix.coords, axis=1).astype(np.int64)
    check_graph_size(path, max(rows, columns), matrix.nnz)
    verdicts = np.where((matrix.data < 0) & (options.label is None), -1, 1)
    if negative := (verdicts < 0).sum():
        remarks.append(
            f"The {negative:,} negative values are known non-links, which are never proposed; dataset.label=false "
            "takes them as links."
        )
    if (matrix.data != 1).any():
        remarks.append("Set aside the weights.")
    is_symmetric = rows == columns and not (matrix != matrix.T).nnz
    if options.bipartite == "columns" or not _are_the_same_nodes(matrix, down, across, is_symmetric):
        first, second = (
            given or [f"{side} {number + 1}" for number in range(count)]
            for side, given, count in (("row", down, rows), ("column", across, columns))
        )
        sides = np.arange(rows + columns) >= rows
        listing = Listing(ids=first + second, pairs=pairs + np.array([0, rows]), sides=sides, remarks=remarks)
        listing.keep_links(verdicts)
        return listing
    if down is None or across is None or (rows == columns and set(down) != set(across) and is_symmetric):
        down = across = down or across
    if is_symmetric and down == across and not options.directed:
        is_lower = pairs[:, 0] >= pairs[:, 1]
        pairs, verdicts = pairs[is_lower], verdicts[is_lower]
    is_one_way = down == across and not is_symmetric and (np.diff(pairs) > 0).any() and (np.diff(pairs) < 0).any()
    ids = [str(number + 1) for number in range(rows)]
    if down is not None:
        ids, (u, v) = numbered([Column.of(down), Column.of(across)], path)
        pairs = np.stack([u[pairs[:, 0]], v[pairs[:, 1]]], axis=1)
    listing = Listing(ids=ids, pairs=pairs, remarks=remarks, direction="all" if is_one_way else None)
    listing.keep_links(verdicts)
    return listing


def _are_the_same_nodes(
    matrix: sparse.coo_array, down: list[str] | None, across: list[str] | None, is_symmetric: bool
) -> bool:
    if down is None or across is None:
        return matrix.shape[0] == matrix.shape[1]
    if set(down) == set(across) or (is_symmetric and not matrix.diagonal().any()):
        return True
    shared = set(down) & set(across)
    return len(shared) >= min(matrix.shape) / 2 and not all(map(str.isdigit, shared))
