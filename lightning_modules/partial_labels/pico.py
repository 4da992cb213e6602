"""PiCO (Wang et al., 2022): contrastive learning, and class prototypes that tell the candidates apart."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from candor.datamodules.partial_labels.batches import RowBatch
from candor.errors import CandorError
from candor.lightning_modules.distributed import from_all_processes
from candor.lightning_modules.partial_labels.losses import CandidateLoss, restrict
from candor.networks.augmentation import Augmentation
from candor.options import Count, Natural, NonNegative, Positive, Share, checked

_EMBEDDING = 128


@checked
class Pico(CandidateLoss):
    """Cross-entropy against each row's target, plus a contrastive loss whose positives share a predicted candidate.

    A target starts uniform on the candidates, and moves towards the candidate whose prototype is nearest.
    The network needs `encode`, `decode` and `width`, as the built-in ones have.

    Args:
        strong: Applied after the method's augmentation, for the view that the momentum encoder sees.
        weight: λ, of the contrastive loss.
        temperature: τ, of the contrastive loss.
        queue: How many embeddings of earlier batches it compares with.
        momentum: Of the copy of the network that embeds them.
        prototype_momentum: γ, for each row that joins a prototype.
        target_momentum: φ, in the first and in the last epoch.
        warm_up: Epochs in which the targets stay, and a row's only positive is its other view.
    """

    targets: Tensor
    prototypes: Tensor
    keys: Tensor
    key_classes: Tensor

    def __init__(
        self,
        *,
        strong: Any = None,
        weight: NonNegative = 0.5,
        temperature: Positive = 0.07,
        queue: Count = 8192,
        momentum: Share = 0.999,
        prototype_momentum: Share = 0.99,
        target_momentum: tuple[Share, Share] = (0.95, 0.8),
        warm_up: Natural = 1,
    ) -> None:
        super().__init__()
        self.strong = Augmentation(shift=0, cutout=0.35) if strong is None else strong
        self.weight, self.temperature, self.queue = weight, temperature, queue
        self.momentum, self.prototype_momentum, self.target_momentum = momentum, prototype_momentum, target_momentum
        self.warm_up = warm_up
        self._finished, self._share_done = 0, 0.0

    def start(self, network: Any, candidates: Tensor) -> None:
        if not all(hasattr(network, name) for name in ("encode", "decode", "width")):
            raise CandorError("PiCO needs a network with encode, decode and width, as candor.networks.mlp.MLP has.")
        width, length = network.width, min(self.queue, len(candidates))
        self.projection = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, _EMBEDDING))
        self.slow_network = copy.deepcopy(network).requires_grad_(False)
        self.slow_projection = copy.deepcopy(self.projection).requires_grad_(False)
        self.register_buffer("targets", candidates / candidates.sum(dim=1, keepdim=True))
        self.register_buffer("prototypes", torch.zeros(candidates.shape[1], _EMBEDDING))
        self.register_buffer("keys", normalize(torch.randn(length, _EMBEDDING)))
        self.register_buffer("key_classes", torch.full((length,), -1))

    def of(self, network: Any, batch: RowBatch) -> Tensor:
        hidden = network.encode(self.augmented(batch.features))
        scores, queries = network.decode(hidden), normalize(self.projection(hidden).to(self.keys.dtype))
        with torch.no_grad():
            view = self.strong(self.augmented(batch.features))
            keys = normalize(self.slow_projection(self.slow_network.encode(view)).to(self.keys.dtype))
            predicted = restrict(scores, batch.candidates).argmax(dim=1)
            targets = self._moved(self.targets[batch.positions], queries, batch.candidates)
        self._step = batch.positions, targets, queries.detach(), keys, predicted
        return cross_entropy(scores, targets) + self.weight * self._contrastive(queries, keys, predicted)

    def after_step(self, network: nn.Module, batch: RowBatch) -> None:
        positions, targets, queries, keys, predicted = from_all_processes(*self._step)
        self.targets[positions] = targets
        members = one_hot(predicted, len(self.prototypes)).T.to(queries.dtype)
        counts = members.sum(dim=1, keepdim=True)
        kept = self.prototype_momentum**counts  # all rows of a class join at once, in place of one by one
        self.prototypes = normalize(kept * self.prototypes + (1 - kept) * (members @ queries) / counts.clamp(min=1))
        self.keys = torch.cat([keys, self.keys])[: len(self.keys)]
        self.key_classes = torch.cat([predicted, self.key_classes])[: len(self.keys)]
        for slow, fast in ((self.slow_network, network), (self.slow_projection, self.projection)):
            for theirs, ours in zip(slow.parameters(), fast.parameters(), strict=True):
                theirs.lerp_(ours, 1 - self.momentum)

    def after_epoch(self, finished: int, total: int) -> None:
        self._finished, self._share_done = finished, finished / max(1, total - 1)

    def get_extra_state(self) -> list[Any]:
        return [self._finished, self._share_done]

    def set_extra_state(self, state: list[Any]) -> None:
        self._finished, self._share_done = state

    def _moved(self, targets: Tensor, queries: Tensor, candidates: Tensor) -> Tensor:
        """s ← φ s + (1 − φ) z, where z marks the candidate with the nearest prototype."""
        if self._finished < self.warm_up:
            return targets
        first, last = self.target_momentum
        nearest = restrict(queries @ self.prototypes.T, candidates).argmax(dim=1)
        kept = first + (last - first) * self._share_done
        return kept * targets + (1 - kept) * one_hot(nearest, targets.shape[1])

    def _contrastive(self, queries: Tensor, keys: Tensor, predicted: Tensor) -> Tensor:
        """The mean of −log softmax(q · k / τ) over each row's positives, among all embeddings but its own."""
        pool, classes = torch.cat([queries, keys, self.keys]), torch.cat([predicted, predicted, self.key_classes])
        similarity = (queries / self.temperature @ pool.T).float()
        own = similarity.diagonal().clone()
        normaliser = similarity.fill_diagonal_(-torch.inf).logsumexp(dim=1)
        if self._finished < self.warm_up:
            return (normaliser - (queries * keys).sum(dim=1) / self.temperature).mean()
        # The sum over a row's positives is one product with the sum of its class, which spares a mask of all pairs.
        members = one_hot(classes + 1, len(self.prototypes) + 1).T.to(pool.dtype)
        sums, counts = (members @ pool)[predicted + 1], members.sum(dim=1)[predicted + 1]
        return (normaliser - ((queries * sums).sum(dim=1) / self.temperature - own) / (counts - 1)).mean()
