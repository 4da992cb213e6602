from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit
from sklearn.tree import DecisionTreeRegressor

from candor import storage
from candor.contracts import FitContext
from candor.datamodules.links.datamodule import PlantedDataModule
from candor.estimators import LinkPredictor
from candor.evaluation.uncertainty import combine_passes
from candor.ranking.boosting import Trees, boosted
from candor.ranking.linear_stack import fit_linear_stack
from candor.ranking.rounds import QuickRetriever, hidden_rounds
from candor.runner.task import task_of
from support import SMALL_GRAPH, pair_set, run, settings

GRAPH = PlantedDataModule(nodes=150, edges=500, communities=6, features=0).graph


def test_a_job_records_the_top_of_all_unlinked_pairs(tmp_path):
    job = [*SMALL_GRAPH, "method=vanilla", "trainer.max_epochs=10"]
    record, split = run(tmp_path, *job), settings(*job).build("dataset").split
    pairs = np.stack(np.triu_indices(200, 1), axis=1)
    pairs = pairs[~split.train.has_edges(pairs)]
    pairs = pairs[np.argsort(-storage.load(tmp_path).predict(pairs).logit)]
    validation, test = (
        split.train.with_edges(part.positives).has_edges(pairs) for part in (split.validation, split.test)
    )
    for part, is_hidden in {"val": validation, "test": test[~validation]}.items():
        for size in (100, 1000):
            assert record.metrics[f"{part}/precision_at_{size}"] == pytest.approx(is_hidden[:size].mean())
            assert record.metrics[f"{part}/recall_at_{size}"] == pytest.approx(is_hidden[:size].sum() / is_hidden.sum())
    assert record.metrics["test/recall_at_1000"] > 0


@dataclass
class Arbitrary:
    def fit(self, graph, validation, context):
        return self

    def predict(self, graph, pairs):
        return combine_passes(np.sin(pairs.prod(axis=1))[None])


@pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")
def test_a_heuristic_that_wins_makes_the_list_and_the_statement_says_so():
    graph = nx.Graph(GRAPH.edges.tolist())
    by_rival, own = (LinkPredictor(Arbitrary(), size=50, best_rule=allowed).fit(graph) for allowed in (True, False))
    assert "The list is that of a heuristic" in by_rival.statement_
    assert "Do not act on its results" not in by_rival.statement_
    assert "the heuristic did better" in own.statement_
    assert by_rival.shortlist().shared_neighbours.mean() > 2 > own.shortlist().shared_neighbours.mean()
    links = by_rival.shortlist()
    np.testing.assert_allclose(by_rival.predict_proba(links[["source", "target"]]), links.probability)


def test_a_refit_sees_all_known_edges_but_no_test_edge_and_only_ranks_the_list():
    @dataclass
    class Refitting(Arbitrary):
        def refit(self, model, graph, context):
            saw.append(graph)
            return fit_linear_stack(graph, seed=0)

    saw, task = [], task_of(settings(*SMALL_GRAPH, "method=ease", "shortlist.size=50"))
    outcomes = [replace(task, method=method).run(0, FitContext()) for method in (Arbitrary(), Refitting())]
    [graph], split = saw, task.datamodule.split
    assert pair_set(graph.edges) == pair_set(split.train.edges) | pair_set(split.validation.positives)
    assert outcomes[0].metrics == outcomes[1].metrics
    np.testing.assert_array_equal(*(result.predictions["shortlist_probability"] for result in outcomes))
    assert outcomes[1].predictions["shortlist_found"].sum() > outcomes[0].predictions["shortlist_found"].sum()


def test_the_offsets_undo_the_choice_of_examples():
    """A pair's offset is the log of the links per non-link that would be drawn if it were like any other."""
    examples = hidden_rounds(
        QuickRetriever(fit_linear_stack(GRAPH, seed=0)), GRAPH, lambda seen, pairs: pairs, rounds=10, seed=0
    )
    assert np.exp(examples.offsets[~examples.labels]).sum() == pytest.approx(examples.labels.sum(), rel=0.03)
    np.testing.assert_array_equal(GRAPH.has_edges(examples.features), examples.labels)
    assert len(np.unique(examples.features[examples.labels], axis=0)) == len(GRAPH.edges)


def test_no_round_sees_the_edges_that_it_asks_for():
    def are_seen(seen, pairs):
        return seen.has_edges(pairs)

    assert not hidden_rounds(
        QuickRetriever(fit_linear_stack(GRAPH, seed=0)), GRAPH, are_seen, rounds=3, seed=0
    ).features.any()


def test_stored_trees_predict_as_scikit_learns_do():
    rows = np.random.default_rng(0).normal(size=(700, 3)).astype(np.float32)
    trees = [DecisionTreeRegressor(max_depth=depth).fit(rows, rows.prod(axis=1)) for depth in (1, 4, 3)]
    stored = Trees.of([tree.tree_ for tree in trees], np.concatenate([tree.tree_.value.ravel() for tree in trees]))
    np.testing.assert_allclose(stored(rows), sum(tree.predict(rows) for tree in trees))


def test_boosting_learns_the_log_odds_beside_an_offset():
    rng = np.random.default_rng(0)
    rows, offsets = rng.integers(2, size=(20_000, 1)).astype(np.float32), rng.choice([-2, 1], size=20_000)
    labels = rng.random(20_000) < expit(3 * rows[:, 0] - 1 + offsets)
    trees = boosted(rows, labels, offsets.astype(float), count=40, seed=0)
    np.testing.assert_allclose(trees(np.array([[0.0], [1.0]])), [-1, 2], atol=0.1)
