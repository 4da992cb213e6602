"""How often a run says that it did no better than chance: on data without any structure, and on the benchmarks.

python benchmarks/chance.py OUTPUT_FOLDER
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import networkx
import numpy as np
import pandas

from candor.readers.data_dir import default_data_dir
from candor.reporting.records import RESULT, Record
from measuring import print_table, python

EACH = 20


def random_graph(seed: int) -> pandas.DataFrame:
    """Of 100 to 1,000 nodes with 2 to 12 edges each. Every fourth has two sides."""
    rng = np.random.default_rng(seed)
    nodes = int(rng.integers(100, 1000))
    edges = nodes * int(rng.integers(2, 13)) // 2
    if seed % 4:
        return networkx.to_pandas_edgelist(networkx.gnm_random_graph(nodes, edges, seed))
    return pandas.DataFrame(rng.integers(nodes // 2, size=(edges, 2)), columns=["user", "item"])


def random_table(seed: int) -> pandas.DataFrame:
    """Of 100 to 400 rows, whose 3 to 8 classes are unequally common and have nothing to do with the features."""
    rng = np.random.default_rng(seed)
    rows, features, classes = rng.integers([100, 2, 3], [400, 20, 9])
    truth = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 5)))
    sets = np.eye(classes, dtype=bool)[truth] | (rng.random((rows, classes)) < 0.25)
    names = ["|".join(f"class {number}" for number in np.flatnonzero(row)) for row in sets]
    return pandas.DataFrame(rng.normal(size=(rows, features))).add_prefix("x").assign(candidates=names)


def jobs(folder: Path) -> Iterator[tuple[str, list[str]]]:
    for kind, dataset, make in (("random graphs", "edges", random_graph), ("random tables", "table", random_table)):
        for seed in range(EACH):
            make(seed).to_csv(path := folder / f"{dataset}_{seed}.csv", index=False)
            yield kind, [f"dataset={dataset}", f"dataset.path='{path}'", f"seed={seed}"]
    for name in ("USAir", "NS", "Yeast", "Power"):
        yield "real graphs", ["dataset=edges", f"dataset.path='{default_data_dir().absolute()}/graphs/{name}.mat'"]
    for name in ("cora", "citeseer", "pubmed", "lesmis"):
        yield "real graphs", [f"dataset={name}", "shortlist.size=0"]
    for name in ("lost", "msrcv2", "birdsong", "italian", "digits"):  # fewer folds only make the warning likelier
        yield "real tables", [f"dataset={name}", "dataset.max_folds=2"]


if __name__ == "__main__":
    output, warned = Path(sys.argv[1]).absolute(), dict[str, list[bool]]()
    output.mkdir(parents=True, exist_ok=True)
    for number, (kind, options) in enumerate(jobs(output)):
        if not ((run := output / str(number)) / RESULT).exists():
            python("-m", "candor.train", *options, f"hydra.run.dir='{run}'", "wandb.mode=disabled", "save_model=false")
        warned.setdefault(kind, []).append(not Record.read(run).findings["chance"]["is_above"])
    print_table(["data", "runs", "warned"], [(kind, len(runs), sum(runs)) for kind, runs in warned.items()])
