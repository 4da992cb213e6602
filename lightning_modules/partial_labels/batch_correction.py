"""A loss in the style of PL-BLC (Yan and Guo, 2020): corrected labels, mixup and a mean teacher."""

import copy

import torch
from torch import Tensor, nn

from candor.datamodules.partial_labels.batches import RowBatch
from candor.lightning_modules.partial_labels.losses import CandidateLoss, restrict
from candor.options import NonNegative, Positive, Probability, Share, checked


@checked
class BatchLabelCorrection(CandidateLoss):
    """|p(x̃) − q̃|² + η |p(x̃) − sharpened teacher(x̃)|² on mixed rows, with q = (1 − a) U + a p(· | S).

    Args:
        most_trust: The value to which a rises in the first quarter of the fit.
        mixup: Both parameters of the beta distribution by which two rows are mixed.
        teacher_decay: How much of the teacher's weights each step keeps.
        temperature: Sharpens the teacher's probabilities.
        teacher_weight: η.
    """

    trust: Tensor  # a

    def __init__(
        self,
        *,
        most_trust: Probability = 0.9,
        mixup: Positive = 0.5,
        teacher_decay: Share = 0.99,
        temperature: Positive = 0.5,
        teacher_weight: NonNegative = 0.1,
    ) -> None:
        super().__init__()
        self.most_trust = most_trust
        self.mixing = torch.distributions.Beta(mixup, mixup)
        self.teacher_decay = teacher_decay
        self.temperature = temperature
        self.teacher_weight = teacher_weight
        self.register_buffer("trust", torch.zeros(()))

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        self.teacher = copy.deepcopy(network).requires_grad_(False)

    def of(self, network: nn.Module, batch: RowBatch) -> Tensor:
        features, candidates = self.augmented(batch.features), batch.candidates
        with torch.no_grad():
            uniform = candidates / candidates.sum(dim=1, keepdim=True)
            targets = uniform + self.trust * (restrict(network(features), candidates).softmax(dim=1) - uniform)
            partner, share = torch.randperm(len(features)), self.mixing.sample((len(features), 1)).to(features)
            features = features + share.view(-1, *[1] * (features.ndim - 1)) * (features[partner] - features)
            targets = targets + share * (targets[partner] - targets)
            taught = (self.teacher(features) / self.temperature).softmax(dim=1)
        p = network(features).softmax(dim=1)
        return ((p - targets).square() + self.teacher_weight * (p - taught).square()).sum(dim=1).mean()

    def after_step(self, network: nn.Module, batch: RowBatch) -> None:
        for old, new in zip(self.teacher.parameters(), network.parameters(), strict=True):
            old.lerp_(new, 1 - self.teacher_decay)

    def after_epoch(self, finished: int, total: int) -> None:
        self.trust.fill_(self.most_trust * min(1, 4 * finished / total))
