"""Test edges at the top of the list of all unlinked pairs: E-ΔUQ+ against every simple rival, on the same splits.

python benchmarks/top_of_list.py OUTPUT_FOLDER [GRAPH ...]

It resumes, and several processes can share one folder. Each heuristic gets the setting that is best on the test edges,
which flatters it. E-ΔUQ+ runs as `train.py` does, with its defaults.
"""

import json
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from candor import storage
from candor.baselines.links.heuristics import Heuristic
from candor.baselines.links.spectral import Ease, LowRank
from candor.baselines.links.stack import HeuristicStack
from candor.contracts import FitContext
from candor.evaluation.top import best_first
from candor.ranking.heuristics import Formula, LocalScore
from candor.ranking.retrieval import best_of_all, most_popular, united
from candor.ranking.retrievers import GraphRetriever
from candor.ranking.top_k import TopK
from candor.readers.data_dir import default_data_dir
from candor.runner.machine import reusing_memory
from candor.runtime.threads import limited_threads
from measuring import finished_job, job_settings, print_table

FILES = {
    **{name: f"graphs/{name}.mat" for name in ("USAir", "NS", "Yeast", "Power")},
    "enzyme": "bipartite/e_admat_dgc.txt",
    "ion_channel": "bipartite/ic_admat_dgc.txt",
    "disgenet": "bipartite/disgenet_pairs.csv.gz",
}
SEEDS = dict.fromkeys(["USAir", "NS", "Yeast", "Power", "cora", "citeseer"], 10)
SEEDS |= dict.fromkeys(["pubmed", "enzyme", "ion_channel", "disgenet"], 3)
RIVALS = ["heuristic_stack", "ease", "low_rank", "three_step_paths", "resource_allocation", "adamic_adar"]
RIVALS += ["common_neighbours", "degree_product"]


def overrides(name, seed):
    if name not in FILES:
        return [f"dataset={name}", f"seed={seed}"]
    path = default_data_dir().absolute() / FILES[name]
    return ["dataset=edges", f"dataset.path={path}", f"dataset.name={name}", "dataset.benchmark=true", f"seed={seed}"]


def found_by(model, retriever, known, data, first=0):
    """Test edges in its top 1,000 and, given two sides, in the top 10 of each source."""
    barred, found = known if data.excluded is None else known.plus(data.excluded), []
    kinds = [TopK(), *[TopK(size=10, per_node="source")] * (known.sides is not None)]
    for top_k in kinds[first:]:
        query = top_k.query(known, barred)
        if isinstance(model, Formula):
            query = replace(query, overall=0 if top_k.per_node else top_k.size)
            pairs = united(known, [best_of_all(model, known, query), most_popular(known, query)])
        else:
            pairs = retriever.retrieve(known, query)
        pairs = pairs[best_first(model.predict(known, pairs).logit)]
        listed = pairs[top_k.keeps(known, pairs)]
        found.append(int(known.with_edges(data.split.test.positives).has_edges(listed).sum()))
    return found


def data_and_known(name, seed):
    """The rivals rank on the same edges as E-ΔUQ+: all but the test edges."""
    data = job_settings(*overrides(name, seed)).build("dataset")
    return data, data.split.train.plus(data.split.validation.positives)


def stack(folder, name, seed):
    data, known = data_and_known(name, seed)
    model = HeuristicStack().fit(known, data.split.validation, FitContext(seed=seed))
    return {"found": {"heuristic_stack": found_by(model, GraphRetriever(model), known, data)}}


def rules(folder, name, seed):
    (data, known), found = data_and_known(name, seed), {}
    for rule in [
        *(Heuristic(score=name) for name in get_args(LocalScore)),
        *Ease().formulas(known),
        *LowRank().formulas(known),
    ]:
        found[f"{rule.name} {vars(rule)}"] = found_by(rule, None, known, data)
    return {"found": found, "sources": len(np.unique(known.first_side_first(data.split.test.positives)[:, 0]))}


def ours(folder, name, seed):
    job = overrides(name, seed)
    record = finished_job(folder / f"jobs/{name}_eduq_plus_{seed}", *job, "method=eduq_plus")
    model, checks = storage.load(record.folder), record.notes[0]["shortlist"]["checks"]
    found = [checks[-1]["found"]]
    if model.known.sides is not None:
        stages = model.recommender
        found += found_by(stages.scorer, stages.retriever, model.known, job_settings(*job).build("dataset"), 1)
    return {"found": {"eduq_plus": found}, "checks": checks}


def measured(folder, name, seed):
    parts = []
    for part in (stack, rules, ours):
        if not (path := folder / f"{part.__name__}_{name}_{seed}.json").exists():
            path.write_text(json.dumps(part(folder, name, seed)))
        parts.append(json.loads(path.read_text()))
    return parts[1] | parts[2] | {"found": {key: found for part in parts for key, found in part["found"].items()}}


def best_sums(runs, column):
    sums, best = defaultdict(int), defaultdict(int)
    for run in runs:
        for key, found in run["found"].items():
            sums[key] += found[column]
    for key, total in sums.items():
        best[key.split()[0]] = max(best[key.split()[0]], total)
    return best


def report(results):
    methods = ["eduq_plus", *RIVALS]
    rows = [[name, len(runs), *(f"{best_sums(runs, 0)[m] / len(runs):.1f}" for m in methods)] for name, runs in results]
    print_table(["test edges in the top 1,000", "seeds", *methods], rows)
    rows = [
        [name, *(f"{best_sums(runs, 1)[m] / 10 / sum(run['sources'] for run in runs):.4f}" for m in methods[:5])]
        for name, runs in results
        if len(runs[0]["found"]["eduq_plus"]) > 1
    ]
    print_table(["precision in each source's top 10", *methods[:5]], rows)
    rows = []
    for name, runs in results:
        by_size = list(zip(*(run["checks"] for run in runs), strict=True))
        sums = [
            " / ".join(f"{sum(c[key] for c in checks):,.0f}" for key in ("promised", "found")) for checks in by_size
        ]
        held = [check["found"] >= check["at_least"] for checks in by_size for check in checks]
        rows.append([name, *sums, f"{sum(held)} of {len(held)}"])
    print_table(["promised / found", "top 100", "top 1,000", '"at least" held'], rows)


if __name__ == "__main__":
    (output := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    with limited_threads(1), reusing_memory():
        report([(name, [measured(output, name, n) for n in range(SEEDS[name])]) for name in sys.argv[2:] or SEEDS])
