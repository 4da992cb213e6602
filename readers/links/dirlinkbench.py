"""Reads the directed citation graphs of DirLinkBench (He et al., 2025), and their official splits.

`directed/` must hold `cora_ml.npz` or `citeseer.npz` from the repository ivam-he/DirLinkBench-SDGAE, beside a
`NAME_splits.npz`. That holds `keep`, the nodes of the largest component, and arrays of pairs with names such as
`0_pos_train_edges`, `0_neg_val_edges` and `9_pos_test_edges`.
"""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from candor.errors import CandorError, MissingDataError
from candor.graphs.graph import EdgeSplit, Graph, LabelledPairs

SPLITS = 10


def read_dirlinkbench(folder: Path, name: str, number: int) -> tuple[Graph, EdgeSplit]:
    """The largest component, and its split of that number."""
    paths = folder / f"{name}.npz", folder / f"{name}_splits.npz"
    if missing := [path.name for path in paths if not path.exists()]:
        raise MissingDataError(f"{folder} lacks {' and '.join(missing)}. docs/data.md says how to make them.")
    try:
        with np.load(paths[0]) as raw, np.load(paths[1]) as splits:
            *parts, shape = (raw[f"attr_matrix.{part}"] for part in ("data", "indices", "indptr", "shape"))
            features = sparse.csr_array(tuple(parts), shape=shape)[splits["keep"]]
            train, validation, test = (
                LabelledPairs(*(splits[f"{number}_{kind}_{part}_edges"] for kind in ("pos", "neg")))
                for part in ("train", "val", "test")
            )
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise CandorError(
            f"Cannot read {paths[0]} with its splits ({error}). docs/data.md has their layout."
        ) from error
    seen = Graph.from_pairs(train.positives, num_nodes=features.shape[0], features=features, directed=True)
    return seen.plus(validation.positives).plus(test.positives), EdgeSplit(train=seen, validation=validation, test=test)
