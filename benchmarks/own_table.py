"""Lost as a user's CSV file, as a whole command with the defaults, against version 0.1 from the clone's history.

python benchmarks/own_table.py [COMMIT]
"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas

from candor.datamodules.partial_labels.datamodule import BenchmarkDataModule
from measuring import class_names, in_turn, print_table, python, table_columns

FIRST_RELEASE = "9cc5423"

if __name__ == "__main__":
    commit, data = [*sys.argv[1:], FIRST_RELEASE][0], BenchmarkDataModule(source="lost").data
    classes, right = class_names(data.rows.candidates), {}
    with tempfile.TemporaryDirectory() as name:
        folder, earlier = Path(name), Path(name, "earlier")
        table = pandas.DataFrame(table_columns(data.rows.features, data.rows.candidates))
        table.to_csv(folder / "lost.csv", index=False)
        archive = ["git", "archive", "--prefix=candor/", f"--output={earlier}.tar", commit]
        subprocess.run(archive, cwd=Path(__file__).absolute().parents[1], check=True)
        shutil.unpack_archive(f"{earlier}.tar", earlier)

        def run(version: str, cwd: Path) -> None:  # `-m` finds a package in its own folder first
            options = ["dataset=table", f"dataset.path='{folder / 'lost.csv'}'", f"hydra.run.dir='{folder / 'run'}'"]
            python("-m", "candor.train", *options, cwd=cwd)
            right[version] = np.mean(pandas.read_csv(folder / "run/resolved.csv")["label"] == classes[data.labels])
            shutil.rmtree(folder / "run")

        places = {f"commit {commit}": earlier, "this version": folder}
        seconds = in_turn({version: partial(run, version, cwd) for version, cwd in places.items()}, rounds=3)
    first = next(iter(seconds.values()))
    rows = [(version, f"{its:.0f}", f"{its / first:.2f}", f"{right[version]:.1%}") for version, its in seconds.items()]
    print_table(["Lost as a CSV file", "seconds", "times as long as the earlier", "labels right"], rows)
