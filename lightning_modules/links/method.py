"""A link network, trained with or without anchoring. Vanilla and E-ΔUQ v1 to v3 are settings of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import torch
from torch import nn

from candor.contracts import FitContext, LinkModel, derive_seed
from candor.datamodules.links.batches import Batching, PairBatch, SingleBatch, TrainingBatches
from candor.datamodules.links.graph import Graph, LabelledPairs
from candor.datamodules.links.tensors import GraphTensors
from candor.errors import CandorError
from candor.evaluation.links import aupr
from candor.evaluation.uncertainty import PairScores, Rule, combine_passes
from candor.lightning_modules.anchoring import Anchoring, AnchorSpec, attach, passes
from candor.lightning_modules.callbacks import KeepBest
from candor.lightning_modules.links.encoder_decoder import EncoderDecoder
from candor.lightning_modules.links.module import LinkModule, two_node_example
from candor.lightning_modules.links.pretraining import AttributeMasking, MaskingModule
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.saved_network import NetworkFactory, SavedNetwork
from candor.lightning_modules.training import seeded, train
from candor.options import Count, checked

_PAIRS_AT_ONCE = 65_536


@dataclass(frozen=True, kw_only=True)
class NetworkLinkModel:
    network: SavedNetwork
    rule: Rule

    @cached_property
    def module(self) -> nn.Module:
        return self.network.build(*two_node_example(self.network.arguments["in_features"]))

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        tensors = GraphTensors.of(graph)
        logits = [passes(self.module, tensors, part) for part in torch.tensor(pairs).split(_PAIRS_AT_ONCE)]
        return combine_passes(torch.cat(logits, dim=1).numpy(), self.rule)


@checked
@dataclass(frozen=True, kw_only=True)
class DeepLinks:
    network: NetworkFactory = EncoderDecoder  # called with `in_features`
    optimizer: Optimizer = field(default_factory=lambda: Optimizer(lr=0.003))
    anchoring: AnchorSpec | None = None
    pretraining: AttributeMasking | None = None
    rule: Rule = "mean"
    batching: Batching = field(default_factory=Batching)
    keep_best: Literal["aupr", "hits_at_100"] | None = None  # the best epoch on validation, instead of the last
    patience: Count | None = None  # stop that many epochs after it
    trainer: dict[str, Any] = field(default_factory=lambda: {"max_epochs": 150, "check_val_every_n_epoch": 10})

    def __post_init__(self) -> None:
        if self.patience is not None and self.keep_best is None:
            raise CandorError("Patience counts from the best epoch. Set method.keep_best, or method.patience=null.")

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> LinkModel:
        return self.fit_network(graph, validation, context)

    def fit_network(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> NetworkLinkModel:
        """Given several places to anchor at, train at each and keep the best by validation AUPR."""
        if self.anchoring is None or isinstance(self.anchoring.at, str):
            return self._fit_at(self.anchoring, graph, validation, context)
        specs = {str(spec.at): spec for spec in self.anchoring.choices()}
        for spec in specs.values():  # refuse an unsuitable place before training at the others
            attach(self.network(in_features=1), spec, *two_node_example(1))
        parts = {at: replace(context.within(at), notes={}) for at in specs}
        models = {at: self._fit_at(spec, graph, validation, parts[at]) for at, spec in specs.items()}
        scores = {at: aupr(m.predict(graph, validation.pairs).logit, validation.labels) for at, m in models.items()}
        best = max(scores, key=scores.__getitem__)
        context.notes.update(parts[best].notes, anchored_at=best, validation_aupr_by_place=scores)
        return models[best]

    def _fit_at(
        self, anchoring: AnchorSpec | None, graph: Graph, validation: LabelledPairs, context: FitContext
    ) -> NetworkLinkModel:
        tensors = GraphTensors.of(graph)
        in_features = tensors.features.shape[1]
        factory = partial(self.network, in_features=in_features)
        anchors = [] if anchoring is None else [Anchoring(anchoring)]
        best = [] if self.keep_best is None else [KeepBest(f"val_{self.keep_best}", patience=self.patience)]
        with seeded(context.seed):
            network = factory()
            if self.pretraining is not None:
                train(
                    MaskingModule(network=network, in_features=in_features, masking=self.pretraining),
                    SingleBatch(tensors),
                    options=self.trainer | {"max_epochs": self.pretraining.epochs},
                    context=context.within("pretraining"),
                    callbacks=anchors,
                )
        with seeded(derive_seed(context.seed, 0)):  # the same draws whether or not pretraining was resumed
            train(
                LinkModule(network=network, in_features=in_features, optimizer=self.optimizer, rule=self.rule),
                TrainingBatches(tensors, self.batching),
                SingleBatch(PairBatch.of(tensors, validation)),
                options=self.trainer,
                context=context,
                callbacks=[*anchors, *best],
            )
        if best:
            context.notes.setdefault("best_epoch", best[0].best.get("epoch"))
        return NetworkLinkModel(network=SavedNetwork.of(network, factory), rule=self.rule)
