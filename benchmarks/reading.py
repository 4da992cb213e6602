"""Reading a 40 MB CSV file into what a method takes, against `pandas.read_csv` alone, in CPU seconds."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas

from candor.datamodules.links.edges import EdgesDataModule
from candor.datamodules.partial_labels.table import TableDataModule
from candor.runner.machine import reusing_memory
from measuring import print_table

CLASSES = np.array(["finch", "robin", "sparrow", "thrush", "wren"], dtype=object)


def files() -> Iterator[tuple[str, pandas.DataFrame]]:
    rng = np.random.default_rng(0)

    def table(rows: int, numbers: int) -> pandas.DataFrame:
        frame = pandas.DataFrame(rng.normal(size=(rows, numbers)).round(5)).add_prefix("x")
        return frame.assign(candidates=rng.choice(CLASSES, rows) + "|" + rng.choice(CLASSES, rows))

    yield "table of 100 numbers", table(47_000, 100)
    mixed = table(460_000, 6).assign(site=lambda frame: rng.choice(["wood", "garden", "open field"], len(frame)))
    gaps = np.where(rng.random(len(mixed)) < 0.1, np.nan, rng.integers(100, size=len(mixed)))
    yield (
        "table with ids, categories and missing values",
        mixed.assign(id=[f"clip{n}" for n in mixed.index], notes=gaps),
    )
    edges = pandas.DataFrame(rng.integers(300_000, size=(3_000_000, 2)), columns=["source", "target"])
    yield "edges between numbers", edges
    yield "edges between names", "gene" + edges[:1_900_000].astype(str)


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def measure(path: Path, name: str, frame: pandas.DataFrame) -> list[str]:
    frame.to_csv(path, index=False)
    kind = TableDataModule if "candidates" in frame else EdgesDataModule
    rounds = [(cpu_seconds(lambda: pandas.read_csv(path)), cpu_seconds(kind(path=path).load)) for _ in range(5)]
    theirs, ours = map(median, zip(*rounds, strict=True))
    return [name, f"{path.stat().st_size / 1e6:.0f}", f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.1f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, reusing_memory():
        rows = (measure(Path(folder, "data.csv"), name, frame) for name, frame in files())
        print_table(["file", "MB", "pandas, CPU seconds", "Candor, CPU seconds", "times as long"], rows)
