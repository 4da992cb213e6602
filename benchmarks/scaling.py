"""Time per epoch and memory with ten times the rows or the edges. Each size runs in a process of its own."""

import json
import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from measuring import print_table, python

SIZES = {"dnpl": (20_000, 200_000), "vanilla": (100_000, 1_000_000), "eduq_plus": (100_000, 1_000_000)}
EPOCHS = {"dnpl": 4, "vanilla": 4, "eduq_plus": 2}


def fit(method: str, size: int) -> dict[str, float]:
    """The median epoch after the first, and the peak memory beyond that of the imports."""
    from hydra import compose, initialize_config_module

    from candor.contracts import FitContext
    from candor.runner.machine import reusing_memory
    from candor.runner.settings import Settings
    from candor.runner.task import task_of
    from candor.runtime.threads import limited_threads
    from candor.tabular.data import CandidateRows

    graph = ["dataset=planted", "dataset.nodes=200000", f"dataset.edges={size}", "dataset.communities=2000"]
    options = [f"method={method}", f"trainer.max_epochs={EPOCHS[method]}", *(graph if method != "dnpl" else [])]
    options += ["method.ranker=null"] * (method == "eduq_plus")  # its epochs have a fixed size
    with initialize_config_module("candor.conf", version_base="1.3"):
        task: Any = task_of(Settings.of(compose("config", options)))
    imports, ends, rng = peak_gb(), [], np.random.default_rng(0)

    def on_epoch(_: object) -> None:
        ends.append(time.process_time())
        limit_heap()

    with limited_threads(1), reusing_memory() as limit_heap:
        if method == "dnpl":
            sets = (rng.random((size, 16)) < 0.1) | (rng.integers(16, size=(size, 1)) == np.arange(16))
            data = [CandidateRows(rng.standard_normal((size, 108), dtype=np.float32), sets)]
        else:
            data = [task.datamodule.split.train, task.datamodule.split.validation]
        task.method.fit(*data, FitContext(on_epoch=on_epoch))
    return {"seconds": float(np.median(np.diff(ends))), "gb": peak_gb() - imports}


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def row(method: str) -> list[str]:
    small, large = (json.loads(python(Path(__file__).absolute(), method, size).output) for size in SIZES[method])
    cells = [f"`{method}`, {SIZES[method][0]:,} to {SIZES[method][1]:,}"]
    for key in ("seconds", "gb"):
        cells += [f"{small[key]:.2f} to {large[key]:.2f}", f"{large[key] / small[key]:.1f}"]
    return cells


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(fit(sys.argv[1], int(sys.argv[2]))))
    else:
        print_table(
            ["rows or edges", "CPU seconds an epoch", "times as long", "peak GB", "times as much"], map(row, SIZES)
        )
