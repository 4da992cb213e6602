"""Reads Planetoid's raw files. torch-geometric's reader would unpickle whatever they hold."""

import codecs
import pickle
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.graphs.graph import Graph

_REBUILD_ARRAY = np.empty(0).__reduce__()[0]
_ALLOWED = {
    "__builtin__.list": list,
    "builtins.list": list,
    "_codecs.encode": codecs.encode,
    "collections.defaultdict": defaultdict,
    "numpy.dtype": np.dtype,
    "numpy.ndarray": np.ndarray,
    "numpy.core.multiarray._reconstruct": _REBUILD_ARRAY,
    "numpy._core.multiarray._reconstruct": _REBUILD_ARRAY,
    "scipy.sparse.csr.csr_matrix": sparse.csr_matrix,
    "scipy.sparse._csr.csr_matrix": sparse.csr_matrix,
}


class _AllowListUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not allowed")
        return _ALLOWED[f"{module}.{name}"]


def read_planetoid(allx: Path, tx: Path, graph: Path, test_index: Path) -> Graph:
    first, last, neighbours, last_nodes = (_read(path) for path in (allx, tx, graph, test_index))
    if len(last_nodes) != last.shape[0]:
        raise _damaged(test_index, f"it lists {len(last_nodes)} nodes, not {last.shape[0]}")
    # CiteSeer's index has gaps: those nodes keep all-zero features.
    nodes = np.concatenate([np.arange(first.shape[0]), last_nodes])
    num_nodes = int(nodes.max()) + 1
    stacked = sparse.vstack([first, last]).tocoo()
    features = sparse.coo_array((stacked.data, (nodes[stacked.row], stacked.col)), (num_nodes, first.shape[1]))
    pairs = [(node, other) for node, others in neighbours.items() for other in others]
    return Graph.from_pairs(pairs, num_nodes=num_nodes, features=features)


def read_classes(ally: Path, ty: Path, test_index: Path) -> np.ndarray:
    """(n,): each node's topic, or −1 in the gaps of CiteSeer's index."""
    first, last, last_nodes = (_read(path) for path in (ally, ty, test_index))
    classes = np.full(last_nodes.max() + 1, -1)
    classes[: len(first)], classes[last_nodes] = first.argmax(axis=1), last.argmax(axis=1)
    return classes


def _read(path: Path) -> Any:
    try:
        if path.suffix == ".index":
            return np.array(path.read_text().split(), dtype=np.int64)
        with path.open("rb") as file:
            return _AllowListUnpickler(file, encoding="latin1").load()
    except Exception as error:  # a damaged pickle can raise anything
        raise _damaged(path, str(error)) from error


def _damaged(path: Path, reason: str) -> CandorError:
    return CandorError(f"{path} is not a whole Planetoid file: {reason}. Delete it to have it downloaded again.")
