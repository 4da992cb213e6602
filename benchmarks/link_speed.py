"""Vanilla against stock torch-geometric, and E-ΔUQ against vanilla, on one thread each."""

from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import torch
from hydra import compose, initialize_config_module
from torch import nn
from torch_geometric.nn import GraphSAGE
from torch_geometric.utils import negative_sampling

from candor.contracts import FitContext
from candor.graphs.graph import Graph
from candor.runner.machine import reusing_memory
from candor.runner.settings import Settings
from candor.runtime.threads import limited_threads
from measuring import in_turn, print_table

EPOCHS = 40
METHODS = {
    "vanilla": ["method=vanilla"],
    "v1": ["method=eduq_v1"],
    "v2": ["method=eduq_v2", "method.anchoring.at=encoder.convs.1"],
}


def stock_fit(graph: Graph, decoder: str) -> None:
    """The same architecture and steps, as torch-geometric's examples write them."""
    features, edges = torch.tensor(graph.features.toarray()), torch.tensor(graph.edges.T)
    edge_index = torch.cat([edges, edges.flip(0)], dim=1)
    encoder = GraphSAGE(features.shape[1], 64, num_layers=3)
    mlp = nn.Sequential(nn.Linear(128 if decoder == "concat" else 64, 64), nn.ReLU(), nn.Linear(64, 1))
    optimizer = torch.optim.Adam([*encoder.parameters(), *mlp.parameters()], lr=0.003)
    for _ in range(EPOCHS):
        z = encoder(features, edge_index)
        u, v = torch.cat([edges, negative_sampling(edge_index, graph.num_nodes, edges.shape[1])], dim=1)
        logits = mlp(torch.cat([z[u], z[v]], dim=1) if decoder == "concat" else z[u] * z[v]).squeeze(1)
        loss = nn.functional.binary_cross_entropy_with_logits(logits, (torch.arange(len(u)) < edges.shape[1]).float())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def measure(dataset: str, stock_process: Executor) -> Iterator[str]:
    with initialize_config_module("candor.conf", version_base="1.3"):
        common = [f"dataset={dataset}", f"trainer.max_epochs={EPOCHS}", "method.network.dropout=0"]
        jobs = {name: Settings.of(compose("config", common + own)) for name, own in METHODS.items()}
    split, models = jobs["vanilla"].build("dataset").split, dict[str, Any]()

    def fit(name: str) -> None:
        models[name] = jobs[name].build("method").fit(split.train, split.validation, FitContext())

    stock = partial(stock_fit, split.train, jobs["vanilla"].dataset["decoder"])
    rivals = {"stock": lambda: stock_process.submit(stock).result(), "stock, our allocator": stock}
    training = in_turn(rivals | {name: partial(fit, name) for name in jobs}, rounds=3)
    scoring = in_turn(
        {name: partial(m.predict, split.train, split.test.pairs) for name, m in models.items()}, rounds=15
    )
    yield from (dataset, f"{1000 * training['vanilla'] / EPOCHS:.0f}")
    yield from (f"{training[name] / training['vanilla']:.1f}" for name in rivals)
    yield from (f"{times[name] / times['vanilla']:.2f}" for times in (training, scoring) for name in ("v1", "v2"))


if __name__ == "__main__":
    stock = ["vanilla, ms an epoch", "stock, times as long", "stock with our allocator settings, times as long"]
    anchored = [f"{name} {work}, times as long" for work in ("training", "inference") for name in ("v1", "v2")]
    # Allocator settings cannot be undone, so stock gets a process that never had ours.
    stock_process = ProcessPoolExecutor(1, get_context("spawn"), initializer=torch.set_num_threads, initargs=(1,))
    with stock_process, limited_threads(1), reusing_memory():
        rows = [list(measure(name, stock_process)) for name in ("cora", "citeseer", "pubmed")]
    print_table(["graph", *stock], (row[:4] for row in rows))
    print_table(["graph", *anchored], ([row[0], *row[4:]] for row in rows))
