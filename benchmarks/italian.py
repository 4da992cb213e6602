"""Time and peak memory of each partial-label method on one fold of Italian, each in a process of its own.

python benchmarks/italian.py OUTPUT_FOLDER [METHOD ...]
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from joblib import cpu_count

from candor.conf.choices import choices
from candor.reporting.records import Record
from measuring import print_table, python

FOR_PICTURES = ("dnpl_plus_cnn", "dnpl_cnn", "proden_cnn", "consistency", "pico", "supervised_cnn")


def measure(method: str, folder: Path) -> list[str]:
    if not (usage_file := folder / "usage.txt").exists():
        options = [f"method={method}", "dataset=italian", "dataset.max_folds=1", "wandb.mode=disabled"]
        usage = python("-m", "candor.train", *options, f"hydra.run.dir='{folder}'")
        usage_file.write_text(f"{usage.cpu_seconds:.0f} | {usage.peak_gb:.1f}")
    record = Record.read(folder)
    accuracy, approximation = record.metrics["test/accuracy"], record.notes[0].get("approximation", "")
    return [method, f"{accuracy:.1%}", usage_file.read_text(), approximation]


if __name__ == "__main__":
    output, methods = Path(sys.argv[1]).absolute(), sys.argv[2:]
    methods = methods or [name for name in choices("method", "partial_labels") if name not in FOR_PICTURES]
    with ThreadPoolExecutor(cpu_count()) as pool:
        rows = pool.map(lambda method: measure(method, output / method), methods)
        print_table(["method", "accuracy", "CPU seconds", "peak GB", "approximation"], rows)
