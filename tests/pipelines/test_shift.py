import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from candor.baselines.links.heuristics import Heuristic
from candor.contracts import FitContext
from candor.datamodules.links.datamodule import PlanetoidDataModule, PlantedDataModule
from candor.errors import CandorError
from candor.evaluation import doubt
from candor.evaluation.uncertainty import PairScores
from candor.graphs import shifts
from candor.pipelines.links import shift
from candor.reporting.details import calibration_table
from candor.reporting.grid_report import write_report
from candor.reporting.results import ReportOptions, gather_results
from support import SMALL_GRAPH, SMALL_TABLE, pair_set, record, run, settings


@pytest.fixture(scope="module")
def planted():
    return PlantedDataModule(nodes=200, edges=700, communities=4)


def test_detection_agrees_with_scikit_learn_under_ties():
    rng = np.random.default_rng(0)
    signal, is_target = rng.integers(5, size=200), rng.random(200) < 0.3
    assert doubt.detection(signal, is_target) == pytest.approx(roc_auc_score(is_target, signal))
    assert doubt.detection(signal, is_target & False) is None


def test_selective_risks_by_hand():
    risks = doubt.selective_risks(np.array([3, 1, 2, 2]), np.array([True, False, True, False]))
    np.testing.assert_allclose(risks, [0, 0.5 / 2, 1 / 3, 2 / 4])
    assert doubt.risk_curve(risks)[::19] == [0, 0.5]


@pytest.mark.parametrize("knows", [False, True])
def test_a_sigma_that_only_follows_the_probability_gets_no_credit(knows):
    rng = np.random.default_rng(0)
    logits, is_odd = 3 * rng.normal(size=20_000), rng.random(20_000) < 0.3
    p = expit(logits)
    is_wrong = (rng.random(20_000) < np.where(is_odd, 0.5, p)) != (logits > 0)
    signals = doubt.doubts(logits, p * (1 - p) * (1 + knows * is_odd), np.zeros(20_000))
    assert doubt.detection(signals["sigma"], is_wrong) > 0.6
    left = doubt.detection(signals["sigma_given_p"], is_wrong)
    assert left > 0.6 if knows else abs(left - 0.5) < 0.03


@pytest.mark.parametrize("knows", [False, True])
def test_the_decoy_gains_what_sigma_gains_by_bending_the_curve_and_no_more(knows):
    rng = np.random.default_rng(0)
    logits, extra = 2 * rng.normal(size=20_001), rng.random(20_001)
    sigma = expit(logits) * expit(-logits) * (1 + extra)
    labels = rng.random(20_001) < expit(logits + 2 * np.cos(logits) + knows * 6 * (extra - 0.5))
    scores = PairScores(logit=logits, mu=expit(logits), sigma=sigma)
    condition = shift.Condition(
        name="edges", scores=scores, degrees=extra, is_shifted=extra > 0.5, validation=scores, validation_labels=labels
    )
    metrics, _ = shift.measure(condition, labels, calibration="none")
    platt, own, decoy = (metrics[f"test/shift/edges/platt{end}/brier"] for end in ("", "_with_sigma", "_with_decoy"))
    assert decoy < platt - 0.005
    assert own < decoy - 0.01 if knows else own == pytest.approx(decoy, abs=0.001)


def test_shifts_touch_only_the_chosen_nodes(planted):
    graph, chosen, rng = planted.graph, np.arange(200) < 60, np.random.default_rng(0)
    old, new = graph.features.toarray(), shifts.with_corrupted_features(graph, chosen, rng).features.toarray()
    np.testing.assert_array_equal((old != new).any(axis=1), chosen)
    np.testing.assert_array_equal(np.sort(old), np.sort(new))
    touching = pair_set(graph.edges[chosen[graph.edges].any(axis=1)])
    removed = pair_set(graph.edges) - pair_set(shifts.with_fewer_edges(graph, chosen, rng).edges)
    assert removed < touching
    assert len(removed) / len(touching) == pytest.approx(0.5, abs=0.1)


def test_the_unseen_class_reaches_neither_the_fit_nor_its_calibration(planted):
    split, is_unseen, given = planted.split, planted.node_classes() == 1, []
    rule = Heuristic(score="common_neighbours")

    def fit(graph, validation):
        given.extend([graph, validation])
        return rule.fit(graph, validation, FitContext())

    condition = shift.unseen_class(fit, split, is_unseen)
    (graph, validation), seen = given, np.flatnonzero(~is_unseen)
    assert (graph.features != split.train.features[seen]).nnz == 0
    for ours, whole in ((graph.edges, split.train.edges), (validation.pairs, split.validation.pairs)):
        assert pair_set(seen[ours]) == pair_set(whole[~is_unseen[whole].any(axis=1)])
    whole = rule.fit(split.train, split.validation, FitContext()).predict(split.train, split.test.pairs)
    np.testing.assert_allclose(condition.scores.logit, whole.logit)


def test_a_graph_of_one_class_has_none_to_leave_out(planted):
    assert shift.unseen_class(pytest.fail, planted.split, np.ones(200, dtype=bool)) is None


@pytest.mark.parametrize(
    ("source", "sizes", "within"),
    [("cora", [351, 217, 418, 818, 426, 298, 180], 0.81), ("citeseer", [249, 590, 668, 701, 596, 508], 0.74)],
)
def test_planetoids_classes_have_their_known_sizes_and_homophily(data_dir, source, sizes, within):
    module = PlanetoidDataModule(source=source, data_dir=data_dir, download=False)
    classes = module.node_classes()
    assert np.bincount(classes[classes >= 0]).tolist() == sizes
    assert np.equal(*classes[module.graph.edges].T).mean() == pytest.approx(within, abs=0.01)


def test_a_probed_job_keeps_its_figures_and_reports_each_shift_that_its_graph_allows(tmp_path):
    job = [*SMALL_GRAPH, "method=eduq_v1", "trainer.max_epochs=2"]
    plain, probed = run(tmp_path / "plain", *job), run(tmp_path / "probed", *job, "probe=shift")
    assert plain.metrics.items() < probed.metrics.items()
    for name in ("aupr", "ece", "brier", "platt/brier", "platt_with_sigma/brier"):
        assert probed.metrics[f"test/shift/none/{name}"] == pytest.approx(plain.metrics[f"test/{name}"])
    assert probed.metrics["test/shift/edges/degree/shift_auroc"] > 0.6
    assert set(probed.notes[0]["risk_curves"]) == {"none", "edges", "features", "class"}
    assert "Under shift" in (tmp_path / "probed/report.html").read_text(encoding="utf-8")
    rule = run(tmp_path / "rule", "dataset=lesmis", "method=adamic_adar", "probe=shift")
    assert set(rule.notes[0]["risk_curves"]) == {"none", "edges"}
    assert not [key for key in rule.metrics if "sigma/" in key]
    write_report(tmp_path, ReportOptions())
    assert (tmp_path / "tables/shift_doubt.md").read_text(encoding="utf-8").count("| lesmis |") == 2
    assert (tmp_path / "figures/risk_coverage_planted.png").exists()


def test_the_probe_is_refused_on_a_table():
    with pytest.raises(CandorError, match="needs a graph"):
        settings(*SMALL_TABLE, "probe=shift")


def test_the_calibrator_is_chosen_on_validation_pairs():
    briers = {"none": (0.4, 0.1), "temperature": (0.3, 0.2), "platt": (0.1, 0.3), "isotonic": (0.2, 0.4)}
    split = {
        f"{part}/{name}/brier": brier[n] for name, brier in briers.items() for n, part in enumerate(("val", "test"))
    }
    made = record("vanilla", "cora", [split], task="links")
    assert calibration_table(gather_results([made], ReportOptions())).rows[0][-1] == "0.3000"
