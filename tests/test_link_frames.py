"""Arrays and pandas objects give the graph that they describe, or are refused."""

import networkx as nx
import numpy as np
import pandas
import pytest
import torch

from candor.baselines.links.heuristics import Heuristic
from candor.errors import CandorError
from candor.estimators import LinkPredictor
from candor.graphs.graph import Graph

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

GRAPH = nx.connected_watts_strogatz_graph(40, 6, 0.3, seed=0)
SIZES = pandas.DataFrame({"size": np.arange(40.0)})
SHUFFLED = SIZES.sample(frac=1, random_state=0)


def fit(graph=GRAPH, features=None, **options):
    return LinkPredictor(Heuristic(score="adamic_adar"), size=10).fit(graph, features, **options)


@pytest.mark.parametrize(
    "pairs",
    [torch.tensor([[0, 1, 2, 3, 4], [1, 2, 3, 4, 5]]), np.array([[0, 1, 5], [1, 2, 5], [2, 3, 4], [3, 4, 5]])],
    ids=["edge_index", "weighted"],
)
def test_pairs_of_another_shape_are_refused_and_the_remedy_works(pairs):
    with pytest.raises(CandorError, match=r"shape \(m, 2\).*Transpose.*first two columns"):
        Graph.from_pairs(pairs, num_nodes=6)
    edges = Graph.from_pairs(pairs.T if len(pairs) == 2 else pairs[:, :2], num_nodes=6).edges
    assert edges[:4].tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]


def test_fractions_are_no_node_numbers():
    with pytest.raises(CandorError, match="whole node numbers"):
        Graph.from_pairs([(0, 1.5)], num_nodes=3)
    assert Graph.from_pairs([(0, 2.0)], num_nodes=3).edges.tolist() == [[0, 2]]


def test_from_pairs_matches_features_and_sides_by_their_index():
    graph = Graph.from_pairs([(0, 39)], num_nodes=40, features=SHUFFLED, sides=SHUFFLED["size"] >= 20)
    assert graph.features.toarray().ravel().tolist() == list(range(40))
    assert graph.sides.tolist() == [False] * 20 + [True] * 20
    ids, named = [f"n{n}" for n in range(40)], SHUFFLED.rename("n{}".format)
    for features in (named, SIZES):
        graph = Graph.from_pairs([(0, 1)], num_nodes=40, features=features, node_ids=ids)
        assert graph.features.toarray().ravel().tolist() == list(range(40))
    with pytest.raises(CandorError, match="index of the features"):
        Graph.from_pairs([(0, 1)], num_nodes=40, features=named.rename(str.upper), node_ids=ids)


def test_features_whose_ids_are_in_a_column_are_not_matched_by_row_number():
    table = SHUFFLED.rename_axis("node").reset_index()
    with pytest.raises(CandorError, match=r"set_index\('node'\)"):
        fit(features=table)
    predictor = fit(features=table.set_index("node"))
    assert (np.diff(predictor.graph_.features.toarray()[:, 0]) > 0).all()
    new = pandas.DataFrame({"node": [77], "size": [3.0]})
    with pytest.raises(CandorError, match=r"set_index\('node'\)"):
        predictor.add(nodes=new)
    assert predictor.add(nodes=new.set_index("node")).nodes_[40:] == [77]


def test_a_frame_of_pairs_goes_by_its_column_names_and_keeps_its_index():
    predictor = fit(nx.DiGraph(list(GRAPH.edges)), directed=True)
    pairs = pandas.DataFrame(list(GRAPH.edges)[:2], columns=["source", "target"], index=[7, 3])[["target", "source"]]
    assert predictor.predict_proba(pairs).tolist() == [1, 1]
    assert predictor.explain(pairs)["source"].to_dict() == pairs["source"].to_dict()


def test_nodes_may_be_tensors():
    predictor = fit()
    assert predictor.top_links(torch.tensor([0, 1]), top=2).equals(predictor.top_links([0, 1], top=2))
    assert predictor.explain([(torch.tensor(0), torch.tensor(25))]).equals(predictor.explain([(0, 25)]))
