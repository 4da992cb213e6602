"""What candidate sets (n, K) alone say about whether their classes can be learned."""

import numpy as np
from scipy import sparse


def never_alone(candidates: np.ndarray) -> np.ndarray:
    """The classes that occur, but never as a row's only candidate."""
    return np.flatnonzero(candidates.any(axis=0) & ~candidates[candidates.sum(axis=1) == 1].any(axis=0))


def shadows(candidates: np.ndarray) -> dict[int, list[int]]:
    """For each shadowed class, the others that are in every set that holds it.

    No row can show that a shadowed class is true, so a model gives its rows to the other class, and confidently.
    """
    sets = sparse.csr_array(candidates[~candidates.all(axis=1)]).astype(np.int32)  # a full set says nothing
    together = (sets.T @ sets).tocoo()
    always = (together.data == together.diagonal()[together.row]) & (together.row != together.col)
    hidden: dict[int, list[int]] = {}
    for number, other in sorted(zip(together.row[always].tolist(), together.col[always].tolist(), strict=True)):
        hidden.setdefault(number, []).append(other)
    return hidden


def has_candidate_among(candidates: np.ndarray, classes: list[int]) -> np.ndarray:
    """The rows with one of these classes in a set that is not simply all of them."""
    return np.logical_and(candidates[:, classes].any(axis=1), ~candidates.all(axis=1))
