"""The link network of the E-ΔUQ paper."""

from typing import Literal

from torch import Tensor, nn

from candor.datamodules.links.sparse_matrix import gather
from candor.datamodules.links.tensors import GraphTensors
from candor.lightning_modules.anchoring import AnchorSpec, find_anchor
from candor.lightning_modules.links.decoders import ConcatDecoder, InnerDecoder, ProductDecoder
from candor.lightning_modules.links.sage import GraphSage
from candor.options import Count, Share, checked


@checked
class EncoderDecoder(nn.Module):
    replayable = True

    def __init__(
        self,
        *,
        in_features: Count,
        encoder: Literal["sage", "gcn", "gat", "gin"] = "sage",
        decoder: Literal["product", "concat", "inner"] = "product",
        width: Count = 64,
        layers: Count = 3,
        dropout: Share = 0.0,
    ) -> None:
        super().__init__()
        self.width = width
        self.encoder: nn.Module
        if encoder == "sage":
            self.encoder = GraphSage(in_features=in_features, width=width, layers=layers, dropout=dropout)
        else:
            import torch_geometric.nn  # takes seconds, so only when needed

            stock = getattr(torch_geometric.nn, encoder.upper())
            self.encoder = stock(in_features, width, num_layers=layers, dropout=dropout)
        self.decoder = {"product": ProductDecoder, "concat": ConcatDecoder, "inner": InnerDecoder}[decoder](width)

    def encode(self, graph: GraphTensors) -> Tensor:
        """Node embeddings (n, width), E-ΔUQ Eq. 1."""
        if isinstance(self.encoder, GraphSage):
            return self.encoder(graph.features, graph.mean_adjacency)
        return self.encoder(graph.features.dense, graph.edge_index)

    def forward(self, graph: GraphTensors, pairs: Tensor) -> Tensor:
        """The logits (b,) of pairs (b, 2), E-ΔUQ Eq. 2."""
        z = self.encode(graph)
        if isinstance(self.decoder, ConcatDecoder) and 2 * len(pairs) > len(z):
            # The shortcut bypasses the decoder's hooks, so it is taken only with none, or with just those of v1.
            hooks = sum(len(part._forward_pre_hooks) + len(part._forward_hooks) for part in self.decoder.modules())
            if not hooks:
                return self.decoder.from_nodes(z, pairs)
            if hooks == 2 and (anchor := find_anchor(self)) and _is_v1(anchor.spec):
                return self.decoder.from_nodes(
                    z, pairs, anchor.pick(len(z), len(pairs)).to(z.device).expand(len(pairs))
                )
        return self.decoder(gather(z, pairs[:, 0]), gather(z, pairs[:, 1]))


def _is_v1(spec: AnchorSpec) -> bool:
    return (spec.at, spec.inputs, spec.append_at, spec.source) == ("decoder", [0, 1], "decoder.mlp", "encoder")
