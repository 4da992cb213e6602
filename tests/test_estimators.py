import re
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas
import pytest
import torch
from sklearn.datasets import load_wine
from torch_geometric.data import Data

from candor.baselines.links.stack import HeuristicStack
from candor.baselines.partial_labels.self_training import Sure
from candor.errors import CandorError
from candor.estimators import LinkPredictor, PartialLabelClassifier
from candor.lightning_modules.links.plus import eduq_plus
from candor.lightning_modules.partial_labels.plus import DnplPlus
from support import ROOT, pair_set, settings


def test_the_documented_examples_run_without_hydra_or_wandb():
    code = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL))
    checks = """
import sys
assert (resolved == truth).mean() > 0.9
assert len(links) == 20 and ((0 < chances) & (chances < 1)).all()
assert not {"hydra", "wandb"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code + checks], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("dataset", "method"), [("digits", DnplPlus()), ("lesmis", eduq_plus())])
def test_python_and_the_configs_have_the_same_defaults(dataset, method):
    configured = settings(f"dataset={dataset}").build("method")
    assert configured.trainer["max_epochs"] == method.trainer["max_epochs"]
    assert replace(configured, network=method.network, trainer=method.trainer) == method
    sizes = {"in_features": 3} | ({"classes": 2} if dataset == "digits" else {})
    assert repr(configured.network(**sizes)) == repr(method.network(**sizes))


def test_every_form_of_candidate_sets_gives_the_same_model():
    X, truth = load_wine(return_X_y=True)
    matrix = np.eye(3, dtype=int)[truth] | np.eye(3, dtype=int)[np.arange(178) % 3]
    lists = [[name for name, member in zip("abc", row, strict=True) if member] for row in matrix]
    forms = [matrix, pandas.DataFrame(matrix), lists, list(map(set, lists)), pandas.Series(map("|".join, lists))]
    fitted = [PartialLabelClassifier(Sure()).fit(X, y) for y in forms]
    for estimator in fitted:
        np.testing.assert_array_equal(estimator.predict_proba(X), fitted[0].predict_proba(X))
    assert (fitted[-1].predict(X) == np.array(list("abc"))[truth]).mean() > 0.9


def test_every_form_of_graph_gives_the_same_shortlist():
    graph = nx.karate_club_graph()
    forms = [graph, Data(edge_index=torch.tensor(list(graph.edges)).T, num_nodes=34), nx.to_pandas_edgelist(graph)]
    predictors = [LinkPredictor(HeuristicStack(), size=10).fit(form, exclude=[(0, 33)]) for form in forms]
    links = predictors[0].shortlist()
    for predictor in predictors:
        pandas.testing.assert_frame_equal(predictor.shortlist(), links)
    assert not pair_set(links[["source", "target"]]) & pair_set([*graph.edges, (0, 33)])
    np.testing.assert_allclose(predictors[0].predict_proba(links[["source", "target"]]), links["probability"])
    assert predictors[0].predict_proba([(33, 0), (0, 1)]).tolist() == [0, 1]
    with pytest.raises(CandorError, match="no node 99"):
        predictors[0].predict_proba([(0, 99)])


def test_features_must_be_indexed_by_the_graphs_own_nodes():
    features = pandas.DataFrame(np.eye(34), index=map(str, range(34)))
    with pytest.raises(CandorError, match="ids of the same type"):
        LinkPredictor(HeuristicStack()).fit(nx.karate_club_graph(), features)


def test_a_list_of_all_pairs_promises_just_what_is_missing():
    listed = LinkPredictor(HeuristicStack(), size=1000).fit(nx.karate_club_graph()).shortlist_
    assert listed.probability.sum() == pytest.approx(78 / 9)
    assert listed.summary()["counts"][0]["expected"] == pytest.approx(78 / 9)


def test_candidates_are_read_in_the_light_of_the_fitted_classes():
    X, truth = load_wine(return_X_y=True)
    numbered = PartialLabelClassifier(Sure()).fit(X, truth)
    assert numbered.predict(X[-1:], candidates=[[0, 1]])[0] in (0, 1)
    names = np.array(["Doe, J", "Roe, R", "Poe, E"])
    named = PartialLabelClassifier(Sure()).fit(X, [{name} for name in names[truth]])
    assert named.predict(X[-2:], candidates=["Doe, J", np.nan]).tolist() == ["Doe, J", "Poe, E"]
