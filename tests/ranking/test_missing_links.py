from dataclasses import dataclass, replace
from itertools import combinations

import networkx
import numpy as np
import pytest
from scipy.special import expit

from candor.baselines.links.heuristics import Heuristic
from candor.baselines.links.stack import HeuristicStack
from candor.contracts import FitContext
from candor.datamodules.links.datamodule import GraphInMemory, PlantedDataModule
from candor.datamodules.links.edges import EdgesDataModule
from candor.errors import CandorError
from candor.graphs import products
from candor.graphs.graph import LabelledPairs
from candor.lightning_modules.links.method import DeepLinks
from candor.models.shortlist import ShortlistOptions
from candor.ranking.linear_stack import StackModel
from candor.ranking.retrieval import Query, best_nearby, best_of_all
from candor.reporting.statements import shortlist_summary
from candor.runner.task import task_of
from support import SMALL_GRAPH, pair_set, rows_of, run, settings

STACK = StackModel(weights=np.array([0.3, 1, 2, 3, 4, 5]), bias=-2)
GRAPH = PlantedDataModule(nodes=300, edges=1200, communities=15).graph
UNLINKED = np.array(list(combinations(range(300), 2)))
UNLINKED = UNLINKED[~GRAPH.has_edges(UNLINKED)]
BEST_FIRST = UNLINKED[np.argsort(-STACK.predict(GRAPH, UNLINKED).logit)]


def recommended(excluded=None, retriever=None, **options):
    """The recommender, and what is said of its list."""
    data, context = GraphInMemory(GRAPH), FitContext()
    data.excluded, task = excluded, ShortlistOptions(**options).task(None, data)
    recommender = task.recommender(STACK, retriever or task.retriever(STACK, GRAPH, context), context)
    return recommender, " ".join(shortlist_summary(context.notes["shortlist"]).lines)


def shortlist(**options):
    return recommended(**options)[0].shortlist()


@dataclass(frozen=True)
class EvenNodes:
    def retrieve(self, graph, query):
        pairs = UNLINKED[(UNLINKED % 2 == 0).all(axis=1)]
        return pairs[~query.barred.has_edges(pairs)]


def test_each_stage_can_be_replaced():
    recommender, _ = recommended(size=20, retriever=EvenNodes())
    np.testing.assert_array_equal(recommender.shortlist().pairs, BEST_FIRST[(BEST_FIRST % 2 == 0).all(axis=1)][:20])
    popular = Heuristic(score="degree_product")
    other = replace(recommender, scorer=popular, calibration=expit, listed=None).shortlist()
    best = np.sort(popular.predict(GRAPH, EvenNodes().retrieve(GRAPH, Query(barred=GRAPH))).probability)[::-1]
    np.testing.assert_allclose(other.probability, best[:20])


def test_a_search_of_all_pairs_keeps_exactly_the_best_unlinked_pairs():
    assert pair_set(best_of_all(STACK, GRAPH, Query(barred=GRAPH, overall=50))) == pair_set(BEST_FIRST[:50])
    assert pair_set(best_of_all(STACK, GRAPH, Query(barred=GRAPH, overall=10**6))) == pair_set(UNLINKED)


@pytest.mark.parametrize("entries", [3000, 10**7])
def test_the_nearby_search_keeps_the_pairs_with_most_three_step_flow(entries, monkeypatch):
    monkeypatch.setattr(products, "_ENTRIES_AT_ONCE", entries)
    steps = GRAPH.adjacency.toarray() + np.eye(300)
    shared_out = steps / steps.sum(axis=0)
    flow = shared_out @ shared_out @ steps
    kept = best_nearby(GRAPH, Query(barred=GRAPH, overall=200))
    np.testing.assert_allclose(np.sort(flow[*kept.T]), np.sort(flow[*UNLINKED.T])[-200:], rtol=1e-5)
    kept = GRAPH.with_edges(best_nearby(GRAPH, Query(barred=GRAPH, overall=1, per_node=1))).adjacency
    np.testing.assert_allclose((kept.toarray() * flow).max(axis=1), (flow * (1 - steps)).max(axis=1), rtol=1e-5)


def test_the_list_is_the_top_of_all_pairs_less_the_excluded():
    made = shortlist(size=40, pool=500, excluded=BEST_FIRST[:5, ::-1])
    np.testing.assert_array_equal(made.pairs, BEST_FIRST[5:45])
    assert (np.diff(made.probability) <= 0).all()


def test_each_node_gets_its_own_best():
    expected = set().union(*(pair_set(BEST_FIRST[(node == BEST_FIRST).any(axis=1)][:2]) for node in range(300)))
    assert pair_set(shortlist(size=2, per_node=True, pool=100).pairs) == expected


def test_a_large_graph_lists_the_best_of_its_nearby_pairs_and_says_so():
    made, statement = recommended(size=40, all_pairs_up_to=10)
    nearby = BEST_FIRST[np.linalg.matrix_power(GRAPH.adjacency.toarray() + np.eye(300), 3)[*BEST_FIRST.T] > 0]
    np.testing.assert_array_equal(made.shortlist().pairs, nearby[:40])
    assert "too large to look at all pairs" in statement


def test_a_share_that_overfills_the_top_is_kept_with_a_warning():
    made, statement = recommended(size=100, missing_share=0.95)
    assert made.calibration.missing() == pytest.approx(19 * 1200)
    assert made.listed.probability.max() == pytest.approx(0.99)
    assert "the very top of the list has room for only" in statement


def test_the_isolated_nodes_of_a_graph_file_are_not_taken_for_new(tmp_path):
    graph = networkx.random_geometric_graph(60, 0.3, seed=0)
    graph.add_nodes_from(range(60, 90))
    networkx.set_node_attributes(graph, {node: {"pos": node % 7 + 0.5} for node in graph})
    networkx.write_gml(graph, path := tmp_path / "graph.gml")
    for new_nodes, count in (("auto", 0), (True, 30)):
        task = ShortlistOptions(size=10, new_nodes=new_nodes).task(None, EdgesDataModule(path=path))
        scorer = Heuristic(score="adamic_adar")
        retriever = task.retriever(scorer, task.graph, FitContext())
        assert len(task.recommender(scorer, retriever, FitContext()).cold_nodes) == count


def test_a_list_of_cold_start_pairs_is_not_called_empty():
    summary = {"size": 0, "new": {"size": 40, "expected": 9}, "without_edges": 7, "all_pairs": True, "held_out": 99}
    assert shortlist_summary(summary).opening.result == "Candor proposes 40 links, and about 9 of them should be real."


@pytest.mark.parametrize(
    "options", [{"size": 300}, {"size": 300, "all_pairs_up_to": 10}, {"size": 2, "per_node": True}], ids=str
)
def test_promises_are_kept_on_a_benchmark(options):
    checks = []
    for seed in range(4):
        data, context = PlantedDataModule(nodes=400, edges=1800, communities=20, seed=seed), FitContext(seed=seed)
        task = ShortlistOptions(pool=5000, **options).task(HeuristicStack(trees=0), data)
        task.recommender(None, None, context)  # a benchmark fits its own stages
        checks.append(context.notes["shortlist"]["checks"][-1])
    promised, found = (sum(check[key] for check in checks) for key in ("promised", "found"))
    assert found > 100
    assert promised == pytest.approx(found, rel=0.25)


def test_a_benchmarks_list_marks_its_test_edges_after_the_evidence(tmp_path):
    record = run(tmp_path, *SMALL_GRAPH, "method=adamic_adar", "shortlist.size=300")
    rows, check = rows_of(tmp_path / "links.csv"), record.notes[0]["shortlist"]["checks"][-1]
    assert list(rows[0])[:3] == ["source", "target", "probability"]
    assert list(rows[0])[6:] == ["evidence", "is_test_edge", "other_evidence"]
    assert sum(row["is_test_edge"] == "True" for row in rows) == check["found"] > 0
    assert record.predictions()["shortlist_found"].sum() == check["found"]
    assert record.predictions()["shortlist_probability"].sum() == pytest.approx(check["promised"])


def test_neither_test_edges_nor_the_edges_behind_the_figures_reach_a_fit():
    @dataclass
    class Spy:
        def fit(self, graph, validation, context):
            saw.append(pair_set(np.r_[graph.edges, validation.positives]))
            return STACK

    saw = []
    task = task_of(settings(*SMALL_GRAPH, "method=heuristic_stack", "shortlist.size=50"))
    task.method, split = Spy(), task.datamodule.split
    first = task.run(0, context := FitContext())
    assert not (saw[0] | saw[1]) & pair_set(split.test.positives)
    assert len(saw[0] - saw[1]) == context.notes["shortlist"]["held_out"] == 63
    task.datamodule.split = replace(split, test=LabelledPairs(split.test.negatives, split.test.positives))
    for key in ("shortlist_pair", "shortlist_probability"):
        np.testing.assert_array_equal(task.run(0, FitContext()).predictions[key], first.predictions[key])


def test_another_calibration_reuses_the_fit(tmp_path, monkeypatch):
    job = [*SMALL_GRAPH, "method=vanilla", "trainer.max_epochs=3"]
    plain = run(tmp_path / "plain", *job)
    monkeypatch.delattr(DeepLinks, "fit")
    calibrated = run(tmp_path / "platt", *job, "calibration=platt", f"reuse={plain.folder}")
    assert calibrated.metrics["test/brier"] == plain.metrics["test/platt/brier"] != plain.metrics["test/brier"]
    stored = calibrated.predictions()
    assert np.mean((stored["probability"] - stored["label"]) ** 2) == pytest.approx(calibrated.metrics["test/brier"])
    assert calibrated.curves() == plain.curves()
    with pytest.raises(CandorError, match="same data set, method and seed"):
        run(tmp_path / "other", *job, "seed=1", f"reuse={plain.folder}")
