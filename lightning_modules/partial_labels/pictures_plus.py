"""DNPL+ for pictures: DNPL's loss, joined by remembered targets and mixup as the network grows sure."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from candor.datamodules.partial_labels.batches import RowBatch
from candor.lightning_modules.partial_labels.losses import LikelihoodLoss, likelihood_loss
from candor.lightning_modules.partial_labels.pictures import DeepPictures
from candor.networks.augmentation import Augmentation
from candor.options import (
    Factory,
    NonNegative,
    Positive,
    PositiveShare,
    Probability,
    Share,
    Transform,
    checked,
    default_epochs,
)

__all__ = ["DnplPlusPictures", "SelfTrainingLoss"]


@checked
class SelfTrainingLoss(LikelihoodLoss):
    """Cross-entropy against a target that moves from the network's present posterior to its remembered one.

    The posterior is the network's probabilities, confined to the set. Cross-entropy against it has the gradient of
    DNPL's loss, which ignores how a set's probability is split. Each row also remembers a running mean of its
    posteriors (Laine and Aila, 2017), and so must get the same answer under every augmentation. Half of each batch is
    mixed in pairs (Zhang et al., 2018), with their targets. It needs one view of each picture.

    The rows that are not mixed also keep DNPL's loss. Without it the remembered targets reinforce their own mistakes,
    and a hard class loses rows to the classes that it resembles.

    Args:
        memory: The share of a row's running mean that each new posterior leaves.
        temperature: Below 1, it sharpens the remembered target.
        mixed: The share of each batch that is mixed.
        naive_weight: The weight of DNPL's loss on the unmixed rows.
        warm_up: The share of the epochs with DNPL's loss alone. Without it, a class can be lost for good.
        ramp: The share of the epochs over which the remembered target and the mixing then take over.
    """

    remembered: Tensor
    trust: Tensor

    def __init__(
        self,
        *,
        memory: Share = 0.6,
        temperature: Positive = 0.8,
        mixed: Share = 0.5,
        naive_weight: NonNegative = 1.0,
        warm_up: Probability = 0.15,
        ramp: PositiveShare = 0.3,
    ) -> None:
        super().__init__()
        self.memory, self.temperature, self.mixed = memory, temperature, mixed
        self.naive_weight, self.warm_up, self.ramp = naive_weight, warm_up, ramp
        self.register_buffer("trust", torch.tensor(0.0))

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        self.register_buffer("remembered", candidates / candidates.sum(dim=1, keepdim=True))

    def of(self, network: nn.Module, batch: RowBatch) -> Tensor:
        views, count = self.augmented(batch.features), int(self.mixed * len(batch.features))
        remembered = normalize(self.remembered[batch.positions] ** (1 / self.temperature), p=1)
        shares = self.trust * torch.rand(count, device=views.device).square() / 2  # of each row's partner
        scores = network(_mixed(views, views, shares)).float()
        likelihood = self.likelihood_of(batch)
        posterior = (scores.detach() + likelihood.log()).softmax(dim=1)
        self._unmixed = batch.positions[count:], posterior[count:]
        targets = (1 - self.trust) * posterior + self.trust * remembered
        naive = likelihood_loss(scores[count:], likelihood[count:])
        return cross_entropy(scores, _mixed(targets, remembered, shares)) + self.trust * self.naive_weight * naive

    def after_step(self, network: nn.Module, batch: RowBatch) -> None:
        positions, posterior = self._unmixed
        self.remembered[positions] = self.memory * self.remembered[positions] + (1 - self.memory) * posterior

    def after_epoch(self, finished: int, total: int) -> None:
        self.trust.fill_(min(1, max(0, (finished / total - self.warm_up) / self.ramp)))


def _mixed(rows: Tensor, partners: Tensor, shares: Tensor) -> Tensor:
    """Each of the first rows with its share of the partner before it. The other rows stay as they are."""
    count, shares = len(shares), shares.view(-1, *[1] * (rows.ndim - 1))
    return torch.cat([(1 - shares) * rows[:count] + shares * partners[:count].roll(1, dims=0), rows[count:]])


@checked
@dataclass(frozen=True, kw_only=True)
class DnplPlusPictures(DeepPictures):
    """The recommended method for learning from pixels. It takes the options of `DeepPictures`."""

    loss: Factory = SelfTrainingLoss
    augmentation: Transform | None = field(default_factory=lambda: Augmentation(cutout=0.42, brightness=0.2))
    trainer: Annotated[dict[str, Any], default_epochs(100)] = field(default_factory=lambda: {"max_epochs": 100})
