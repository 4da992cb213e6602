"""Losses that keep a table of label weights (n, K) and refine it from the network's own predictions.

The tables are buffers, so a checkpoint holds them, and the module shares each step's rows among a fit's processes.
"""

from typing import Literal

import torch
from torch import Tensor, nn

from candor.datamodules.partial_labels.batches import RowBatch
from candor.lightning_modules.partial_labels.losses import CandidateLoss, restrict
from candor.options import Count, Natural, NonNegative, Share, checked


class _Weighted(CandidateLoss):
    """−Σ_k P_ik log p_k. P starts uniform on the candidates, and each step refreshes the rows of its batch."""

    weights: Tensor
    second_pass = True  # refresh from the scores after the step, not from those that gave the loss

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        self.register_buffer("weights", candidates / candidates.sum(dim=1, keepdim=True))

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        self._scores = scores.detach()
        return nn.functional.cross_entropy(scores, self.weights[batch.positions])

    def after_step(self, network: nn.Module, batch: RowBatch) -> None:
        scores = network(batch.features) if self.second_pass else self._scores
        self.weights[batch.positions] = self.refreshed(scores, batch).to(self.weights.dtype)

    def refreshed(self, scores: Tensor, batch: RowBatch) -> Tensor:
        return restrict(scores, batch.candidates).softmax(dim=1)


class Proden(_Weighted):
    """PRODEN (Lv et al., 2020): cross-entropy against the network's own predictions, confined to the candidates."""

    second_pass = False


class Rc(_Weighted):
    """The risk-consistent estimator of Feng et al. (2020): PRODEN, refreshed after the step."""


class Cavl(_Weighted):
    """Zhang et al. (2022): all weight goes to the candidate with the highest class activation, z |1 − z|."""

    def refreshed(self, scores: Tensor, batch: RowBatch) -> Tensor:
        best = restrict(scores * (1 - scores).abs(), batch.candidates).argmax(dim=1)
        return nn.functional.one_hot(best, scores.shape[1])


@checked
class Lws(_Weighted):
    """Wen et al. (2021): Σ w_k ψ(z_k) over the candidates, plus β Σ w_k ψ(−z_k) over the other classes.

    Args:
        beta: β, the weight of the classes outside the set.
        form: ψ, which is `sigmoid` or `cross_entropy`.
    """

    def __init__(self, *, beta: NonNegative = 2.0, form: Literal["sigmoid", "cross_entropy"] = "sigmoid") -> None:
        super().__init__()
        self.beta = beta
        self.form = form

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        self.register_buffer("weights", torch.full(candidates.shape, 1 / candidates.shape[1]))

    def forward(self, scores: Tensor, batch: RowBatch) -> Tensor:
        if self.form == "sigmoid":
            inside, outside = torch.sigmoid(-scores), torch.sigmoid(scores)
        else:
            inside, outside = -scores.log_softmax(dim=1), -(1 - scores.softmax(dim=1)).clamp(min=1e-7).log()
        terms = torch.where(batch.candidates, inside, self.beta * outside)
        return (self.weights[batch.positions] * terms).sum(dim=1).mean()

    def refreshed(self, scores: Tensor, batch: RowBatch) -> Tensor:
        inside, outside = (restrict(scores, part).softmax(dim=1) for part in (batch.candidates, ~batch.candidates))
        return torch.where(batch.candidates, inside, outside)  # a full set never takes its undefined `outside`


@checked
class Pop(_Weighted):
    """Xu et al. (2023): PRODEN, with candidates removed for good once their weight stays below θ times the largest.

    Args:
        window: The epochs between removals, over which the weights are averaged.
        warm_up: The epochs before the first removal.
        threshold: θ at the start.
        growth: The share by which θ grows when hardly any candidate was removed.
    """

    candidates: Tensor
    history: Tensor
    threshold: Tensor
    second_pass = False

    def __init__(
        self, *, window: Count = 5, warm_up: Natural = 20, threshold: Share = 1e-3, growth: NonNegative = 1e-3
    ) -> None:
        super().__init__()
        self.window = window
        self.warm_up = warm_up
        self.growth = growth
        self.register_buffer("threshold", torch.tensor(threshold))

    def start(self, network: nn.Module, candidates: Tensor) -> None:
        super().start(network, candidates)
        self.register_buffer("candidates", candidates.clone())
        self.register_buffer("history", self.weights.repeat(self.window, 1, 1))

    def refreshed(self, scores: Tensor, batch: RowBatch) -> Tensor:
        return restrict(scores, self.candidates[batch.positions]).softmax(dim=1)

    def after_epoch(self, finished: int, total: int) -> None:
        self.history[finished % self.window] = self.weights
        if finished < self.warm_up or finished % self.window:
            return
        recent = self.history.mean(dim=0)
        doubtful = self.candidates & (recent < self.threshold * recent.amax(dim=1, keepdim=True))
        self.candidates &= ~doubtful
        self.weights = nn.functional.normalize(recent * self.candidates, p=1)
        if self.threshold < 0.4 and doubtful.sum() < 1e-4 * doubtful.numel():
            self.threshold *= 1 + self.growth
