"""What `train.py` spends, as a whole command, on refusing a file past a limit, and on a table with 5,000 classes."""

import gzip
import tempfile
import zipfile
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import openpyxl
import pandas
from scipy import io, sparse

from candor.readers.links.listing import MOST_EDGES, MOST_NODES
from measuring import print_table, python


def edge_list(path: Path, edges: int, nodes: int, prefix: str = "") -> None:
    with path.open("w") as file:
        file.write("source,target\n" * bool(prefix))
        for start in range(0, edges, 10**6):
            numbers = range(start, min(start + 10**6, edges))
            file.writelines(f"{prefix}{2 * n % nodes},{prefix}{(2 * n + 1 + n // nodes) % nodes}\n" for n in numbers)


def stray_cell(path: Path) -> None:
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "candidates"
    book.save(path)


def swollen_workbook(path: Path) -> None:
    openpyxl.Workbook().save(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as book, book.open("xl/sharedStrings.xml", "w") as part:
        part.writelines([b" " * 10**6] * 1001)


def swollen_text(path: Path) -> None:
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.writelines([b"1,2\n" * 250_000] * 1001)


def wide_table(path: Path) -> None:
    with path.open("w") as file:
        file.write("".join(f"x{n}," for n in range(1000)) + "candidates\n")
        file.writelines(["1," * 1000 + "a|b\n"] * 200_500)


def many_classes(path: Path) -> None:
    rng = np.random.default_rng(0)
    sets = [f"class{n % 5000}|class{rng.integers(5000)}" for n in range(10_000)]
    pandas.DataFrame(rng.normal(size=(10_000, 4)).round(4)).add_prefix("x").assign(candidates=sets).to_csv(path)


CASES: dict[str, tuple[str, str, Callable[[Path], object]]] = {
    "one edge too many": ("edges", "a.csv", lambda path: edge_list(path, MOST_EDGES + 1, 2_000_000)),
    "the same, between names": ("edges", "b.csv", lambda path: edge_list(path, MOST_EDGES + 1, 2_000_000, "n")),
    "two nodes too many": ("edges", "c.csv", lambda path: edge_list(path, MOST_NODES // 2 + 1, 10**9)),
    "the same, as names": ("edges", "d.csv", lambda path: edge_list(path, MOST_NODES // 2 + 1, 10**9, "n")),
    "gzip that unpacks past 1 GB": ("edges", "e.csv.gz", swollen_text),
    "workbook that unpacks past 1 GB": ("table", "f.xlsx", swollen_workbook),
    "workbook with a stray cell": ("table", "g.xlsx", stray_cell),
    "table of over 200 million values": ("table", "h.csv", wide_table),
    "sparse matrix of 3 billion values": (
        "table",
        "i.mat",
        lambda path: io.savemat(path, {"data": sparse.eye_array(30_000, 100_000, format="csc")}),
    ),
    "10,000 rows of 5,000 classes, one epoch": ("table", "j.csv", many_classes),
}


def measure(name: str, folder: Path) -> list[str]:
    dataset, file, write = CASES[name]
    writer = get_context("fork").Process(target=write, args=[folder / file])  # or its memory would count below
    writer.start()
    writer.join()
    options = [f"dataset={dataset}", f"dataset.path='{folder / file}'", "trainer.max_epochs=1", "workers=1"]
    usage = python("-m", "candor.train", *options, "wandb.mode=disabled", may_fail=True)
    megabytes = (folder / file).stat().st_size / 1e6
    (folder / file).unlink()
    outcome = "traceback" if "Traceback" in usage.output else "refused" if "Error:" in usage.output else "finished"
    return [name, f"{megabytes:.1f}", outcome, f"{usage.seconds:.1f}", f"{usage.peak_gb:.1f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["input", "MB", "outcome", "seconds", "peak GB"], (measure(name, Path(scratch)) for name in CASES))
