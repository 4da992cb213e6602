"""`dataset=ddi` with its defaults: a million edges among 4,267 nodes. Arguments are passed on to train.py."""

import sys
import tempfile
from pathlib import Path

from candor.reporting.records import Record
from measuring import print_table, python

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        usage = python("-m", "candor.train", "dataset=ddi", "shortlist.size=0", f"hydra.run.dir={name}", *sys.argv[1:])
        metrics = Record.read(Path(name)).metrics
    hits = [f"{100 * metrics[f'{part}/hits_at_20']:.1f}" for part in ("val", "test")]
    print_table(
        ["graph", "validation Hits@20", "test Hits@20", "CPU minutes", "peak GB"],
        [["ogbl-ddi", *hits, f"{usage.cpu_seconds / 60:.1f}", f"{usage.peak_gb:.1f}"]],
    )
