from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import torch

from candor.datamodules.links.batches import Batching, TrainingBatches
from candor.datamodules.links.datamodule import LesMiserablesDataModule, PlanetoidDataModule, PlantedDataModule
from candor.datamodules.links.hard_negatives import hard_negatives, personalised_pagerank
from candor.errors import CandorError
from candor.graphs.graph import Graph, pair_keys
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.tensors import GraphTensors
from candor.readers.links.split_files import read_split
from support import cycle_graph, pair_set

LESMIS = LesMiserablesDataModule().graph


def test_a_batchs_targets_are_hidden_from_its_graph_and_each_edge_takes_a_turn():
    graph = cycle_graph(20)
    batches = list(TrainingBatches(GraphTensors.of(graph), Batching(steps=4, hide_targets=True, nearby=1)))
    targets = [pair_set(batch.pairs[batch.labels == 1]) for batch in batches]
    assert set().union(*targets) == pair_set(graph.edges)
    for batch, hidden in zip(batches, targets, strict=True):
        assert pair_set(batch.graph.edge_index.T) == pair_set(graph.edges) - hidden
        assert not graph.has_edges(batch.pairs[batch.labels == 0].numpy()).any()


def test_offsets_make_nearby_negatives_count_as_uniform_ones():
    torch.manual_seed(0)
    batches = [batch for _ in range(300) for batch in TrainingBatches(GraphTensors.of(LESMIS), Batching(nearby=2))]
    pairs = torch.cat([batch.pairs[batch.labels == 0] for batch in batches]).numpy()
    weights = torch.cat([batch.offsets[batch.labels == 0] for batch in batches]).exp().numpy()
    _, index, counts = np.unique(pair_keys(pairs, 77), return_inverse=True, return_counts=True)
    weighted, often = np.bincount(index, weights), counts > 4 * np.median(counts)
    assert often.sum() > 20
    uniform = 300 * 254 / (77 * 76 / 2 - 254)
    assert (weighted[often].mean(), weighted[~often].mean()) == pytest.approx((uniform, uniform), rel=0.05)


def test_pagerank_agrees_with_networkx():
    theirs = nx.pagerank(nx.from_scipy_sparse_array(LESMIS.adjacency), personalization={5: 1}, tol=1e-10, max_iter=500)
    np.testing.assert_allclose(personalised_pagerank(LESMIS, np.array([5]))[0], list(theirs.values()), atol=1e-6)
    assert personalised_pagerank(Graph.from_pairs([(0, 1)], num_nodes=3), np.array([2])).tolist() == [[0, 0, 1]]


def test_hard_negatives_on_a_path_are_the_nearest_non_neighbours():
    path = Graph.from_pairs([(i, i + 1) for i in range(19) if i != 9], num_nodes=20)
    [negatives] = hard_negatives(path, path, np.array([[9, 10]]), count=4, seed=0)
    assert negatives.tolist() == [[9, 7], [9, 6], [12, 10], [13, 10]]


def test_hard_negatives_join_the_node_types_of_a_bipartite_graph():
    sides = np.arange(30) >= 8
    graph = replace(Graph.from_pairs([(v % 8, v) for v in range(8, 30)], num_nodes=30), sides=sides)
    [negatives] = hard_negatives(graph, graph, np.array([[0, 9]]), count=500, seed=0)
    assert len(pair_set(negatives)) == 2 * (8 - 1 - 1)  # node 9 has eight partners, less its link and the true endpoint
    assert (sides[negatives].sum(axis=1) == 1).all()


def test_one_batch_cannot_hide_its_targets():
    with pytest.raises(CandorError, match="hides every edge"):
        Batching(hide_targets=True)


def test_a_small_graph_gets_fewer_hard_negatives_and_none_is_a_known_edge():
    split = PlantedDataModule(nodes=60, edges=150, communities=3, hard_negatives=500).split
    assert 50 < split.hard_negatives.shape[1] < 120
    known = pair_set(np.r_[split.train.edges, split.validation.positives])
    for edge, negatives in zip(split.test.positives, split.hard_negatives, strict=True):
        assert len(pair_set(negatives)) == len(negatives)
        assert not pair_set(negatives) & (known | pair_set([edge]))


def test_hearts_files_are_read_and_our_negatives_resemble_theirs(data_dir):
    split = PlanetoidDataModule(source="citeseer", data_dir=data_dir, split_dir=data_dir / "heart/citeseer").split
    assert [len(split.train.edges), len(split.validation.positives), len(split.test.positives)] == [3870, 227, 455]
    assert split.hard_negatives.shape == (455, 500, 2)
    known = split.train.plus(split.validation.positives)
    ours = hard_negatives(split.train, known, split.test.positives[:30], count=500, seed=0)
    # Their feature similarity is not the cosine of Planetoid's features, so only the structural choices compare.
    both = (negatives.reshape(-1, 2) for negatives in (ours, split.hard_negatives[:30]))
    mine, theirs = (pair_set(pairs[Neighbourhoods(split.train).resource_allocation(pairs) > 0]) for pairs in both)
    assert len(mine & theirs) >= 0.7 * len(mine | theirs) > 500


def test_a_split_that_leaks_is_refused(tmp_path):
    for name, pair in zip(["train_pos", "valid_pos", "valid_neg", "test_neg"], combinations(range(4), 2), strict=False):
        (tmp_path / f"{name}.txt").write_text("{}\t{}\n".format(*pair))
    (tmp_path / "test_pos.txt").write_text("1 0\n")
    with pytest.raises(CandorError, match="also in train_pos"):
        read_split(tmp_path, cycle_graph(5))
