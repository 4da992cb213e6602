"""Reads partial-label data that is stored as named matrices."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from candor.datamodules.matlab import read_matlab
from candor.datamodules.partial_labels.rows import UNKNOWN, PartialLabelData, checked_data
from candor.errors import CandorError


def read_benchmark(path: Path, *, empty_sets: str = "error") -> PartialLabelData:
    """Read a MATLAB file with `data` (n, d), `partial_target` and optionally `target`, (K, n) or (n, K)."""
    variables = read_matlab(path)
    if missing := [name for name in ("data", "partial_target") if name not in variables]:
        raise CandorError(
            f"{path} has no variable {missing[0]}; it holds {', '.join(variables) or 'none'}. "
            "Replace it with a file that has data, partial_target and target."
        )
    features = as_dense(variables["data"])
    features = features.reshape(len(features), -1)
    candidates = by_row(variables["partial_target"], len(features)) > 0
    labels = class_numbers(by_row(variables["target"], len(features))) if "target" in variables else None
    return checked_data(features, candidates, labels, source=str(path), empty_sets=empty_sets)


def as_dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def by_row(labels: Any, rows: int) -> np.ndarray:
    """Turn a label matrix to (n, K). A square one is taken as (K, n), the benchmarks' own layout."""
    labels = np.atleast_2d(as_dense(labels))
    return labels.T if labels.shape[1] == rows else labels


def class_numbers(indicators: np.ndarray) -> np.ndarray:
    return np.where((indicators > 0).any(axis=1), indicators.argmax(axis=1), UNKNOWN)
