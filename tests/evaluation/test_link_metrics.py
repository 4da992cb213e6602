import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics
from torchmetrics.functional.classification import binary_calibration_error

from candor.evaluation.links import hard_negative_metrics, hits_at, mrr, probability_metrics, ranking_metrics
from candor.evaluation.reliability import ece, ece_floor
from candor.evaluation.uncertainty import combine_passes


def link_metrics(logits, labels):
    return ranking_metrics(logits, labels) | probability_metrics(logits, labels)


@pytest.mark.parametrize("logits", [(0.9, 1.5), (20, 30), (0.1, 0.2), (400, 800)])
def test_a_perfect_ranking_scores_one_whatever_its_range(logits):
    measured = link_metrics(np.array(logits, np.float32), np.array([0, 1]))
    assert (measured["auroc"], measured["aupr"]) == (1, 1)
    assert np.isfinite(measured["nll"])


@given(st.integers(0, 1000))
def test_metrics_agree_with_other_libraries(seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(60) % 2
    logits = np.round(rng.normal(labels, 2), 1)  # with ties
    p = expit(logits)
    expected = {
        "aupr": metrics.average_precision_score(labels, logits),
        "auroc": metrics.roc_auc_score(labels, logits),
        "brier": metrics.brier_score_loss(labels, p),
        "nll": metrics.log_loss(labels, p),
        "ece": float(binary_calibration_error(torch.tensor(p), torch.tensor(labels), n_bins=15)),
    }
    measured = link_metrics(logits, labels)
    assert {name: measured[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_certainty_shares_the_last_bin():
    assert ece(np.array([0.95, 1]), np.array([1, 0]), bins=10) == pytest.approx(0.475)


def test_the_noise_floor_of_a_fair_coin():
    assert ece_floor(np.full(400, 0.5)) == pytest.approx(0.025 * np.sqrt(2 / np.pi), rel=0.15)


def test_ranking_metrics():
    assert mrr(np.zeros(3), np.zeros(500)) == pytest.approx(1 / 251)
    assert mrr(np.array([5, 2]), np.array([1, 2, 3])) == pytest.approx((1 + 1 / 2.5) / 2)
    assert hits_at(2, np.array([5, 2, 2.5, 0]), np.array([1, 2, 3])) == 0.5
    hard = hard_negative_metrics(np.array([0, 5]), np.array([[0] * 500, [9, 5] + [0] * 498]))
    assert hard == pytest.approx({"hard_mrr": (1 / 251 + 1 / 2.5) / 2, "hard_hits_at_10": 0.5})
    assert hits_at(100, np.ones(5), np.zeros(99)) is None


SIGMA = 0.3 / np.sqrt(2)  # of the probabilities 0.5 and 0.8, whose logits average ln 2


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("mean", 0.65),
        ("shrink", 0.65 * (1 - SIGMA)),
        ("shrink_logit", expit(np.log(2) * (1 - SIGMA))),
        ("temper", expit(np.log(2) / (1 + np.exp(SIGMA)))),
    ],
)
def test_combining_rules(rule, expected):
    scores = combine_passes(logit([[0.5], [0.8]]), rule)
    assert (*scores.mu, *scores.sigma, *scores.probability) == pytest.approx((0.65, SIGMA, expected))


def test_confident_pairs_keep_their_order():
    assert combine_passes(np.array([[-900, 50, 60], [-900, 50, 60]]), "shrink").logit == pytest.approx([-900, 50, 60])
