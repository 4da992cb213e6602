"""What a saved link model can do: answer fast, take in new edges, and link nodes that it never saw.

python benchmarks/asking.py OUTPUT_FOLDER [PART ...]

The parts are new_nodes, new_edges, own_file and speed. They use Cora, PubMed, graphs/Yeast.mat and the split of Hao et
al. (2020) in coldstart/, all below the data folder.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import networkx
import numpy as np
import pandas
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.preprocessing import normalize

from candor.datamodules.links.datamodule import PlanetoidDataModule
from candor.datamodules.links.edges import EdgesDataModule
from candor.estimators import LinkPredictor
from candor.graphs.graph import Graph
from candor.graphs.products import row_products
from candor.readers.data_dir import default_data_dir
from candor.runner.machine import reusing_memory
from candor.runtime.threads import limited_threads
from measuring import finished_job, print_table

SEEDS = range(3)


def fitted(nodes, edges, features, seed):
    graph = networkx.empty_graph(nodes.tolist())
    graph.add_edges_from(edges.tolist())
    return LinkPredictor(random_state=seed).fit(graph, features[nodes])


def found_in(links, hidden):
    return int(hidden.has_edges(links[["source", "target"]].to_numpy(dtype=np.int64)).sum())


def new_node_row(name, features, kept, edges, hidden, seed):
    """`hidden` holds every link of the nodes that are not `kept`."""
    new = np.setdiff1d(np.arange(features.shape[0]), kept)
    predictor = fitted(kept, edges, features, seed).add(nodes=pandas.DataFrame(features[new].toarray(), index=new))
    best = predictor.top_links(None, top=3000)
    lists = [best[best.source.isin(new) | best.target.isin(new)][:1000], predictor.top_links(new, top=10)]
    sums = [f"{links.probability.sum():.0f} / {found_in(links, hidden)}" for links in lists]
    return predictor, [name, len(new), f"{len(hidden.edges) / len(new):.1f}", *sums]


def new_nodes(folder):
    source = default_data_dir() / "coldstart"
    features, kept = sparse.csr_array(sparse.load_npz(source / "X_sp.npz")), np.load(source / "nodes_keep.npy")
    train, validation, _, links, others = np.load(next(source.glob("pv0.10*.npz"))).values()
    hidden = Graph.from_pairs(links, num_nodes=features.shape[0])
    predictor, row = new_node_row("CiteSeer", features, kept, kept[np.vstack([train, validation])], hidden, 0)
    pairs, labels = np.vstack([links, others]), np.repeat([1, 0], [len(links), len(others)])
    scores = {"Candor": predictor.predict_proba(pairs), "cosine": row_products(*[normalize(features)] * 2, pairs)}
    measures = (average_precision_score, roc_auc_score)
    print_table(
        ["", "AP", "AUC"], [[name, *(f"{m(labels, values):.3f}" for m in measures)] for name, values in scores.items()]
    )
    rows = [row]
    for name in ("cora", "citeseer"):
        graph = PlanetoidDataModule(source=name).graph
        kept = np.sort(np.random.default_rng(0).permutation(graph.num_nodes)[graph.num_nodes // 7 :])
        stays = np.isin(graph.edges, kept).all(axis=1)
        hidden = replace(graph, edges=graph.edges[~stays])
        rows.append(new_node_row(f"{name}, random nodes", graph.features, kept, graph.edges[stays], hidden, 0)[1])
    print_table(["promised / found", "new nodes", "links for each", "their top 1,000", "top 10 of each"], rows)


def new_edges(folder):
    graph, counts = PlanetoidDataModule(source="cora").graph, []
    for seed in SEEDS:
        edges, tenth = np.random.default_rng(seed).permutation(graph.edges), len(graph.edges) // 10
        hidden, nodes = graph.with_edges(edges[:tenth]), np.arange(graph.num_nodes)
        on_80, on_90 = (fitted(nodes, edges[n * tenth :], graph.features, seed) for n in (2, 1))
        lists = [on_80.shortlist(), on_80.add(edges[tenth : 2 * tenth]).shortlist(), on_90.shortlist()]
        counts.append([[links.probability.sum(), found_in(links, hidden)] for links in lists])
    header = ["Cora, top 1,000", "trained on 80%", "and 10% added", "trained on 90%"]
    print_table(header, [["promised / found", *(f"{a:.0f} / {b:.0f}" for a, b in np.sum(counts, axis=0))]])


def own_file(folder):
    graph, rows = EdgesDataModule(path=default_data_dir() / "graphs/Yeast.mat").graph, []
    for seed in SEEDS:
        edges, tenth = np.random.default_rng(seed).permutation(graph.edges), len(graph.edges) // 10
        np.savetxt(path := folder / f"yeast{seed}.csv", edges[tenth:], fmt="%d", delimiter=",")
        record = finished_job(folder / f"yeast{seed}", "dataset=edges", f"dataset.path={path}", f"seed={seed}")
        links = pandas.read_csv(record.folder / "links.csv")
        rows.append([seed, f"{links.probability.sum():.0f}", found_in(links, graph.with_edges(edges[:tenth]))])
    print_table(["Yeast without a tenth of its edges, seed", "promised", "found"], rows)


def speed(folder):
    predictor = LinkPredictor.load(finished_job(folder / "pubmed", "dataset=pubmed").folder)
    more, seconds = PlanetoidDataModule(source="pubmed").split.test.positives[:100], {}
    for name, work in {
        "the first node's top 10": lambda: predictor.top_links(0),
        "another node's": lambda: predictor.top_links(1),
        "add 100 edges, and ask again": lambda: predictor.add(more).top_links(2),
    }.items():
        started = time.perf_counter()
        work()
        seconds[name] = f"{time.perf_counter() - started:.2f}"
    print_table(["a loaded model of PubMed", "seconds"], seconds.items())


if __name__ == "__main__":
    (output := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    with limited_threads(1), reusing_memory():
        for part in (new_nodes, new_edges, own_file, speed):
            if part.__name__ in (sys.argv[2:] or [part.__name__]):
                part(output)
