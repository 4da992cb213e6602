"""A link network, trained with or without anchoring. Vanilla and E-ΔUQ v1 to v3 are settings of it."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import nn

from candor.contracts import FitContext, derive_seed
from candor.datamodules.links.batches import GraphTensors, PairBatch, SingleBatch, TrainingBatches
from candor.datamodules.links.graph import Graph, LabelledPairs
from candor.evaluation.links import aupr
from candor.evaluation.uncertainty import PairScores, Rule, combine_passes
from candor.lightning_modules.anchoring import Anchoring, AnchorSpec, passes
from candor.lightning_modules.links.encoder_decoder import EncoderDecoder
from candor.lightning_modules.links.module import LinkModule, two_node_example
from candor.lightning_modules.links.pretraining import AttributeMasking, MaskingModule
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.saved_network import NetworkFactory, SavedNetwork
from candor.lightning_modules.training import seeded, train
from candor.options import checked


@dataclass(frozen=True, kw_only=True)
class NetworkLinkModel:
    network: SavedNetwork
    rule: Rule

    @cached_property
    def module(self) -> nn.Module:
        return self.network.build(*two_node_example(self.network.arguments["in_features"]))

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        return combine_passes(passes(self.module, GraphTensors.of(graph), torch.tensor(pairs)).numpy(), self.rule)


@checked
@dataclass(frozen=True, kw_only=True)
class DeepLinks:
    network: NetworkFactory = EncoderDecoder  # called with `in_features`
    optimizer: Optimizer = field(default_factory=lambda: Optimizer(lr=0.003))
    anchoring: AnchorSpec | None = None
    pretraining: AttributeMasking | None = None
    rule: Rule = "mean"
    trainer: dict[str, Any] = field(default_factory=lambda: {"max_epochs": 150, "check_val_every_n_epoch": 10})

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> NetworkLinkModel:
        """Given several places to anchor at, train at each and keep the best by validation AUPR."""
        if self.anchoring is None or isinstance(self.anchoring.at, str):
            return self._fit_at(self.anchoring, graph, validation, context)
        models = {
            str(spec.at): self._fit_at(spec, graph, validation, context.within(str(spec.at)))
            for spec in self.anchoring.choices()
        }
        scores = {at: aupr(m.predict(graph, validation.pairs).logit, validation.labels) for at, m in models.items()}
        best = max(scores, key=scores.__getitem__)
        context.notes.update(anchored_at=best, validation_aupr_by_place=scores)
        return models[best]

    def _fit_at(
        self, anchoring: AnchorSpec | None, graph: Graph, validation: LabelledPairs, context: FitContext
    ) -> NetworkLinkModel:
        tensors = GraphTensors.of(graph)
        in_features = tensors.features.shape[1]
        factory = partial(self.network, in_features=in_features)
        callbacks = [] if anchoring is None else [Anchoring(anchoring)]
        with seeded(context.seed):
            network = factory()
            if self.pretraining is not None:
                train(
                    MaskingModule(network=network, in_features=in_features, masking=self.pretraining),
                    SingleBatch(tensors),
                    options=self.trainer | {"max_epochs": self.pretraining.epochs},
                    context=context.within("pretraining"),
                    callbacks=callbacks,
                )
        with seeded(derive_seed(context.seed, 0)):  # the same draws whether or not pretraining was resumed
            train(
                LinkModule(network=network, in_features=in_features, optimizer=self.optimizer, rule=self.rule),
                TrainingBatches(tensors),
                SingleBatch(PairBatch.of(tensors, validation)),
                options=self.trainer,
                context=context,
                callbacks=callbacks,
            )
        return NetworkLinkModel(network=SavedNetwork.of(network, factory), rule=self.rule)
