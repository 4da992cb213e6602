"""LightningDataModules for links: a graph under one seeded split of its edges."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from candor.datamodules.base import Always, DataModule
from candor.datamodules.links.batches import Batching, PairBatch, SingleBatch, TrainingBatches
from candor.datamodules.links.hard_negatives import hard_negatives
from candor.errors import refusal
from candor.graphs import planted
from candor.graphs.data import LinkData
from candor.graphs.graph import EdgeSplit, Graph, LabelledPairs
from candor.graphs.splits import split_by_time, split_edges
from candor.graphs.tensors import GraphTensors
from candor.graphs.weights import Weighting
from candor.options import Count, Natural, PositiveShare, Probability, checked
from candor.readers import sources
from candor.readers.data_dir import default_data_dir
from candor.readers.download import RemoteFile
from candor.readers.fingerprint import fingerprint
from candor.readers.links.dirlinkbench import SPLITS, read_dirlinkbench
from candor.readers.links.listing import EdgeOptions
from candor.readers.links.ogb import read_ddi
from candor.readers.links.planetoid import read_classes, read_planetoid
from candor.readers.links.split_files import read_split
from candor.tabular.node_encodings import NodeEncoding, SideEncodings
from candor.tabular.schema import Schema

__all__ = ["DdiDataModule", "DirLinkBenchDataModule", "LinkDataModule", "PlanetoidDataModule", "PlantedDataModule"]


@dataclass(kw_only=True, eq=False)
class LinkDataModule(DataModule):
    """A subclass is a dataclass that says how to `load` its graph. It may also override the loaders.

    Only your own Trainer takes another `test_dataloader`; a job refuses it.

    Each fit gets a copy whose `graph` has only that fit's training edges, and whose `split` has no test pairs.

    Args:
        seed: Fixes the split.
        validation_share: The share of the edges that is held out for validation, each with one non-edge.
        test_share: The share of the edges that is held out for testing.
        split_dir: A folder with a fixed split, instead of a seeded one.
        hard_negatives: How many hard negatives to generate for each test edge.
        batching: The batches in your own Trainer. A method sets its own.
    """

    seed: Natural = 0
    validation_share: PositiveShare = 0.05
    test_share: PositiveShare = 0.1
    split_dir: Path | None = None
    hard_negatives: Natural = 0
    batching: Batching = field(default_factory=Batching)

    benchmark: bool = field(default=True, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.notices: list[str] = []  # what `load` did, for the user
        self._schema: Schema | None = None
        self._checked: LabelledPairs | None = None
        self.node_encoding: NodeEncoding | SideEncodings | None = None  # how `load` made features
        self.reading: EdgeOptions | None = None  # how it read the edges
        self.weighting: Weighting | None = None  # and their ratings or weights
        self.following: np.ndarray | None = None  # the pairs that linked after a log's end, to check its forecast
        self.for_pretraining = False  # then each loader yields the graph once, and draws no pairs

    @property
    def schema(self) -> Schema | None:
        """The role of each column of a user's files. None for a benchmark."""
        return self._schema if self.graph else None  # the graph is loaded on first use

    def take(self, data: LinkData, reading: EdgeOptions) -> Graph:
        """Keep what a reader found beside the graph, and return the graph."""
        self.notices, self._schema, self.reading = data.notices, data.schema, reading
        self.node_encoding, self.following = data.node_encoding, data.following
        self._checked, self.weighting = data.checked, data.weighting
        return data.graph

    @cached_property
    def excluded(self) -> np.ndarray | None:
        """Pairs (m, 2) that are known not to be links."""
        return None

    @property
    def checked_pairs(self) -> LabelledPairs | None:
        """Proposed pairs that the user found to be links, or none. They are neither in `graph` nor `excluded`."""
        return self._checked if self.graph else None

    @property
    def may_have_new_nodes(self) -> bool:
        """Whether nodes without edges may have come with their features, before any link of theirs was recorded."""
        return True

    def node_classes(self) -> np.ndarray | None:
        """(n,), numbered from 0, or −1 for none. Only `probe=shift` asks, to keep one class out of a fit."""
        return None

    @abstractmethod
    def load(self) -> Graph:
        """The whole graph, as `Graph.from_pairs` returns it."""

    @cached_property
    def graph(self) -> Graph:
        return self.load()

    @cached_property
    def split(self) -> EdgeSplit:
        if self.hard_negatives and (self.graph.directed or self.graph.history is not None):
            raise refusal("`dataset.hard_negatives` needs an undirected graph without timestamps. Remove it.")
        if self.split_dir is not None and self.graph.history is not None:
            raise refusal("An event log is split by its timestamps. Leave out `dataset.split_dir`.")
        split = self._fixed_split or (split_edges if self.graph.history is None else split_by_time)(
            self.graph, validation_share=self.validation_share, test_share=self.test_share, seed=self.seed
        )
        if self.hard_negatives:
            known = split.train.plus(split.validation.positives)
            hard = hard_negatives(split.train, known, split.test.positives, count=self.hard_negatives, seed=self.seed)
            split = replace(split, hard_negatives=hard)
        return split

    @cached_property
    def _fixed_split(self) -> EdgeSplit | None:
        return self._official_split if self.split_dir is None else read_split(self.split_dir.expanduser(), self.graph)

    @property
    def _official_split(self) -> EdgeSplit | None:
        return None

    def fingerprint(self) -> str:
        arrays = [self.graph.edges, self.graph.degrees, self.graph.features]
        if (fixed := self._fixed_split) is not None:
            arrays += [fixed.train.edges, fixed.validation.pairs, fixed.test.pairs, fixed.hard_negatives]
        if (history := self.graph.history) is not None:
            arrays += [history.pairs, history.times, np.array([history.now, history.horizon]), self.following]
        if self.graph.weights is not None:
            arrays.append(self.graph.weights)
        return fingerprint(*arrays)

    def holding(self, graph: Graph, validation: LabelledPairs, **options: Any) -> Self:
        """A copy with only these edges to train on and these pairs to validate on."""
        split = EdgeSplit(train=graph, validation=validation, test=LabelledPairs(graph.edges[:0], graph.edges[:0]))
        return self._holding_only(
            graph=graph, load=Always(graph), split=split, excluded=None, following=None, _checked=None, **options
        )

    def train_dataloader(self) -> TrainingBatches | SingleBatch:
        graph = self.split.train
        if self.for_pretraining:
            return SingleBatch(PairBatch.of(GraphTensors.of(graph), LabelledPairs(graph.edges, graph.edges[:0])))
        return TrainingBatches(GraphTensors.of(graph), self.batching)

    def val_dataloader(self) -> SingleBatch:
        return SingleBatch(PairBatch.of(GraphTensors.of(self.split.train), self.split.validation))

    def test_dataloader(self) -> SingleBatch:
        return SingleBatch(PairBatch.of(GraphTensors.of(self.split.train), self.split.test))


class GraphInMemory(LinkDataModule):
    """A graph that a program hands over."""

    is_own = True

    def __init__(self, graph: Graph, **options: Any) -> None:
        super().__init__(**options)
        self.graph, self.benchmark = graph, False

    def load(self) -> Graph:
        return self.graph


@checked
@dataclass(kw_only=True, eq=False)
class PlanetoidDataModule(LinkDataModule):
    """A citation graph (Yang, Cohen and Salakhutdinov, 2016), downloaded on first use.

    Args:
        source: The name of the data set.
        data_dir: The folder in which the benchmarks are kept.
        download: Whether it is fetched if missing.
    """

    source: Literal["cora", "citeseer", "pubmed"]
    data_dir: Path = field(default_factory=default_data_dir)
    download: bool = True

    def prepare_data(self) -> None:
        self._fetch()

    def load(self) -> Graph:
        return read_planetoid(*self._fetch())

    def node_classes(self) -> np.ndarray:
        ally, ty = self._fetch(sources.PLANETOID_CLASSES)
        return read_classes(ally, ty, test_index=self._fetch()[-1])

    def _fetch(self, files: Mapping[str, Sequence[RemoteFile]] | None = None) -> list[Path]:
        wanted = (files or sources.PLANETOID)[self.source]
        return [file.fetch(self.data_dir.expanduser(), download=self.download) for file in wanted]


@checked
@dataclass(kw_only=True, eq=False)
class DirLinkBenchDataModule(LinkDataModule):
    """A directed citation graph under one of the ten splits of He et al. (2025), which `seed` picks in turn.

    Args:
        source: The name of the data set.
        data_dir: Its files are in directed/ below this folder.
    """

    source: Literal["cora_ml", "citeseer"]
    data_dir: Path = field(default_factory=default_data_dir)

    def load(self) -> Graph:
        return self._read[0]

    @property
    def _official_split(self) -> EdgeSplit:
        return self._read[1]

    @cached_property
    def _read(self) -> tuple[Graph, EdgeSplit]:
        return read_dirlinkbench(self.data_dir.expanduser() / "directed", self.source, self.seed % SPLITS)


@checked
@dataclass(kw_only=True, eq=False)
class DdiDataModule(LinkDataModule):
    """ogbl-ddi (Hu et al., 2020) under its official split, whatever the seed.

    Args:
        data_dir: Its files are in ogb/ below this folder.
    """

    data_dir: Path = field(default_factory=default_data_dir)

    def load(self) -> Graph:
        split = self._official_split
        return split.train.plus(np.concatenate([split.validation.positives, split.test.positives]))

    @cached_property
    def _official_split(self) -> EdgeSplit:
        return read_ddi(self.data_dir.expanduser() / "ogb")


@checked
@dataclass(kw_only=True, eq=False)
class LesMiserablesDataModule(LinkDataModule):
    """Characters who appear together in Les Misérables (Knuth, 1993), as embedded in networkx."""

    def load(self) -> Graph:
        import networkx

        characters = networkx.les_miserables_graph()
        names = sorted(characters)
        pairs = [(names.index(u), names.index(v)) for u, v in characters.edges]
        return Graph.from_pairs(pairs, num_nodes=len(names), node_ids=names)


@checked
@dataclass(kw_only=True, eq=False)
class PlantedDataModule(LinkDataModule):
    """A degree-corrected planted partition, with a bag of words on each node. `seed` fixes only its split.

    Args:
        nodes: The number of nodes.
        edges: The number of edges, apart from those of the hubs.
        communities: The number of communities, which are of equal size.
        features: f, the size of the vocabulary; 0 for none.
        mixing: The share of the edges that ignore the communities.
        hubs: How many nodes get further random links.
        hub_degree: How many further links each hub gets.
        graph_seed: Fixes the graph.
    """

    nodes: Count = 2000
    edges: Count = 8000
    communities: Count = 40
    features: Natural = 200
    mixing: Probability = 0.1
    hubs: Natural = 0
    hub_degree: Count = 100
    graph_seed: Natural = 0

    def node_classes(self) -> np.ndarray:
        return planted.communities(self.nodes, self.communities)

    def load(self) -> Graph:
        nodes, size = self.nodes, self.nodes // self.communities
        if size < 2 or self.edges > nodes * (size - 1) // 4 or (self.hubs and self.hub_degree >= nodes):
            problem = (
                "{nodes} nodes in {communities} communities are too few for {edges} edges or for the hubs. "
                "Raise `dataset.nodes`, or lower `dataset.edges`, `dataset.communities` or `dataset.hub_degree`."
            )
            raise refusal(problem, nodes=nodes, communities=self.communities, edges=self.edges)
        rng, community = np.random.default_rng(self.graph_seed), planted.communities(nodes, self.communities)
        pairs = [planted.community_edges(community, self.edges, self.mixing, rng)]
        pairs += [planted.hub_edges(hub, nodes, self.hub_degree, rng) for hub in range(self.hubs)]
        words = planted.bags_of_words(community, self.features, rng) if self.features else None
        return Graph.from_pairs(np.concatenate(pairs), num_nodes=nodes, features=words)
