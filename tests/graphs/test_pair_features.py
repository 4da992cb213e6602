import numpy as np

from candor.datamodules.links.datamodule import PlantedDataModule
from candor.graphs.content import content_of
from candor.graphs.graph import Graph
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.graphs.pair_features import PAIR_WIDTH, PairFeatures


def test_roles_on_a_star_beside_a_lone_node():
    features = PairFeatures(Neighbourhoods(Graph.from_pairs([(0, 1), (0, 2), (0, 3)], num_nodes=5)))
    hub, leaf = np.log(4), np.log(2)
    expected = [[0, hub, leaf, hub, leaf, 0, 1, 0], [0, leaf, hub, leaf, hub, 1, 0, 1], [1, 0, 0, 0, 0, 0, 0, 0]]
    np.testing.assert_allclose(features.roles[[0, 1, 4]], expected, rtol=1e-6)
    np.testing.assert_array_equal(*features.of(np.array([[0, 4], [4, 0]])))
    assert features.of(np.array([[1, 2]])).shape == (1, PAIR_WIDTH)


def test_similarity_and_coherence_match_dense_smoothing():
    graph = PlantedDataModule(nodes=120, edges=400, communities=5).graph
    features, content = PairFeatures(Neighbourhoods(graph)), content_of(graph)
    steps = graph.adjacency.toarray() + np.eye(120)
    smoothing = steps / np.sqrt(np.outer(steps.sum(axis=1), steps.sum(axis=1)))
    smoothed = [np.linalg.matrix_power(smoothing, power) @ content.topics for power in (0, 1, 3, 8)]
    lengths = [np.linalg.norm(z, axis=1) for z in smoothed]
    plain, one, three, eight = (z / length[:, None] for z, length in zip(smoothed, lengths, strict=True))
    exact = content.tfidf.toarray()
    compared = [
        (exact, exact),
        (plain, plain),
        (one, one),
        (three, three),
        (eight, eight),
        (plain, three),
        (three, plain),
    ]
    pairs = np.random.default_rng(0).integers(120, size=(1100, 2))
    expected = np.stack([(left @ right.T)[*pairs.T] for left, right in compared], axis=1)
    np.testing.assert_allclose(features.similarity(pairs), expected, atol=1e-5)
    np.testing.assert_allclose(features.coherence.T, [*lengths[1:], np.diag(plain @ three.T)], atol=1e-5)


def test_shared_words_are_products_of_smoothed_rows():
    graph = PlantedDataModule(nodes=40, edges=90, communities=4, features=30).graph
    features, (u, v) = PairFeatures(Neighbourhoods(graph)), np.triu_indices(40, 1)
    x = content_of(graph).tfidf.toarray()
    s = features.neighbourhoods.normalised @ x
    both, across = s @ s.T, x @ s.T
    cosine = both / np.sqrt(np.outer(both.diagonal(), both.diagonal()))
    dense = [both, cosine, np.minimum(across, across.T), np.maximum(across, across.T)]
    np.testing.assert_allclose(features.shared_words(np.c_[u, v]).T, [matrix[u, v] for matrix in dense], atol=1e-5)
