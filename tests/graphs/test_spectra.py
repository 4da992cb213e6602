from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from candor.baselines.links.spectral import Ease, LowRank
from candor.contracts import FitContext
from candor.graphs import neighbourhoods, products
from candor.graphs.graph import Graph
from candor.graphs.splits import split_edges
from candor.ranking.heuristics import EaseFormula, LowRankFormula, heuristics_for
from candor.ranking.linear_stack import StackModel
from candor.ranking.retrieval import Query, best_of_all, most_popular
from candor.ranking.retrievers import GraphRetriever

ONE_TYPE = Graph.from_pairs(list(nx.powerlaw_cluster_graph(50, 3, 0.5, seed=0).edges), num_nodes=52)
BIPARTITE = Graph.from_pairs(
    list(nx.bipartite.random_graph(30, 20, 0.2, seed=0).edges), num_nodes=50, sides=np.arange(50) >= 30
)
GRAPHS = pytest.mark.parametrize("graph", [ONE_TYPE, BIPARTITE], ids=["one node type", "bipartite"])


def unlinked(graph):
    pairs = np.stack(np.triu_indices(graph.num_nodes, 1), axis=1)
    return pairs[graph.could_link(*pairs.T) & ~graph.has_edges(pairs)]


def by_ridge_regression(x, ridge):
    """Each column as the others predict it."""
    fit = Ridge(ridge, fit_intercept=False).fit
    return np.stack([fit(rest := np.delete(x, j, axis=1), x[:, j]).predict(rest) for j in range(x.shape[1])], axis=1)


def test_ease_is_a_ridge_regression_of_each_column_on_the_others():
    scores, pairs = by_ridge_regression(ONE_TYPE.adjacency.toarray(), 7), unlinked(ONE_TYPE)
    ours = EaseFormula(ridge=7, exact=True).values(ONE_TYPE, pairs)
    np.testing.assert_allclose(ours, (scores + scores.T)[*pairs.T], atol=1e-5)


@pytest.mark.parametrize("flipped", [False, True])
def test_one_inverse_gives_ease_over_either_side(flipped):
    x, pairs = BIPARTITE.adjacency.toarray()[:30, 30:], unlinked(BIPARTITE)
    graph = replace(BIPARTITE, sides=BIPARTITE.sides ^ flipped)
    expected = [by_ridge_regression(x, 5), by_ridge_regression(x.T, 5).T][:: -1 if flipped else 1]
    for over, scores in zip(("targets", "sources"), expected, strict=True):
        ours = EaseFormula(ridge=5, exact=True, over=over).values(graph, pairs[:, ::-1])
        np.testing.assert_allclose(ours, scores[pairs[:, 0], pairs[:, 1] - 30], atol=1e-5)


@GRAPHS
def test_the_truncated_form_is_exact_where_it_has_the_whole_spectrum(graph):
    exact, truncated = (EaseFormula(ridge=10, exact=on).values(graph, unlinked(graph)) for on in (True, False))
    np.testing.assert_allclose(truncated, exact, atol=1e-3)


def test_the_truncated_form_is_close_where_it_has_a_part():
    graph = Graph.from_pairs(list(nx.powerlaw_cluster_graph(300, 3, 0.5, seed=0).edges), num_nodes=300)
    assert np.corrcoef([EaseFormula(ridge=100, exact=on).values(graph, unlinked(graph)) for on in (0, 1)])[0, 1] > 0.99


@GRAPHS
@pytest.mark.parametrize("rank", [200, 8])
def test_the_deflated_form_is_exact_with_all_vectors_and_scores_a_block_as_its_pairs(graph, rank):
    pairs, formula = unlinked(graph), EaseFormula(ridge=10, exact=False, rank=rank)
    ours, exact = formula.values(graph, pairs), EaseFormula(ridge=10, exact=True).values(graph, pairs)
    assert np.corrcoef(ours, exact)[0, 1] > 0.97
    if rank == 200:
        np.testing.assert_allclose(ours, exact, atol=1e-4)
    for node in (3, 40):
        targets, scores = formula.against_all(graph)(np.array([node]))
        own = (pairs == node).any(axis=1)
        np.testing.assert_allclose(scores[0, np.searchsorted(targets, pairs[own].sum(1) - node)], ours[own], atol=1e-5)


def test_the_deflated_form_finds_the_top_of_ease_at_a_small_ridge():
    graph = Graph.from_pairs(list(nx.powerlaw_cluster_graph(600, 4, 0.5, seed=0).edges), num_nodes=600)
    forms = [EaseFormula(ridge=10, exact=True), EaseFormula(ridge=10, exact=False, rank=128)]
    exact, ours = (best_of_all(form, graph, Query(barred=graph, overall=200)) for form in forms)
    assert graph.with_edges(exact).has_edges(ours).mean() > 0.8


@GRAPHS
def test_low_rank_is_the_truncated_decomposition(graph):
    u, s, v = np.linalg.svd(graph.adjacency.toarray())
    kept = 5 if graph.sides is None else 10  # a bipartite graph has each singular value twice
    expected = (u[:, :kept] * s[:kept] @ v[:kept])[*unlinked(graph).T]
    np.testing.assert_allclose(LowRankFormula(rank=5).values(graph, unlinked(graph)), expected, atol=1e-4)


def test_resemblance_is_its_dense_formula(monkeypatch):
    monkeypatch.setattr(products, "_ENTRIES_AT_ONCE", 300)
    a, d, pairs = ONE_TYPE.adjacency.toarray(), ONE_TYPE.degrees, unlinked(ONE_TYPE)
    shared = a @ a
    jaccard = shared / (d[:, None] + d - shared + 1)
    dense = [shared @ a, jaccard**2 @ a, *((m[:, None] * a).max(axis=2) for m in (jaccard, shared / (d + 1)))]
    ours = neighbourhoods.Neighbourhoods(ONE_TYPE).resemblance(pairs)
    np.testing.assert_allclose(ours, np.stack([matrix[*pairs.T] for matrix in dense], axis=1), atol=1e-5)


@GRAPHS
def test_retrieval_finds_the_top_of_every_heuristic_overall_and_for_each_node(graph):
    pairs, useless = unlinked(graph), StackModel(weights=np.array([-1.0, 0, 0, 0]), bias=0)
    overall = GraphRetriever(useless).retrieve(graph, Query(barred=graph, overall=15, list_size=15))
    for_nodes = GraphRetriever(useless).retrieve(graph, Query(barred=graph, per_node=2, nodes=np.array([3, 40])))
    assert len(overall) < len(pairs) / 2
    for rule in heuristics_for(graph):
        for passed, among, count in [
            (overall, pairs, 15),
            *((for_nodes, pairs[(pairs == n).any(1)], 2) for n in (3, 40)),
        ]:
            ours = passed[graph.with_edges(among).has_edges(passed)]
            best = [np.sort(rule.values(graph, part))[-count:] for part in (ours, among)]
            np.testing.assert_allclose(*best, atol=1e-5, err_msg=str(rule))
        assert not graph.has_edges(best_of_all(rule, graph, Query(barred=graph, overall=50, per_node=3))).any()


@GRAPHS
def test_every_node_gets_pairs_however_isolated(graph):
    pairs = most_popular(graph, Query(barred=graph, overall=0, per_node=4))
    assert np.bincount(pairs.ravel(), minlength=graph.num_nodes).min() >= 4
    assert graph.could_link(*pairs.T).all()


def test_validation_chooses_the_setting():
    cliques = Graph.from_pairs(list(nx.caveman_graph(12, 8).edges), num_nodes=96)
    split, context = split_edges(cliques, validation_share=0.1, test_share=0.1, seed=0), FitContext()
    assert LowRank(rank=[1, 12, 90]).fit(split.train, split.validation, context).rank == context.notes["rank"] == 12
    assert Ease(ridge=[0.001, 20]).fit(split.train, split.validation, context).ridge == 20
    assert Ease(ridge=3, exact_up_to=10).formulas(split.train) == [EaseFormula(ridge=3, exact=False, rank=1024)]
