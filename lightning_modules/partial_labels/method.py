"""A network trained on candidate sets. With its defaults this is DNPL as published."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from scipy.special import softmax

from candor.contracts import FitContext
from candor.datamodules.partial_labels.batches import RowBatches
from candor.datamodules.partial_labels.rows import CandidateRows
from candor.datamodules.partial_labels.scaling import Scaling, ScalingName
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.partial_labels.losses import CandidateLoss, DeepNaiveLoss
from candor.lightning_modules.partial_labels.mlp import MLP
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from candor.lightning_modules.saved_network import NetworkFactory, SavedNetwork
from candor.lightning_modules.training import seeded, train
from candor.options import checked

_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, kw_only=True)
class NetworkClassifier:
    scaling: Scaling
    network: SavedNetwork

    @torch.no_grad()
    def scores(self, features: np.ndarray) -> np.ndarray:
        network = self.network.build()
        blocks = torch.from_numpy(self.scaling(features)).split(_ROWS_AT_ONCE)
        return torch.cat([network(block) for block in blocks]).double().numpy()

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.scores(features), axis=1)


@checked
@dataclass(frozen=True, kw_only=True)
class DeepPartialLabels:
    network: NetworkFactory = MLP  # called with `in_features` and `classes`
    loss: Callable[[], CandidateLoss] = DeepNaiveLoss
    optimizer: Optimizer = field(default_factory=lambda: Optimizer(name="yogi"))
    scaling: ScalingName = "none"
    batch_size: Annotated[int, Field(ge=2)] = 128
    trainer: dict[str, Any] = field(default_factory=lambda: {"max_epochs": 200})

    def fit(self, rows: CandidateRows, context: FitContext) -> NetworkClassifier:
        scaling = Scaling.fit(self.scaling, rows.features)
        rows = CandidateRows(scaling(rows.features), rows.candidates)
        factory = partial(self.network, in_features=rows.features.shape[1], classes=rows.candidates.shape[1])
        with seeded(context.seed):
            module = PartialLabelModule(network=factory(), loss=self.loss(), optimizer=self.optimizer)
            batches = RowBatches(rows, batch_size=self.batch_size, training=True)
            module.loss.start(module.network, batches.candidates)
            train(module, batches, options=self.trainer, context=context)
        return NetworkClassifier(scaling=scaling, network=SavedNetwork.of(module.network, factory))


@checked
@dataclass(frozen=True, kw_only=True)
class Supervised(DeepPartialLabels):
    """The ceiling: the runner gives this method, and no other, each row's true label as its only candidate."""
