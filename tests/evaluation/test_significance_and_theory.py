import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from candor.evaluation import significance, theory


@given(st.integers(0, 1000))
def test_the_tests_match_scipy(seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 8)) * [[1], [3]]
    assert significance.welch(first, second[:5]) == pytest.approx(
        stats.ttest_ind(first, second[:5], equal_var=False).pvalue
    )
    assert significance.paired_t(first - second) == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_the_corrected_resampled_test_on_its_worked_example():
    assert significance.paired_t([0.02, 0, 0.04, 0.01, 0.03], test_to_train=1 / 4) == pytest.approx(0.1324, abs=5e-5)


def test_degenerate_samples():
    assert significance.paired_t([0, 0, 0]) == significance.welch([1, 1], [1, 1]) == 1
    assert significance.paired_t([0.1, 0.1]) is significance.paired_t([0.1]) is significance.welch([1], [1, 2]) is None


def test_holm():
    assert significance.holm([0.01, 0.04, 0.03, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.9])


@pytest.mark.parametrize(
    ("text", "complexity"), [("0001101001000101", 24), ("01010101", 9), ("1001111011000010", 26), ("00000000", 3)]
)
def test_lempel_ziv_complexity(text, complexity):
    assert theory.lempel_ziv_complexity([int(symbol) for symbol in text]) == complexity


def test_ambiguity_degree():
    candidates = np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0], [0, 1, 0], [1, 1, 0]], bool)
    assert theory.ambiguity_degree(candidates, np.array([0, 0, 0, 1, 1])) == pytest.approx(2 / 3)


def test_the_theorems_on_worked_values():
    known = {"dimension": 10, "classes": 4, "epsilon": 0.1, "delta": 0.05}
    # η = ln 2, so n = 57.708 × (10 × (3.6889 + 2.7726 + 2.6691) + 2.9957 + 1).
    assert theory.sample_complexity(gamma=0, **known) == pytest.approx(5499.6, abs=0.1)
    assert theory.sample_complexity(gamma=1, **known) == math.inf
    bound = theory.estimation_error_bound(rademacher=[0.1, 0.2], rho=2, most=3, rows=50, delta=2 / math.e)
    assert bound == pytest.approx(4.8 + 0.6)
