import re
import subprocess
import sys
import warnings
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas
import pytest
import torch
from sklearn.datasets import load_wine
from torch_geometric.data import Data

from candor import storage
from candor.baselines.links.stack import HeuristicStack
from candor.baselines.partial_labels.self_training import Sure
from candor.errors import CandorError, CandorWarning
from candor.estimators import LinkPredictor, PartialLabelClassifier
from candor.lightning_modules.links.plus import eduq_plus
from candor.lightning_modules.links.ranking import Ranker
from candor.lightning_modules.partial_labels.plus import DnplPlus
from candor.tabular.frames import from_python
from support import ROOT, pair_set, predict, run, settings

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

EXAMPLES = ROOT / "docs/examples"
QUICK_STACK = HeuristicStack(trees=5, rounds=3)


def test_the_estimators_run_without_hydra_or_wandb():
    code = """
import sys, warnings
import networkx, numpy
from candor import LinkPredictor, PartialLabelClassifier
from candor.baselines.links.heuristics import Heuristic
from candor.errors import CandorWarning
from candor.lightning_modules.partial_labels.method import DeepPartialLabels
warnings.filterwarnings("ignore", category=CandorWarning)
network = DeepPartialLabels(trainer={"max_epochs": 1})
PartialLabelClassifier(network, calibrate=False).fit(numpy.eye(30), [{row % 3, row % 2} for row in range(30)])
LinkPredictor(Heuristic(score="adamic_adar"), size=5).fit(networkx.karate_club_graph())
assert not {"hydra", "wandb"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("dataset", "method"), [("digits", DnplPlus()), ("lesmis", eduq_plus())])
def test_python_and_the_configs_have_the_same_defaults(dataset, method):
    configured = settings(f"dataset={dataset}").build("method")
    assert configured.trainer["max_epochs"] == method.trainer["max_epochs"]
    assert replace(configured, network=method.network, trainer=method.trainer) == method
    sizes = {"in_features": 3} | ({"classes": 2} if dataset == "digits" else {})
    assert repr(configured.network(**sizes)) == repr(method.network(**sizes))


def test_every_form_of_graph_gives_the_same_shortlist():
    graph = nx.karate_club_graph()
    forms = [graph, Data(edge_index=torch.tensor(list(graph.edges)).T, num_nodes=34), nx.to_pandas_edgelist(graph)]
    predictors = [LinkPredictor(QUICK_STACK, size=10).fit(form, exclude=[(0, 33)]) for form in forms]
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
        LinkPredictor(QUICK_STACK).fit(nx.karate_club_graph(), features)


def test_a_list_of_all_pairs_promises_just_what_is_missing():
    predictor = LinkPredictor(QUICK_STACK, size=1000).fit(nx.karate_club_graph())
    assert predictor.shortlist_.probability.sum() == pytest.approx(78 / 9)
    assert predictor.notes_["shortlist"]["counts"][0]["expected"] == pytest.approx(78 / 9)


@pytest.mark.parametrize("as_networkx", [False, True])
def test_the_shell_and_python_give_the_same_links(tmp_path, as_networkx):
    edges = pandas.read_csv(EXAMPLES / "interactions.csv").sample(frac=1, random_state=0)
    nodes = pandas.read_csv(EXAMPLES / "proteins.csv", index_col="id").assign(mass=np.arange(200) % 17 + 0.5)
    nodes.loc["lonely"] = ["nucleus", np.nan]
    nodes.to_csv(tmp_path / "nodes.csv")
    files = [f"dataset.path='{EXAMPLES}/interactions.csv'", f"dataset.nodes='{tmp_path}/nodes.csv'"]
    quick = ["trainer.max_epochs=2", "method.ranker.trees=3"]
    record = run(tmp_path / "run", "dataset=edges", *files, *quick, "shortlist.size=50", "seed=2")
    method = replace(eduq_plus(), trainer={"max_epochs": 2}, ranker=Ranker(trees=3))
    predictor = LinkPredictor(method, size=50, random_state=2)
    predictor.fit(nx.from_pandas_edgelist(edges) if as_networkx else edges, nodes[::-1])

    listed = pandas.read_csv(tmp_path / "run/links.csv")
    assert predictor.shortlist()[["source", "target"]].to_dict() == listed[["source", "target"]].to_dict()
    np.testing.assert_array_equal(predictor.shortlist()["probability"], record.predictions()["shortlist_probability"])
    assert (predictor.metrics_, predictor.notes_) == (record.metrics, record.notes[0])
    assert "best heuristic" in predictor.statement_

    predictor.save(tmp_path / "saved")
    pairs = pandas.read_csv(EXAMPLES / "pairs.csv")
    written = [predict(tmp_path / name, EXAMPLES / "pairs.csv", tmp_path / "out.csv") for name in ("run", "saved")]
    assert written[0] == written[1]
    for model in map(storage.load, (tmp_path / "run", tmp_path / "saved")):
        np.testing.assert_array_equal(model.predict_proba(pairs), predictor.predict_proba(pairs))
        again = model.encoding(from_python(nodes.loc[model.graph.node_ids[-5:]], "nodes"))
        np.testing.assert_array_equal(again, model.graph.features[-5:].toarray())


def test_an_array_of_features_follows_the_graphs_own_order():
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: 100 - node)
    predictor = LinkPredictor(QUICK_STACK, size=5).fit(graph, np.c_[list(graph)])
    assert predictor.graph_.features.toarray().ravel().tolist() == predictor.nodes_ == sorted(graph)


def test_no_random_state_draws_one_and_says_which():
    X, truth = load_wine(return_X_y=True)
    first, second = (PartialLabelClassifier(Sure(), random_state=None, folds=2).fit(X, truth) for _ in range(2))
    assert first.seed_ != second.seed_
    again = PartialLabelClassifier(Sure(), random_state=first.seed_, folds=2).fit(X, truth)
    np.testing.assert_array_equal(again.predict_proba(X), first.predict_proba(X))
    assert LinkPredictor(QUICK_STACK, size=5, random_state=None).fit(nx.karate_club_graph()).seed_ >= 0


def test_the_shells_cautions_are_warnings_in_pythons_terms():
    X, truth = load_wine(return_X_y=True)
    with warnings.catch_warnings(record=True, action="always", category=CandorWarning) as caught:
        PartialLabelClassifier(Sure(), folds=2).fit(X, [["a", "b", "b|c"][label] for label in truth])
        LinkPredictor(QUICK_STACK, size=5, missing_share=0.99).fit(nx.les_miserables_graph())
    text = " ".join(str(warning.message) for warning in caught)
    assert all(
        part in text for part in ("c (always with b)", "fit again with it as checked=", "missing (missing_share)")
    )
    assert not re.search(r"dataset\.|shortlist\.|\.csv", text)
    assert {warning.filename for warning in caught} == {__file__}
