"""A hash of data that ignores the file format it came in."""

import hashlib

import numpy as np
from scipy import sparse


def fingerprint(*arrays: np.ndarray | sparse.csr_array | None) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        if array is None:
            continue
        digest.update(repr(array.shape).encode())
        if isinstance(array, np.ndarray):
            digest.update(array.tobytes())
        else:
            for part in (array.data, array.indices.astype(np.int64), array.indptr.astype(np.int64)):
                digest.update(part.tobytes())
    return digest.hexdigest()
