"""Losses of scores (b, K) against candidate sets."""

import torch
from torch import Tensor, nn

from candor.datamodules.partial_labels.batches import RowBatch


def restrict(scores: Tensor, candidates: Tensor) -> Tensor:
    """Scores whose softmax is confined to the candidates."""
    return scores.masked_fill(~candidates, -torch.inf)


def deep_naive_loss(scores: Tensor, candidates: Tensor) -> Tensor:
    """−log p(S), DNPL Eq. 2 and 3 (Seo and Huh, 2021). In log space it needs no epsilon."""
    return (scores.logsumexp(dim=1) - restrict(scores, candidates).logsumexp(dim=1)).mean()


def average_loss(scores: Tensor, candidates: Tensor) -> Tensor:
    """The mean of −log p_k over the candidates, DNPL Eq. 1 (Jin and Ghahramani, 2002)."""
    return nn.functional.cross_entropy(scores, candidates / candidates.sum(dim=1, keepdim=True))


class CandidateLoss(nn.Module):
    """Maps the network's scores and their batch to one number. A loss with state also fills in the hooks."""

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        raise NotImplementedError

    def of(self, network: nn.Module, batch: RowBatch) -> Tensor:
        return self(network(batch.features), batch)

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        """Called once before the fit, with the sets (n, K) of all training rows."""

    def after_step(self, network: nn.Module, batch: RowBatch) -> None:
        """Called without gradients."""

    def after_epoch(self, finished: int, total: int) -> None: ...


class DeepNaiveLoss(CandidateLoss):
    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        return deep_naive_loss(scores, batch.candidates)


class AverageLoss(CandidateLoss):
    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        return average_loss(scores, batch.candidates)


class SignAgreement(CandidateLoss):
    """−mean(sign × tanh(score)), for estimating Rademacher complexity. One column of "candidates" holds the signs."""

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        return -torch.where(batch.candidates, scores, -scores).tanh().mean()
