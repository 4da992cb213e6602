"""The learning theory that the DNPL paper discusses, as numbers.

These are the ambiguity degree of Eq. 6, Theorems 1 and 2, and the complexity C of Eq. 8. The function behind C is the
predicted class along rows that are ordered by Ward clustering, not the compressed weights.
"""

import math
from collections.abc import Sequence

import numpy as np


def ambiguity_degree(candidates: np.ndarray, labels: np.ndarray) -> float:
    """Eq. 6: the largest share of one class's rows whose sets hold one same wrong class.

    It ignores the features, so it estimates γ from below.
    """
    shares = [np.delete(candidates[labels == y].mean(axis=0), y).max() for y in np.unique(labels[labels >= 0])]
    return float(max(shares))


def sample_complexity(*, gamma: float, dimension: float, classes: int, epsilon: float, delta: float) -> float:
    """Theorem 1 (Liu and Dietterich, 2014): the rows that ensure an error below ε with probability 1 − δ.

    `dimension` is the Natarajan dimension. With γ = 1 no number of rows is enough.
    """
    if gamma >= 1:
        return math.inf
    eta = math.log(2 / (1 + gamma))
    logs = math.log(4 * dimension) + 2 * math.log(classes) + math.log(1 / (eta * epsilon))
    return 4 / (eta * epsilon) * (dimension * logs + math.log(1 / delta) + 1)


def estimation_error_bound(*, rademacher: Sequence[float], rho: float, most: float, rows: int, delta: float) -> float:
    """Theorem 2 (Feng et al., 2020), for a ρ-Lipschitz loss of at most M and one complexity for each class."""
    return 8 * rho * sum(rademacher) + 2 * most * math.sqrt(math.log(2 / delta) / (2 * rows))


def lempel_ziv_phrases(symbols: Sequence[int]) -> int:
    """The phrase count of Lempel and Ziv (1976): each phrase is the shortest piece not seen starting earlier."""
    text = "".join(map(chr, symbols))
    start = phrases = 0
    while start < len(text):
        end = start + 1
        while end <= len(text) and text.find(text[start:end], 0, end - 1) >= 0:
            end += 1
        start, phrases = end, phrases + 1
    return phrases


def lempel_ziv_complexity(symbols: Sequence[int]) -> float:
    """C of Eq. 8, in the form of Valle-Pérez, Camargo and Louis (2019), over a function's outputs."""
    if len(set(symbols)) == 1:
        return math.log2(len(symbols))
    return math.log2(len(symbols)) * (lempel_ziv_phrases(symbols) + lempel_ziv_phrases(symbols[::-1])) / 2
