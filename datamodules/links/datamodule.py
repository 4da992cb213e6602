"""LightningDataModules for links: a graph under one seeded split of its edges."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from pytorch_lightning import LightningDataModule

from candor.datamodules import sources
from candor.datamodules.data_dir import default_data_dir
from candor.datamodules.fingerprint import fingerprint
from candor.datamodules.links.batches import PairBatch, SingleBatch, TrainingBatches
from candor.datamodules.links.graph import Graph
from candor.datamodules.links.hard_negatives import hard_negatives
from candor.datamodules.links.planetoid import read_planetoid
from candor.datamodules.links.planted import planted_graph
from candor.datamodules.links.split_files import read_split
from candor.datamodules.links.splits import EdgeSplit, split_edges
from candor.datamodules.links.tensors import GraphTensors
from candor.options import Count, Natural, PositiveShare, Probability, checked


@dataclass(kw_only=True, eq=False)
class LinkDataModule(LightningDataModule, ABC):
    """A subclass says how to `load` its graph."""

    seed: Natural = 0
    validation_share: PositiveShare = 0.05
    test_share: PositiveShare = 0.1
    split_dir: Path | None = None  # a fixed split, instead of a seeded one
    hard_negatives: Natural = 0  # how many to generate for each test edge

    benchmark: bool = field(default=True, init=False)

    def __post_init__(self) -> None:
        super().__init__()
        self.remarks: list[str] = []  # what `load` did, for the user

    @property
    def inputs(self) -> list[Path]:
        """The user's own files that it reads."""
        return []

    @cached_property
    def excluded(self) -> np.ndarray | None:
        """Pairs (m, 2) that are known not to be links."""
        return None

    @abstractmethod
    def load(self) -> Graph: ...

    @cached_property
    def graph(self) -> Graph:
        return self.load()

    @cached_property
    def split(self) -> EdgeSplit:
        split = self._fixed_split or split_edges(
            self.graph, validation_share=self.validation_share, test_share=self.test_share, seed=self.seed
        )
        if self.hard_negatives:
            known = split.train.plus(split.validation.positives)
            hard = hard_negatives(split.train, known, split.test.positives, count=self.hard_negatives, seed=self.seed)
            split = replace(split, hard_negatives=hard)
        return split

    @cached_property
    def _fixed_split(self) -> EdgeSplit | None:
        return None if self.split_dir is None else read_split(self.split_dir.expanduser(), self.graph)

    def fingerprint(self) -> str:
        arrays = [self.graph.edges, self.graph.degrees, self.graph.features]
        if (fixed := self._fixed_split) is not None:
            arrays += [fixed.train.edges, fixed.validation.pairs, fixed.test.pairs, fixed.hard_negatives]
        return fingerprint(*arrays)

    def train_dataloader(self) -> TrainingBatches:
        return TrainingBatches(GraphTensors.of(self.split.train))

    def val_dataloader(self) -> SingleBatch:
        return SingleBatch(PairBatch.of(GraphTensors.of(self.split.train), self.split.validation))

    def test_dataloader(self) -> SingleBatch:
        return SingleBatch(PairBatch.of(GraphTensors.of(self.split.train), self.split.test))


@checked
@dataclass(kw_only=True, eq=False)
class PlanetoidDataModule(LinkDataModule):
    """A citation graph (Yang, Cohen and Salakhutdinov, 2016), downloaded on first use."""

    source: Literal["cora", "citeseer", "pubmed"]
    data_dir: Path = field(default_factory=default_data_dir)
    download: bool = True

    def prepare_data(self) -> None:
        self._fetch()

    def load(self) -> Graph:
        return read_planetoid(*self._fetch())

    def _fetch(self) -> list[Path]:
        return [
            file.fetch(self.data_dir.expanduser(), download=self.download) for file in sources.PLANETOID[self.source]
        ]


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
    """A generated graph. `graph_seed` fixes the graph, and `seed` its split, as for any other data set."""

    nodes: Count = 2000
    edges: Count = 8000
    communities: Count = 40
    features: Natural = 200
    mixing: Probability = 0.1
    hubs: Natural = 0
    hub_degree: Count = 100
    graph_seed: Natural = 0

    def load(self) -> Graph:
        return planted_graph(
            nodes=self.nodes,
            edges=self.edges,
            communities=self.communities,
            features=self.features,
            mixing=self.mixing,
            hubs=self.hubs,
            hub_degree=self.hub_degree,
            seed=self.graph_seed,
        )
