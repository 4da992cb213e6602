import math

import numpy as np
import pytest
import torch
from torch import nn

from candor.baselines.partial_labels.dictated import dictated_rows, with_dictated_sets_settled
from candor.contracts import FitContext
from candor.datamodules.partial_labels.batches import RowBatch
from candor.datamodules.partial_labels.datamodule import GeneratedSetsDataModule
from candor.labels.leave_one_out import LeaveOneOutKernel
from candor.lightning_modules.partial_labels.balance import BalancedLoss, balanced_loss
from candor.lightning_modules.partial_labels.losses import deep_naive_loss
from candor.tabular.data import CandidateRows


def test_the_loss_by_hand():
    p, weights = torch.tensor([[0.9, 0.1], [0.5, 0.5]]), torch.tensor([[1.0, 0.0], [0.5, 0.5]])
    fit = -(math.log(0.9 / 0.7) + math.log(0.25 / 0.7 + 0.25 / 0.3)) / 2
    divergence = 0.75 * math.log(0.75 / 0.7) + 0.25 * math.log(0.25 / 0.3)
    assert balanced_loss(p.log(), weights, weights.mean(dim=0)).item() == pytest.approx(fit + divergence, abs=1e-6)


def test_it_prefers_the_rare_class_that_dnpls_loss_cannot_tell_from_its_shadow():
    sets = torch.tensor([[True, False]] * 8 + [[True, True]] * 2)
    right, swallowed = (8 * nn.functional.one_hot(labels, 2).float() for labels in (sets[:, 1].long(), sets[:, 1] * 0))
    weights = sets / sets.sum(dim=1, keepdim=True)
    assert deep_naive_loss(right, sets) == deep_naive_loss(swallowed, sets)
    assert balanced_loss(right, weights, weights.mean(0)) < balanced_loss(swallowed, weights, weights.mean(0)) - 0.3


def test_an_epoch_moves_the_frequencies_towards_the_posterior_and_an_unused_class_does_no_harm():
    sets, loss = torch.tensor([[True, False, False], [True, True, False]]), BalancedLoss(power=1, memory=0.5)
    loss.start(nn.Identity(), sets)
    torch.testing.assert_close(loss.frequencies, torch.tensor([0.75, 0.25, 0]))
    scores = torch.tensor([[30.0, 0, 0], [0, 30.0, 0]], requires_grad=True)
    loss(scores, RowBatch(scores, sets, torch.arange(2))).backward()
    loss.after_epoch(1, 10)
    assert scores.grad.isfinite().all()
    torch.testing.assert_close(loss.frequencies, torch.tensor([0.625, 0.375, 0]))
    torch.testing.assert_close(loss.shares, torch.tensor([1.625, 0.375, 0]) / 2)


def test_the_balanced_kernel_finds_a_class_that_never_comes_without_a_common_one():
    labels = np.repeat([0, 1, 2], [100, 100, 20])
    features = 4 * np.eye(3)[labels] + np.random.default_rng(0).normal(size=(220, 3))
    rows = CandidateRows(features, np.array([[1, 0, 0], [0, 1, 0], [1, 0, 1]], dtype=bool)[labels])
    plain, balanced = (LeaveOneOutKernel(balanced=on).fit(rows, FitContext()) for on in (False, True))
    recalls = [(model.predict_proba(features[200:]).argmax(axis=1) == 2).mean() for model in (plain, balanced)]
    assert recalls[0] < 0.5 < 0.9 < recalls[1]


def words():
    """Words 0 and 1 have one class each, and words 2 to 4 allow both, but no third. The context tells which."""
    word, labels = np.repeat(np.arange(5), 20), np.r_[[0] * 20, [1] * 20, [0, 1] * 30]
    sets = (labels[:, None] == np.arange(3)) | ((word[:, None] >= 2) & [True, True, False])
    return CandidateRows(np.hstack([np.eye(5)[word], np.eye(2)[labels]]), sets), labels


def test_sets_that_a_word_dictates_are_settled_from_the_context():
    (rows, labels), context = words(), FitContext()
    assert dictated_rows(rows.features, rows.candidates).tolist() == [False] * 40 + [True] * 60
    np.testing.assert_array_equal(with_dictated_sets_settled(rows, context).candidates, np.eye(3)[labels])
    assert context.notes == {"dictated_share": 1}
    assert rows.candidates.sum() == 160


def test_unlabelled_rows_are_not_settled():
    rows, _ = words()
    unlabelled = CandidateRows(rows.features, rows.candidates[:, :2])
    assert with_dictated_sets_settled(unlabelled, FitContext()) is unlabelled


def test_a_set_that_is_merely_common_is_not_dictated():
    rng = np.random.default_rng(0)
    rare_words = (rng.random((600, 1000)) < 0.012).astype(float)
    sets = np.eye(3, dtype=bool)[rng.integers(3, size=600)]
    sets[rng.random(600) < 0.9] = [True, True, False]
    assert not dictated_rows(rare_words, sets).any()


@pytest.mark.parametrize("source", ["digits", "wine"])
def test_sets_that_are_drawn_by_chance_stay_as_they_are(source):
    rows = GeneratedSetsDataModule(source=source).data.rows
    assert with_dictated_sets_settled(rows, FitContext()) is rows


def test_a_long_tail_thins_each_class_by_the_same_factor():
    counts = np.bincount(GeneratedSetsDataModule(imbalance=20).data.labels)
    assert counts[0] == 178
    assert math.exp(-9 * np.polyfit(range(10), np.log(counts), 1)[0]) == pytest.approx(20, rel=0.5)
