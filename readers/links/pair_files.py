"""Reads a file that names pairs of a known graph's nodes."""

import numpy as np

from candor.errors import CandorError
from candor.graphs.graph import Graph
from candor.readers.links.edge_lists import read_edge_list
from candor.readers.sheets.cells import Cells


def read_pairs(cells: Cells, graph: Graph) -> np.ndarray:
    """The pairs as node numbers (m, 2). What was skipped is added to `cells.remarks`."""
    edges = read_edge_list(cells, nodes=graph.numbers)
    for line, *ends in zip(edges.lines, edges.sources, edges.targets, strict=True):
        for name in ends:
            if name not in graph.numbers and name.removeprefix("'") not in graph.numbers:
                raise CandorError(
                    f"Line {line} of {cells.path} names the node {name!r}, which the graph lacks. Correct or remove it."
                )
    columns = [
        [graph.numbers[n if n in graph.numbers else n[1:]] for n in end] for end in (edges.sources, edges.targets)
    ]
    return np.array(columns, dtype=np.int64).T.copy()
