"""Reads the variables of a MATLAB or .npz file."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.readers.sheets.cells import require_file


def read_arrays(path: Path) -> dict[str, Any]:
    """The numeric arrays by name, dense or sparse. MATLAB may be v5 or v7.3, and a struct's fields count too."""
    from pymatreader import read_mat

    require_file(path)
    try:
        if path.suffix.lower() == ".npz":
            with np.load(path, allow_pickle=False) as variables:
                return dict(_arrays(variables))
        with warnings.catch_warnings(action="ignore"):
            return dict(_arrays(read_mat(str(path))))
    except Exception as error:  # scipy, zlib and h5py each raise their own kinds
        raise CandorError(
            f"{path} cannot be read ({error}). It should hold numeric arrays; if it was cut short, get a whole copy."
        ) from error


def _arrays(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _arrays(value)
        elif sparse.issparse(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "biuf"):
            yield name, value
