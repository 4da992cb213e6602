"""The metrics that every job records, what each means, and which way it is better."""

from collections.abc import Mapping
from typing import Any

BUILT_IN = {
    "partial_labels": {
        "accuracy": "The share of rows for which the model names the true class.",
        "balanced_accuracy": "The same share, with each class counting equally however rare it is.",
        "covering_rate": "The share of rows for which the model names one of the candidates. It needs no true labels, "
        "and it is not accuracy.",
        "approximated_accuracy": "How firmly the model picks a single candidate, from 0 to 1. It only serves to choose "
        "among settings.",
        "partial_risk": "The share of rows for which the model names none of the candidates.",
        "cc_risk": "A penalty for giving the candidates little probability.",
    },
    "links": {
        "aupr": "How well hidden links are ranked above the unlinked test pairs, where 1 is perfect. This is far "
        "easier than finding them among all pairs.",
        "auroc": "How often a hidden link is ranked above an unlinked test pair. Guessing gives 0.5.",
        "hits_at_20": "The share of hidden links that rank above the 20th best unlinked test pair.",
        "hits_at_100": "The share of hidden links that rank above the 100th best unlinked test pair.",
        "mrr": "The mean of 1 / rank of a hidden link among the unlinked test pairs, where 1 is perfect.",
        "hard_mrr": "The mean of 1 / rank of a hidden link among unlinked pairs that resemble it.",
        "hard_hits_at_10": "The share of hidden links in the top 10 among unlinked pairs that resemble them.",
        "precision_at_100": "The share of the best 100 of all unlinked pairs that are hidden links.",
        "precision_at_1000": "The share of the best 1,000 of all unlinked pairs that are hidden links.",
        "recall_at_100": "The share of hidden links that are among the best 100 of all unlinked pairs.",
        "recall_at_1000": "The share of hidden links that are among the best 1,000 of all unlinked pairs.",
        "right_way_round": "How often a one-way link is ranked above its reverse. Guessing gives 0.5.",
        "ece": "How far, on average, the test pairs' probabilities are from the share of them that are links.",
        "ece_floor": "The ECE that exact probabilities would get on so few test pairs, by chance alone.",
        "brier": "The mean squared error of the test pairs' probabilities.",
        "nll": "A penalty for wrong probabilities of the test pairs, which is heavy for confident mistakes.",
    },
}
LOWER_IS_BETTER = {"partial_risk", "cc_risk", "ece", "brier", "nll"}


def is_lower_better(name: str, own_metrics: Mapping[str, Any] | None) -> bool:
    """`own_metrics` is the `metrics` of a job's config."""
    return name in LOWER_IS_BETTER or not (own_metrics or {}).get(name, {}).get("higher_is_better", True)


def meanings(task: str, own_metrics: Mapping[str, Any] | None = None) -> dict[str, str]:
    """By the metric's name."""
    texts = BUILT_IN[task] | dict.fromkeys(own_metrics or (), "A metric that was added to this run.")
    return {name: text + " Lower is better." * is_lower_better(name, own_metrics) for name, text in texts.items()}
