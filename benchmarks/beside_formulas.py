"""The defaults on a user's file that lacks a tenth of its links, beside every formula on the same file.

python benchmarks/beside_formulas.py OUTPUT_FOLDER [each|all|time[:NAME[:SPLITS]] ...]

`each` is each source's top 10, and needs the extra `peers`. `all` is the top 1,000 of all pairs. `time` compares CPU
time with another version of Candor, whose folder `candor` lies in the one that CANDOR_BEFORE names. It resumes.
Each formula gets the setting that is best on the hidden links over all splits, which flatters it.
"""

import os
import sys
from collections import defaultdict
from functools import cache, partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from candor.baselines.links.spectral import Ease, GfCf, LowRank
from candor.ranking.heuristics import LocalFormula, heuristics_for
from candor.ranking.retrieval import Query, best_of_all
from candor.readers.data_dir import default_data_dir
from candor.runner.machine import reusing_memory
from candor.runtime.threads import limited_threads
from measuring import finished_job, job_settings, print_table, python, remembered
from plain_recommenders import als, best_pairs

DATA = default_data_dir().absolute()
TWO_TYPES = "dataset.bipartite=columns"
FILES = {  # each with how to read it
    "lastfm": ["recommend/lastfm_hetrec.csv.gz", TWO_TYPES],
    "ndfrt": ["recommend/ndfrt_dda.csv.gz", TWO_TYPES],
    "disgenet": ["bipartite/disgenet_pairs.csv.gz", TWO_TYPES],
    "enzymes": ["bipartite/e_admat_dgc.txt"],
    "yeast": ["graphs/Yeast.mat"],
    "chameleon": ["graphs/chameleon.csv"],
    "twitch_ptbr": ["graphs/twitch_ptbr.csv"],
    "string_ppi": ["graphs/string_ppi.csv.gz"],
    "polblogs": ["directed/polblogs.gml", "dataset.directed=true", "dataset.ignore=[value,source]"],
}
TIMED = {
    "twitch_ptbr": ["graphs/twitch_ptbr.csv"],
    "twitch_ptbr_directed": ["graphs/twitch_ptbr.csv", "dataset.directed=true"],
    "bitcoinotc": ["temporal/soc-sign-bitcoinotc.csv.gz", "dataset.time=4", "dataset.horizon=30d"],
}
SPLITS = {
    "each": {"lastfm": 1, "ndfrt": 1, "disgenet": 1, "enzymes": 3},
    "all": {"yeast": 10, "chameleon": 1, "twitch_ptbr": 1, "string_ppi": 1, "disgenet": 5, "polblogs": 1},
    "time": dict.fromkeys(TIMED, 1),
}
ALS_SETTINGS = [(32, 3, 10), (32, 30, 10), (64, 10, 3), (64, 30, 30), (128, 10, 10)]  # factors, regularization, alpha


def reading(file, *options):
    return ["dataset=edges", f"dataset.path={DATA / file}", *options]


@cache
def users_file(folder, name, seed):
    """The overrides that read a file without a tenth of the links, its graph, and those links as pairs of ids."""
    whole = job_settings(*reading(*FILES[name])).build("dataset").graph
    has_types = whole.sides is not None and not whole.sides_follow_edges
    pairs = whole.first_side_first(whole.edges)
    names = np.char.add("n", pairs.astype(str))
    is_hidden = np.random.default_rng(seed).permutation(len(pairs)) < len(pairs) / 10
    pd.DataFrame(names[~is_hidden], columns=["source", "target"]).to_csv(folder / f"{name}_{seed}.csv", index=False)
    options = [TWO_TYPES] * has_types + ["dataset.directed=true"] * whole.directed
    job = reading(folder / f"{name}_{seed}.csv", f"seed={seed}", *options)
    return job, job_settings(*job).build("dataset").graph, names[is_hidden]


def count_hidden(listed, hidden, graph):
    key = tuple if graph.directed else frozenset
    return len(set(map(key, listed.tolist())) & set(map(key, hidden.tolist())))


def by_default(folder, kind, name, seed):
    job, graph, hidden = users_file(folder, name, seed)
    options = ["shortlist.per_node=source"] * (kind == "each")
    record = finished_job(folder / f"jobs/{kind}_{name}_{seed}", *job, *options, "save_model=false")
    listed = pd.read_csv(record.folder / "links.csv")
    found = count_hidden(listed[["source", "target"]].to_numpy(), hidden, graph)
    return {"found": found, "promised": listed.probability.sum(), "sources": len(set(hidden[:, 0]))}


def by_formulas(folder, name, seed):
    """For both kinds of list at once, since EASE's inverses take most of the time."""
    _, graph, hidden = users_file(folder, name, seed)
    queries = {"all": Query(barred=graph, overall=1000)} if name in SPLITS["all"] else {}
    if name in SPLITS["each"]:
        queries["each"] = Query(barred=graph, per_node=10, nodes=np.flatnonzero(~graph.sides))
    local = [formula for formula in heuristics_for(graph) if isinstance(formula, LocalFormula)]
    ease = Ease(ridge=[3, 10, 30, 100, 300, 1000] if graph.num_nodes < 5000 else [10, 30, 100, 300])
    found = defaultdict(dict)
    formulas = [*local, *ease.formulas(graph), *LowRank().formulas(graph), *GfCf().formulas(graph)]
    for formula, (kind, query) in product(formulas, queries.items()):
        if kind == "all" or formula.name in ("ease", "gf_cf"):
            listed = graph.ids[best_of_all(formula, graph, query)]
            found[kind][f"{formula.name} {vars(formula)}"] = count_hidden(listed, hidden, graph)
    return found


def by_als(folder, name, seed):
    _, graph, hidden = users_file(folder, name, seed)
    users, items = np.flatnonzero(~graph.sides), np.flatnonzero(graph.sides)
    x, found = graph.adjacency[users][:, items], {}
    for factors, regularization, alpha in ALS_SETTINGS:
        user, item = best_pairs(x, als(x, factors=factors, regularization=regularization, alpha=alpha), 10).T
        listed = graph.ids[np.stack([users[user], items[item]], axis=1)]
        found[f"als {factors} {regularization} {alpha}"] = count_hidden(listed, hidden, graph)
    return found


def compared(folder, kind, name, splits):
    """The default's figures, and what each setting of each formula found, with a row for each split."""
    ours, theirs = [], []
    for seed in range(splits):
        rivals = remembered(folder / f"formulas_{name}_{seed}.json", partial(by_formulas, folder, name, seed))[kind]
        if kind == "each":
            rivals |= remembered(folder / f"als_{name}_{seed}.json", partial(by_als, folder, name, seed))
        theirs.append(rivals)
        ours.append(remembered(folder / f"{kind}_{name}_{seed}.json", partial(by_default, folder, kind, name, seed)))
    return pd.DataFrame(ours), pd.DataFrame(theirs)


def each_row(folder, name, splits):
    ours, theirs = compared(folder, "each", name, splits)
    best = theirs.sum().groupby(lambda setting: setting.split()[0]).max()
    precisions = (found / 10 / ours.sources.sum() for found in (ours.found.sum(), *best[["ease", "gf_cf", "als"]]))
    return [
        *(f"{precision:.4f}" for precision in precisions),
        f"{ours.promised.mean():.0f}",
        f"{ours.found.mean():.0f}",
    ]


def all_row(folder, name, splits):
    ours, theirs = compared(folder, "all", name, splits)
    best = theirs[theirs.sum().idxmax()]
    figures = [f"{ours.promised.mean():.0f}", f"{ours.found.mean():.1f}", f"{best.mean():.1f}"]
    return [*figures, best.name.split()[0], f"{(ours.found / best).min() - 1:+.1%}"]


def time_row(folder, name, splits):
    def seconds(path):
        with patch.dict(os.environ, PYTHONPATH=path, OMP_NUM_THREADS="1"):
            job = [*reading(*TIMED[name]), "workers=1", "wandb.mode=disabled"]
            return python("-m", "candor.train", *job).cpu_seconds

    before = remembered(folder / f"before_{name}.json", partial(seconds, os.environ["CANDOR_BEFORE"]))
    now = remembered(folder / f"now_{name}.json", partial(seconds, os.environ.get("PYTHONPATH", "")))
    return [f"{now:.0f}", f"{before:.0f}", f"{now / before:.2f}"]


TABLES = {
    "each": (each_row, ["precision in each top 10", "splits", "default", "EASE", "GF-CF", "ALS", "promised", "found"]),
    "all": (all_row, ["top 1,000", "splits", "promised", "found", "by the best formula", "which is", "worst split"]),
    "time": (time_row, ["CPU seconds", "runs", "now", "before", "share"]),
}

if __name__ == "__main__":
    (output := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    with limited_threads(1), reusing_memory():
        for part, *chosen in (argument.split(":") for argument in sys.argv[2:] or TABLES):
            row, header = TABLES[part]
            counts = {chosen[0]: int((chosen[1:] or [SPLITS[part][chosen[0]]])[0])} if chosen else SPLITS[part]
            print_table(header, ([name, count, *row(output, name, count)] for name, count in counts.items()))
