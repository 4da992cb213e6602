"""The form of Candor's link networks: encode the nodes once, then decode any pairs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor, nn

from candor.graphs.tensors import GraphTensors
from candor.runtime.recipes import Rebuildable

__all__ = ["LinkNetwork"]


class Step(NamedTuple):
    """One step of an encoder, from the output of the step before."""

    layer: str  # the submodule that it calls
    run: Callable[[Any], Tensor]
    # For an affine step: from its output, the output that it gives if one row (1, w) is added to all input rows.
    shifted: Callable[[Tensor, Tensor], Tensor] | None = None


class LinkNetwork(Rebuildable, nn.Module):
    """A subclass writes `encode` and `decode`. Whoever scores pairs many times can then repeat only what changes.

    Any module with `forward(graph, pairs)` works as a link network too, but cannot be pretrained.
    """

    width: int  # of the embeddings

    def __init_subclass__(cls) -> None:
        if "encode" in vars(cls) and "encoding_steps" not in vars(cls):  # its parent's steps are those of another
            cls.encoding_steps = LinkNetwork.encoding_steps  # type: ignore[method-assign]

    def encode(self, graph: GraphTensors) -> Tensor:
        """Node embeddings (n, width)."""
        raise NotImplementedError

    def describe_pairs(self, graph: GraphTensors, pairs: Tensor) -> Any:
        """Whatever `decode` needs to know about pairs (b, 2) that does not depend on the embeddings."""
        return None

    def decode(self, z: Tensor, pairs: Tensor, described: Any = None) -> Tensor:
        """The logits (b,) of pairs (b, 2), from the embeddings z (n, width)."""
        raise NotImplementedError

    def forward(self, graph: GraphTensors, pairs: Tensor) -> Tensor:
        return self.decode(self.encode(graph), pairs, self.describe_pairs(graph, pairs))

    def encoding_steps(self, graph: GraphTensors) -> list[Step]:
        """`encode`, cut into as many steps as it has."""
        return [Step("", lambda _: self.encode(graph))]
