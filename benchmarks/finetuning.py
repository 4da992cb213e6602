"""The frozen encoder against the fine-tuned one, judged by true labels that no run is given.

python benchmarks/finetuning.py OUTPUT_FOLDER [banking77] [scenes] [reviews] [OVERRIDE ...]

Overrides go to both runs, as in trainer.accelerator=gpu or dataset.folds=2. dataset.finetune=... goes to the second.
With +dataset.max_folds=1 only that fold's rows are graded, and no labels are resolved.
It needs the folders people/, text/ and votes/ under CANDOR_DATA. Finished runs are kept.
"""

import hashlib
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas

from candor.evaluation.reliability import ece
from candor.readers.data_dir import default_data_dir
from candor.reporting.records import Record
from measuring import finished_job, job_settings, print_table, remembered

OUTPUT, DATA = Path(sys.argv[1]).absolute(), default_data_dir()
OPTIONS = {
    "banking77": ["dataset.text=text"],
    "scenes": ["dataset.id=image", "dataset.image=image", "dataset.annotator=worker"],
    "reviews": ["dataset.id=item", "dataset.text=text", f"dataset.votes='{DATA / 'votes/alt_cebab_stars_votes.csv'}'"],
}


def read(path: Path) -> pandas.DataFrame:
    return pandas.read_csv(path, dtype=str, keep_default_na=False)


def truth_of(name: str) -> pandas.Series:
    """By id. It also writes the input, without them."""
    OUTPUT.mkdir(parents=True, exist_ok=True)
    if name == "banking77":
        table = read(DATA / "text/banking77.csv")
        truth = table.pop("truth").set_axis((table.index + 1).astype(str))
    elif name == "reviews":
        table = read(DATA / "votes/alt_cebab_stars_items.csv")
        truth = read(DATA / "votes/alt_cebab_stars_truth.csv").set_index("item")["label"]
    else:
        table = read(DATA / "people/scenes_votes.csv")
        truth = read(DATA / "people/scenes_truth.csv").set_index("image")["truth"]
        for archive in (DATA / "people").glob("scenes*.zip"):
            shutil.unpack_archive(archive, OUTPUT)
    table.to_csv(OUTPUT / f"{name}.csv", index=False)
    return truth


def rows(name: str, overrides: list[str]) -> Iterator[list[str]]:
    """The times leave out the frozen embeddings, which both runs share. The CPU time leaves out further workers."""
    truth, tuning = truth_of(name), [each for each in overrides if each.startswith("dataset.finetune")]
    job = ["dataset=table", f"dataset.path='{OUTPUT / name}.csv'", *OPTIONS[name], "save_model=false"]
    job += [each for each in overrides if each not in tuning]
    data = job_settings(*job).build("dataset").data
    labels = truth.reindex(np.array(data.ids)[data.kept]).to_numpy()
    for encoder, more in (("frozen", []), ("fine-tuned", tuning or ["dataset.finetune=true"])):
        record, minutes = timed_job(name, [*job, *more])
        tested = record.predictions()
        guesses, known = np.array(data.classes)[tested["probability"].argmax(axis=1)], labels[tested["row"]]
        right = (guesses == known)[pandas.notna(known)]
        weights = [notes["finetune"]["weight"] for notes in record.notes if "finetune" in notes]
        weight = f"{np.mean(weights):.2f}" if weights else ""
        times = [f"{record.seconds / 60:.1f}", f"{minutes:.1f}"]
        yield [name, encoder, f"{right.mean():.1%}", *resolved(record, truth), weight, *times]


def timed_job(name: str, job: list[str]) -> tuple[Record, float]:
    """With its CPU minutes. The cached hidden states make a second fine-tuning on the same data quicker."""
    folder = OUTPUT / "runs" / f"{name}_{hashlib.sha256(repr(job).encode()).hexdigest()[:8]}"
    started = time.process_time()
    record = finished_job(folder, *job)
    return record, remembered(folder.with_suffix(".json"), lambda: (time.process_time() - started) / 60)


def resolved(record: Record, truth: pandas.Series) -> list[str]:
    """The share of right labels, and their ECE."""
    if not (path := record.folder / "resolved.csv").exists():
        return ["", ""]
    table = read(path)
    table = table[table["id"].isin(truth.index)]
    right = (table["label"] == table["id"].map(truth)).to_numpy()
    return [f"{right.mean():.1%}", f"{ece(table['probability'].to_numpy(dtype=float), right):.3f}"]


if __name__ == "__main__":
    given = [argument for argument in sys.argv[2:] if "=" in argument]
    chosen = [argument for argument in sys.argv[2:] if argument not in given] or OPTIONS
    header = ["data", "encoder", "right from the features", "labels right", "ECE", "weight", "minutes", "CPU minutes"]
    print_table(header, (row for name in chosen for row in rows(name, given)))
