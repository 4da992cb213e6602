"""The link network of the E-ΔUQ paper."""

from typing import Any, Literal

from torch import Tensor, nn

from candor.errors import CandorError
from candor.graphs.sparse_matrix import gather
from candor.graphs.tensors import GraphTensors, two_node_example
from candor.networks.dry_runs import dry_run
from candor.networks.links.decoders import ConcatDecoder, Endpoints, InnerDecoder, ProductDecoder
from candor.networks.links.network import LinkNetwork, Step
from candor.networks.links.sage import GraphSage
from candor.options import Count, Factory, Share, checked
from candor.runtime.recipes import Recipe

__all__ = ["EncoderDecoder"]


@checked
class EncoderDecoder(LinkNetwork):
    """A graph network that embeds the nodes (E-ΔUQ Eq. 1), and a decoder of two embeddings (Eq. 2).

    Args:
        in_features: f, the number of node features.
        encoder: `sage`, `gcn`, `gat` or `gin`, or the class or function of any module with `forward(x, edge_index)`.
            That is given those of `in_channels`, `hidden_channels`, `out_channels`, `num_layers` and `dropout` that it
            names and lacks.
        decoder: `product` is MLP(z_u ⊙ z_v), `concat` is MLP(z_u ‖ z_v), and `inner` is z_u · z_v.
        width: The width of the hidden layers and the embeddings.
        layers: The number of the encoder's layers.
        dropout: The dropout between the encoder's layers.
        directed: Whether pairs are ordered. A method sets it from the graph.
    """

    def __init__(
        self,
        *,
        in_features: Count,
        encoder: Literal["sage", "gcn", "gat", "gin"] | Factory = "sage",
        decoder: Literal["product", "concat", "inner"] = "product",
        width: Count = 64,
        layers: Count = 3,
        dropout: Share = 0.0,
        directed: bool = False,
    ) -> None:
        super().__init__()
        self.width = width
        self.encoder: nn.Module
        if encoder == "sage":
            self.encoder = GraphSage(
                in_features=in_features, width=width, layers=layers, dropout=dropout, directed=directed
            )
        elif isinstance(encoder, str):
            import torch_geometric.nn  # takes seconds, so only when needed

            stock = getattr(torch_geometric.nn, encoder.upper())
            self.encoder = stock(in_features, width, num_layers=layers, dropout=dropout)
        else:
            sizes: dict[str, float] = {"in_channels": in_features, "hidden_channels": width, "out_channels": width}
            sizes |= {"num_layers": layers, "dropout": dropout}
            self.encoder = encoder if isinstance(encoder, nn.Module) else Recipe.of(encoder).offered(**sizes)()
            self.width = _output_width(self.encoder, in_features)
        decoders: dict[str, Factory] = {"product": ProductDecoder, "concat": ConcatDecoder, "inner": InnerDecoder}
        self.decoder = Recipe(decoders[decoder], self.width).offered(directed=directed)()
        self.ends = Endpoints(self.width) if directed else None

    def encode(self, graph: GraphTensors) -> Tensor:
        if isinstance(self.encoder, GraphSage):
            return self.encoder(graph.features, self._means(graph))
        return self.encoder(graph.features.dense, graph.edge_index)

    def encoding_steps(self, graph: GraphTensors) -> list[Step]:
        if type(self.encoder) is not GraphSage:
            return super().encoding_steps(graph)
        steps = [step._replace(layer=f"encoder.{step.layer}") for step in self.encoder.steps(self._means(graph))]
        return [Step("", lambda _: graph.features), *steps]  # type: ignore[arg-type, return-value]

    def decode(self, z: Tensor, pairs: Tensor, described: Any = None) -> Tensor:
        if self.ends is not None:
            return self.decoder(*self.ends(z, pairs))
        if isinstance(self.decoder, ConcatDecoder) and 2 * len(pairs) > len(z):
            return self.decoder.from_nodes(z, pairs)
        return self.decoder(gather(z, pairs[:, 0]), gather(z, pairs[:, 1]))

    def _means(self, graph: GraphTensors) -> Any:
        return graph.mean_adjacency if self.ends is None else graph.mean_arcs


def _output_width(encoder: nn.Module, in_features: int) -> int:
    """This first call also gives a lazy layer its size."""
    graph, _ = two_node_example(in_features)
    try:
        with dry_run(encoder):
            return encoder(graph.features.dense, graph.edge_index).shape[1]
    except (TypeError, RuntimeError) as error:
        raise CandorError(
            f"The encoder {type(encoder).__name__} should map x (n, {in_features}) and edge_index to embeddings, but "
            f"fails ({error}). Let it take `in_channels`, or wrap it in a module that does."
        ) from error
