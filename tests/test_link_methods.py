"""The contract that every link method in conf/ keeps, but for those that need a direction or timestamps."""

import functools

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from candor import storage
from candor.contracts import FitContext
from support import PLAIN_LINK_METHODS, SMALL_GRAPH, settings, with_isolated_node

pytestmark = pytest.mark.parametrize("name", PLAIN_LINK_METHODS)
QUICK = {
    "eduq_plus": ["method.ranker.rounds=2", "method.ranker.trees=10"],
    "eduq_v2": ["method.anchoring.at=encoder.convs.1"],
    "eduq_v3": ["method.anchoring.at=encoder.convs.1", "method.pretraining.epochs=3"],
    "ensemble": ["method.members=2"],
    "heuristic_stack": ["method.rounds=2", "method.trees=10"],
    "ncn": ["method.network.width=64"],
}


def fit(name, *overrides, epochs):
    chosen = settings(*overrides, f"method={name}", f"trainer.max_epochs={epochs}", *QUICK.get(name, []))
    split = chosen.build("dataset").split
    return chosen.build("method").fit(split.train, split.validation, FitContext()), split


@functools.cache
def trained(name):
    return fit(name, *SMALL_GRAPH, epochs=8 if name in ("eduq_plus", "ncn") else 50)


@functools.cache
def trained_without_features(name):
    return fit(name, "dataset=lesmis", epochs=2)


def test_learns_communities(name):
    model, split = trained(name)
    scores = model.predict(split.train, split.test.pairs)
    assert roc_auc_score(split.test.labels, scores.logit) > (0.55 if name == "degree_product" else 0.65)
    assert scores.probability.shape == scores.mu.shape == scores.sigma.shape == (len(split.test.pairs),)
    assert (scores.sigma > 0).any() == name.startswith(("eduq", "ensemble", "mc_dropout"))


def test_a_pairs_score_depends_on_neither_its_batch_nor_its_direction(name):
    model, split = trained(name)
    pairs = split.test.pairs
    uneven = [model.predict(split.train, part[:, ::-1].copy()).logit for part in np.split(pairs, [1, 8])]
    np.testing.assert_allclose(np.concatenate(uneven), model.predict(split.train, pairs).logit, atol=2e-3)


def test_is_deterministic_and_survives_saving_on_a_graph_without_features(name, tmp_path):
    (first, split), (second, _) = trained_without_features(name), fit(name, "dataset=lesmis", epochs=2)
    storage.save(first, tmp_path / "model")
    loaded = storage.load((tmp_path / "model").rename(tmp_path / "moved"))
    np.testing.assert_array_equal(*(model.predict(split.train, split.test.pairs).logit for model in (loaded, second)))


@pytest.mark.parametrize("featureless", [False, True])
def test_an_isolated_node_changes_no_score_and_gets_its_own(name, featureless):
    model, split = trained_without_features(name) if featureless else trained(name)
    pairs, larger = split.test.pairs, with_isolated_node(split.train)
    before, after = (model.predict(graph, pairs) for graph in (split.train, larger))
    np.testing.assert_allclose([after.logit, after.sigma], [before.logit, before.sigma], atol=1e-5)
    assert np.isfinite(model.predict(larger, np.array([[0, split.train.num_nodes]])).logit).all()
