"""Link metrics, each computed once over all pairs and from logits."""

import numpy as np
import torch
from scipy.special import expit, log_expit
from torchmetrics.functional.classification import binary_auroc, binary_average_precision

from candor.evaluation.reliability import ece, ece_floor


def ranking_metrics(scores: np.ndarray, labels: np.ndarray) -> dict[str, float | None]:
    positives, negatives = scores[labels == 1], scores[labels == 0]
    return {
        "aupr": aupr(scores, labels),
        "auroc": float(binary_auroc(*_for_torchmetrics(scores, labels))),
        **{f"hits_at_{k}": hits_at(k, positives, negatives) for k in (20, 100)},
        "mrr": mrr(positives, negatives),
    }


def probability_metrics(logits: np.ndarray, labels: np.ndarray) -> dict[str, float | None]:
    probabilities = expit(np.asarray(logits, dtype=np.float64))
    return {
        "ece": ece(probabilities, labels),
        "ece_floor": ece_floor(probabilities),
        "brier": float(np.mean((probabilities - labels) ** 2)),
        "nll": nll(logits, labels),
    }


def hard_negative_metrics(positives: np.ndarray, negatives: np.ndarray) -> dict[str, float | None]:
    """Each link's score (p,) against those of its own negatives (p, h)."""
    rank = 1 + ((negatives > positives[:, None]).sum(axis=1) + (negatives >= positives[:, None]).sum(axis=1)) / 2
    return {"hard_mrr": float(np.mean(1 / rank)), "hard_hits_at_10": float(np.mean(rank <= 10))}


def right_way_round(forward: np.ndarray, backward: np.ndarray) -> float | None:
    """How often a one-way link outranks its reverse. A tie counts half."""
    return float(np.mean(np.sign(forward - backward) + 1) / 2) if len(forward) else None


def aupr(scores: np.ndarray, labels: np.ndarray) -> float:
    return float(binary_average_precision(*_for_torchmetrics(scores, labels)))


def nll(logits: np.ndarray, labels: np.ndarray) -> float:
    return float(-log_expit(np.where(labels == 1, logits, -logits)).mean())


def hits_at(k: int, positives: np.ndarray, negatives: np.ndarray) -> float | None:
    """The share of links strictly above the k-th highest negative; undefined with fewer negatives."""
    return float(np.mean(positives > np.sort(negatives)[-k])) if len(negatives) >= k else None


def mrr(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The mean of 1 / rank, where a link's rank is 1 + the negatives above it + half of those tied with it."""
    ordered = np.sort(negatives)
    below, not_above = (np.searchsorted(ordered, positives, side=side) for side in ("left", "right"))
    return float(np.mean(1 / (1 + len(ordered) - (below + not_above) / 2)))


def _for_torchmetrics(scores: np.ndarray, labels: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    # torchmetrics guesses from their range whether scores are logits, and its sigmoid ties large ones.
    # Dense ranks scaled into [0, 1] keep every order and tie, and leave it nothing to guess.
    _, rank = np.unique(scores, return_inverse=True)
    return torch.from_numpy(rank / len(rank)), torch.from_numpy(np.asarray(labels).astype(np.int64))
