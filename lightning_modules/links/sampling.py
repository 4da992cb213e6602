"""The usual rivals of anchoring: deep ensembles and MC dropout."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import nn

from candor.contracts import FitContext, LinkModel
from candor.datamodules.links.graph import Graph, LabelledPairs
from candor.datamodules.links.tensors import GraphTensors
from candor.errors import CandorError
from candor.evaluation.uncertainty import PairScores, Rule, combine_passes
from candor.lightning_modules.links.method import DeepLinks
from candor.lightning_modules.links.module import two_node_example
from candor.lightning_modules.saved_network import SavedNetwork
from candor.lightning_modules.training import seeded
from candor.options import checked

Several = Annotated[int, Field(ge=2)]


@dataclass(frozen=True, kw_only=True)
class EnsembleModel:
    members: list[LinkModel]
    rule: Rule

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        return combine_passes(np.stack([member.predict(graph, pairs).logit for member in self.members]), self.rule)


@checked
@dataclass(frozen=True, kw_only=True)
class DeepEnsemble(DeepLinks):
    """Networks with their own initial weights and negatives (Lakshminarayanan, Pritzel and Blundell, 2017)."""

    members: Several = 5

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> EnsembleModel:
        parts = [context.within(f"member {number + 1}", member=number) for number in range(self.members)]
        return EnsembleModel(members=[self.fit_network(graph, validation, part) for part in parts], rule=self.rule)


@dataclass(frozen=True, kw_only=True)
class DropoutModel:
    network: SavedNetwork
    seeds: list[int]  # one for each pass, so that a pair's masks do not depend on its batch
    rule: Rule

    @torch.no_grad()
    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        network = self.network.build(*two_node_example(self.network.arguments["in_features"]))
        for layer in _dropout_layers(network):
            layer.train()
        tensors, logits = GraphTensors.of(graph), []
        for seed in self.seeds:
            with seeded(seed):
                logits.append(network(tensors, torch.tensor(pairs)))
        return combine_passes(torch.stack(logits).numpy(), self.rule)


@checked
@dataclass(frozen=True, kw_only=True)
class McDropout(DeepLinks):
    """The encoder's dropout stays on at inference (Gal and Ghahramani, 2016)."""

    passes: Several = 10

    def fit(self, graph: Graph, validation: LabelledPairs, context: FitContext) -> DropoutModel:
        if not _dropout_layers(self.network(in_features=1)):
            raise CandorError("MC dropout needs an encoder with dropout. Raise method.network.dropout above 0.")
        seeds = [context.within("pass", member=number + 1).seed for number in range(self.passes)]
        return DropoutModel(network=self.fit_network(graph, validation, context).network, seeds=seeds, rule=self.rule)


def _dropout_layers(network: nn.Module) -> list[nn.Dropout]:
    encoder = getattr(network, "encoder", network)
    return [layer for layer in encoder.modules() if isinstance(layer, nn.Dropout) and layer.p > 0]
