import pickle
import shutil
import tracemalloc
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from candor.datamodules.links.batches import TrainingBatches
from candor.datamodules.links.datamodule import (
    LesMiserablesDataModule,
    PlanetoidDataModule,
    PlantedDataModule,
)
from candor.errors import CandorError
from candor.graphs.graph import Graph
from candor.graphs.non_edges import distinct_non_edges, random_non_edges
from candor.graphs.sparse_matrix import SparseMatrix, gather
from candor.graphs.splits import split_edges
from candor.graphs.tensors import GraphTensors
from candor.readers.links.planetoid import read_planetoid
from support import cycle, cycle_graph, pair_set

RING = cycle(20)


@pytest.mark.parametrize(
    "listing",
    [np.r_[RING, RING[:, ::-1]], np.r_[RING, RING], RING[:, ::-1], RING[::-1], np.r_[RING, [[3, 3]]]],
)
def test_a_split_depends_on_neither_order_direction_nor_repeats(listing):
    graph = Graph.from_pairs(listing, num_nodes=20)
    assert len(graph.edges) == 20
    split, plain = (split_edges(g, validation_share=0.1, test_share=0.2, seed=0) for g in (graph, cycle_graph(20)))
    np.testing.assert_array_equal(split.test.pairs, plain.test.pairs)
    seen = GraphTensors.of(split.train).edge_index.T
    assert not pair_set(seen) & pair_set(np.r_[split.test.positives, split.validation.positives])


@given(st.integers(8, 30), st.integers(0, 1000))
def test_splits_partition_the_edges_and_negatives_are_clean(nodes, seed):
    extra = np.random.default_rng(seed).integers(nodes, size=(nodes, 2))
    graph = Graph.from_pairs(np.r_[cycle(nodes), extra], num_nodes=nodes)
    split = split_edges(graph, validation_share=0.15, test_share=0.25, seed=seed)
    edges = np.r_[split.train.edges, split.validation.positives, split.test.positives]
    assert len(edges) == len(graph.edges)
    assert pair_set(edges) == pair_set(graph.edges)
    negatives = np.r_[split.validation.negatives, split.test.negatives]
    assert len(pair_set(negatives)) == len(edges) - len(split.train.edges) == len(negatives)
    assert not pair_set(negatives) & pair_set(edges)
    assert (negatives[:, 0] != negatives[:, 1]).all()


def test_too_few_non_edges_is_an_error():
    graph = Graph.from_pairs(list(combinations(range(5), 2))[1:], num_nodes=5)
    assert distinct_non_edges(graph, 1, np.random.default_rng(0)).tolist() == [[0, 1]]
    with pytest.raises(CandorError, match="too few non-edges"):
        distinct_non_edges(graph, 10, np.random.default_rng(0))


def test_negatives_are_uniform():
    _, counts = np.unique(
        random_non_edges(cycle_graph(7), 14_000, np.random.default_rng(0)), axis=0, return_counts=True
    )
    assert len(counts) == 14
    assert stats.chisquare(counts).pvalue > 0.01


def test_training_negatives_do_not_avoid_held_out_edges():
    split = split_edges(cycle_graph(10), validation_share=0.1, test_share=0.2, seed=0)
    torch.manual_seed(0)
    batches = [batch for _ in range(60) for batch in TrainingBatches(GraphTensors.of(split.train))]
    drawn = pair_set(torch.cat([batch.pairs[batch.labels == 0] for batch in batches]))
    assert drawn == pair_set(list(combinations(range(10), 2))) - pair_set(split.train.edges)


def test_a_large_cycle_allocates_nothing_quadratic():
    tracemalloc.start()
    split = split_edges(cycle_graph(100_000), validation_share=0.05, test_share=0.1, seed=0)
    [batch] = TrainingBatches(GraphTensors.of(split.train))
    assert batch.graph.mean_adjacency.shape == (100_000, 100_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize(("name", "folder"), [("cora", "Cora"), ("citeseer", "CiteSeer"), ("pubmed", "PubMed")])
def test_planetoid_agrees_with_torch_geometric(data_dir, tmp_path, name, folder):
    from torch_geometric.io import read_planetoid_data

    expected = read_planetoid_data(str(shutil.copytree(data_dir / folder / "raw", tmp_path / "raw")), name)
    graph = PlanetoidDataModule(source=name, data_dir=data_dir).graph
    np.testing.assert_array_equal(graph.features.toarray(), expected.x)
    assert pair_set(graph.edges) == pair_set(expected.edge_index.T)


def test_a_pickle_outside_the_allow_list_is_not_loaded(tmp_path):
    (path := tmp_path / "ind.cora.allx").write_bytes(pickle.dumps(range(3)))
    with pytest.raises(CandorError, match=r"builtins\.range, which is not allowed"):
        read_planetoid(path, path, path, path)


def test_embedded_graphs():
    lesmis = LesMiserablesDataModule().graph
    assert (lesmis.num_nodes, len(lesmis.edges)) == (77, 254)
    assert lesmis.node_ids[lesmis.degrees.argmax()] == "Valjean"
    planted = PlantedDataModule(seed=1)
    assert len(planted.graph.edges) == 8000
    u, v = (planted.graph.edges // 50).T
    assert 0.85 < (u == v).mean() < 0.92
    assert (
        planted.fingerprint()
        == PlantedDataModule(seed=2).fingerprint()
        != PlantedDataModule(graph_seed=1).fingerprint()
    )


def test_sparse_products_and_gathers_match_dense_ones_with_gradients():
    matrix = sparse.random_array((7, 5), density=0.3, format="csr", rng=0)
    dense = torch.randn(5, 3, dtype=torch.float64, requires_grad=True)
    ours = SparseMatrix.from_scipy(matrix, torch.device("cpu"))
    torch.testing.assert_close(ours @ dense, torch.tensor(matrix.toarray()) @ dense, atol=1e-6, rtol=0)
    index = torch.tensor([4, 0, 4, 2])
    torch.testing.assert_close(gather(dense, index), dense[index])
    assert torch.autograd.gradcheck(lambda rows: gather(ours @ rows, index), dense)


def test_the_gradient_of_a_tall_product_matches_the_dense_one():
    matrix = sparse.random_array((2500, 6), density=0.3, format="csr", dtype=np.float32, rng=0)
    dense, above = torch.randn(6, 3, dtype=torch.float64, requires_grad=True), torch.randn(2500, 3).double()
    ours = SparseMatrix.from_scipy(matrix, torch.device("cpu"))
    (ours @ dense).backward(above)
    assert ours.pattern.bands == 3
    torch.testing.assert_close(dense.grad, torch.tensor(matrix.toarray().T).double() @ above)
