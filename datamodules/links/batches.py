"""The batches of pairs that train and validate a link network."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from candor.datamodules.links.subgraphs import subgraph_around
from candor.errors import refusal
from candor.graphs.graph import Graph, LabelledPairs
from candor.graphs.non_edges import count_non_edges, nearby_non_edges, orders_per_pair, random_non_edges
from candor.graphs.tensors import GraphTensors
from candor.options import Count, NonNegative, checked

__all__ = ["Batching", "PairBatch"]


class PairBatch(NamedTuple):
    """What a link loader yields.

    Args:
        graph: The edges and features that the network may see.
        pairs: (b, 2) node numbers.
        labels: (b,), 1 for a link and 0 otherwise.
        offsets: (b,), added to the logits before the loss, to undo a non-uniform choice of negatives.
    """

    graph: GraphTensors
    pairs: Tensor
    labels: Tensor
    offsets: Tensor | float = 0.0

    @classmethod
    def of(cls, graph: GraphTensors, pairs: LabelledPairs) -> Self:
        return cls(graph, torch.from_numpy(pairs.pairs), torch.from_numpy(pairs.labels).float())

    def to(self, *args: Any, **options: Any) -> "PairBatch":
        """Spares Lightning a slow walk through the tuple in every step."""
        offsets = self.offsets.to(*args, **options) if isinstance(self.offsets, Tensor) else self.offsets
        pairs, labels = (part.to(*args, **options) for part in (self.pairs, self.labels))
        return PairBatch(self.graph.to(pairs.device), pairs, labels, offsets)


@checked
@dataclass(frozen=True, kw_only=True)
class Batching:
    """By default one step an epoch: every training edge against as many freshly drawn non-edges.

    Args:
        steps: The fewest batches into which an epoch's edges are dealt.
        size: The most edges in a batch.
        hide_targets: A batch's edges are missing from its graph, as test edges will be.
        nearby: How many further negatives, two steps apart, are drawn for each edge.
        most_steps: An epoch ends after this many batches, so that it sees a sample of the edges.
        neighbours: A batch's graph is only what its pairs reach, with at most this many neighbours at each step.
    """

    steps: Count = 1
    size: Count | None = None
    hide_targets: bool = False
    nearby: NonNegative = 0.0
    most_steps: Count | None = None
    neighbours: list[Count] | None = None

    def __post_init__(self) -> None:
        if self.hide_targets and self.steps == 1 and self.size is None:
            problem = "With one batch per epoch, hide_targets hides every edge. Raise `method.batching.steps`."
            raise refusal(problem)
        if self.nearby and self.neighbours is not None:
            raise refusal("Nearby negatives need the whole graph. Leave out `method.batching.neighbours`.")


class TrainingBatches:
    """Each epoch deals the edges into batches, and draws fresh negatives for each."""

    def __init__(self, graph: GraphTensors, batching: Batching | None = None) -> None:
        self.tensors = graph
        self.batching = batching = batching or Batching()
        edges = len(graph.graph.edges)
        self.size = max(1, min(edges // batching.steps, batching.size or edges))

    def __len__(self) -> int:
        steps = len(self.tensors.graph.edges) // self.size
        return min(steps, self.batching.most_steps or steps)

    def __iter__(self) -> Iterator[PairBatch]:
        # Drawn from torch's generator, whose state a checkpoint keeps.
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        count = len(self.tensors.graph.edges)
        order = np.arange(count) if self.size == count else rng.permutation(count)
        for targets in order[: len(self) * self.size].reshape(-1, self.size):
            yield self._batch(targets, rng)

    def _batch(self, targets: np.ndarray, rng: np.random.Generator) -> PairBatch:
        known, seen = self.tensors.graph, self.tensors
        if self.batching.hide_targets and self.batching.neighbours is None:
            seen = replace(seen, graph=known.without(targets))
        negatives = random_non_edges(known, len(targets), rng)
        draws = round(self.batching.nearby * len(targets)) if len(seen.graph.edges) else 0
        if draws:
            nearby = nearby_non_edges(seen.graph, draws, rng)
            negatives = np.concatenate([negatives, nearby[~known.has_edges(nearby)]])
        parts = known.edges[targets], negatives
        examples = LabelledPairs(*(part if known.directed else _in_random_order(part, rng) for part in parts))
        if self.batching.neighbours is not None:
            hidden = examples.positives[: len(targets) * self.batching.hide_targets]
            seen, pairs = subgraph_around(
                seen, examples.pairs, neighbours=self.batching.neighbours, hidden=hidden, rng=rng
            )
            examples = LabelledPairs(*np.split(pairs, [len(targets)]))
        batch = PairBatch.of(seen, examples)
        return batch._replace(offsets=_offsets(known, seen, examples.pairs, draws / len(targets))) if draws else batch


def _offsets(known: Graph, seen: GraphTensors, pairs: np.ndarray, nearby: float) -> Tensor:
    """−ln of how much likelier than by uniform draws alone each pair was to become a negative.

    As in noise-contrastive estimation, the network then still learns the odds against a uniform non-edge, but it
    also sees the plausible non-edges that fill the top of a ranking, which uniform draws hardly ever find.
    """
    chance = seen.neighbourhoods.resource_allocation(pairs) / (seen.graph.degrees.sum() / orders_per_pair(known))
    return torch.tensor(-np.log1p(nearby * chance * count_non_edges(known)), dtype=torch.float32)


def _in_random_order(pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Swap the endpoints of half the pairs, so that an asymmetric decoder cannot learn from u < v."""
    return np.where(rng.random((len(pairs), 1)) < 0.5, pairs, pairs[:, ::-1])


class SingleBatch:
    """A loader of one batch. Lightning would take a plain list for several loaders."""

    def __init__(self, batch: object) -> None:
        self.batch = batch

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator[object]:
        yield self.batch
