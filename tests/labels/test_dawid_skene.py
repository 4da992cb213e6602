import numpy as np
import pytest
import torch
from scipy import sparse

from candor.labels.aggregation.dawid_skene import DawidSkene
from candor.labels.likelihood import ReorderedVotes, bayes, missing_sets, observed_miss_rate
from candor.lightning_modules.partial_labels.losses import deep_naive_loss, likelihood_loss
from candor.tabular.votes import Votes

SKILLS = np.array([0.95, 0.8, 0.6, 0.3, 0.3])


def simulated(items=1500, extra=0.0):
    """Annotator 4 also says 1 of every item of class 0. With chance `extra`, each other class joins an answer."""
    rng = np.random.default_rng(0)
    truth, (item, annotator) = rng.integers(4, size=items), np.nonzero(rng.random((items, 5)) < 0.8)
    said = np.where(
        rng.random(len(item)) < SKILLS[annotator], truth[item], (truth[item] + rng.integers(1, 4, len(item))) % 4
    )
    said[(annotator == 4) & (truth[item] == 0)] = 1
    answers = sparse.csr_array((said[:, None] == np.arange(4)) | (rng.random((len(item), 4)) < extra))
    return Votes(item=item, annotator=annotator, answers=answers, annotators=list("abcde"), items=items), truth


@pytest.mark.parametrize("extra", [0, 0.15])
def test_it_recovers_the_skills_and_beats_the_majority(extra):
    (votes, truth), even = simulated(extra=extra), np.full((1500, 4), 0.25)
    model = DawidSkene().fit(votes, even)
    np.testing.assert_allclose(model.accuracy[:4], SKILLS[:4], atol=0.06 + extra / 5)
    assert model.commonest_mistake(4) == (0, 1)
    found = bayes(even, model.log_likelihood(votes))
    assert (found.argmax(axis=1) == truth).mean() > (votes.shares().argmax(axis=1) == truth).mean() + 0.1
    assert found.max(axis=1).mean() == pytest.approx((found.argmax(axis=1) == truth).mean(), abs=0.03)


def test_each_annotators_answers_have_chances_that_add_up_and_a_stranger_is_average():
    model = DawidSkene().fit(simulated(60)[0], np.full((60, 4), 0.25))
    each = {
        "item": np.arange(4),
        "annotator": np.zeros(4, dtype=int),
        "answers": sparse.csr_array(np.eye(4, dtype=bool)),
    }
    chances = {name: np.exp(model.log_likelihood(Votes(**each, annotators=[name], items=4))) for name in "aez"}
    for matrix in chances.values():
        np.testing.assert_allclose(matrix.sum(axis=0), 1)
    np.testing.assert_allclose(chances["z"], model.pooled.T)
    order = [2, 0, 3, 1]
    moved = np.exp(ReorderedVotes(model, order).log_likelihood(Votes(**each, annotators=["e"], items=4)))
    np.testing.assert_allclose(moved, chances["e"][order][:, order])


def test_a_set_that_may_miss():
    sets = np.array([[1, 1, 0, 0, 0], [1, 1, 1, 1, 1], [0, 0, 1, 0, 0]], dtype=bool)
    np.testing.assert_allclose(missing_sets(sets, 0.3)[0], [0.35, 0.35, 0.1, 0.1, 0.1], rtol=1e-6)
    assert observed_miss_rate(sets, np.array([4, 0, 2])) == pytest.approx(1 / 3)
    assert observed_miss_rate(sets, np.array([0, 0, -1])) == 0


def test_dnpls_loss_is_the_case_of_zeros_and_ones():
    scores = torch.tensor([[0.5, 0.3, 0.2]]).log().requires_grad_()
    sets = torch.tensor([[True, False, True]])
    assert likelihood_loss(scores, torch.tensor([[1, 0.5, 0]])).item() == pytest.approx(-np.log(0.65))
    ours, theirs = likelihood_loss(scores, sets.float()), deep_naive_loss(scores, sets)
    torch.testing.assert_close(*(torch.autograd.grad(loss, scores)[0] for loss in (ours, theirs)))
