from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from candor.baselines.links.heuristics import Heuristic
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.graphs import neighbourhoods, products
from candor.graphs.graph import Graph
from candor.ranking.linear_stack import StackModel, stack_features

GRAPH = PlantedDataModule(nodes=150, edges=300, communities=5, features=20).graph
PAIRS = np.array(list(combinations(range(150), 2)))


@pytest.mark.parametrize(
    ("score", "theirs"),
    [
        ("common_neighbours", lambda g, pairs: [(u, v, len(nx.common_neighbors(g, u, v))) for u, v in pairs]),
        ("adamic_adar", nx.adamic_adar_index),
        ("resource_allocation", nx.resource_allocation_index),
    ],
)
def test_heuristics_agree_with_networkx(score, theirs, monkeypatch):
    monkeypatch.setattr(products, "_ENTRIES_AT_ONCE", 5000)  # several blocks
    expected = [value for *_, value in theirs(nx.from_scipy_sparse_array(GRAPH.adjacency), PAIRS.tolist())]
    np.testing.assert_allclose(Heuristic(score=score).values(GRAPH, PAIRS), expected)


def test_the_stacks_features_are_their_dense_formulas():
    a, x = GRAPH.adjacency.toarray(), GRAPH.features.toarray()
    d = a.sum(axis=1)
    step = (a + np.eye(150)) / np.sqrt(np.outer(d + 1, d + 1))
    x = x * (1 + np.log(151 / (1 + (x > 0).sum(axis=0))))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    walks = [np.sqrt(np.linalg.matrix_power(step, n)) for n in (2, 4)]
    dense = [np.log(np.outer(d + 1, d + 1)), np.sqrt(a / np.maximum(d, 1) @ a), *walks, x @ x.T, step @ x @ x.T @ step]
    np.testing.assert_allclose(stack_features(GRAPH, PAIRS), np.stack([m[*PAIRS.T] for m in dense], axis=1), atol=1e-5)


def test_scoring_all_pairs_in_blocks_matches_scoring_them_one_by_one():
    model = StackModel(weights=np.array([0.3, -1, 2, 3, 4, 5]), bias=-2)
    scores = np.vstack([model.against_all(GRAPH)(nodes) for nodes in np.split(np.arange(150), [128])])
    np.testing.assert_allclose(scores[*PAIRS.T], model.predict(GRAPH, PAIRS).logit, atol=1e-4)


def test_a_hub_does_not_make_the_walks_dense():
    star = Graph.from_pairs([(0, leaf) for leaf in range(1, 10_001)], num_nodes=10_001)
    around = neighbourhoods.Neighbourhoods(star)
    assert around.two_steps.nnz <= 10_001
    assert around.resource_allocation(np.array([[1, 2], [0, 1]])).tolist() == [1 / 10_000, 0]


def test_the_heuristics_for_two_sides_agree_with_their_dense_formulas(monkeypatch):
    monkeypatch.setattr(products, "_ENTRIES_AT_ONCE", 100)
    graph = Graph.from_pairs(list(nx.barabasi_albert_graph(40, 2, seed=0).edges), num_nodes=42)
    pairs, adjacency = np.stack(np.triu_indices(42, 1), axis=1), graph.adjacency.toarray()
    step = adjacency / np.sqrt(graph.degrees.clip(min=1))
    dense = {"three_step_paths": step @ step @ adjacency, "degree_product": np.outer(graph.degrees, graph.degrees)}
    for score, expected in dense.items():
        np.testing.assert_allclose(Heuristic(score=score).values(graph, pairs), expected[*pairs.T], rtol=1e-5)
