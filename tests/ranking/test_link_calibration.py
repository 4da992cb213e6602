import numpy as np
import pytest
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression

from candor.evaluation.links import nll
from candor.evaluation.uncertainty import PairScores, combine_passes
from candor.ranking.calibration import Isotonic, Platt, PlattWithSigma, Temperature, cross_fitted

rng = np.random.default_rng(0)
TRUE = rng.normal(0, 2, 20_000)
LABELS = (rng.random(20_000) < expit(TRUE)).astype(int)


def scores(logits):
    return combine_passes(np.asarray(logits)[None])


def test_temperature_and_platt_undo_a_known_distortion():
    assert Temperature.fit(scores(3 * TRUE), LABELS).temperature == pytest.approx(3, rel=0.05)
    assert Platt.fit(scores(4 * TRUE - 2), LABELS).weights == pytest.approx([0.25, 0.5], abs=0.04)


def test_platt_stays_finite_and_keeps_the_order():
    separable = Platt.fit(scores([-1, -1, 1, 1]), np.array([0, 0, 1, 1]))
    assert expit(separable(scores([-1, 1]))) == pytest.approx([1 / 4, 3 / 4], abs=1e-4)
    assert Platt.fit(scores(-TRUE), LABELS).weights[0] > 0


def test_isotonic_agrees_with_scikit_learn_and_avoids_certainty():
    logits, new = TRUE[:500].round(1), np.linspace(-20, 20, 401)
    ours = expit(Isotonic.fit(scores(logits), LABELS[:500])(scores(new)))
    theirs = IsotonicRegression(out_of_bounds="clip").fit(logits, LABELS[:500]).predict(new)
    np.testing.assert_allclose(ours, theirs, atol=1 / 500)
    assert 0 < ours.min() < ours.max() < 1


def test_sigma_helps_only_when_it_is_informative():
    sigma = rng.random(20_000) / 2
    for logits, helps in ((TRUE + 8 * sigma, True), (TRUE, False)):
        given = PairScores(logit=logits, mu=expit(logits), sigma=sigma)
        plain, with_sigma = (nll(kind.fit(given, LABELS)(given), LABELS) for kind in (Platt, PlattWithSigma))
        assert (plain - with_sigma > 0.01) == helps


def test_no_pair_calibrates_itself():
    flipped = LABELS[:200].copy()
    flipped[7] ^= 1
    before, after = (cross_fitted(Isotonic, scores(TRUE[:200]), labels) for labels in (LABELS[:200], flipped))
    assert before[7] == after[7]
    assert (before != after).any()
