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
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator
from torch_geometric.data import Data

from candor import storage
from candor.baselines.links.stack import HeuristicStack
from candor.baselines.partial_labels.self_training import Sure
from candor.errors import CandorError, CandorWarning
from candor.estimators import LinkPredictor, PartialLabelClassifier
from candor.lightning_modules.links.plus import eduq_plus
from candor.lightning_modules.optimisation import Optimizer
from candor.lightning_modules.partial_labels.method import DeepPartialLabels
from candor.lightning_modules.partial_labels.plus import DnplPlus
from candor.readers.sheets.frames import frame_sheet
from support import ROOT, pair_set, predict, run, settings

pytestmark = pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")

EXAMPLES = ROOT / "docs/examples"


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
    predictors = [LinkPredictor(HeuristicStack(trees=5), size=10).fit(form, exclude=[(0, 33)]) for form in forms]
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
    predictor = LinkPredictor(HeuristicStack(), size=1000).fit(nx.karate_club_graph())
    assert predictor.shortlist_.probability.sum() == pytest.approx(78 / 9)
    assert predictor.notes_["shortlist"]["counts"][0]["expected"] == pytest.approx(78 / 9)


def test_candidates_are_read_in_the_light_of_the_fitted_classes():
    X, truth = load_wine(return_X_y=True)
    numbered = PartialLabelClassifier(Sure()).fit(X, truth)
    assert numbered.predict(X[-1:], candidates=[[0, 1]])[0] in (0, 1)
    names = np.array(["Doe, J", "Roe, R", "Poe, E"])
    named = PartialLabelClassifier(Sure()).fit(X, [{name} for name in names[truth]])
    assert named.predict(X[-2:], candidates=["Doe, J", np.nan]).tolist() == ["Doe, J", "Poe, E"]


@pytest.mark.parametrize("checked", [False, True])
def test_the_shell_and_python_give_the_same_labels(tmp_path, checked):
    files = [f"dataset.path='{EXAMPLES}/birds.csv'", *[f"dataset.checked='{EXAMPLES}/checked_birds.csv'"] * checked]
    options = ["dataset.candidates=species", "dataset.id=clip", "dataset.folds=3", "method.members=2", "seed=4"]
    record = run(tmp_path / "run", "dataset=table", *files, *options, "trainer.max_epochs=4")
    birds = pandas.read_csv(EXAMPLES / "birds.csv", index_col="clip")
    labels = pandas.read_csv(EXAMPLES / "checked_birds.csv", index_col="id")["label"].reindex(birds.index)
    X, y = birds.drop(columns="species"), birds["species"]
    estimator = PartialLabelClassifier(DnplPlus(members=2, trainer={"max_epochs": 4}), folds=3, random_state=4)
    estimator.fit(X, y, checked=labels if checked else None)

    stored = record.predictions()
    np.testing.assert_array_equal(estimator.predict_proba(X, y)[stored["row"]], stored["saved_model_probability"])
    resolved = pandas.read_csv(tmp_path / "run/resolved.csv", index_col="id")
    assert estimator.resolved_["label"].to_dict() == resolved["label"].to_dict()
    np.testing.assert_allclose(estimator.resolved_["probability"], resolved["probability"], atol=1e-4)
    assert estimator.metrics_ == record.metrics
    del record.findings["to_check"]["sha256"]
    assert estimator.findings_ | {"read": None} == record.findings | {"read": None}
    assert list(estimator.to_check_.index) == pandas.read_csv(tmp_path / "run/to_check.csv")["id"].tolist()

    estimator.save(tmp_path / "saved")
    written = [predict(tmp_path / name, EXAMPLES / "birds.csv", tmp_path / "out.csv") for name in ("run", "saved")]
    assert [row | {"id": ""} for row in written[0]] == [row | {"id": ""} for row in written[1]]
    for model in map(storage.load, (tmp_path / "run", tmp_path / "saved")):
        np.testing.assert_array_equal(model.predict_proba(X[X.columns[::-1]]), estimator.predict_proba(X))


def test_numbered_classes_keep_their_order_and_match_the_shell(tmp_path):
    truth, rng = np.arange(96) % 12, np.random.default_rng(0)
    X = pandas.DataFrame(3 * np.eye(12)[truth] + rng.normal(0, 0.3, (96, 12))).add_prefix("f").assign(constant=1)
    y = [{label, (label + row // 12) % 12} for row, label in enumerate(truth.tolist())]
    X.assign(candidates=["|".join(map(str, its)) for its in y]).to_csv(tmp_path / "t.csv", index=False)
    job = [
        "dataset=table",
        f"dataset.path='{tmp_path}/t.csv'",
        "dataset.folds=2",
        "method=dnpl",
        "trainer.max_epochs=40",
    ]
    model = storage.load(run(tmp_path / "run", *job).folder)
    method = DeepPartialLabels(scaling="zscore", trainer={"max_epochs": 40})
    estimator = PartialLabelClassifier(method, folds=2, workers=2).fit(X, y)
    assert estimator.classes_.tolist() == list(range(12))
    assert (estimator.predict(X) == truth).mean() > 0.9
    np.testing.assert_allclose(estimator.predict_proba(X)[:, list(map(int, model.classes))], model.predict_proba(X))
    np.testing.assert_array_equal(estimator.model_.predict_proba(X.to_numpy()), estimator.predict_proba(X))


@pytest.mark.parametrize("as_networkx", [False, True])
def test_the_shell_and_python_give_the_same_links(tmp_path, as_networkx):
    edges = pandas.read_csv(EXAMPLES / "interactions.csv").sample(frac=1, random_state=0)
    nodes = pandas.read_csv(EXAMPLES / "proteins.csv", index_col="id").assign(mass=np.arange(200) % 17 + 0.5)
    nodes.loc["lonely"] = ["nucleus", np.nan]
    nodes.to_csv(tmp_path / "nodes.csv")
    files = [f"dataset.path='{EXAMPLES}/interactions.csv'", f"dataset.nodes='{tmp_path}/nodes.csv'"]
    record = run(tmp_path / "run", "dataset=edges", *files, "shortlist.size=50", "trainer.max_epochs=3", "seed=2")
    predictor = LinkPredictor(replace(eduq_plus(), trainer={"max_epochs": 3}), size=50, random_state=2)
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
        again = model.encoding(frame_sheet(nodes.loc[model.graph.node_ids[-5:]], "nodes"))
        np.testing.assert_array_equal(again, model.graph.features[-5:].toarray())


def test_an_array_of_features_follows_the_graphs_own_order():
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: 100 - node)
    predictor = LinkPredictor(HeuristicStack(), size=5).fit(graph, np.c_[list(graph)])
    assert predictor.graph_.features.toarray().ravel().tolist() == predictor.nodes_ == sorted(graph)


def test_a_model_fitted_on_an_array_takes_a_table_in_that_order(tmp_path):
    X, truth = load_wine(return_X_y=True)
    estimator = PartialLabelClassifier(Sure(), calibrate=False).fit(X, truth)
    estimator.save(tmp_path / "model")
    pandas.DataFrame(X).to_csv(tmp_path / "new.csv")
    assert [
        int(row["label"]) for row in predict(tmp_path, tmp_path / "new.csv", tmp_path / "out.csv")
    ] == estimator.predict(X).tolist()
    np.savetxt(tmp_path / "new.csv", X[:5] + np.arange(13) / 1000, delimiter=",")
    with pytest.raises(CandorError, match="have a header"):
        predict(tmp_path, tmp_path / "new.csv", tmp_path / "out.csv")


@pytest.mark.parametrize(
    "method", [Sure(rounds=2), DnplPlus(members=1, trainer={"max_epochs": 1})], ids=["sure", "plus"]
)
def test_scikit_learns_checks_pass(method):
    results = check_estimator(PartialLabelClassifier(method, folds=2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 35


def test_no_random_state_draws_one_and_says_which():
    X, truth = load_wine(return_X_y=True)
    first, second = (PartialLabelClassifier(Sure(), random_state=None, folds=2).fit(X, truth) for _ in range(2))
    assert first.seed_ != second.seed_
    again = PartialLabelClassifier(Sure(), random_state=first.seed_, folds=2).fit(X, truth)
    np.testing.assert_array_equal(again.predict_proba(X), first.predict_proba(X))
    assert LinkPredictor(HeuristicStack(), size=5, random_state=None).fit(nx.karate_club_graph()).seed_ >= 0


def test_the_shells_cautions_are_warnings_in_pythons_terms():
    X, truth = load_wine(return_X_y=True)
    with warnings.catch_warnings(record=True, action="always", category=CandorWarning) as caught:
        PartialLabelClassifier(Sure(), folds=2).fit(X, [["a", "b", "b|c"][label] for label in truth])
        LinkPredictor(HeuristicStack(), size=5, missing_share=0.99).fit(nx.les_miserables_graph())
    text = " ".join(str(warning.message) for warning in caught)
    assert all(
        part in text for part in ("c (always with b)", "fit again with it as checked=", "missing (missing_share)")
    )
    assert not re.search(r"dataset\.|shortlist\.|\.csv", text)
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, ["a", "b|a", ""], 'row.* Set empty_sets="drop" to'),
        ({}, ["a"] * 3, "Check that y holds the sets, and that candidate_separator"),
        ({"folds": 99}, ["a", "b", "a|b"], "Lower folds"),
        ({"folds": 1}, ["a", "b", "a|b"], "^folds is 1"),
        ({"ignore": ["z"]}, ["a", "b", "a|b"], "X has no column z, named in ignore"),
        (
            {"method": DeepPartialLabels(optimizer=Optimizer(lr=1e30))},
            ["a", "b", "a|b"],
            "lr of the method's optimizer",
        ),
    ],
)
def test_errors_name_pythons_arguments(options, y, message):
    with pytest.raises(CandorError, match=message):
        PartialLabelClassifier(**{"method": Sure()} | options).fit(pandas.DataFrame({"x": range(30)}), y * 10)


def test_cross_val_predict_takes_an_indicator_matrix_and_strings_get_a_warning():
    X, truth = load_wine(return_X_y=True)
    y = pandas.Series([f"{'abc'[label]}|{'abc'[row % 3]}" for row, label in enumerate(truth)])
    classifier, options = PartialLabelClassifier(Sure(), calibrate=False), {"method": "predict_proba"}
    options["cv"] = KFold(2, shuffle=True, random_state=0)
    probabilities = cross_val_predict(classifier, X, y.str.get_dummies("|"), **options)
    assert probabilities.shape == (178, 3)
    assert (probabilities.argmax(axis=1) == truth).mean() > 0.8
    with pytest.warns(CandorWarning, match="cross_val_predict numbers whole strings"):
        cross_val_predict(classifier, X, y, **options)
