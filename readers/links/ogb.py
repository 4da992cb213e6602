"""Reads ogbl-ddi with its official split (Hu et al., 2020).

`ogb/` must hold `edge.csv.gz` from the archive's `raw/`, and the arrays `edge` and `edge_neg` of its `valid.pt` and
`test.pt` as `valid.npz` and `test.npz`.
"""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from candor.errors import CandorError, MissingDataError
from candor.graphs.graph import EdgeSplit, Graph, LabelledPairs

_FILES = ("edge.csv.gz", "valid.npz", "test.npz")


def read_ddi(folder: Path) -> EdgeSplit:
    if missing := [name for name in _FILES if not (folder / name).exists()]:
        raise MissingDataError(f"{folder} lacks {' and '.join(missing)}. docs/data.md says how to make them.")
    try:
        edges = np.loadtxt(folder / _FILES[0], dtype=np.int64, delimiter=",", ndmin=2)
        validation, test = (_held_out(folder / name) for name in _FILES[1:])
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise CandorError(f"Cannot read ogbl-ddi in {folder} ({error}). docs/data.md has its layout.") from error
    nodes = 1 + int(max(pairs.max() for pairs in (edges, validation.pairs, test.pairs)))
    return EdgeSplit(train=Graph.from_pairs(edges, num_nodes=nodes), validation=validation, test=test)


def _held_out(path: Path) -> LabelledPairs:
    with np.load(path) as arrays:
        return LabelledPairs(arrays["edge"].astype(np.int64), arrays["edge_neg"].astype(np.int64))
