import itertools

import numpy as np
import pytest
from scipy.stats import binomtest

from candor.labels.guarantees import accept_threshold, checks_that_would_help, coverage_threshold, fewest_to_accept

RANKED = np.linspace(1, 0.5, 200)


def test_it_takes_45_faultless_rows_and_stops_at_the_first_failure():
    assert fewest_to_accept(0.95) == 45
    right = np.ones(200, dtype=bool)
    assert accept_threshold(RANKED[:44], right[:44], 0.95) == np.inf
    assert accept_threshold(RANKED[:45], right[:45], 0.95) == RANKED[44]
    right[50:52] = False  # 77 rows allow one mistake; the whole list would pass again
    assert accept_threshold(RANKED, right, 0.95) == RANKED[44]
    assert accept_threshold(np.ones(60), right[:60], 0.95) == np.inf  # equal probabilities cannot be parted


def test_the_bound_is_clopper_and_pearsons():
    for size, mistakes in itertools.product((76, 77, 150, 200), range(8)):
        bound = binomtest(size - mistakes, size, alternative="greater").proportion_ci(0.9).low
        assert (accept_threshold(np.ones(size), np.arange(size) >= mistakes, 0.95) == 1) == (bound >= 0.95)


def test_a_sure_model_survives_one_confident_mistake():
    sure = np.linspace(1, 0.999, 200)
    assert accept_threshold(sure, np.arange(200) != 3, 0.95) == sure[-1]


def test_both_promises_hold_for_an_overconfident_model():
    rng = np.random.default_rng(0)
    top = rng.uniform(0.5, 1, 20_000)
    right = rng.random(20_000) < 1 - 2.5 * (1 - top) ** 2 - 0.02
    of_the_truth, held, covered = np.where(right, top, 1 - top), [], []
    for sample in rng.integers(20_000, size=(400, 200)):
        accepted = top >= accept_threshold(top[sample], right[sample], 0.9)
        held.append(right[accepted].mean() >= 0.9 if accepted.any() else None)
        covered.append((of_the_truth >= coverage_threshold(of_the_truth[sample], 0.9)).mean())
    assert held.count(False) <= 0.1 * 400 < held.count(True)
    assert np.mean(covered) == pytest.approx(181 / 201, abs=0.004)


def test_too_few_labels_rule_nothing_out():
    assert coverage_threshold(RANKED[:8], 0.9) == 0
    assert coverage_threshold(RANKED[:9], 0.9) == RANKED[8]


def test_more_checks_are_advised_only_where_they_pay():
    few = RANKED[:10], np.ones(10, dtype=bool)
    assert checks_that_would_help(*few, np.linspace(0.995, 1, 5000), 0.95)[0] == 50
    assert checks_that_would_help(*few, np.linspace(0.5, 0.7, 5000), 0.95) is None
