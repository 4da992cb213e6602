"""The ways in which large and dense graphs are handled, on small ones and against the plain computation."""

import threading

import networkx as nx
import numpy as np
import pytest
import torch

from candor import storage
from candor.datamodules.links.batches import Batching, TrainingBatches
from candor.datamodules.links.datamodule import DdiDataModule, PlantedDataModule
from candor.datamodules.links.subgraphs import subgraph_around
from candor.errors import CandorError
from candor.graphs import neighbourhoods, products
from candor.graphs.graph import Graph
from candor.graphs.tensors import GraphTensors
from candor.networks.links.encoder_decoder import EncoderDecoder
from candor.runtime.cores import blocks_at_once, each_block
from support import SMALL_GRAPH, run

PLANTED = PlantedDataModule(nodes=300, edges=600, communities=10, features=20, hubs=2, hub_degree=120).graph
DENSE = Graph.from_pairs(list(nx.gnp_random_graph(40, 0.3, seed=0).edges), num_nodes=40)
PAIRS = np.stack(np.triu_indices(40, 1), axis=1)


@pytest.mark.parametrize("graph", [PLANTED, DENSE], ids=["giants", "dense"])
def test_paths_and_edges_are_those_of_the_whole_matrix(graph, monkeypatch):
    monkeypatch.setattr(products, "_GIANT_DEGREE", 8)
    assert products.are_giants(graph).any() != graph.is_dense
    a, pairs = graph.adjacency.toarray(), np.stack(np.triu_indices(graph.num_nodes, 1), axis=1)
    step, around = a / np.sqrt(graph.degrees.clip(min=1)), neighbourhoods.Neighbourhoods(graph)
    np.testing.assert_array_equal(graph.has_edges(pairs), a[*pairs.T])
    np.testing.assert_allclose(around.three_step_paths(pairs), (step @ step @ a)[*pairs.T], rtol=1e-4)
    np.testing.assert_allclose(around.resemblance(pairs)[:, 0], (a @ a @ a)[*pairs.T], rtol=1e-4)


def test_blocks_run_side_by_side_in_order_and_never_far_ahead():
    both, begun = threading.Barrier(2, timeout=60), []

    def work(number):
        begun.append(number)
        if number in (1, 2):
            both.wait()
        return 1 / (9 - number)

    with blocks_at_once(2):
        results = each_block(work, range(100))
        for number in range(9):
            assert next(results) == 1 / (9 - number)
            assert len(begun) <= number + 3
        with pytest.raises(ZeroDivisionError):
            next(results)


def test_more_workers_give_a_link_job_threads_and_the_same_list(tmp_path, monkeypatch):
    threads, offered = set(), products._entries
    monkeypatch.setattr(products, "_ENTRIES_AT_ONCE", 50_000)
    monkeypatch.setattr(products, "_entries", lambda *args: threads.add(threading.get_ident()) or offered(*args))
    job = [*SMALL_GRAPH, "method=eduq_plus", "trainer.max_epochs=1", "method.ranker.trees=2", "shortlist.pool=1000"]
    alone = run(tmp_path / "1", *job, "workers=1")
    assert len(threads) == 1
    assert run(tmp_path / "3", *job, "workers=3").metrics == alone.metrics
    assert len(threads) > 1
    assert (tmp_path / "3/links.csv").read_bytes() == (tmp_path / "1/links.csv").read_bytes()


def test_a_sample_of_a_giants_neighbours_stands_for_all(monkeypatch):
    monkeypatch.setattr(products, "_GIANT_DEGREE", 100)
    monkeypatch.setattr(neighbourhoods, "_SAMPLE_OF_A_GIANT", 60)
    a, giant = PLANTED.adjacency.toarray(), PLANTED.degrees.argmax()
    paths = neighbourhoods.Neighbourhoods(PLANTED).resemblance(np.array([(n, giant) for n in range(300)]))[:, 0]
    exact = (a @ a @ a)[giant]
    assert not np.allclose(paths, exact)
    assert paths.sum() == pytest.approx(exact.sum(), rel=0.15)


@pytest.mark.parametrize("directed", [False, True])
def test_a_subgraph_with_all_neighbours_gives_the_whole_graphs_logits(directed):
    graph = Graph.from_pairs(nx.gnm_random_graph(300, 400, seed=0).edges(), num_nodes=300, directed=directed)
    whole, network = GraphTensors.of(graph), EncoderDecoder(in_features=300, layers=2, directed=directed).eval()
    rng = np.random.default_rng(0)
    part, pairs = subgraph_around(whole, PAIRS[:5], neighbours=[50, 50], hidden=PAIRS[:0], rng=rng)
    assert part.graph.num_nodes < 100
    torch.testing.assert_close(network(part, torch.tensor(pairs)), network(whole, torch.tensor(PAIRS[:5])))


def test_sampled_batches_are_bounded_and_hide_their_targets():
    batching = Batching(size=8, most_steps=3, neighbours=[2, 2], hide_targets=True)
    batches = list(TrainingBatches(GraphTensors.of(PLANTED), batching))
    assert len(batches) == 3
    for batch in batches:
        assert 8 < len(batch.graph.graph.edges) <= 32 * (2 + 4)
        assert not batch.graph.graph.has_edges(batch.pairs.numpy()).any()


def test_a_network_learns_from_subgraphs_unless_it_needs_the_whole(tmp_path):
    sampled = "+method.batching={size:100,neighbours:[5,5,5]}"
    assert run(tmp_path, *SMALL_GRAPH, "method=eduq_v2", sampled, "trainer.max_epochs=15").metrics["test/auroc"] > 0.75
    with pytest.raises(CandorError, match=r"Leave out method\.batching\.neighbours"):
        run(tmp_path, *SMALL_GRAPH, "method=eduq_plus", "+method.batching.neighbours=[5]")


def test_the_ranker_alone_makes_a_list_that_its_saved_model_repeats(tmp_path):
    job = ["method=eduq_plus", "method.ranker.alone_from=100", "trainer.max_epochs=5", "shortlist.size=100"]
    record = run(tmp_path, *SMALL_GRAPH, *job, "shortlist.all_pairs_up_to=10", "method.ranker.trees=10")
    assert "ranker alone" in record.notes[0]["approximation"]
    assert record.metrics["test/auroc"] > 0.85
    stored, model = record.predictions(), storage.load(tmp_path)
    np.testing.assert_allclose(model.predict(stored["pair"]).logit, stored["logit"], atol=1e-4)
    assert stored["shortlist_found"].sum() >= record.notes[0]["shortlist"]["checks"][0]["at_least"] > 0


def test_ddi_has_its_published_sizes(data_dir):
    data = DdiDataModule(data_dir=data_dir)
    assert (data.graph.num_nodes, len(data.graph.edges), len(data.split.train.edges)) == (4267, 1_334_889, 1_067_911)
    assert not data.graph.has_edges(data.split.test.negatives).any()
