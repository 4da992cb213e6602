"""The unlinked pairs most worth checking, with probabilities that hold among them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from candor.evaluation.uncertainty import PairScores
from candor.graphs.graph import holds, pair_keys
from candor.graphs.lists import PerNode
from candor.options import Count, Natural, PositiveShare, checked
from candor.ranking.recall import HeldOutRanks, missing_links, missing_share

__all__ = ["ShortlistOptions"]

_OTHER_SHARES = (0.02, 0.1, 0.3)
_UNSET = -1
_TOP = 100  # pairs that someone might check first


@checked
@dataclass(frozen=True, kw_only=True)
class ShortlistOptions:
    """The keys under `shortlist`, and the further options of `LinkPredictor`.

    Args:
        size: The length of the list; 0 for none. By default 1,000, or ten for each source or target.
        per_node: True lists the pairs that are among the best `size` of either end. "source" or "target" gives
            exactly `size` rows to each node of that side.
        missing_share: The share of all true links that is assumed to be missing.
        pool: How many pairs pass each cheap screen and are scored in full.
        all_pairs_up_to: In a graph with more nodes, only nearby pairs are screened.
        best_rule: On your own graph, a simple rule makes the list if it beats the method on the validation edges.
        new_nodes: Whether nodes with features but no edges are new, with all their links still to find. "auto" takes
            them for that if there are far more of them than the missing share explains.
        backtests: At how many earlier dates the forecast of a log is tried.
    """

    size: Natural = _UNSET
    per_node: PerNode = False
    missing_share: PositiveShare = 0.1
    pool: Count = 100_000
    all_pairs_up_to: Natural = 30_000
    best_rule: bool = True
    new_nodes: bool | Literal["auto"] = "auto"
    backtests: Count = 8

    def __post_init__(self) -> None:
        if self.size == _UNSET:
            vars(self)["size"] = 10 if isinstance(self.per_node, str) else 1000


@dataclass(frozen=True, kw_only=True)
class PairList(ABC):
    """The best pairs, and a calibration that gives any other pair its probability."""

    pairs: np.ndarray  # (k, 2), best first
    scores: PairScores
    excluded: np.ndarray | None = None  # pairs known not to be links
    per_node: PerNode = False
    size: int | None = None  # as it was asked for
    own_probability: np.ndarray | None = None  # (k,): NaN where the calibration gives it
    directed: bool = False

    @property
    @abstractmethod
    def probability(self) -> np.ndarray: ...

    @abstractmethod
    def probability_by_rank(self, logits: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def promise(self, size: int) -> dict[str, float]:
        """For a list that ends after its first `size` pairs."""

    def probability_of(self, pairs: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """For any unlinked pairs: a listed one's own probability, and for others that of the rank they would have."""
        keys, listed = self._keys(pairs, self.pairs)
        order, probability = np.argsort(listed), self.probability_by_rank(logits)
        is_listed = holds(listed[order], keys)
        probability[is_listed] = self.probability[order[np.searchsorted(listed[order], keys[is_listed])]]
        return np.where(self.excludes(pairs), 0.0, probability)

    def excludes(self, pairs: np.ndarray) -> np.ndarray:
        return np.isin(*self._keys(pairs, pairs[:0] if self.excluded is None else self.excluded))

    def _keys(self, pairs: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nodes = 1 + max(pairs.max(initial=0), others.max(initial=0))
        return pair_keys(pairs, nodes, self.directed), pair_keys(others, nodes, self.directed)


@dataclass(frozen=True, kw_only=True)
class Shortlist(PairList):
    """Of links that are missing from a graph. The ranks of held-out edges calibrate it."""

    held_out: HeldOutRanks
    all_pairs: bool  # or only nearby ones
    edges: int  # how many are known
    unlinked: int
    missing_share: float
    ceiling: float  # the most links that can be missing
    # For pairs off the list: rising logits of the screened pairs, and the held-out edges per rank at each.
    pool_logits: np.ndarray
    pool_density: np.ndarray

    def missing(self, share: float | None = None) -> float:
        return min(missing_links(self.edges, share or self.missing_share), self.ceiling, self.unlinked)

    @property
    def probability(self) -> np.ndarray:
        probability = np.full(len(self.pairs), np.nan) if self.own_probability is None else self.own_probability.copy()
        probability[np.isnan(probability)] = self._probabilities(self.missing())
        return probability

    @property
    def ranked(self) -> int:
        """How many pairs take their probability from their rank, which is all but those of new nodes."""
        return len(self.pairs) if self.own_probability is None else int(np.isnan(self.own_probability).sum())

    def _probabilities(self, missing: float, size: int | None = None) -> np.ndarray:
        """No listed pair is less likely than one drawn blindly, and together they hold no more than is missing."""
        if not (size := self.ranked if size is None else size):
            return np.empty(0)
        each = np.maximum(self.held_out.probabilities(size, missing), min(missing / self.unlinked, 0.5))
        return each * min(1.0, missing / each.sum())

    def promise(self, size: int) -> dict[str, float]:
        new = np.empty(0) if self.own_probability is None else self.own_probability[:size]
        ranked, missing = size - int(np.isfinite(new).sum()), self.missing()
        expected = float(self._probabilities(missing, ranked).sum() + np.nansum(new))
        return {"size": size, "promised": expected, "at_least": self.held_out.at_least(ranked, missing)}

    def probability_by_rank(self, logits: np.ndarray) -> np.ndarray:
        """That of the rank which a pair would have among the screened ones."""
        by_rank = np.interp(logits, self.pool_logits, self.pool_density) * self.missing() / self.held_out.held_out
        return by_rank.clip(max=self._probabilities(self.missing(), max(self.ranked, 1))[0])

    def summary(self) -> dict[str, Any]:
        size, top = self.ranked, min(len(self.pairs), _TOP)
        new = np.empty(0) if self.own_probability is None else self.own_probability[np.isfinite(self.own_probability)]
        return {
            "size": size,
            **({} if self.own_probability is None else {"new": {"size": len(new), "expected": float(new.sum())}}),
            **({"per_node": self.per_node, "each": self.size} if isinstance(self.per_node, str) else {}),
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
