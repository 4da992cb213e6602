"""`dataset=edges` with its defaults on 200,000 nodes and a million edges, with hubs, from the file to the shortlist.

A tenth of the edges is removed beforehand, to check the list against. Arguments are passed on to train.py.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np

from candor.datamodules.links.datamodule import PlantedDataModule
from measuring import print_table, python


def measure(*, scale):
    sizes = {"nodes": 200_000, "edges": 1_060_000, "communities": 2000, "hubs": 5}
    sizes = {name: scale * size for name, size in sizes.items()}
    graph = PlantedDataModule(**sizes, features=0, hub_degree=11_200).graph  # a hub keeps 10,000 after the removal
    edges = graph.edges
    removed = np.random.default_rng(0).permutation(len(edges)) < len(edges) / 10
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "edges.csv", edges[~removed], fmt="%d", delimiter=",", header="source,target", comments="")
        options = ["dataset=edges", "dataset.path=edges.csv", "hydra.run.dir=run", *sys.argv[1:]]
        usage = python("-m", "candor.train", *options, cwd=folder)
        listed = list(csv.DictReader((folder / "run/links.csv").read_text(encoding="utf-8-sig").splitlines()))
    pairs = np.array([(int(row["source"]), int(row["target"])) for row in listed])
    print(usage.output)
    measured = {
        "edges": f"{(~removed).sum():,}",
        "largest degree": f"{np.bincount(edges[~removed].ravel()).max():,}",
        "CPU minutes": f"{usage.cpu_seconds / 60:.1f}",
        "peak GB": f"{usage.peak_gb:.1f}",
        "promised": f"{sum(float(row['probability']) for row in listed):.0f}",
        "found": graph.with_edges(edges[removed]).has_edges(pairs).sum(),
    }
    print_table(list(measured), [list(measured.values())])


if __name__ == "__main__":
    measure(scale=1)
