"""Reads the variables of a MATLAB file."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from candor.errors import CandorError, MissingDataError


def read_matlab(path: Path) -> dict[str, Any]:
    """The numeric arrays of a v5 or v7.3 file by name, dense or sparse. A struct's fields count as variables."""
    from pymatreader import read_mat

    if not path.is_file():
        raise MissingDataError(f"There is no file {path}. Check its path.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return dict(_arrays(read_mat(str(path))))
    except Exception as error:  # scipy, zlib and h5py each raise their own kinds
        raise CandorError(
            f"{path} cannot be read as a MATLAB file ({error}). It may be cut short: replace it with a whole copy."
        ) from error


def _arrays(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _arrays(value)
        elif sparse.issparse(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "biuf"):
            yield name, value
