"""A loss that does not let common classes swallow the rare ones beside them."""

import math

import torch
from torch import Tensor, nn

from candor.datamodules.partial_labels.batches import RowBatch
from candor.lightning_modules.distributed import whole_batch
from candor.lightning_modules.partial_labels.losses import LikelihoodLoss
from candor.options import Probability, Share, checked

__all__ = ["BalancedLoss", "balanced_loss"]

_ROWS_AT_ONCE = 2048


def balanced_loss(scores: Tensor, weights: Tensor, shares: Tensor) -> Tensor:
    """−mean log Σ_k w_k p_k / m_k + KL(π ‖ m), where m is the mean of p over the batch.

    The first term is −log p(x | S) up to a constant, since p_k / m_k is p(x | k) / p(x). Unlike −log p(S), it gains
    nothing from a class being common.

    Args:
        scores: (b, K), before the softmax.
        weights: (b, K), w: the chance of each class given the row's set alone.
        shares: (K,), π: the mean of w over all rows.
    """
    return _loss_and_posterior(scores, weights, shares)[0]


def _loss_and_posterior(scores: Tensor, weights: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
    """Each log-sum-exp is an entry less its `log_softmax`, which is one kernel where `logsumexp` is eight."""
    log_p = scores.log_softmax(dim=1)
    log_ratio = log_p.log_softmax(dim=0) + math.log(len(scores))  # p / m
    divergence = (torch.xlogy(shares, shares) - shares * (log_p[0] - log_ratio[0])).sum()
    joint = weights.log() + log_ratio
    log_posterior = joint.log_softmax(dim=1)
    best = joint.argmax(dim=1)
    fit = nn.functional.nll_loss(joint, best) - nn.functional.nll_loss(log_posterior, best)
    return divergence + fit, joint.detach().softmax(dim=1)


@checked
class BalancedLoss(LikelihoodLoss):
    """`balanced_loss` with w ∝ L ρ^τ, where ρ is a running mean of the posterior ∝ w p / m.

    DNPL's loss assumes that wrong candidates are drawn evenly. In real sets they are the other things in the same
    picture or recording, so a common class is a common wrong candidate too, and takes the rows of the rare classes
    beside it. This loss models p(x | S) instead, which gains nothing from a class being common.

    Args:
        power: τ. At 0, all of a set's candidates are equally likely before the features are seen.
        memory: How much of ρ each epoch keeps.
    """

    candidates: Tensor
    frequencies: Tensor  # ρ
    shares: Tensor  # π
    counts: Tensor  # the sum of this epoch's posteriors

    def __init__(self, *, power: Probability = 0.7, memory: Share = 0.7) -> None:
        super().__init__()
        self.power = power
        self.memory = memory

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        classes = candidates.shape[1]
        self.register_buffer("candidates", candidates, persistent=False)
        self.register_buffer("frequencies", torch.ones(classes, device=candidates.device))
        self.register_buffer("counts", torch.zeros(classes, device=candidates.device))
        self.frequencies = self._mean_weights()
        self.register_buffer("shares", self._mean_weights())

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        likelihood = batch.candidates if self.likelihood is None else self.likelihood[batch.positions]
        scores, weights = whole_batch(scores.to(self.shares.dtype), self._weights(likelihood))  # m is over all of it
        loss, posterior = _loss_and_posterior(scores, weights, self.shares)
        self.counts.add_(posterior.sum(dim=0))
        return loss

    def after_epoch(self, finished: int, total: int) -> None:
        self.frequencies.lerp_(nn.functional.normalize(self.counts, p=1, dim=0), 1 - self.memory)
        self.shares = self._mean_weights()
        self.counts.zero_()

    def _weights(self, likelihood: Tensor) -> Tensor:
        return nn.functional.normalize(likelihood * self.frequencies.clamp(min=1e-9) ** self.power, p=1)

    def _mean_weights(self) -> Tensor:
        likelihood = self.candidates if self.likelihood is None else self.likelihood.to(self.candidates.device)
        sums = [self._weights(block).sum(dim=0) for block in likelihood.split(_ROWS_AT_ONCE)]
        return torch.stack(sums).sum(dim=0) / len(self.candidates)
