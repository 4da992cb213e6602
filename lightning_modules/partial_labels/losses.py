"""Losses of scores (b, K) against candidate sets."""

import torch
from torch import Tensor, nn

from candor.datamodules.partial_labels.batches import RowBatch
from candor.runtime.recipes import Rebuildable

__all__ = ["CandidateLoss", "deep_naive_loss", "restrict"]


def restrict(scores: Tensor, candidates: Tensor) -> Tensor:
    """`scores` (b, K) whose softmax is confined to the `candidates` (b, K)."""
    return scores.masked_fill(~candidates, -torch.inf)


def deep_naive_loss(scores: Tensor, candidates: Tensor) -> Tensor:
    """−log p(S), DNPL Eq. 2 and 3 (Seo and Huh, 2021). In log space it needs no epsilon.

    Args:
        scores: (b, K), before the softmax.
        candidates: (b, K) bool.
    """
    # p(S) = p(k) / p(k | S) for any candidate k, and `cross_entropy` is one kernel where `logsumexp` is eight.
    restricted = restrict(scores, candidates)
    best = restricted.argmax(dim=1)
    return nn.functional.cross_entropy(scores, best) - nn.functional.cross_entropy(restricted, best)


def likelihood_loss(scores: Tensor, likelihood: Tensor) -> Tensor:
    """−log Σ_k p_k L_k. With L of zeros and ones it is `deep_naive_loss`."""
    return (scores.logsumexp(dim=1) - (scores + likelihood.log()).logsumexp(dim=1)).mean()


def average_loss(scores: Tensor, candidates: Tensor) -> Tensor:
    """The mean of −log p_k over the candidates, DNPL Eq. 1 (Jin and Ghahramani, 2002)."""
    return nn.functional.cross_entropy(scores, candidates / candidates.sum(dim=1, keepdim=True))


class CandidateLoss(Rebuildable, nn.Module):
    """The base of a partial-label loss. Its own weights train with the network's, and checkpoints hold its buffers."""

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        """One number, from the network's scores (b, K) and their batch."""
        raise NotImplementedError

    def of(self, network: nn.Module, batch: RowBatch) -> Tensor:
        """The loss of a batch. Override it instead of `forward` to run the network yourself, as on two views."""
        return self(network(self.augmented(batch.features)), batch)

    def augmented(self, features: Tensor) -> Tensor:
        """A new random view by the method's `augmentation`, or the features themselves if it has none."""
        augmentation = getattr(self, "augmentation", None)
        return features if augmentation is None else augmentation(features)

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        """Called once before the fit, with the sets (n, K) of all training rows. It may add weights and buffers."""

    def after_step(self, network: nn.Module, batch: RowBatch) -> None:
        """Called without gradients."""

    def after_epoch(self, finished: int, total: int) -> None:
        """Called with the number of epochs that are finished, and the most that there will be."""


class PlainLoss(CandidateLoss):
    """A module that maps scores (b, K) and candidate sets (b, K) to one number."""

    def __init__(self, loss: nn.Module) -> None:
        super().__init__()
        self.loss = loss

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        return self.loss(scores, batch.candidates)


class LikelihoodLoss(CandidateLoss):
    """The base of a loss that takes the rows' likelihood in place of their sets, where they have one."""

    likelihood: Tensor | None

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("likelihood", None, persistent=False)  # (n, K), by the batches' positions

    def likelihood_of(self, batch: RowBatch) -> Tensor:
        """L (b, K), of which a set is the case of zeros and ones."""
        return batch.candidates.float() if self.likelihood is None else self.likelihood[batch.positions]


class DeepNaiveLoss(LikelihoodLoss):
    """DNPL's loss, −log p(S). For votes and noisy labels it is −log Σ_k p_k L_k."""

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        if self.likelihood is not None:
            return likelihood_loss(scores, self.likelihood[batch.positions])
        return deep_naive_loss(scores, batch.candidates)


class AverageLoss(CandidateLoss):
    """The mean of −log p_k over the candidates."""

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        return average_loss(scores, batch.candidates)


class SignAgreement(CandidateLoss):
    """−mean(sign × tanh(score)), for estimating Rademacher complexity. One column of "candidates" holds the signs."""

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        return -torch.where(batch.candidates, scores, -scores).tanh().mean()
