import math

import pytest
import torch
from torch import nn

from candor.datamodules.partial_labels.batches import RowBatch
from candor.lightning_modules.partial_labels.batch_correction import BatchLabelCorrection
from candor.lightning_modules.partial_labels.label_weights import Cavl, Lws, Pop, Proden, Rc
from candor.lightning_modules.partial_labels.losses import deep_naive_loss

CANDIDATES = torch.tensor([[1, 1, 0], [0, 1, 1]], dtype=torch.bool)


def started(loss, scores):
    """With an identity network, a batch's features are its scores."""
    loss.start(nn.Identity(), CANDIDATES)
    return loss, RowBatch(torch.tensor([scores]), CANDIDATES[:1], torch.tensor([0]))


def test_with_fresh_weights_rcs_gradient_is_that_of_dnpls_loss():
    loss, batch = started(Rc(), [0.3, -1.0, 2.0])
    loss.after_step(nn.Identity(), batch)
    scores = batch.features.requires_grad_()
    gradients = [
        torch.autograd.grad(value, scores) for value in (loss(scores, batch), deep_naive_loss(scores, batch.candidates))
    ]
    torch.testing.assert_close(*gradients)


def test_proden_refreshes_only_its_batch_from_the_pass_that_gave_the_loss():
    loss, batch = started(Proden(), [math.log(3), 0.0, 9.0])
    loss.of(nn.Identity(), batch)
    loss.after_step(torch.zeros_like, batch)
    torch.testing.assert_close(loss.state_dict()["weights"], torch.tensor([[0.75, 0.25, 0], [0, 0.5, 0.5]]))


def test_cavl_picks_a_candidate_when_all_their_scores_are_negative():
    loss, batch = started(Cavl(), [-3.0, -1.0, 5.0])
    loss.after_step(nn.Identity(), batch)
    assert loss.weights[0].tolist() == [0, 1, 0]


@pytest.mark.parametrize(("form", "expected"), [("sigmoid", 2 / 3), ("cross_entropy", 2 / 3 * math.log(3 * 1.5))])
def test_lws_on_a_worked_example(form, expected):
    loss, batch = started(Lws(beta=2, form=form), [0.0, 0.0, 0.0])
    assert loss.of(nn.Identity(), batch).item() == pytest.approx(expected)
    loss.after_step(nn.Identity(), batch)
    assert loss.weights[0].tolist() == [0.5, 0.5, 1]


def test_pop_removes_a_weak_candidate_for_good_from_its_own_copy():
    loss, batch = started(Pop(window=1, warm_up=2, threshold=0.1), [5.0, 0.0, 0.0])
    for epoch, left in ((1, [True, True, False]), (2, [True, False, False])):
        loss.of(nn.Identity(), batch)
        loss.after_step(nn.Identity(), batch)
        loss.after_epoch(epoch, 10)
        assert loss.candidates[0].tolist() == left
    assert loss.refreshed(torch.tensor([[0.0, 9, 0]]), batch).tolist() == [[1, 0, 0]]
    assert CANDIDATES[0].tolist() == [True, True, False]


def test_the_teacher_trails_the_student_and_trust_ramps_up():
    student, loss = nn.Linear(3, 3), BatchLabelCorrection()
    loss.start(student, CANDIDATES)
    before = student.bias.detach().clone()
    with torch.no_grad():
        student.bias += 1
        loss.after_step(student, None)
    torch.testing.assert_close(loss.teacher.bias, before + 0.01)
    for finished, trust in ((5, 0.45), (30, 0.9)):
        loss.after_epoch(finished, 40)
        assert loss.trust.item() == pytest.approx(trust)
