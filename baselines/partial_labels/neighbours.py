"""Nearest neighbours, and the weights that rebuild a row from them."""

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from sklearn.neighbors import NearestNeighbors


def nearest(points: np.ndarray, k: int, queries: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Distances and row numbers (q, k). Without queries, those of each point's nearest other points."""
    k = min(k, len(points) - (queries is None))
    return NearestNeighbors(n_neighbors=k, algorithm="brute").fit(points).kneighbors(queries)


def reconstruction_weights(points: np.ndarray, neighbours: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """(q, k): the w ≥ 0 that minimise |x − Σ w_j x_j|²."""
    steps = 100 * neighbours.shape[1]  # the default runs out among duplicate rows
    return np.array([nnls(points[near].T, x, maxiter=steps)[0] for near, x in zip(neighbours, queries, strict=True)])


def neighbour_graph(neighbours: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """(n, n), with row i's weights at its neighbours."""
    rows, k = neighbours.shape
    return sparse.csr_array((weights.ravel(), neighbours.ravel(), np.arange(rows + 1) * k), shape=(rows, rows))
