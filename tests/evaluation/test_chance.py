import numpy as np
import pytest
from scipy.special import softmax

from candor.evaluation import blocks
from candor.evaluation.chance import aupr_margin, label_chance, link_chance
from candor.evaluation.links import aupr
from candor.labels import calibration

LABELS = np.repeat([1, 0], 100)


def test_guessing_seldom_passes_and_a_real_signal_does():
    rng = np.random.default_rng(0)
    assert sum(link_chance(rng.normal(size=200), LABELS)["is_above"] for _ in range(300)) <= 8
    assert link_chance(rng.normal(size=200) + LABELS, LABELS)["is_above"]
    assert not link_chance(np.zeros(200), LABELS)["is_above"]


def test_labels_must_beat_the_commonest_class_and_a_group_counts_once():
    truth = np.repeat([0, 1], [170, 30])
    sets, right_on_six = np.eye(2, dtype=bool)[truth], (np.arange(200) >= 194).astype(int)
    assert label_chance(truth * 0, sets, truth, None) == {
        "covering_rate": 0.85,
        "accuracy": 0.85,
        "tested": 200,
        "is_above": False,
    }
    assert label_chance(right_on_six, sets, truth, None)["is_above"]  # z = 6 / √6
    assert not label_chance(right_on_six, sets, truth, np.arange(200) // 2)["is_above"]  # z = 6 / √12


def test_the_margin_is_twice_the_spread_over_fresh_samples():
    rng = np.random.default_rng(0)
    draws = [rng.normal(size=(2, 200)) + LABELS for _ in range(100)]
    spread = np.std([aupr(ours, LABELS) - aupr(theirs, LABELS) for ours, theirs in draws])
    assert aupr_margin(*draws[0], LABELS) == pytest.approx(2 * spread, rel=0.35)


def test_a_large_matrix_gives_the_same_in_blocks(monkeypatch):
    rng = np.random.default_rng(0)
    probabilities, sets = softmax(rng.normal(size=(50, 4)), axis=1), rng.random((50, 4)) < [1, 0.5, 0.5, 0.5]

    def results():
        within = calibration.Temperatures(usual=2).within_sets(probabilities, sets)
        return np.c_[within, calibration.suspicion(probabilities, sets, 2)]

    whole = results()
    monkeypatch.setattr(blocks, "LARGE", 112)
    assert calibration.Temperatures().within_sets(probabilities, sets).dtype == np.float32
    np.testing.assert_allclose(results(), whole, rtol=1e-6)
