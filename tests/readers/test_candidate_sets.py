import numpy as np
import pytest
from scipy import stats

from candor.errors import CandorError
from candor.readers.partial_labels.candidate_sets import Controlled, Coupled, Flip, Pair, Uniform

LABELS = np.arange(20_000) % 5


@pytest.mark.parametrize(
    ("generator", "mean_size"),
    [
        (Uniform(), (32 + 5 * 16 - 6) / 31),
        (Uniform(by_size=True), 3),
        (Flip(q=0.2), 2),
        (Flip(q=0.2, at_least_one=True), 2 + 0.8**5),
        (Pair(q=0.4), 1.4),
        (Controlled(p=0.3, r=2), 1.6),
        (Coupled(eps=0.7), 2),
    ],
)
def test_sets_hold_the_truth_and_have_their_expected_size(generator, mean_size):
    sets = generator(LABELS, classes=6, seed=1)  # one class more than the labels show
    assert sets.shape == (20_000, 6)
    assert sets[np.arange(20_000), LABELS].all()
    assert sets.sum(axis=1).mean() == pytest.approx(mean_size, abs=0.025)
    np.testing.assert_array_equal(sets, generator(LABELS, classes=6, seed=1))
    assert (sets != generator(LABELS, classes=6, seed=2)).any()


def test_uniform_gives_every_proper_set_the_same_chance():
    sets, counts = np.unique(Uniform()(np.zeros(14_000, int), classes=4, seed=0), axis=0, return_counts=True)
    assert len(sets) == 7
    assert not sets.all(axis=1).any()
    assert stats.chisquare(counts).pvalue > 0.01


def test_the_partner_class_joins_as_often_as_asked():
    zeros = np.zeros(20_000, int)
    np.testing.assert_allclose(Pair(q=0.4)(zeros, classes=4, seed=0).mean(axis=0), [1, 0.4, 0, 0], atol=0.01)
    np.testing.assert_allclose(Coupled(eps=0.7)(zeros, classes=4, seed=0).mean(axis=0), [1, 0.7, 0.15, 0.15], atol=0.01)


def test_impossible_settings_are_refused():
    with pytest.raises(CandorError, match="Lower r"):
        Controlled(r=5)(LABELS, classes=5, seed=0)
    with pytest.raises(CandorError, match=r"Flip\.q is 2"):
        Flip(q=2)
