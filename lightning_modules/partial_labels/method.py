"""A network trained on candidate sets. With its defaults this is DNPL as published."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field

from candor.contracts import FitContext
from candor.datamodules.partial_labels.datamodule import PartialLabelDataModule, fit_datamodule
from candor.labels.scaling import Scaling, ScalingName
from candor.lightning_modules.optimisation import AnyOptimizer, Optimizer
from candor.lightning_modules.partial_labels.losses import DeepNaiveLoss, LikelihoodLoss
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from candor.lightning_modules.plain_losses import fresh_loss
from candor.lightning_modules.training import train
from candor.models.classifiers import NetworkClassifier
from candor.models.saved_network import SavedNetwork
from candor.networks.mlp import MLP
from candor.networks.seeding import seeded
from candor.options import Factory, checked, default_epochs
from candor.runtime.recipes import Recipe, build
from candor.tabular.data import CandidateRows

__all__ = ["DeepPartialLabels"]


@checked
@dataclass(frozen=True, kw_only=True)
class DeepPartialLabels:
    """Trains one network. With its defaults this is DNPL (Seo and Huh, 2021).

    Args:
        network: A class or function, called with `in_features` and `classes`. It maps (b, d) to scores (b, K).
        loss: A `CandidateLoss` class, or a function of scores (b, K) and candidate sets (b, K).
        optimizer: The optimiser of the network and the loss.
        scaling: How the features are scaled. It is fitted on the training rows.
        batch_size: The number of rows in a step.
        trainer: Arguments of Lightning's Trainer.
    """

    network: Factory = MLP
    loss: Factory = DeepNaiveLoss
    optimizer: AnyOptimizer = field(default_factory=lambda: Optimizer(name="yogi"))
    scaling: ScalingName = "none"
    batch_size: Annotated[int, Field(ge=2)] = 128
    trainer: Annotated[dict[str, Any], default_epochs(200)] = field(default_factory=lambda: {"max_epochs": 200})

    def fit(self, rows: CandidateRows, context: FitContext) -> NetworkClassifier:
        scaling, validation = Scaling.fit(self.scaling, rows.features), None
        sizes = {"in_features": rows.features.shape[1], "classes": rows.candidates.shape[1]}
        # A method that wraps this one may have given the rows other columns than the context's have.
        if (held := context.validation) and [held.features.shape[1], held.candidates.shape[1]] == [*sizes.values()]:
            validation = CandidateRows(scaling(held.features), held.candidates)
        datamodule = fit_datamodule(
            context.datamodule,
            CandidateRows(scaling(rows.features), rows.candidates),
            validation,
            batch_size=self.batch_size,
        )
        recipe = Recipe.of(self.network, **sizes)
        network = trained_network(self, recipe, datamodule, likelihood=rows.likelihood, context=context)
        return NetworkClassifier(scaling=scaling, network=network)


def trained_network(
    method: Any,
    recipe: Recipe,
    datamodule: PartialLabelDataModule,
    *,
    likelihood: np.ndarray | None,
    context: FitContext,
    augmentation: Any = None,
) -> SavedNetwork:
    """Build a network by `recipe`, and train it with the method's `loss`, `optimizer` and `trainer`."""
    with seeded(context.seed):
        module = PartialLabelModule(
            network=build(recipe), loss=fresh_loss(method.loss), optimizer=method.optimizer, augmentation=augmentation
        )
        if likelihood is not None and isinstance(module.loss, LikelihoodLoss):
            module.loss.likelihood = torch.from_numpy(likelihood)
        train(module, datamodule, options=method.trainer, context=context)
    return SavedNetwork.of(module.network, recipe)


class OnTrueLabels:
    """Marks a ceiling: the pipeline gives such a method, and no other, each row's true label as its only candidate."""


@checked
@dataclass(frozen=True, kw_only=True)
class Supervised(DeepPartialLabels, OnTrueLabels):
    """The ceiling for tables."""
