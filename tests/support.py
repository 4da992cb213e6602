"""Helpers shared by the tests."""

import csv
import functools
import json
import re
import shlex
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from hydra import initialize_config_module
from omegaconf import OmegaConf
from scipy import sparse

import warm
from candor.conf.choices import choices
from candor.contracts import FitContext
from candor.graphs.graph import Graph
from candor.reporting.records import Record, mean_metrics
from candor.runner.grid.composing import Composer
from candor.runner.job import run_job
from candor.runner.predicting import predict_command
from candor.runner.settings import Settings
from candor.runner.task import task_of

ROOT = Path(__file__).parents[1]
SMALL_GRAPH = ["dataset=planted", "dataset.nodes=200", "dataset.edges=700", "dataset.communities=8"]
PLAIN_LINK_METHODS = [name for name in choices("method", "links") if not name.startswith(("link_back", "recent_"))]
PICTURE_METHODS = ["dnpl_plus_cnn", "dnpl_cnn", "proden_cnn", "consistency", "pico", "supervised_cnn"]
TABLE_METHODS = [name for name in choices("method", "partial_labels") if name not in PICTURE_METHODS]
SMALL_TABLE = ["dataset=digits", "dataset.source=wine", "dataset.folds=3"]
COMPOSER = Composer()


def settings(*overrides):
    return Settings.of(composed(*overrides))


@functools.cache
def composed(*overrides):
    with initialize_config_module("candor.conf", version_base="1.3"):
        return COMPOSER(["wandb.mode=disabled", "workers=1", "download=false", *overrides])


def run(folder, *overrides):
    return run_job(settings(*overrides), folder, quiet=True)


def first_fit(*overrides):
    """The result of a job's first fit, without the job's folder and reports."""
    chosen = settings(*overrides)
    return task_of(chosen).fit(0, FitContext(callbacks=chosen.recipes("callbacks")))


def start(script, *arguments, cwd):
    """Start a script, by its path from the repository's root, or a module, as `python -m` would."""
    is_script = str(script).endswith(".py")
    target = ROOT / script if is_script else script
    if warm.IS_POSSIBLE:
        return warm.Command(target, arguments, cwd=cwd)
    command = [sys.executable, *["-m"] * (not is_script), target, *map(str, arguments)]
    return subprocess.Popen(command, cwd=cwd, errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def shell(script, *arguments, cwd):
    """Run a command to its end. Returns its status and everything that it printed."""
    process = start(script, *arguments, cwd=cwd)
    output, _ = process.communicate(timeout=400)
    return process.returncode, output


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@functools.cache
def _predict_defaults():
    return OmegaConf.masked_copy(
        OmegaConf.load(ROOT / "conf/predict.yaml"), ["trust", "separator", "decimal", "encoding", "sheet"]
    )


def predict(model, source, output, **options):
    files = {"model": str(model), "input": source and str(source), "output": str(output)}
    predict_command(OmegaConf.merge(_predict_defaults(), files, options))
    return rows_of(output)


def with_isolated_node(graph):
    features = graph.features
    return replace(
        graph,
        num_nodes=graph.num_nodes + 1,
        features=None if features is None else sparse.vstack([features, abs(features[[0]]) + features[[5]]], "csr"),
        node_ids=graph.node_ids and [*graph.node_ids, "new"],
    )


def advice(message):
    """For each line of a message that offers options: their overrides, as a shell reads them when they are pasted."""
    pasted = r"""(?:"[a-z_.]+=[^"]*"|'[a-z_.]+=(?:[^']|'"'"')*'|\b[a-z_]+\.[a-z_.]+=\S*[^\s.,;:)])"""
    lines = [shlex.split(" ".join(re.findall(pasted, line))) for line in str(message).splitlines()]
    return [overrides for overrides in lines if overrides]


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def wandb_runs(folder):
    """The offline runs under a folder, read back through wandb's own reader."""
    paths = sorted(Path(folder).rglob("offline-run-*"))
    return [json.loads(shell("wandb", "leet", "summary", path, cwd=folder)[1]) | {"path": path} for path in paths]


def cycle(nodes):
    return np.stack([np.arange(nodes), (np.arange(nodes) + 1) % nodes], axis=1)


def cycle_graph(nodes):
    return Graph.from_pairs(cycle(nodes), num_nodes=nodes)


def pair_set(pairs):
    return {frozenset(pair) for pair in np.asarray(pairs).tolist()}


def record(method, dataset, splits, *, task="partial_labels", seed=0, config=None):
    """A record with made-up metrics, to feed the tables."""
    config = {"dataset": {"name": dataset}, "method": {"name": method}} | (config or {})
    return Record(
        task=task,
        dataset=dataset,
        method=method,
        seed=seed,
        metrics=mean_metrics(splits),
        splits=splits,
        notes=[{}] * len(splits),
        seconds=1,
        config=config,
        data_hash="",
        versions={"code": ""},
        folder=Path(f"{seed}{config}"),
    )


def stripes(rows, seed=0):
    """Noisy grey pictures (n, 12, 12) with their labels: lying stripes, standing stripes, or a chessboard."""
    rng, labels = np.random.default_rng(seed), np.arange(rows) % 3
    y, x = (axis + rng.integers(4, size=(rows, 1, 1)) for axis in np.mgrid[:12, :12])
    patterns = np.choose(labels[:, None, None], [y // 2, x // 2, x // 2 + y // 2]) % 2
    return (150 * patterns + rng.integers(100, size=patterns.shape)).astype(np.uint8), labels
