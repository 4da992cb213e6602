"""Consistency training: every view of a picture should give the same candidate."""

from typing import Any

import torch
from torch import Tensor, nn

from candor.datamodules.partial_labels.batches import RowBatch
from candor.lightning_modules.partial_labels.losses import LikelihoodLoss
from candor.networks.augmentation import Augmentation
from candor.options import PositiveShare, checked

__all__ = ["ConsistencyLoss"]


@checked
class ConsistencyLoss(LikelihoodLoss):
    """Wu, Wang and Zhang (2022): −Σ log(1 − p_k) off the set, plus two views' cross-entropy against a stored target.

    The target is the views' geometric mean, confined to the set. The paper has three views, and stronger augmentation.

    Args:
        strong: Applied after the method's augmentation, for the second view.
        ramp: The share of the epochs over which the weight of the cross-entropy rises to 1.
    """

    targets: Tensor
    weight: Tensor

    def __init__(self, *, strong: Any = None, ramp: PositiveShare = 0.3) -> None:
        super().__init__()
        self.strong = Augmentation(shift=0, cutout=0.35) if strong is None else strong
        self.ramp = ramp
        self.register_buffer("weight", torch.tensor(0.0))

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        self.register_buffer("targets", candidates / candidates.sum(dim=1, keepdim=True))

    def of(self, network: nn.Module, batch: RowBatch) -> Tensor:
        views = torch.cat([self.augmented(batch.features), self.strong(self.augmented(batch.features))])
        weak, strong = network(views).float().log_softmax(dim=1).chunk(2)
        likelihood = self.likelihood_of(batch)
        self._targets = ((weak + strong).detach() / 2 + likelihood.log()).softmax(dim=1)
        off_the_set = -(1 - weak.exp() * (1 - likelihood)).clamp(min=1e-7).log().sum(dim=1).mean()
        return off_the_set - self.weight * (self.targets[batch.positions] * (weak + strong)).sum(dim=1).mean()

    def after_step(self, network: nn.Module, batch: RowBatch) -> None:
        self.targets[batch.positions] = self._targets.to(self.targets.dtype)

    def after_epoch(self, finished: int, total: int) -> None:
        self.weight.fill_(min(1, finished / (self.ramp * total)))
