"""What a ranked list of unlinked pairs is worth, judged by where held-out edges would have ranked in it.

Held-out edges stand in for the missing links. A calibration on equally many links and non-links says nothing
about the top of such a list, where that sample has almost no non-links.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

_BIN = 10
_MOST_CERTAIN = 0.99
_OTHER_SHARES = (0.02, 0.1, 0.3)


@dataclass(frozen=True, kw_only=True)
class HeldOutRanks:
    ranks: np.ndarray  # for each held-out edge that made the list, how many of the list's pairs beat it
    held_out: int  # including those that did not

    @classmethod
    def of(cls, is_held_out: np.ndarray, held_out: int) -> Self:
        """From the marks of a list that is best first."""
        return cls(ranks=np.cumsum(~is_held_out)[is_held_out], held_out=held_out)

    def hits(self, size: int) -> int:
        return int((self.ranks < size).sum())

    def recall(self, size: int) -> float:
        """The share of the missing links in the top `size`. It needs no guess at how many are missing."""
        return self.hits(size) / self.held_out

    def probabilities(self, size: int, missing: float) -> np.ndarray:
        """For each rank: the held-out edges per rank, made non-increasing, times M / n₊."""
        widths = np.bincount(np.arange(size) // _BIN)
        counts = np.bincount(self.ranks[self.ranks < size] // _BIN, minlength=len(widths))
        per_rank = scipy.optimize.isotonic_regression(counts / widths, weights=widths, increasing=False).x
        return np.minimum(np.repeat(per_rank, widths) * missing / self.held_out, _MOST_CERTAIN)

    def density(self, ranked: int, unlinked: int) -> tuple[np.ndarray, np.ndarray]:
        """Some of the first `ranked` ranks, ever wider apart, and the held-out edges per rank around each.

        The last entry stands for all the unlinked pairs further down.
        """
        edges = np.unique(np.append(0, np.geomspace(min(_BIN, ranked), ranked, 40).round().astype(int)))
        counts = np.append(
            np.histogram(self.ranks[self.ranks < ranked], edges)[0], self.held_out - self.hits(ranked) + 0.5
        )
        widths = np.append(np.diff(edges), max(unlinked - ranked, 1))
        places = np.append((edges[:-1] + edges[1:]) // 2, ranked - 1)
        return places, scipy.optimize.isotonic_regression(counts / widths, weights=widths, increasing=False).x

    def at_least(self, size: int, missing: float, *, confidence: float = 0.95) -> int:
        """A lower bound on the real links in the top `size`, allowing for chance in both samples."""
        hits, trials = self.hits(size), round(missing)
        if not hits or not trials:
            return 0
        chances = scipy.stats.betabinom.pmf(np.arange(min(trials, size) + 1), trials, hits, self.held_out - hits + 1)
        bound = np.searchsorted(chances.cumsum(), 1 - confidence)
        return int(min(bound, self.probabilities(size, missing).sum()))

    def ceiling(self) -> float:
        """The most links that can be missing: the top k hold at most k, so M ≤ n₊ k / x_k for every k."""
        if not len(self.ranks):
            return np.inf
        sizes = np.sort(self.ranks) + 1.0
        hits = np.arange(1, len(sizes) + 1)
        # The least of many noisy ratios would be too low, so each gets a margin of about two standard errors.
        margin = np.exp(2 * np.sqrt(1 / hits + 1 / sizes))
        return float((self.held_out * sizes / hits * margin).min())


@dataclass(frozen=True, kw_only=True)
class RankCalibration:
    """Gives a pair the probability of its rank among all unlinked pairs."""

    held_out: HeldOutRanks
    size: int  # how many listed pairs it covers, which is all but those of cold-start nodes
    edges: int  # how many are known
    unlinked: int
    missing_share: float
    ceiling: float  # the most links that can be missing
    # For pairs off the list: rising logits of the retrieved pairs, and the held-out edges per rank at each.
    pool_logits: np.ndarray
    pool_density: np.ndarray

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        by_rank = np.interp(logits, self.pool_logits, self.pool_density) * self.missing() / self.held_out.held_out
        return by_rank.clip(max=self.of_ranks(max(self.size, 1))[0])

    def missing(self, share: float | None = None) -> float:
        """M = |E| ω / (1 − ω), if a share ω of all true links is missing, but no more than the data allow."""
        share = share or self.missing_share
        return min(self.edges * share / (1 - share), self.ceiling, self.unlinked)

    def of_ranks(self, size: int | None = None, share: float | None = None) -> np.ndarray:
        """The probabilities of a list. None is below that of a random pair, and they sum to at most M."""
        if not (size := self.size if size is None else size):
            return np.empty(0)
        missing = self.missing(share)
        each = np.maximum(self.held_out.probabilities(size, missing), min(missing / self.unlinked, 0.5))
        return each * min(1.0, missing / each.sum())

    def summary(self) -> dict[str, Any]:
        """What the list recovers, and what it holds under several missing shares."""
        most = min(self.ceiling, self.unlinked)
        return {
            "size": self.size,
            "held_out": self.held_out.held_out,
            "recall": self.held_out.recall(self.size),
            "missing_share": self.missing_share,
            "ceiling_share": most / (self.edges + most),
            "counts": [
                {
                    "missing_share": share,
                    "expected": float(self.of_ranks(share=share).sum()),
                    "at_least": self.held_out.at_least(self.size, self.missing(share)),
                }
                for share in dict.fromkeys([self.missing_share, *_OTHER_SHARES])
            ],
        }
