"""How many hidden edges reach the top of a ranking of unlinked pairs."""

from collections.abc import Sequence

import numpy as np

SIZES = (100, 1000)


def best_first(scores: np.ndarray, *, seed: int = 0) -> np.ndarray:
    """The order of falling scores, with ties broken at random."""
    return np.lexsort((np.random.default_rng(seed).random(len(scores)), -scores))


def top_metrics(is_hidden: np.ndarray, hidden: int) -> dict[str, float]:
    """For a list that is best first, and `hidden` edges in all."""
    found = {size: is_hidden[:size] for size in SIZES}
    precision = {f"precision_at_{size}": float(top.sum() / max(len(top), 1)) for size, top in found.items()}
    return precision | {f"recall_at_{size}": float(top.sum() / hidden) for size, top in found.items()}


def credit(scores: np.ndarray, *, size: int = max(SIZES), owners: np.ndarray | None = None) -> np.ndarray:
    """For each pair, the share of the lists of lengths 1 to `size` that hold it; given `owners`, of its owner's lists.

    Its sum over the hidden edges is their mean recall, which is steadier than that at any one length.
    """
    order, places = best_first(scores), np.empty(len(scores))
    owners = np.zeros(len(scores), dtype=int) if owners is None else owners
    order = order[np.argsort(owners[order], kind="stable")]
    places[order] = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    return (1 - places / size).clip(min=0)


def clear_winner(credits: Sequence[np.ndarray]) -> int:
    """Which ranking gave the hidden edges most credit. The first stays unless it trails by over a standard error."""
    best = int(np.argmax([earned.sum() for earned in credits]))
    lead = credits[best] - credits[0]
    return best if lead.sum() > np.linalg.norm(lead - lead.sum() / max(len(lead), 1)) else 0
