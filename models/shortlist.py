"""The options of the top-k recommendations, and the task that they describe."""

from dataclasses import dataclass
from typing import Any, Literal

from candor.contracts import LinkMethod
from candor.graphs.lists import PerNode
from candor.options import Count, Natural, PositiveShare, checked
from candor.ranking.future_links import FutureLinks
from candor.ranking.missing_links import MissingLinks
from candor.ranking.retrievers import ALL_PAIRS_UP_TO
from candor.ranking.tasks import LinkTask
from candor.ranking.top_k import POOL, TopK

__all__ = ["ShortlistOptions"]

_UNSET = -1


@checked
@dataclass(frozen=True, kw_only=True)
class ShortlistOptions:
    """The keys under `shortlist`, and the further options of `LinkPredictor`.

    Args:
        size: The length of the list; 0 for none. By default 1,000, or ten for each source or target.
        per_node: True lists the pairs that are among the best `size` of either node. "source" or "target" gives
            exactly `size` rows to each node of that side.
        missing_share: The share of all true links that is assumed to be missing.
        pool: How many pairs each main search retrieves, to be scored in full.
        all_pairs_up_to: In a graph with more nodes, only nearby pairs are retrieved.
        best_rule: On your own graph, a heuristic makes the list if it beats the method on the validation edges.
            `eduq_plus` is never replaced, since it blends the heuristics into its ranker.
        new_nodes: Whether nodes with features but no edges are new, with all their links still to find. "auto" takes
            them for that if there are far more of them than the missing share explains.
        backtests: At how many earlier cutoffs the forecast of an event log is tried.
    """

    size: Natural = _UNSET
    per_node: PerNode = False
    missing_share: PositiveShare = 0.1
    pool: Count = POOL
    all_pairs_up_to: Natural = ALL_PAIRS_UP_TO
    best_rule: bool = True
    new_nodes: bool | Literal["auto"] = "auto"
    backtests: Count = 8

    def __post_init__(self) -> None:
        if self.size == _UNSET:
            vars(self)["size"] = 10 if isinstance(self.per_node, str) else 1000

    def task(self, method: LinkMethod, data: Any) -> LinkTask:
        """The task that suits the graph of `data`, a `LinkDataModule`."""
        shared = {
            "method": method,
            "data": data,
            "top_k": TopK(size=self.size, per_node=self.per_node, pool=self.pool),
            "all_pairs_up_to": self.all_pairs_up_to,
            "best_heuristic": self.best_rule,
        }
        if data.graph.history is not None:
            return FutureLinks(**shared, backtests=self.backtests)
        return MissingLinks(**shared, missing_share=self.missing_share, cold_start=self.new_nodes)
