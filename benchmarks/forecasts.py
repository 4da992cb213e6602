"""Forecasts of real logs against what followed, and a directed list against the heuristic "link back".

python benchmarks/forecasts.py OUTPUT_FOLDER [PART ...]

The parts are college, enron, bitcoin, polblogs and ubuntu; docs/results.md names their files. It resumes. Each log is
forecast as of 50, 60, 70, 80 and 90% of its events. Each heuristic gets the half-life that is best on what followed,
which flatters it.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas

from candor.baselines.links.heuristics import Heuristic
from candor.evaluation.top import best_first
from candor.graphs.windows import Window
from candor.ranking.heuristics import heuristics_for
from candor.ranking.retrieval import Query, best_of_all
from candor.readers.data_dir import default_data_dir
from candor.reporting.records import Record
from candor.runner.machine import reusing_memory
from candor.runtime.threads import limited_threads
from measuring import finished_job, job_settings, print_table, python

DATA = default_data_dir().absolute()
LOGS = {  # the file, its column of times, and the horizon
    "college": ("CollegeMsg.txt", "3", "7d"),
    "enron": ("ml_enron.csv.gz", "ts", 30 * 86_400),
    "bitcoin": ("soc-sign-bitcoinotc.csv.gz", "4", "30d"),
    "ubuntu": ("askubuntu_threads.csv.gz", "ms", "30d"),
}
RULES = ["recent_activity", "recent_partners", "recent_neighbours", "resource_allocation"]


def overrides(name):
    file, time, horizon = LOGS[name]
    options = {"path": DATA / "temporal" / file, "time": time, "horizon": horizon}
    options |= {"source": "u", "target": "i", "label": "false"} if name == "enron" else {}
    return ["dataset=edges", *(f"dataset.{key}={value}" for key, value in options.items())]


def found_by_rules(data):
    graph = data.graph
    came, found = Window(graph, graph.history, data.following).linked, Counter()
    for rule in heuristics_for(graph):
        pairs = best_of_all(rule, graph, Query(barred=graph, overall=1000))
        listed = pairs[best_first(rule.values(graph, pairs))][:1000]
        found[rule.name, getattr(rule, "half_life", None)] = int(came.has_edges(listed).sum())
    return found


def log_row(folder, name):
    times, lists, by_rules = job_settings(*overrides(name)).build("dataset").graph.history.times, [], Counter()
    for percent in (50, 60, 70, 80, 90):
        job = [*overrides(name), f"dataset.until={times[len(times) * percent // 100]:.17g}"]
        lists.append(finished_job(folder / f"{name}_{percent}", *job).notes[0]["forecast"]["new"])
        by_rules.update(found_by_rules(job_settings(*job).build("dataset")))
    promised, found = (sum(row[key] for row in lists) for key in ("promised", "found"))
    held = sum(row["found"] >= row["at_least"] for row in lists)
    best = [max(count for (other, _), count in by_rules.items() if other == rule) for rule in RULES]
    return [name, f"{promised:.0f}", found, f"{held} of 5", *best]


def polblogs(folder):
    rows = []
    for seed in range(5):
        job = ["dataset=edges", f"dataset.path={DATA}/directed/polblogs.gml", "dataset.directed=true", f"seed={seed}"]
        job += ["dataset.benchmark=true", "dataset.ignore=[value,source]"]
        record, split = finished_job(folder / f"polblogs_{seed}", *job), job_settings(*job).build("dataset").split
        known, check = split.train.plus(split.validation.positives), record.notes[0]["shortlist"]["checks"][0]
        back = known.edges[:, ::-1][~known.has_edges(known.edges[:, ::-1])]
        is_hidden = known.with_edges(split.test.positives).has_edges(back)
        untied = best_first(Heuristic(score="common_neighbours").values(known, back))[:100]
        by_rule = [100 * is_hidden.mean(), is_hidden[untied].sum()]  # all its pairs are tied
        rows.append([check["promised"], check["found"], *by_rule, record.metrics["test/right_way_round"] / 5])
    *counts, way = np.sum(rows, axis=0)
    header = [
        "top 100, five seeds",
        "promised",
        "found",
        "link back",
        "with ties by common neighbours",
        "right way round",
    ]
    print_table(header, [["polblogs", *(f"{count:.0f}" for count in counts), f"{way:.1%}"]])


def ubuntu(folder):
    usage = python("-m", "candor.train", *overrides("ubuntu"), f"hydra.run.dir={folder / 'ubuntu'}")
    rows = pandas.DataFrame(Record.read(folder / "ubuntu").notes[0]["forecast"]["new"]["backtests"]).sum()
    header = ["", "CPU minutes", "peak GB", "promised in its backtest", "found", "by the best rule"]
    figures = [f"{usage.cpu_seconds / 60:.1f}", f"{usage.peak_gb:.1f}"]
    print_table(
        header, [["Ask Ubuntu", *figures, *(f"{rows[key]:.0f}" for key in ("promised", "found", "rule_found"))]]
    )


if __name__ == "__main__":
    (output := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    parts = sys.argv[2:] or [*LOGS, "polblogs"]
    with limited_threads(1), reusing_memory():
        logs = (log_row(output, name) for name in parts if name in LOGS and name != "ubuntu")
        print_table(["new pairs in the top 1,000", "promised", "found", '"at least" held', *RULES], logs)
        for part in (polblogs, ubuntu):
            if part.__name__ in parts:
                part(output)
