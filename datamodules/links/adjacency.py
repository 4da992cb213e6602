"""Reads a graph from a MATLAB adjacency matrix."""

from pathlib import Path

import numpy as np
from scipy import sparse

from candor.datamodules.links.graph import Graph
from candor.datamodules.matlab import read_matlab
from candor.errors import CandorError


def read_adjacency(path: Path) -> Graph:
    square = {name: m for name, m in read_matlab(path).items() if m.ndim == 2 and m.shape[0] == m.shape[1]}
    if len(square) != 1:
        raise CandorError(f"{path} should hold one square matrix, but has {len(square)}.")
    [matrix] = square.values()
    return Graph.from_pairs(np.stack(sparse.coo_array(matrix).nonzero(), axis=1), num_nodes=matrix.shape[0])
