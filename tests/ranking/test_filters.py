"""Graph filters against their dense formulas, and the ranker that blends them."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.polynomial.chebyshev import chebinterpolate, chebval
from scipy.stats import rankdata, spearmanr

from candor import storage
from candor.baselines.links.spectral import GfCf
from candor.contracts import FitContext
from candor.datamodules.links.datamodule import GraphInMemory, PlantedDataModule
from candor.estimators import LinkPredictor
from candor.graphs import products, structure
from candor.graphs.filter_features import filter_features_of
from candor.graphs.graph import Graph
from candor.graphs.neighbourhoods import Neighbourhoods
from candor.lightning_modules.links.plus import eduq_plus
from candor.lightning_modules.links.ranking import Ranker
from candor.ranking import missing_links
from candor.ranking.feature_sets import FeatureSet
from candor.ranking.filters import ChebyshevFormula, GfCfFormula
from candor.ranking.heuristics import EaseFormula
from candor.ranking.recommender import Recommender
from candor.ranking.resuming import resumed
from candor.ranking.retrieval import Query, best_of_all
from candor.ranking.retrievers import FilterRetriever, retriever_for
from candor.ranking.rounds import ListedExamples, rounds_within_nodes
from candor.ranking.shrinkage import Shrinkage, places_of_links

USERS, ITEMS = 60, 40
RNG = np.random.default_rng(0)
TASTES = np.arange(USERS)[:, None] % 4 == np.arange(ITEMS) % 4
X = (RNG.random((USERS, ITEMS)) < np.where(TASTES, 0.6, 0.03)).astype(float)
ALL_PAIRS = np.argwhere(np.ones_like(X)) + np.array([0, USERS])
CATALOGUE = Graph.from_pairs(ALL_PAIRS[X.ravel() > 0], num_nodes=100, sides=np.arange(100) >= USERS)
PLAIN = Graph.from_pairs(list(nx.gnp_random_graph(30, 0.25, seed=0).edges), num_nodes=30)
DIRECTED = Graph.from_pairs(list(nx.gnp_random_graph(30, 0.2, 0, True).edges), num_nodes=30, directed=True)
FILTERS = [GfCfFormula(rank=4), ChebyshevFormula(rank=4, flatness=4, power=0.3)]


def dense_scores(formula, x):
    """As the papers write them."""
    d = x.sum(axis=0).clip(min=1)
    n = x / np.sqrt(np.outer(x.sum(axis=1).clip(min=1), d))
    values, vectors = np.linalg.eigh(n.T @ n)
    ideal = formula.weight * vectors[:, -formula.rank :] @ vectors[:, -formula.rank :].T
    if formula.name == "gf_cf":
        return x @ n.T @ n + x / d**0.5 @ ideal * d**0.5
    plateau = chebval(2 * values - 1, chebinterpolate(lambda t: (1 + np.sign(t) * t**4) / 2, 8))
    return x / d**0.3 @ (vectors * plateau @ vectors.T + ideal) * d**0.3


@pytest.mark.parametrize("formula", FILTERS, ids=lambda formula: formula.name)
@pytest.mark.parametrize("over", ["targets", "sources", "both"])
def test_a_filter_is_its_dense_formula_from_either_side(formula, over):
    formula = replace(formula, over=over)
    expected = (over != "sources") * dense_scores(formula, X) + (over != "targets") * dense_scores(formula, X.T).T
    rows = formula.against_all(CATALOGUE)
    np.testing.assert_allclose(formula.values(CATALOGUE, ALL_PAIRS[:, ::-1]), expected.ravel(), atol=1e-3)
    np.testing.assert_allclose(rows(np.arange(USERS)).scores, expected, atol=1e-3)
    np.testing.assert_allclose(rows(np.arange(USERS, 100)).scores, expected.T, atol=1e-3)


@pytest.mark.parametrize("formula", FILTERS, ids=lambda formula: formula.name)
@pytest.mark.parametrize("graph", [PLAIN, DIRECTED], ids=["plain", "directed"])
def test_a_filter_retrieves_the_best_pairs_of_a_graph_without_types(formula, graph):
    arcs = graph.arcs.toarray().astype(float)
    expected = dense_scores(formula, arcs) + dense_scores(formula, arcs.T).T
    pairs = np.argwhere((arcs == 0) & (~np.eye(30, dtype=bool) if graph.directed else ~np.tri(30, dtype=bool)))
    np.testing.assert_allclose(formula.values(graph, pairs), expected[*pairs.T], atol=1e-3)
    found = best_of_all(formula, graph, Query(barred=graph, overall=20))
    np.testing.assert_allclose(np.sort(expected[*found.T]), np.sort(expected[*pairs.T])[-20:], atol=1e-3)


def test_the_votes_of_neighbours_are_their_dense_sums(monkeypatch):
    monkeypatch.setattr(products, "_ENTRIES_AT_ONCE", 500)  # many blocks, and an empty one
    graph = CATALOGUE.variant(weights=RNG.uniform(0.5, 2, len(CATALOGUE.edges)).astype(np.float32))
    votes, a, d = filter_features_of(graph).votes(ALL_PAIRS), graph.adjacency.toarray(), graph.degrees
    shared = a / d**0.5 @ a
    cosine = shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal()))
    weighted = graph.weighted_adjacency.toarray()
    for column, expected in {1: shared / d @ a, 4: cosine**2 @ a, 7: a / d @ a / d @ a, 12: cosine @ weighted}.items():
        np.testing.assert_allclose(votes[:, 0, column], expected[*ALL_PAIRS.T], rtol=1e-4)
        np.testing.assert_allclose(votes[:, 1, column], expected.T[*ALL_PAIRS.T], rtol=1e-4)


def test_common_neighbours_are_counted_as_they_are_listed():
    pairs, around = np.argwhere(np.ones((30, 30))), Neighbourhoods(PLAIN)
    np.testing.assert_array_equal(around.count_common(pairs), around.common_neighbours(pairs).sum(axis=1))


def test_a_filter_is_tuned_for_the_kind_of_list():
    split, method = GraphInMemory(CATALOGUE, validation_share=0.2).split, GfCf(weight=[1.0], rank=[1, 4, 32])
    assert method.fit(split.train, split.validation, FitContext(per_node="source")).rank == 4  # one for each taste


def test_rounds_within_nodes_list_only_the_owners_pairs_and_never_see_their_links():
    def describe(seen, pairs):
        return np.column_stack([pairs, seen.has_edges(pairs)])

    retriever = FilterRetriever.suited_to(CATALOGUE, None)
    examples = rounds_within_nodes(retriever, CATALOGUE, describe, per_node="source", rounds=10, seed=0)
    pairs, is_listed = examples.features[:, :2], examples.lists >= 0
    assert not examples.features[:, 2].any()
    np.testing.assert_array_equal(CATALOGUE.has_edges(pairs), examples.labels)
    owners = np.unique(np.column_stack([examples.lists, pairs[:, 0]])[is_listed], axis=0)
    assert len(owners) == examples.lists.max() + 1  # each list has one source


def test_places_within_lists_are_scipys_ranks():
    scores, lists = RNG.integers(-5, 5, 200).astype(np.float32), RNG.integers(4, size=200)
    expected = [rankdata(-scores[lists == own])[(lists[:n] == own).sum()] - 1 for n, own in enumerate(lists)]
    np.testing.assert_array_equal(places_of_links(scores, lists, np.ones(200, dtype=bool)), expected)


def test_a_ranker_is_shrunk_to_the_best_feature_unless_it_knows_more():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(20_000, 3)).astype(np.float32)
    truth, lists = features[:, 1] + 0.8 * features[:, 2], np.arange(20_000) // 100
    labels = truth + rng.normal(size=20_000) / 2 > 2
    examples = ListedExamples(features=features, labels=labels, offsets=np.zeros(20_000), lists=lists, size=20)
    poor, good = Shrinkage.fit(examples, features[:, 0]), Shrinkage.fit(examples, truth)
    assert poor.column == good.column == 1
    assert poor.share > 0.5 > good.share
    assert np.corrcoef(poor(features, features[:, 0]), features[:, 1])[0, 1] > 0.9


def test_the_default_learns_tastes_for_each_user_and_its_saved_model_repeats_them(tmp_path):
    method = replace(eduq_plus(), ranker=Ranker(alone_from=1, rounds=3), trainer={"max_epochs": 5})
    storage.save(method.fit(CATALOGUE, None, FitContext(per_node="source")), tmp_path / "model")
    scorer = storage.load(tmp_path / "model")
    assert scorer.feature_set == FeatureSet(walks=False, heuristics=False, filters=True)
    stages = Recommender(graph=CATALOGUE, scorer=scorer, retriever=retriever_for(CATALOGUE, scorer, all_pairs=False))
    best = np.array([stages.rank(1, np.array([user])).pairs[0] for user in range(20)])
    assert TASTES[best[:, 0], best[:, 1] - USERS].mean() > 0.9


def test_a_graph_that_is_too_large_to_invert_still_has_ease_as_a_feature_and_a_search(monkeypatch):
    monkeypatch.setattr(structure, "_MOST_TO_INVERT", 0)
    graph = Graph.from_pairs(CATALOGUE.edges, num_nodes=CATALOGUE.edges.max() + 1, sides=CATALOGUE.sides)
    method = replace(eduq_plus(), ranker=Ranker(alone_from=1, rounds=1), trainer={"max_epochs": 1})
    scorer, pairs = method.fit(graph, None, FitContext(per_node="source")), ALL_PAIRS[X.ravel() == 0]
    exact = EaseFormula(ridge=10, exact=True).values(graph, pairs)
    features = scorer.feature_set.table(graph, pairs, None, exact=scorer.exact)
    assert not scorer.exact
    assert max(spearmanr(column, exact).statistic for column in features.T[:5]) > 0.999
    assert [formula.name for formula in retriever_for(graph, scorer, all_pairs=True).others] == ["ease"]


def test_the_network_is_left_out_only_where_it_has_no_features_to_learn_from():
    sizes = {"nodes": 2000, "edges": 8000}
    featureless, featured = (PlantedDataModule(**sizes, features=features).graph for features in (0, 20))
    assert Ranker().works_alone(featureless)
    assert not Ranker().works_alone(featured)
    assert not Ranker(alone_from=None).works_alone(featureless)


def test_a_long_step_is_not_repeated_unless_its_file_is_damaged(tmp_path):
    context, made = FitContext(checkpoints=tmp_path, checkpoint_seconds=0), []

    def step():
        made.append(1)
        return {"rows": np.arange(3), "size": 20}

    for _ in range(2):
        np.testing.assert_equal(resumed(context, "step", step), {"rows": np.arange(3), "size": 20})
    assert len(made) == 1
    next(tmp_path.iterdir()).write_bytes(b"PK\x03\x04")
    resumed(context, "step", step)
    resumed(context.within("refit"), "step", step)
    assert len(made) == 3


def test_a_sample_of_a_catalogues_lists_promises_what_all_of_them_do(monkeypatch):
    rng = np.random.default_rng(0)
    links = np.argwhere(rng.random((1500, ITEMS)) < np.where(np.resize(TASTES, (1500, ITEMS)), 0.6, 0.03))
    graph = pd.DataFrame(np.char.add(["user ", "item "], links.astype(str)), columns=["user", "item"])

    def promised():
        predictor = LinkPredictor(GfCfFormula(rank=4), per_node="source", size=3, pool=1000)
        return predictor.fit(graph).shortlist().probability.sum()

    by_all = promised()
    monkeypatch.setattr(missing_links, "_ENOUGH_LISTS", 600)
    assert by_all != promised() == pytest.approx(by_all, rel=0.08)
