"""The network of E-ΔUQ+: smoothed node embeddings, and features of the pair itself."""

import torch
from torch import Tensor, nn

from candor.datamodules.links.batches import Batching
from candor.datamodules.links.profiles import PROFILE_WIDTH
from candor.datamodules.links.sparse_matrix import gather
from candor.datamodules.links.tensors import GraphTensors
from candor.lightning_modules.anchoring import AnchorSpec
from candor.lightning_modules.dropout import Dropout
from candor.lightning_modules.linear import Linear
from candor.lightning_modules.links.decoders import ProductDecoder
from candor.lightning_modules.links.method import DeepLinks
from candor.lightning_modules.optimisation import Optimizer
from candor.options import Count, Natural, Share, checked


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
    """An MLP on the fixed profile of a pair."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.BatchNorm1d(PROFILE_WIDTH, affine=False, eps=1e-3, momentum=0.2),
            Linear(PROFILE_WIDTH, width),
            nn.SiLU(),
            Linear(width, width),
            nn.SiLU(),
            Linear(width, 1),
        )

    def forward(self, graph: GraphTensors, pairs: Tensor) -> Tensor:
        return self.mlp(torch.from_numpy(graph.profiles.of(pairs.cpu().numpy())).to(graph.device)).squeeze(1)


@checked
class PlusNetwork(nn.Module):
    """logit = MLP(z_u ⊙ z_v) + MLP(pair features). Anchor it at `mix`."""

    replayable = True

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
        self.pair_head = PairHead(64) if pair_features else None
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
        patience=10,
        trainer={"max_epochs": 40},
    )
