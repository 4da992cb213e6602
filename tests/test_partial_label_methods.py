"""The contract that every partial-label method in conf/ keeps."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from candor import storage
from candor.contracts import FitContext
from candor.readers.partial_labels.candidate_sets import Flip
from candor.runner.task import task_of
from candor.tabular.data import CandidateRows
from support import SMALL_TABLE, TABLE_METHODS, settings

pytestmark = pytest.mark.parametrize("name", TABLE_METHODS)


def blobs(rows, seed=0):
    """Three separate classes of five, one constant column, and one row whose set holds every class."""
    labels = np.arange(rows) % 3
    features = 6 * np.eye(4)[labels] + np.random.default_rng(seed).normal(size=(rows, 4))
    features[:, 3] = 2
    candidates = np.zeros((rows, 5), bool)  # the last class is in no other set
    candidates[:, :4] = Flip(q=0.25)(labels, classes=4, seed=seed)
    candidates[0] = True
    return CandidateRows(features.astype(np.float32), candidates), labels


@functools.cache
def pipeline(name):
    return task_of(settings(*SMALL_TABLE, f"method={name}", "trainer.max_epochs=1"))


def fit(name, rows, *, epochs=2):
    method = pipeline(name).method
    if hasattr(method, "trainer"):
        method = replace(method, trainer=method.trainer | {"max_epochs": epochs})
    return method.fit(rows, FitContext())


@functools.cache
def fitted(name, rows):
    return fit(name, blobs(rows)[0])


@pytest.mark.parametrize("rows", [50, 129])
def test_gives_a_distribution_over_all_classes_for_any_number_of_rows(name, rows):
    model, (new, _) = fitted(name, rows), blobs(9, seed=1)
    probabilities = model.predict_proba(new.features)
    assert probabilities.shape == (9, 5)
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(model.predict_proba(new.features[:1]), probabilities[:1], atol=1e-5)


def test_learns_a_separable_problem(name):
    (rows, _), (new, labels) = blobs(260), blobs(90, seed=1)
    model = fit(name, CandidateRows(rows.features, rows.candidates[:, :3]), epochs=25)
    accuracy = (model.predict_proba(new.features).argmax(axis=1) == labels).mean()
    assert accuracy == pytest.approx(1 / 3) if name == "majority" else accuracy >= 0.93


def test_is_deterministic_and_survives_saving(name, tmp_path):
    rows, _ = blobs(50)
    storage.save(fitted(name, 50), tmp_path / "model")
    loaded = storage.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(rows.features), fit(name, rows).predict_proba(rows.features))


def test_true_labels_reach_no_fit_but_the_supervised_one(name):
    task = pipeline(name)
    data, results = task.datamodule.data, []
    deleted = [] if name == "supervised" else [np.full_like(data.labels, -1)]
    for labels in (data.labels, data.labels[::-1].copy(), *deleted):
        task.datamodule.data = replace(data, labels=labels)
        results.append(task.run(0, FitContext()).predictions["probability"].tobytes())
    assert len(set(results)) == 1 + (name == "supervised")
