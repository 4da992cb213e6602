"""Labels from votes, against the majority; and the memory that a million votes take.

python benchmarks/votes.py OUTPUT_FOLDER [accuracy] [texts] [million]

It needs the folders votes/ and people/ under CANDOR_DATA. Finished runs are kept.
"""

import sys
from pathlib import Path

import numpy as np
import pandas

from candor.evaluation.reliability import ece
from candor.readers.data_dir import default_data_dir
from measuring import finished_job, print_table, python_with_workers

OUTPUT = Path(sys.argv[1]).absolute()
SETS = {
    "rules": ["youtube", "semeval", "chemprot"],
    "people": ["bird", "dog", "face", "product", "rte", "web", "zencrowd", "music", "sentiment"],
    "language models": ["alt_cebab_stars", "alt_framing", "alt_summeval", "alt_wax", "llmjudge"],
}


def read(path: Path) -> pandas.DataFrame:
    return pandas.read_csv(path, dtype=str, keep_default_na=False)


def majority_is_right(votes: pandas.DataFrame, truth: pandas.Series) -> pandas.Series:
    """For each item, with ties averaged."""
    counts = votes.groupby(["item", "label"]).size().rename("votes").reset_index()
    best = counts[counts["votes"] == counts.groupby("item")["votes"].transform("max")]
    return (best["label"] == best["item"].map(truth)).groupby(best["item"]).mean()


def graded(name: str, *, with_texts: bool = False) -> list[str]:
    [path] = default_data_dir().glob(f"*/{name}_votes.csv*")
    votes = read(path).set_axis(["item", "annotator", "label"], axis=1)
    truth = read(path.with_name(f"{name}_truth.csv")).set_axis(["item", "label"], axis=1).set_index("item")["label"]
    options = [f"dataset.path='{path}'"]
    if with_texts:
        [items] = path.parent.glob(f"{name}_items.csv*")
        options = [f"dataset.path='{items}'", f"dataset.votes='{path}'", "dataset.text=text", "dataset.folds=3"]
        options += ["dataset.ignore=split", "dataset.empty_sets=drop", "save_model=false"]
    record = finished_job(OUTPUT / (name + "_texts" * with_texts), "dataset=table", *options)
    rows = read(record.folder / "resolved.csv").set_index("id")
    rows = rows[rows.index.isin(truth.index) & (rows["label"] != "")]
    right, majority = rows["label"] == truth[rows.index], majority_is_right(votes, truth)[rows.index]
    error = ece(rows["probability"].astype(float).to_numpy(), right.to_numpy())
    return [f"{majority.mean():.1%}", f"{right.mean():.1%}", f"{error:.2f}"]


def accuracy() -> None:
    rows = ([name, kind, *graded(name)] for kind, names in SETS.items() for name in names)
    print_table(["data", "voters", "majority", "Candor", "ECE"], rows)


def texts() -> None:
    rows = ([name, *graded(name, with_texts=True)] for name in SETS["rules"])
    print_table(["data, with its texts", "majority", "Candor", "ECE"], rows)


def million(people: int = 10_000, classes: int = 100) -> None:
    def row(items: int) -> list[str]:
        rng, item = np.random.default_rng(0), np.arange(1_000_000) % items
        truth, person = rng.integers(classes, size=items), rng.integers(people, size=len(item))
        is_right = rng.random(len(item)) < rng.uniform(0.3, 0.95, people)[person]
        said = np.where(is_right, truth[item], rng.integers(classes, size=len(item)))
        votes = pandas.DataFrame({"item": item, "annotator": person, "label": said})
        OUTPUT.mkdir(parents=True, exist_ok=True)
        votes.to_csv(path := OUTPUT / f"million_{items}.csv", index=False)
        options = "dataset=table", f"dataset.path='{path}'", f"hydra.run.dir='{path.with_suffix('')}'"
        usage = python_with_workers("-m", "candor.train", *options)
        resolved = pandas.read_csv(path.with_suffix("") / "resolved.csv")
        right, majority = resolved["label"] == truth[resolved["id"]], majority_is_right(votes, pandas.Series(truth))
        costs = f"{usage.seconds:.0f}", f"{usage.peak_gb:.1f}"
        return [f"{items:,}", f"{majority.mean():.1%}", f"{right.mean():.1%}", *costs]

    print_table(["items", "majority", "Candor", "seconds", "peak GB of all processes"], map(row, (100_000, 333_333)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, texts, million)}
    for part in sys.argv[2:] or parts:
        parts[part]()
