"""Row-by-row work on matrices (n, K) that are too large for temporary copies in double precision."""

from collections.abc import Callable

import numpy as np

LARGE = 2**23  # values


def by_rows(function: Callable[..., np.ndarray], *arrays: np.ndarray, width: int) -> np.ndarray:
    """`function` of the arrays' rows. If n × `width` is large it takes them in blocks, and a matrix becomes float32."""
    if (rows := len(arrays[0])) * width <= LARGE:
        return function(*arrays)
    step, whole = max(1, LARGE // 4 // width), None
    for start in range(0, rows, step):
        block = function(*(array[start : start + step] for array in arrays))
        if whole is None:
            is_float_matrix = block.ndim == 2 and block.dtype.kind == "f"
            whole = np.empty((rows, *block.shape[1:]), dtype=np.float32 if is_float_matrix else block.dtype)
        whole[start : start + step] = block
    return np.asarray(whole)
