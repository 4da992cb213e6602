"""The metrics that every job records, and which way each is better."""

from collections.abc import Mapping
from typing import Any

BUILT_IN = {
    "partial_labels": (
        *("accuracy", "balanced_accuracy", "covering_rate", "approximated_accuracy"),
        *("partial_risk", "cc_risk"),
    ),
    "links": (
        *("aupr", "auroc", "hits_at_20", "hits_at_100", "mrr", "hard_mrr", "hard_hits_at_10"),
        *("precision_at_100", "precision_at_1000", "recall_at_100", "recall_at_1000", "right_way_round"),
        *("ece", "ece_floor", "brier", "nll"),
    ),
}
LOWER_IS_BETTER = {"partial_risk", "cc_risk", "ece", "brier", "nll"}


def is_lower_better(name: str, own_metrics: Mapping[str, Any] | None) -> bool:
    """`own_metrics` is the `metrics` of a job's config."""
    return name in LOWER_IS_BETTER or not (own_metrics or {}).get(name, {}).get("higher_is_better", True)
