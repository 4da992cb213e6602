"""The weights that the fits gave the learners of `method=blend`, and fine-tuned encoders, in words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

_NAMES = {
    "network": "neural networks",
    "kernel": "a kernel regression",
    "linear": "a linear model",
    "trees": "boosted trees",
}


def learner_statement(notes: Sequence[dict[str, Any]]) -> list[str]:
    """One sentence on the mean over the fits whose notes these are. None for another method."""
    fits = [each["weight_by_learner"] for each in notes if "weight_by_learner" in each]
    totals: Counter[str] = Counter()
    for weights in fits:
        totals.update(weights)
    shares = [f"{_NAMES[name]} {total / len(fits):.0%}" for name, total in totals.most_common() if total]
    if not shares:
        return []
    mean = f", as a mean over {len(fits)} folds" if len(fits) > 1 else ""
    return [f"Held-out rows chose how much each learner counts{mean}: {', '.join(shares)}."]


def tuning_statement(notes: Sequence[dict[str, Any]]) -> list[str]:
    """One sentence on the mean over the fits whose notes these are. None without fine-tuning."""
    if not (weights := [each["finetune"]["weight"] for each in notes if "finetune" in each]):
        return []
    weight = sum(weights) / len(weights)
    return [
        f"Held-out rows gave the fine-tuned encoder a weight of {weight:.0%}, and the frozen one {1 - weight:.0%}. "
        "Equal weights mean that they did equally well."
    ]
