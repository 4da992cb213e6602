import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from candor import storage
from candor.graphs.content import content_of
from candor.graphs.graph import FeatureBasis, Graph
from candor.graphs.history import History
from candor.graphs.recency import recency_of
from candor.graphs.structure import structure_of
from support import ROOT, cycle


@pytest.fixture
def without_the_collector():
    """It runs too rarely to be relied on for results of hundreds of megabytes."""
    gc.disable()
    yield
    gc.enable()


def ring(**fields):
    return Graph.from_pairs(cycle(12), num_nodes=12, features=np.eye(12), **fields)


@pytest.mark.usefixtures("without_the_collector")
@pytest.mark.parametrize("directed", [False, True])
def test_results_are_computed_once_and_freed_with_their_graph(directed):
    graph = ring(directed=directed).with_history(History.of(cycle(12), np.arange(12.0), horizon=2))

    def results(graph):
        eases = [structure_of(view).ease(10.0, exact=True) for view in (graph, graph.cover)]
        return [*eases, content_of(graph), recency_of(graph), recency_of(graph).recent]

    references = list(map(weakref.ref, results(graph)))
    assert [reference() for reference in references] == results(graph)
    del graph
    assert [reference() for reference in references] == [None] * 5


@pytest.mark.usefixtures("without_the_collector")
def test_variants_share_their_content_and_only_the_latest_keeps_its_structure():
    graph, other = ring(), ring()
    first, others = weakref.ref(structure_of(graph)), weakref.ref(structure_of(other))
    assert first() is not None
    fewer = graph.without(np.array([0]))
    assert len(structure_of(fewer).graph.edges) == 11
    assert first() is None
    assert others() is structure_of(other)
    assert content_of(fewer) is content_of(graph) is not content_of(graph.with_basis(FeatureBasis()))
    assert content_of(replace(graph, features=graph.features[:, :3])).tfidf.shape == (12, 3)


@pytest.mark.usefixtures("without_the_collector")
@pytest.mark.parametrize("name", ["eduq_plus", "directed", "forecast"])
def test_a_model_frees_all_that_it_computed(name):
    folder = max(ROOT.glob(f"tests/stored/*/{name}"))
    model = storage.load(folder)
    model.link_probability(np.array([[0, 3], [1, 25]]))
    cache = weakref.ref(model.known.cache)
    del model
    assert cache() is None


@pytest.mark.parametrize("name", ["eduq_plus", "eduq_v2", "mc_dropout"])
def test_threads_may_share_a_model_and_it_can_still_be_copied(name):
    model = storage.load(max(ROOT.glob(f"tests/stored/*/{name}")))
    questions = list(np.random.default_rng(0).integers(30, size=(24, 8, 2)))
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda pairs: model.predict(pairs).logit, questions))
    np.testing.assert_array_equal(together, [model.predict(pairs).logit for pairs in questions])
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(twin.predict(questions[0]).logit, together[0])
