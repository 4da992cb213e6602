"""The network of E-ΔUQ+: smoothed node embeddings, and features of the pair itself."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from candor.datamodules.links.batches import Batching
from candor.datamodules.links.pair_features import content_of, row_products
from candor.datamodules.links.sparse_matrix import gather
from candor.datamodules.links.tensors import GraphTensors
from candor.lightning_modules.anchoring import AnchorSpec
from candor.lightning_modules.dropout import Dropout
from candor.lightning_modules.linear import Linear
from candor.lightning_modules.links.decoders import ProductDecoder
from candor.lightning_modules.links.method import DeepLinks
from candor.lightning_modules.optimisation import Optimizer
from candor.options import Count, Natural, Share, checked

_STRUCTURE, _CONTENT = 8, 7  # numbers of pair features
_SMOOTHINGS = (1, 3, 8)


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


class PairHead(nn.Module):
    """An MLP on fixed features of a pair: how its ends are connected, and how alike they and their surroundings are."""

    def __init__(self, width: int) -> None:
        super().__init__()
        features = _STRUCTURE + _CONTENT
        self.mlp = nn.Sequential(
            nn.BatchNorm1d(features, affine=False, eps=1e-3, momentum=0.2),
            nn.Linear(features, width),
            nn.SiLU(),
            nn.Linear(width, 1),
        )

    def forward(self, graph: GraphTensors, pairs: Tensor) -> Tensor:
        ends = pairs.cpu().numpy()
        # The end with fewer neighbours comes first, so that direction does not matter.
        order = graph.graph.degrees[ends] * graph.graph.num_nodes + ends
        ends = np.take_along_axis(ends, order.argsort(axis=1), axis=1)
        return self.mlp(torch.cat([structure_features(graph, ends), content_features(graph, ends)], dim=1)).squeeze(1)


def structure_features(graph: GraphTensors, pairs: np.ndarray) -> Tensor:
    around, degrees = graph.neighbourhoods, graph.graph.degrees[pairs]
    common = around.common_neighbours(pairs)
    columns = [
        np.log1p(np.diff(common.indptr)),
        np.sqrt(common @ around.inverse_degrees),
        np.log1p(300 * around.walks(pairs, 3)),
        np.log1p(1000 * around.walks(pairs, 4)),
        *np.log1p(degrees.T),
        degrees[:, 0] == 0,
        degrees[:, 0] == 1,
    ]
    return torch.tensor(np.stack(columns, axis=1), dtype=torch.float32, device=graph.device)


def content_features(graph: GraphTensors, pairs: np.ndarray) -> Tensor:
    """Cosines: of the TF-IDF rows, and of their topics as they are and smoothed over the graph."""
    if (content := content_of(graph.graph)) is None:
        return torch.zeros(len(pairs), _CONTENT, device=graph.device)
    plain = z = torch.from_numpy(content.topics).to(graph.device)
    smoothed = []
    for step in range(1, max(_SMOOTHINGS) + 1):
        z = graph.normalised_adjacency @ z
        if step in _SMOOTHINGS:
            smoothed.append(normalize(z))
    compared = [(plain, plain), *((z, z) for z in smoothed), (plain, smoothed[1]), (smoothed[1], plain)]
    cosines = [
        torch.cat([torch.linalg.vecdot(gather(left, part[:, 0]), gather(right, part[:, 1])) for part in parts])
        for parts in [torch.from_numpy(pairs).to(graph.device).split(1024)]  # small enough to stay in cache
        for left, right in compared
    ]
    exact = torch.from_numpy(row_products(content.tfidf, content.tfidf, pairs)).to(graph.device)
    return torch.stack([exact, *cosines], dim=1)


@checked
class PlusNetwork(nn.Module):
    """logit = MLP(z_u ⊙ z_v) + MLP(pair features). Anchor it at `mix`."""

    def __init__(
        self,
        *,
        in_features: Count,
        width: Count = 64,
        steps: Natural = 4,
        restart: Share = 0.2,
        dropout: Share = 0.5,
        pair_features: bool = True,
    ) -> None:
        super().__init__()
        self.width = width
        self.pair_head = PairHead(32) if pair_features else None
        self.encoder = Propagation(in_features=in_features, width=width, steps=steps, restart=restart, dropout=dropout)
        self.mix = Linear(width, width)
        self.decoder = ProductDecoder(width)

    def encode(self, graph: GraphTensors) -> Tensor:
        return self.mix(self.encoder(graph))

    def forward(self, graph: GraphTensors, pairs: Tensor) -> Tensor:
        # First, so that it is among the layers that run once for all anchors.
        direct = 0 if self.pair_head is None else self.pair_head(graph, pairs)
        z = self.encode(graph)
        return direct + self.decoder(gather(z, pairs[:, 0]), gather(z, pairs[:, 1]))


def eduq_plus() -> DeepLinks:
    """The method of conf/method/eduq_plus.yaml, for use without Hydra."""
    return DeepLinks(
        network=PlusNetwork,
        anchoring=AnchorSpec(at="mix"),
        batching=Batching(steps=5, hide_targets=True, nearby=0.5),
        optimizer=Optimizer(
            name="adamw", lr=0.02, weight_decay=0.05, lr_of=dict.fromkeys(["encoder", "mix", "decoder"], 0.003)
        ),
        keep_best="aupr",
        patience=15,
        trainer={"max_epochs": 40},
    )
