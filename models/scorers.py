"""Trained link networks as models that score pairs."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from candor.contracts import LinkModel
from candor.devices import network_device
from candor.errors import CandorError
from candor.evaluation.uncertainty import PairScores, Rule, combine_passes
from candor.graphs.content import Content
from candor.graphs.graph import FeatureBasis, Graph
from candor.graphs.pair_features import PairFeatures, pair_features_of
from candor.graphs.sparse_matrix import SparseMatrix
from candor.graphs.tensors import GraphTensors, two_node_example
from candor.models.saved_network import SavedNetwork
from candor.networks.anchoring import find_anchor
from candor.networks.inference import passes
from candor.networks.links.encoder_decoder import EncoderDecoder
from candor.networks.links.ncn import Ncn
from candor.networks.seeding import seeded
from candor.ranking.boosting import Trees
from candor.ranking.feature_sets import FeatureSet
from candor.ranking.shrinkage import Shrinkage
from candor.runtime.cores import each_block
from candor.runtime.stages import counted

_PAIRS_AT_ONCE = 65_536
_SCORING = "Scoring pairs"
_TORCH_GENERATOR = threading.RLock()  # MC dropout seeds it, and so does building a network


class _Turns:
    """A lock that survives being copied or pickled with its model."""

    def __init__(self) -> None:
        self.lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Turns, ()


@dataclass(frozen=True, kw_only=True)
class FittedNetwork:
    """A network with all that its fit took from the graph, so that adding an isolated node changes no score."""

    network: SavedNetwork
    rule: Rule
    nodes: int | None = None  # how many the fit saw; the seeds among the network's weights pick the anchors from them
    basis: FeatureBasis | None = None

    def basis_in_format_1(self, graph: Graph) -> FeatureBasis | None:
        """Format 1 stored no basis, and fitted this one at each prediction."""
        if graph.features is None or self.network.architecture in (EncoderDecoder, Ncn):  # they take raw features
            return None
        content = Content(graph.features)
        topics, directions = content.decompose()
        return FeatureBasis(idf=content.idf, directions=directions, topics=topics)

    def _build(self) -> nn.Module:
        with _TORCH_GENERATOR:
            return self.network.build(*two_node_example(self.network.arguments["in_features"]))

    def _confine_anchors(self, module: nn.Module, graph: Graph) -> None:
        if (anchor := find_anchor(module)) is not None:
            anchor.confine(first=self.nodes or graph.num_nodes, of=graph.num_nodes)

    def _tensors(self, graph: Graph) -> GraphTensors:
        # Only a format-1 network that was stored without its graph lacks `nodes`. It takes this graph for its own.
        nodes = self.nodes or graph.num_nodes
        basis = self.basis if self.nodes else self.basis_in_format_1(graph)
        tensors = graph.cached(
            GraphTensors,
            lambda graph: GraphTensors.of(graph.with_basis(basis), fitted_nodes=nodes),
            key=(basis, nodes),
            keep=2,  # a model takes turns between its training edges and all known ones
        )
        if (given := tensors.features.shape[1]) != (needed := self.network.arguments["in_features"]):
            raise CandorError(f"The model takes {needed:,} features for each node, and this graph has {given:,}.")
        return tensors


@dataclass(frozen=True, kw_only=True)
class NetworkLinkModel(FittedNetwork):
    # The anchor notes which pass it is in, so threads take turns with the module.
    _turns: _Turns = field(default_factory=_Turns, init=False, repr=False, compare=False)

    @cached_property
    def module(self) -> nn.Module:
        return self._build()

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        logits = [self._passes(graph, part) for part in counted(torch.tensor(pairs).split(_PAIRS_AT_ONCE), _SCORING)]
        return combine_passes(torch.cat(logits, dim=1).numpy(), self.rule)

    def _passes(self, graph: Graph, pairs: Tensor) -> Tensor:
        with self._turns.lock:
            module = self.module.to(device := network_device())
            self._confine_anchors(module, graph)
            return passes(module, self._tensors(graph).to(device), pairs.to(device)).cpu()


@dataclass(frozen=True, kw_only=True)
class FittedRanker:
    """Maps pair features (b, s) to logits (b,): the mean of an MLP's and of boosted trees', shrunk to a formula."""

    network: SavedNetwork
    trees: Trees | None  # boosted from half of the MLP's logit
    shrinkage: Shrinkage | None = None

    @cached_property
    def module(self) -> nn.Module:
        with _TORCH_GENERATOR:
            return self.network.build()

    @torch.no_grad()
    def __call__(self, features: np.ndarray) -> np.ndarray:
        logits = self.module(torch.from_numpy(features)).numpy()
        if self.trees is not None:
            logits = (logits + logits / 2 + self.trees(features).astype(np.float32)) / 2
        return logits if self.shrinkage is None else self.shrinkage(features, logits)

    def in_blocks(self, blocks: Iterator[tuple[np.ndarray, np.ndarray]], count: int) -> np.ndarray:
        """The logits of `count` pairs, from what `FeatureSet.blocks` yields."""
        logits = np.empty(count, dtype=np.float32)
        for places, found in each_block(lambda block: (block[0], self(block[1])), blocks):
            logits[places] = found
        return logits


@dataclass(frozen=True, kw_only=True)
class RankedLinkModel(NetworkLinkModel):
    """Each pass's logit is a blend of the network's and the ranker's."""

    ranker: SavedNetwork
    trees: Trees | None
    network_share: float
    exact: bool  # True if EASE uses the exact inverse
    feature_set: FeatureSet = field(default_factory=FeatureSet)
    shrinkage: Shrinkage | None = None

    @cached_property
    def _fitted_ranker(self) -> FittedRanker:
        return FittedRanker(network=self.ranker, trees=self.trees, shrinkage=self.shrinkage)

    def ranker_logits(self, graph: Graph, pairs: np.ndarray) -> Tensor:
        features = self._tensors(graph).pair_features  # shared with the network
        blocks = self.feature_set.blocks(graph, pairs, features, exact=self.exact)
        return torch.from_numpy(self._fitted_ranker.in_blocks(blocks, len(pairs)))

    def _passes(self, graph: Graph, pairs: Tensor) -> Tensor:
        return torch.lerp(self.ranker_logits(graph, pairs.numpy()), super()._passes(graph, pairs), self.network_share)


@dataclass(frozen=True, kw_only=True)
class RankerAlone:
    """E-ΔUQ+ on a graph whose embeddings would add time and nothing else. It has one pass, so its σ is 0."""

    ranker: FittedRanker
    basis: FeatureBasis | None
    exact: bool
    feature_set: FeatureSet = field(default_factory=FeatureSet)

    @property
    def shrinkage(self) -> Shrinkage | None:
        return self.ranker.shrinkage

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        features = graph.cached(PairFeatures, lambda _: pair_features_of(graph, self.basis), key=self.basis)
        blocks = self.feature_set.blocks(graph, pairs, features, exact=self.exact)
        return combine_passes(self.ranker.in_blocks(blocks, len(pairs))[None].astype(np.float64))


@dataclass(frozen=True, kw_only=True)
class DropoutModel(FittedNetwork):
    seeds: list[int]  # one for each pass, so that a pair's masks do not depend on its batch

    @torch.no_grad()
    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        network = self._build()
        self._confine_anchors(network, graph)
        tensors, logits = self._tensors(graph), []
        for layer in dropout_layers(network):
            layer.train()
            if self.nodes is not None and graph.num_nodes > self.nodes:
                _spare_later_masks(layer, fitted=self.nodes, nodes=graph.num_nodes)
        for seed in self.seeds:
            with _TORCH_GENERATOR, seeded(seed):
                logits.append(network(tensors, torch.tensor(pairs)))
        return combine_passes(torch.stack(logits).numpy(), self.rule)


@dataclass(frozen=True, kw_only=True)
class EnsembleModel:
    members: list[LinkModel]
    rule: Rule

    def predict(self, graph: Graph, pairs: np.ndarray) -> PairScores:
        return combine_passes(np.stack([member.predict(graph, pairs).logit for member in self.members]), self.rule)


def dropout_layers(network: nn.Module) -> list[nn.Dropout]:
    encoder = getattr(network, "encoder", network)
    return [layer for layer in encoder.modules() if isinstance(layer, nn.Dropout) and layer.p > 0]


def _spare_later_masks(layer: nn.Dropout, *, fitted: int, nodes: int) -> None:
    """New nodes use up random numbers. Put the generator back to where the fitted nodes alone would leave it."""
    states = []

    def before(module: nn.Module, args: Any) -> None:
        states.append(torch.get_rng_state())

    def after(module: nn.Module, args: Any, output: Any) -> None:
        rows, state = args[0], states.pop()
        if rows.shape[0] == nodes:
            torch.set_rng_state(state)
            is_sparse = isinstance(rows, SparseMatrix)
            module.forward((rows.values[: rows.pattern.matrix.indptr[fitted]] if is_sparse else rows[:fitted]).clone())

    layer.register_forward_pre_hook(before)
    layer.register_forward_hook(after)
