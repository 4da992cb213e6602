"""Partial-label metrics, from probabilities (n, K), candidate sets (n, K) and true labels (n,)."""

import numpy as np


def partial_label_metrics(
    probabilities: np.ndarray, candidates: np.ndarray, labels: np.ndarray, *, without_class: int = 0
) -> dict[str, float | None]:
    """Accuracies count only the rows with a true label (not negative), and are undefined without any.

    `without_class` further rows were checked and given no class. The plain accuracy counts them as wrong.
    """
    known = labels >= 0
    predicted = probabilities.argmax(axis=1)
    covered = covering_rate(probabilities, candidates)
    accuracy, balanced = _accuracies(predicted[known], labels[known], candidates.shape[1])
    if without_class:
        accuracy = (accuracy or 0.0) * float(known.sum() / (known.sum() + without_class))
    return {
        "accuracy": accuracy,
        "balanced_accuracy": balanced,
        "covering_rate": covered,
        "approximated_accuracy": approximated_accuracy(probabilities, candidates),
        "partial_risk": 1 - covered,  # DNPL Eq. 4
        "cc_risk": cc_risk(probabilities, candidates),
    }


def covering_rate(probabilities: np.ndarray, candidates: np.ndarray) -> float:
    """How often the prediction is a candidate. An upper bound on accuracy, not an estimate of it."""
    return float(candidates[np.arange(len(candidates)), probabilities.argmax(axis=1)].mean())


def approximated_accuracy(probabilities: np.ndarray, candidates: np.ndarray) -> float:
    """The prediction's share of p(S), or 0 if it is outside S (Wang et al., 2025). For model selection only."""
    inside = probabilities * candidates
    chosen = inside[np.arange(len(inside)), probabilities.argmax(axis=1)]
    return float(np.mean(chosen / np.maximum(inside.sum(axis=1), 1e-12)))


def cc_risk(probabilities: np.ndarray, candidates: np.ndarray) -> float:
    """The mean of −log p(S), DNPL Eq. 2 and 7, with p(S) kept above 1e-12 so that it stays finite."""
    return float(-np.log(np.clip((probabilities * candidates).sum(axis=1), 1e-12, 1)).mean())


def log_of(likelihood: np.ndarray) -> np.ndarray:
    """Of sets or a likelihood (n, K): −∞ for a class that is ruled out."""
    return np.log(likelihood, where=likelihood > 0, out=np.full(likelihood.shape, -np.inf), dtype=np.float64)


def floored_log(probabilities: np.ndarray) -> np.ndarray:
    """Finite even at 0."""
    return np.log(np.maximum(probabilities, 1e-30))


def best_candidate(scores: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Resolve each row to its highest-scoring candidate."""
    return np.where(candidates, scores, -np.inf).argmax(axis=1)


def _accuracies(predicted: np.ndarray, labels: np.ndarray, classes: int) -> tuple[float | None, float | None]:
    import torch
    from torchmetrics.functional.classification import multiclass_accuracy

    if not len(labels):
        return None, None
    arguments = (torch.from_numpy(predicted), torch.from_numpy(labels), classes)
    # torchmetrics' macro average would also count classes that are predicted but never true.
    recalls = multiclass_accuracy(*arguments, average="none")[np.unique(labels)]
    return float(multiclass_accuracy(*arguments, average="micro")), float(recalls.mean())
