"""The unlinked pairs most worth checking, with probabilities that hold among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from candor.evaluation.recall import HeldOutRanks, missing_links, missing_share
from candor.evaluation.uncertainty import PairScores
from candor.moves import moved_names
from candor.options import Count, Natural, PositiveShare, checked

__all__ = ["ShortlistOptions"]

_OTHER_SHARES = (0.02, 0.1, 0.3)
_TOP = 100  # pairs that someone might check first


@checked
@dataclass(frozen=True, kw_only=True)
class ShortlistOptions:
    """The keys under `shortlist`, and the further options of `LinkPredictor`.

    Args:
        size: The length of the list; 0 for none.
        per_node: Take the best `size` of each node, rather than overall.
        missing_share: The share of all true links that is assumed to be missing.
        pool: How many pairs pass each cheap screen and are scored in full.
        all_pairs_up_to: In a graph with more nodes, only nearby pairs are screened.
    """

    size: Natural = 1000
    per_node: bool = False
    missing_share: PositiveShare = 0.1
    pool: Count = 100_000
    all_pairs_up_to: Natural = 30_000


@dataclass(frozen=True, kw_only=True)
class Shortlist:
    pairs: np.ndarray  # (k, 2), best first
    scores: PairScores
    held_out: HeldOutRanks
    all_pairs: bool  # or only nearby ones
    edges: int  # how many are known
    unlinked: int
    missing_share: float
    ceiling: float  # the most links that can be missing
    # For pairs off the list: rising logits of the screened pairs, and the held-out edges per rank at each.
    pool_logits: np.ndarray
    pool_density: np.ndarray
    excluded: np.ndarray | None = None  # pairs known not to be links

    def missing(self, share: float | None = None) -> float:
        return min(missing_links(self.edges, share or self.missing_share), self.ceiling, self.unlinked)

    @property
    def probability(self) -> np.ndarray:
        return self._probabilities(self.missing())

    def _probabilities(self, missing: float) -> np.ndarray:
        """No listed pair is less likely than one drawn blindly, and together they hold no more than is missing."""
        each = np.maximum(self.held_out.probabilities(len(self.pairs), missing), min(missing / self.unlinked, 0.5))
        return each * min(1.0, missing / each.sum())

    def probability_of(self, pairs: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """For any unlinked pairs: a listed one's own probability, and for others that of the rank they would have."""
        listed = dict(zip(map(frozenset, self.pairs.tolist()), self.probability, strict=True))
        if self.excluded is not None:
            listed |= dict.fromkeys(map(frozenset, self.excluded.tolist()), 0.0)
        by_rank = np.interp(logits, self.pool_logits, self.pool_density) * self.missing() / self.held_out.held_out
        beyond = by_rank.clip(max=self.probability[0])
        return np.array(
            [listed.get(frozenset(pair), other) for pair, other in zip(pairs.tolist(), beyond, strict=True)]
        )

    def summary(self) -> dict[str, Any]:
        size, top = len(self.pairs), min(len(self.pairs), _TOP)
        return {
            "size": size,
            "top": {
                "size": top,
                "expected": float(self.probability[:top].sum()),
                "by_chance": top * self.missing() / self.unlinked,
            },
            "all_pairs": self.all_pairs,
            "held_out": self.held_out.held_out,
            "recall": self.held_out.recall(size),
            "missing_share": self.missing_share,
            "ceiling_share": missing_share(self.edges, min(self.ceiling, self.unlinked)),
            "counts": [
                {
                    "missing_share": share,
                    "expected": float(self._probabilities(self.missing(share)).sum()),
                    "at_least": self.held_out.at_least(size, self.missing(share)),
                }
                for share in dict.fromkeys([self.missing_share, *_OTHER_SHARES])
            ],
        }


__getattr__ = moved_names(__name__)
