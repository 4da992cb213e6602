"""Time and peak memory of each partial-label method on one fold of Italian, each in a process of its own.

python benchmarks/italian.py OUTPUT_FOLDER [METHOD ...]
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from joblib import cpu_count

from candor.reporting.records import Record
from candor.runner.choices import choices


def measure(method: str, folder: Path) -> str:
    if not (usage_file := folder / "usage.txt").exists():
        options = [f"method={method}", "dataset=italian", "dataset.max_folds=1", "wandb.mode=disabled"]
        command = [sys.executable, "-m", "candor.train", *options, f"hydra.run.dir='{folder}'"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            return f"| {method} | failed |"
        usage_file.write_text(f"{usage.ru_utime + usage.ru_stime:.0f} | {usage.ru_maxrss / 2**20:.1f}")
    record = Record.read(folder)
    approximation = record.notes[0].get("approximation", "")
    return f"| {method} | {record.metrics['test/accuracy']:.1%} | {usage_file.read_text()} | {approximation} |"


if __name__ == "__main__":
    output, methods = Path(sys.argv[1]).absolute(), sys.argv[2:] or choices("method", "partial_labels")
    print("| method | accuracy | CPU seconds | peak GB | approximation |\n| --- | ---: | ---: | ---: | --- |")
    with ThreadPoolExecutor(cpu_count()) as pool:
        for line in pool.map(lambda method: measure(method, output / method), methods):
            print(line, flush=True)
