"""Graphs whose pairs are ordered."""

import networkx as nx
import numpy as np
import pytest

from candor.baselines.links.heuristics import Heuristic, LinkBack
from candor.contracts import FitContext
from candor.datamodules.links.datamodule import DirLinkBenchDataModule, GraphInMemory, PlantedDataModule
from candor.errors import CandorError
from candor.estimators import LinkPredictor
from candor.evaluation.links import right_way_round
from candor.graphs.evidence import other_evidence
from candor.graphs.graph import Graph
from candor.graphs.non_edges import count_non_edges, distinct_non_edges
from candor.ranking.heuristics import heuristics_for
from candor.ranking.retrieval import Query, best_of_all
from support import predict, rows_of, run, settings

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

RANDOM = nx.gnp_random_graph(30, 0.15, seed=0, directed=True)
GRAPH = Graph.from_pairs(list(RANDOM.edges), num_nodes=30, directed=True)
ALL_PAIRS = np.array([(u, v) for u in range(30) for v in range(30) if u != v])
CITES = PlantedDataModule(nodes=120, edges=700, communities=4, features=0).graph.edges[:, ::-1]  # only older nodes


@pytest.fixture(scope="module")
def citations(tmp_path_factory):
    path = tmp_path_factory.mktemp("citations") / "cites.csv"
    path.write_text("source,target\n" + "".join(f"p{u},p{v}\n" for u, v in CITES))
    return ["dataset=edges", f"dataset.path={path}", "dataset.directed=true", "shortlist.best_rule=false"]


def test_edges_and_non_edges_are_those_of_networkx():
    assert GRAPH.has_edges(ALL_PAIRS).tolist() == [RANDOM.has_edge(*pair) for pair in ALL_PAIRS]
    others = distinct_non_edges(GRAPH, count_non_edges(GRAPH), np.random.default_rng(0))
    assert sorted(map(tuple, others.tolist())) == sorted(nx.non_edges(RANDOM))


def test_a_split_hides_one_direction_and_may_keep_the_other():
    split = GraphInMemory(GRAPH, test_share=0.4).split
    assert not split.train.has_edges(split.test.positives).any()
    assert split.train.has_edges(split.test.positives[:, ::-1]).any()
    assert not GRAPH.has_edges(split.test.negatives).any()


def test_the_heuristics_follow_the_arrows():
    arcs, (u, v) = nx.to_numpy_array(RANDOM), ALL_PAIRS.T
    np.testing.assert_allclose(Heuristic(score="common_neighbours").values(GRAPH, ALL_PAIRS), (arcs @ arcs)[u, v])
    np.testing.assert_allclose(
        Heuristic(score="degree_product").values(GRAPH, ALL_PAIRS), arcs.sum(axis=1)[u] * arcs.sum(axis=0)[v]
    )
    np.testing.assert_allclose(LinkBack().values(GRAPH, ALL_PAIRS), arcs[v, u])


@pytest.mark.parametrize("rule", heuristics_for(GRAPH), ids=lambda rule: rule.name)
def test_retrieval_finds_the_best_ordered_pairs(rule):
    kept = best_of_all(rule, GRAPH, Query(barred=GRAPH, overall=20))
    every = np.sort(rule.values(GRAPH, ALL_PAIRS[~GRAPH.has_edges(ALL_PAIRS)]))
    np.testing.assert_allclose(np.sort(rule.values(GRAPH, kept))[-20:], every[-20:], rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("method", ["eduq_plus", "vanilla", "eduq_v1", "eduq_v2", "eduq_v3", "heuristic_stack"])
def test_a_method_learns_which_way_links_go(citations, method):
    quick = {
        "eduq_plus": ["trainer.max_epochs=3", "method.ranker.trees=5"],
        "eduq_v3": ["method.pretraining.epochs=2"],
        "heuristic_stack": ["method.trees=20", "method.rounds=3"],
    }
    job = settings(*citations, f"method={method}", "trainer.max_epochs=50", *quick.get(method, []))
    split = job.build("dataset").split
    model, links = job.build("method").fit(split.train, split.validation, FitContext()), split.test.positives
    forward, backward = (model.predict(split.train, pairs).logit for pairs in (links, links[:, ::-1].copy()))
    assert right_way_round(forward, backward) > 0.65


def test_lists_and_answers_keep_the_order(citations, tmp_path):
    record = run(tmp_path / "run", *citations, "method=ease", "shortlist.per_node=target", "shortlist.size=2")
    assert record.metrics["test/right_way_round"] > 0.5
    rows = rows_of((folder := record.folder) / "links.csv")
    assert sorted(row["target"] for row in rows) == sorted(f"p{n}" for n in range(120) for _ in range(2))
    (u, v), asked = CITES[0], tmp_path / "asked.csv"
    asked.write_text(f"source,target\np{u},p{v}\np{v},p{u}\n")
    there, back = predict(folder, asked, tmp_path / "out.csv")
    assert (there["already_linked"], back["already_linked"]) == ("True", "False")
    asked.write_text("target\np3\n")
    best = predict(folder, asked, tmp_path / "out.csv", top=2)
    assert [row["source"] for row in best] == [row["source"] for row in rows if row["node"] == "p3"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["method=ncn"], r"cannot tell \(u, v\) from \(v, u\)"),
        (["method=link_back", "dataset.directed=false"], "Set dataset.directed=true"),
        (["dataset.hard_negatives=5"], "needs an undirected graph without timestamps"),
    ],
)
def test_what_cannot_be_done_is_said(citations, tmp_path, overrides, message):
    with pytest.raises(CandorError, match=message):
        run(tmp_path, *citations, *overrides)


def test_a_digraph_is_undirected_by_default_and_gets_a_notice():
    plain = LinkPredictor(Heuristic(score="common_neighbours"), size=5).fit(RANDOM)
    assert "directed=True keeps them" in plain.statement_
    assert len(plain.graph_.edges) == RANDOM.to_undirected().number_of_edges()
    links = LinkPredictor(LinkBack(), size=20).fit(RANDOM, directed=True).shortlist()
    assert all(RANDOM.has_edge(v, u) and not RANDOM.has_edge(u, v) for u, v in links[["source", "target"]].values)


def test_dirlinkbench_has_its_published_sizes(data_dir):
    for source, nodes, edges in (("cora_ml", 2810, 8229), ("citeseer", 2110, 3705)):
        data = DirLinkBenchDataModule(source=source, data_dir=data_dir, seed=3)
        assert (data.graph.num_nodes, len(data.graph.edges)) == (nodes, edges)
        assert len(data.split.test.positives) == pytest.approx(0.15 * edges, abs=1)
        assert not data.split.train.has_edges(data.split.test.pairs).any()


def test_no_path_in_the_evidence_goes_over_the_pairs_own_edge():
    graph = Graph.from_pairs([(0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6)], num_nodes=7, directed=True)
    square, line = other_evidence(graph, np.array([[1, 0], [5, 4]]))
    assert (square, line) == ("through 2 > 3", "nothing close by; they have 2 and 1 links")
