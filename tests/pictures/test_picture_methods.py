"""The contract that every picture method in conf/ keeps, and their parts against worked values."""

import functools
from dataclasses import replace

import numpy as np
import pytest
import torch
from pytorch_lightning import Trainer

from candor import storage
from candor.contracts import FitContext
from candor.datamodules.partial_labels.batches import RowBatch, RowBatches
from candor.errors import CandorError
from candor.lightning_modules.callbacks import KeepBest
from candor.lightning_modules.optimisation import Optimizer, one_cycle
from candor.lightning_modules.partial_labels.batch_correction import BatchLabelCorrection
from candor.lightning_modules.partial_labels.consistency import ConsistencyLoss
from candor.lightning_modules.partial_labels.losses import deep_naive_loss
from candor.lightning_modules.partial_labels.module import PartialLabelModule
from candor.lightning_modules.partial_labels.pico import Pico
from candor.lightning_modules.partial_labels.pictures_plus import DnplPlusPictures, SelfTrainingLoss
from candor.networks.augmentation import Augmentation, EachPicture
from candor.networks.convolutional import CNN, ResNet18
from candor.networks.mlp import MLP
from candor.networks.seeding import seeded
from candor.readers.partial_labels.candidate_sets import Flip
from candor.tabular.data import CandidateRows
from candor.tabular.pixels.pictures import Pictures
from support import PICTURE_METHODS, settings, stripes

PICTURES, LABELS = stripes(96)
ROWS = CandidateRows(Pictures.of(PICTURES), Flip(q=0.4)(LABELS, classes=3, seed=0))
NEW, NEW_LABELS = stripes(60, seed=1)
EACH_METHOD = pytest.mark.parametrize("name", PICTURE_METHODS)


@functools.cache
def method(name, *more):
    return settings("dataset=mnist", f"method={name}", *more).build("method")


def fit(name, *more, epochs, **context):
    return replace(method(name, *more), trainer={"max_epochs": epochs}).fit(ROWS, FitContext(**context))


@EACH_METHOD
def test_learns_from_ambiguous_sets_and_survives_saving(name, tmp_path):
    storage.save(model := fit(name, epochs=8), tmp_path / "model")
    probabilities = storage.load(tmp_path / "model").predict_proba(Pictures.of(NEW))
    assert (probabilities.argmax(axis=1) == NEW_LABELS).mean() > 0.9
    np.testing.assert_allclose(model.predict_proba(Pictures.of(NEW[:1])), probabilities[:1], atol=1e-5)


@pytest.mark.parametrize("name", ["dnpl_plus_cnn", "consistency", "pico"])
def test_a_resumed_fit_ends_on_the_same_weights(name, tmp_path):
    def stop(epoch):
        if epoch.number == 3:
            raise InterruptedError

    saving = {"epochs": 4, "checkpoints": tmp_path, "checkpoint_seconds": 0}
    with pytest.raises(InterruptedError):
        fit(name, **saving, on_epoch=stop)
    assert list(tmp_path.glob("*.ckpt"))
    resumed, whole = fit(name, **saving), fit(name, epochs=4)
    np.testing.assert_equal(resumed.network.weights, whole.network.weights)


@pytest.mark.parametrize("name", ["dnpl_plus_cnn", "proden_cnn", "consistency", "pico"])
def test_trains_in_mixed_precision_and_with_a_resnet(name):
    chosen = method(name, "network=resnet18", "method.network.filters=2")
    model = replace(chosen, trainer={"max_steps": 2, "precision": "bf16-mixed"}).fit(ROWS, FitContext())
    assert model.network.architecture is ResNet18
    np.testing.assert_allclose(model.predict_proba(Pictures.of(NEW)).sum(axis=1), 1)


def test_a_module_in_a_plain_trainer_comes_back_from_its_checkpoint(tmp_path):
    network = CNN(channels=1, height=12, width=12, classes=3)
    module = PartialLabelModule(
        network=network, loss=Pico(), optimizer=Optimizer(), augmentation=Augmentation(shift=0.2)
    )
    trainer = Trainer(max_epochs=1, accelerator="cpu", logger=False, enable_checkpointing=False, limit_val_batches=0)
    trainer.fit(module, RowBatches(ROWS, batch_size=48, training=True))
    trainer.save_checkpoint(tmp_path / "last.ckpt")
    loaded = PartialLabelModule.load_from_checkpoint(tmp_path / "last.ckpt")
    assert loaded.loss.augmentation.shift == 0.2
    assert torch.equal(loaded.loss.prototypes, module.loss.prototypes)


def test_resnet18_has_the_published_number_of_weights():
    def count(**sizes):
        with torch.device("meta"):
            return sum(weight.numel() for weight in ResNet18(channels=3, **sizes).parameters())

    assert count(height=224, width=224, classes=1000) == 11_689_512
    assert count(height=32, width=32, classes=10) == 11_173_962


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 90), (4, 130, 130)])
def test_the_cnn_takes_any_shape(shape):
    network = CNN(channels=shape[0], height=shape[1], width=shape[2], classes=7)
    assert network(torch.rand(2, *shape)).shape == (2, 7)


def test_each_picture_gets_its_own_shift_and_mirror():
    dots = torch.zeros(2000, 2, 10, 20)
    dots[:, :, 4, 5] = 1
    with seeded(0):
        moved, unmirrored = Augmentation(shift=0.1, mirror=True)(dots), Augmentation(shift=0.1)(dots)
    assert torch.equal(moved[:, 0], moved[:, 1])
    assert (moved.sum(dim=(2, 3)) == 1).all()
    places = {(y, x) for y in (3, 4, 5) for x in range(3, 8)}
    assert set(map(tuple, unmirrored[:, 0].nonzero()[:, 1:].tolist())) == places
    assert set(map(tuple, moved[:, 0].nonzero()[:, 1:].tolist())) == places | {(y, 19 - x) for y, x in places}


def test_a_cutout_fills_one_square_with_the_mean():
    with seeded(0):
        pictures = torch.rand(300, 1, 20, 20)
        cut = Augmentation(shift=0, cutout=0.25)(pictures)
    changed = (cut != pictures)[:, 0]
    assert torch.equal(changed, changed.any(dim=2)[:, :, None] & changed.any(dim=1)[:, None, :])
    assert (changed.sum(dim=(1, 2)).min(), changed.sum(dim=(1, 2)).max()) == (9, 25)  # in a corner, and whole
    assert torch.allclose(cut[0, 0][changed[0]], pictures[0].mean())


def test_a_plain_transform_draws_for_each_picture():
    changed = EachPicture(lambda picture: picture + torch.rand(()))(torch.zeros(5, 1, 2, 2))
    assert len(changed.unique()) == 5


def test_one_cycle_rises_and_falls():
    rates = [one_cycle(step, steps=1000) for step in (0, 75, 150, 575, 999)]
    np.testing.assert_allclose(rates, [0, 0.5, 1, 0.5, 0], atol=0.005)


def started_pico(**options):
    with seeded(0):
        loss = Pico(**options)
        loss.start(MLP(in_features=2, classes=3, hidden=[4]), torch.ones(5, 3, dtype=torch.bool))
    return loss


def test_picos_contrastive_loss_is_the_papers_sum_over_positives():
    loss, predicted = started_pico(warm_up=0, temperature=0.5), torch.tensor([0, 1, 0, 2])
    loss.key_classes = torch.tensor([0, 1, 1, -1, -1])
    queries, keys = torch.nn.functional.normalize(torch.randn(2, 4, 128), dim=2)
    pool, classes, terms = torch.cat([queries, keys, loss.keys]), [*predicted, *predicted, *loss.key_classes], []
    for row, query in enumerate(queries):
        others = {n: np.exp(float(query @ key) / 0.5) for n, key in enumerate(pool) if n != row}
        terms.append(np.mean([-np.log(others[n] / sum(others.values())) for n in others if classes[n] == classes[row]]))
    assert float(loss._contrastive(queries, keys, predicted)) == pytest.approx(np.mean(terms), abs=1e-5)


def test_picos_target_moves_to_the_nearest_prototype_among_the_candidates():
    loss = started_pico(target_momentum=(0.9, 0.5))
    loss.prototypes = torch.eye(3, 128)
    query = torch.tensor([[0.9, 0.1, 0.4, *[0] * 125]])
    batch = RowBatch(query, torch.tensor([[False, True, True]]), torch.tensor([0]))
    moved = functools.partial(loss._moved, torch.tensor([[0, 0.5, 0.5]]), query, batch.candidates)
    np.testing.assert_allclose(moved(), [[0, 0.5, 0.5]])  # it is warming up
    loss.after_epoch(5, 11)
    np.testing.assert_allclose(moved(), [[0, 0.35, 0.65]], atol=1e-6)


def two_rows(loss):
    """Their features are their scores, since the network is the identity."""
    sets = torch.tensor([[True, True, False], [False, True, True]])
    loss.start(torch.nn.Identity(), sets)
    return RowBatch(torch.tensor([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]]).log().requires_grad_(), sets, torch.arange(2))


def test_self_training_starts_with_the_gradient_of_dnpl():
    batch = two_rows(loss := SelfTrainingLoss())
    losses = loss.of(torch.nn.Identity(), batch), deep_naive_loss(batch.features, batch.candidates)
    torch.testing.assert_close(*(torch.autograd.grad(each, batch.features) for each in losses))
    loss.after_step(None, batch)  # the first row is among the mixed, whose posteriors are not remembered
    np.testing.assert_allclose(loss.remembered, [[0.5, 0.5, 0], [0, 0.6, 0.4]], atol=1e-6)


def test_self_training_ends_on_the_sharpened_memory_and_the_loss_of_dnpl():
    batch = two_rows(loss := SelfTrainingLoss(temperature=0.5, mixed=0, naive_weight=3))
    loss.remembered = torch.tensor([[0.75, 0.25, 0], [0, 0, 1]])
    loss.after_epoch(5, 10)
    expected = -(0.9 * np.log(0.2) + 0.1 * np.log(0.3) + np.log(0.1)) / 2 - 3 * np.log([0.5, 0.4]).mean()
    assert loss.of(torch.nn.Identity(), batch).item() == pytest.approx(expected)


def test_the_consistency_loss_on_two_equal_views():
    batch = two_rows(loss := ConsistencyLoss(strong=torch.nn.Identity(), ramp=0.5))
    loss.after_epoch(1, 4)
    off_the_set, cross_entropy = -np.log([0.5, 0.4]).mean(), -np.log([0.2, 0.3, 0.3, 0.1]).mean()
    assert loss.of(torch.nn.Identity(), batch).item() == pytest.approx(off_the_set + 0.5 * 2 * cross_entropy)
    loss.after_step(None, batch)
    np.testing.assert_allclose(loss.targets, [[0.4, 0.6, 0], [0, 0.75, 0.25]], atol=1e-6)


def test_python_and_the_shell_recommend_the_same_method():
    ours, theirs = DnplPlusPictures(), method("dnpl_plus_cnn")
    assert (ours.optimizer, ours.trainer["max_epochs"]) == (theirs.optimizer, theirs.trainer["max_epochs"])
    for name in ("shift", "cutout", "brightness"):
        assert getattr(ours.augmentation, name) == getattr(theirs.augmentation, name)


def test_pico_keeps_its_best_epoch_and_trains_in_double_precision():
    chosen = replace(method("pico"), trainer={"max_epochs": 3, "precision": "64-true"})
    model = chosen.fit(ROWS, FitContext(validation=ROWS, callbacks=[KeepBest("val/loss", mode="min")]))
    assert (model.predict_proba(Pictures.of(NEW)).argmax(axis=1) == NEW_LABELS).mean() > 0.6


def test_a_fit_that_counts_steps_ramps_like_one_that_counts_epochs():
    by_steps = replace(method("consistency"), trainer={"max_steps": 18}).fit(ROWS, FitContext())
    np.testing.assert_equal(by_steps.network.weights, fit("consistency", epochs=3).network.weights)
    with pytest.raises(CandorError, match="needs the length of the fit"):
        replace(method("consistency"), trainer={"max_time": {"minutes": 1}}).fit(ROWS, FitContext())


def test_a_loss_that_mixes_vectors_mixes_pictures_too():
    model = replace(method("dnpl_cnn"), loss=BatchLabelCorrection, trainer={"max_epochs": 8}).fit(ROWS, FitContext())
    assert (model.predict_proba(Pictures.of(NEW)).argmax(axis=1) == NEW_LABELS).mean() > 0.9


def brighter(pictures, by=1):
    return pictures + by


def test_a_plain_function_is_an_augmentation_in_the_shell():
    own = "~method.augmentation", f"+method.augmentation={{_target_:{__name__}.brighter,by:2}}"
    assert method("dnpl_plus_cnn", *own).augmentation(torch.zeros(1)) == 2
    with pytest.raises(CandorError, match=r"method\.augmentation is 'brighter', but should be"):
        method("dnpl_cnn", "method.augmentation=brighter")


@pytest.mark.parametrize(
    ("network", "message"), [(MLP, "needs in_features"), (functools.partial(CNN, classes=1000), r"shape \(2, 1000\)")]
)
def test_a_network_that_does_not_fit_the_pictures_is_refused(network, message):
    with pytest.raises(CandorError, match=message):
        replace(method("dnpl_cnn"), network=network).fit(ROWS, FitContext())


@pytest.mark.parametrize(
    ("augmentation", "message"),
    [(lambda pictures: (pictures - 0.5) / 0.2, "normalises"), (lambda pictures: pictures[..., :8, :8], "cannot take")],
)
def test_an_augmentation_that_prediction_would_miss_is_refused(augmentation, message):
    with pytest.raises(CandorError, match=message):
        replace(method("dnpl_cnn"), augmentation=augmentation).fit(ROWS, FitContext())


def test_noise_and_crops_that_the_network_takes_are_augmentations():
    def noisy_crop(pictures):
        return pictures[..., 2:, 2:] + torch.randn_like(pictures[..., 2:, 2:]) / 4

    chosen = replace(method("dnpl_cnn"), network=functools.partial(ResNet18, filters=2), augmentation=noisy_crop)
    model = replace(chosen, trainer={"max_steps": 1}).fit(ROWS, FitContext())
    assert model.predict_proba(Pictures.of(NEW)).shape == (60, 3)
