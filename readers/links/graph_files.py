"""Reads the formats made for graphs: GraphML, GML, Matrix Market and adjacency matrices."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from candor.errors import CandorError, suggest
from candor.readers.matlab import read_arrays
from candor.readers.sheets.cells import as_text, read_text, require_file

MOST_NODES = 5_000_000
MOST_EDGES = 20_000_000
# What a drawing program stores about a node is no feature, and a layout would give the edges away.
_DRAWING = {"x", "y", "z", "r", "g", "b", "size", "color", "colour", "graphics", "label", "shape_type"}


@dataclass(kw_only=True)
class Listing:
    """A file's nodes and edges as it lists them, duplicates and all."""

    ids: list[str]
    pairs: np.ndarray  # (m, 2) places in `ids`
    attributes: dict[str, list[str]] = field(default_factory=dict)  # of the nodes
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of_ids(cls, sources: list[str], targets: list[str], *, others: Any = (), **fields: Any) -> "Listing":
        """Ids are sorted, so that nothing depends on the order of the rows."""
        ids = sorted({*sources, *targets, *others}, key=id_order)
        place = {name: index for index, name in enumerate(ids)}
        pairs = np.array([[place[name] for name in column] for column in (sources, targets)], dtype=np.int64).T
        return cls(ids=ids, pairs=pairs, **fields)


def id_order(name: str) -> tuple[float, str]:
    """Whole numbers by size, and then text."""
    return len(name) if name.isdigit() else np.inf, name


def check_graph_size(path: Path, nodes: int, edges: int) -> None:
    if nodes > MOST_NODES or edges > MOST_EDGES:
        raise CandorError(
            f"{path} has {nodes:,} nodes and {edges:,} edges, and the limits are {MOST_NODES:,} and {MOST_EDGES:,}. "
            "Use a part of the graph."
        )


def read_markup(path: Path, encoding: str | None) -> Listing:
    """GraphML or GML."""
    import networkx

    require_file(path)
    text = read_text(path, encoding)
    try:
        if path.suffix.lower() == ".gml":
            # networkx refuses an edge listed twice unless the graph is declared a multigraph.
            text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", re.sub(r"\bmultigraph\s+\d", "", text), count=1)
            graph = networkx.parse_gml(text, label=None)
        else:
            graph = networkx.parse_graphml(re.sub(r"^\s*<\?xml.*?\?>", "", text), force_multigraph=True)
    except Exception as error:  # the parsers raise many kinds
        raise CandorError(
            f"Cannot read {path} as {path.suffix[1:]} ({error}). Export it again, or as an edge list."
        ) from error
    labels = {node: as_text(values.get("label")) for node, values in graph.nodes(data=True)}
    by_label = path.suffix.lower() == ".gml" and all(labels.values()) and len(set(labels.values())) == len(labels)
    name = labels if by_label else {node: str(node) for node in graph}
    listing = Listing.of_ids(
        [name[u] for u, _ in graph.edges()], [name[v] for _, v in graph.edges()], others=name.values()
    )
    values = {name[node]: its for node, its in graph.nodes(data=True)}
    for key in sorted({key for its in values.values() for key in its if key.casefold() not in _DRAWING}):
        listing.attributes[key] = [as_text(values[node].get(key)) for node in listing.ids]
    if unused := sorted({key for *_, its in graph.edges(data=True) for key in its} - {"id"}):
        listing.remarks.append(f"Set aside what the file says about each edge: {', '.join(unused)}.")
    if graph.is_directed():
        listing.remarks.append("Set aside the edges' directions.")
    return listing


def read_matrix(path: Path, variable: str | None) -> Listing:
    """Matrix Market or MATLAB. Nodes are named as there, from 1; a rectangular matrix has rows and columns as sides."""
    require_file(path)
    remarks = []
    if path.suffix.lower() == ".mtx":
        matrix, symmetric = _matrix_market(path)
    else:
        arrays = {name: array for name, array in read_arrays(path).items() if array.ndim == 2}
        square = [name for name, array in arrays.items() if array.shape[0] == array.shape[1]]
        variable = variable or (square[0] if len(square) == 1 else None)
        if variable not in arrays:
            raise CandorError(
                f"Which variable of {path} is the adjacency matrix? Set dataset.variable. {suggest('', arrays)}"
            )
        matrix, symmetric = sparse.coo_array(arrays[variable]), False
        remarks.append(f"Read the adjacency matrix {variable}.")
    matrix.eliminate_zeros()
    (rows, columns), pairs = matrix.shape, np.stack(matrix.coords, axis=1).astype(np.int64)
    check_graph_size(path, max(rows, columns), matrix.nnz)
    if (matrix.data != 1).any():
        remarks.append("Set aside the weights.")
    if rows != columns:
        ids = [
            f"{side} {number + 1}" for side, count in (("row", rows), ("column", columns)) for number in range(count)
        ]
        return Listing(ids=ids, pairs=pairs + np.array([0, rows]), remarks=remarks)
    if symmetric or not (matrix != matrix.T).nnz:
        pairs = pairs[pairs[:, 0] >= pairs[:, 1]]
    return Listing(ids=[str(number + 1) for number in range(rows)], pairs=pairs, remarks=remarks)


def _matrix_market(path: Path) -> tuple[sparse.coo_array, bool]:
    from scipy.io import mminfo, mmread

    content = (read_text(path).replace("\u00a0", " ").strip() + "\n").encode()
    try:
        rows, columns, entries, *_, symmetry = mminfo(io.BytesIO(content))
        check_graph_size(path, max(rows, columns), entries)
        return sparse.coo_array(mmread(io.BytesIO(content), spmatrix=False)), symmetry != "general"
    except CandorError:
        raise
    except (ValueError, OverflowError) as error:
        raise CandorError(f"Cannot read {path} as Matrix Market ({error}). Check that the file is whole.") from error
