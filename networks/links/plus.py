"""The network of E-ΔUQ+: smoothed node embeddings, and features of the pair itself."""

import numpy as np
import torch
from torch import Tensor, nn

from candor.graphs.direction import DIRECTION_WIDTH, direction_features
from candor.graphs.pair_features import PAIR_WIDTH
from candor.graphs.sparse_matrix import gather
from candor.graphs.tensors import GraphTensors
from candor.networks.dropout import Dropout
from candor.networks.linear import Linear
from candor.networks.links.decoders import Endpoints, ProductDecoder
from candor.networks.links.network import LinkNetwork, Step
from candor.options import Count, Natural, Share, checked

__all__ = ["PlusNetwork"]


class Propagation(nn.Module):
    """H = dropout(X) W, then Z ← (1 − α) Â Z + α H (Gasteiger, Bojchevski and Günnemann, 2019)."""

    def __init__(self, *, in_features: int, width: int, steps: int, restart: float, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.project = Linear(in_features, width, bias=False)
        self.steps = steps
        self.restart = restart
        nn.init.normal_(self.project.weight, std=0.3)  # rows of X have length 1

    def forward(self, graph: GraphTensors) -> Tensor:
        z = h = self.project(self.dropout(graph.weighted_features))
        for _ in range(self.steps):
            z = torch.lerp(graph.normalised_adjacency @ z, h, self.restart)
        return self.dropout(z)


class DirectedPropagation(Propagation):
    """Z's halves are a source and a target vector: S ← S + a_k Â T and T ← T + b_k Âᵀ S (He et al., 2025)."""

    def __init__(self, *, in_features: int, width: int, steps: int, restart: float, dropout: float) -> None:
        super().__init__(in_features=in_features, width=2 * width, steps=steps, restart=restart, dropout=dropout)
        self.shares = nn.Parameter(torch.full((steps, 2), 1 - restart))
        self.join = Linear(2 * width, width, bias=False)

    def forward(self, graph: GraphTensors) -> Tensor:
        sources, targets = self.project(self.dropout(graph.weighted_features)).chunk(2, dim=1)
        forward, backward = graph.normalised_arcs
        for a, b in self.shares:  # halved, to keep their scale
            sources, targets = (sources + a * (forward @ targets)) / 2, (targets + b * (backward @ sources)) / 2
        return self.dropout(self.join(torch.cat([sources, targets], dim=1)))


class PairHead(nn.Module):
    """An MLP on the pair features."""

    def __init__(self, width: int, *, directed: bool = False) -> None:
        super().__init__()
        self.directed, in_features = directed, PAIR_WIDTH + directed * DIRECTION_WIDTH
        self.mlp = nn.Sequential(
            nn.BatchNorm1d(in_features, affine=False, eps=1e-3, momentum=0.2),
            Linear(in_features, width),
            nn.SiLU(),
            Linear(width, width),
            nn.SiLU(),
            Linear(width, 1),
        )

    def forward(self, graph: GraphTensors, pairs: Tensor) -> Tensor:
        features = graph.pair_features.of(numbers := pairs.cpu().numpy())
        if self.directed:
            features = np.hstack([features, direction_features(graph.graph, numbers)])
        return self.mlp(torch.from_numpy(features).to(graph.device)).squeeze(1)


@checked
class PlusNetwork(LinkNetwork):
    """logit = MLP(z_u ⊙ z_v) + MLP(pair features). Anchor it at `mix`.

    The embeddings z are the nodes' TF-IDF features, projected and then smoothed over the graph. Without features, each
    node has a learned embedding. In a directed graph each node has a source and a target vector (He et al., 2025).

    The pair features describe each endpoint by its degree, by what short walks from it meet, and by how far its
    features agree with its neighbours'. They describe the pair by common neighbours, resource allocation, walks of
    three and four steps, and the cosines of its plain and smoothed features.

    Args:
        in_features: f, the number of node features.
        width: The width of the embeddings.
        steps: How often the embeddings are smoothed over the graph.
        restart: α, the share of a node's own projection in each such step.
        dropout: The dropout on the features and on the embeddings.
        pair_features: Whether the logit has its part from the pair features.
        directed: Whether pairs are ordered. A method sets it from the graph.
    """

    def __init__(
        self,
        *,
        in_features: Count,
        width: Count = 64,
        steps: Natural = 4,
        restart: Share = 0.2,
        dropout: Share = 0.5,
        pair_features: bool = True,
        directed: bool = False,
    ) -> None:
        super().__init__()
        self.width = width
        self.pair_head = PairHead(64, directed=directed) if pair_features else None
        encoder = DirectedPropagation if directed else Propagation
        self.encoder = encoder(in_features=in_features, width=width, steps=steps, restart=restart, dropout=dropout)
        self.mix = Linear(width, width)
        self.decoder = ProductDecoder(width)
        self.ends = Endpoints(width) if directed else None

    def encode(self, graph: GraphTensors) -> Tensor:
        return self.mix(self.encoder(graph))

    def encoding_steps(self, graph: GraphTensors) -> list[Step]:
        shifted = (lambda output, row: output + row @ self.mix.weight.T) if type(self.mix) is Linear else None
        return [Step("encoder", lambda _: self.encoder(graph)), Step("mix", self.mix, shifted)]

    def describe_pairs(self, graph: GraphTensors, pairs: Tensor) -> Tensor | float:
        return 0.0 if self.pair_head is None else self.pair_head(graph, pairs)

    def decode(self, z: Tensor, pairs: Tensor, described: Tensor | float = 0.0) -> Tensor:
        endpoints = (gather(z, nodes) for nodes in pairs.T) if self.ends is None else self.ends(z, pairs)
        return described + self.decoder(*endpoints)
