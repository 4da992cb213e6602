"""Training from pixels: accuracy with CPU time, an epoch against a plain loop, and the memory that many files take.

python benchmarks/pictures.py FOLDER [accuracy] [epoch] [memory]
"""

import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch

from candor.contracts import FitContext
from candor.datamodules.partial_labels.pictures import PictureDataModule
from candor.lightning_modules.partial_labels.pictures import DeepPictures
from candor.networks.augmentation import Augmentation
from candor.networks.convolutional import CNN
from candor.readers.partial_labels.candidate_sets import Flip
from candor.reporting.records import Record
from candor.runner.machine import keep_freed_memory
from candor.tabular.data import CandidateRows
from measuring import print_table, python, remembered

ROWS, EPOCHS, BATCH = 12_000, 3, 128
# The peak that the system reports for a child is at least this process's own memory, so the child reads its own.
TRAIN_AND_TELL_PEAK = """
import atexit, runpy
atexit.register(lambda: print(open("/proc/self/status").read()))
runpy.run_module("candor.train", run_name="__main__", alter_sys=True)
"""
# The jobs of experiment=pll_pictures_cpu.
JOBS = {
    name: [f"method={name}", "generator.q=0.7"]
    for name in ("dnpl_plus_cnn", "dnpl_cnn", "supervised_cnn", "consistency", "proden_cnn", "pico")
}
# A stricter ceiling: true labels, with the epochs and the augmentation of `dnpl_plus_cnn`.
JOBS["supervised_cnn_long"] = [
    *JOBS["supervised_cnn"],
    "trainer.max_epochs=100",
    "method.augmentation.cutout=0.42",
    "method.augmentation.brightness=0.2",
]


def accuracy(folder: Path) -> None:
    def measure(name: str, seed: int) -> list[float]:
        run, data = folder / f"{name}_{seed}", ["dataset=fashion_mnist", f"dataset.train_rows={ROWS}"]
        usage = python(
            "-m", "candor.train", *data, *JOBS[name], f"seed={seed}", f"hydra.run.dir={run}", "wandb.mode=disabled"
        )
        return [100 * Record.read(run).metrics["test/accuracy"], usage.cpu_seconds / 60]

    def row(name: str) -> list[str]:
        runs = [remembered(folder / f"{name}_{seed}.json", partial(measure, name, seed)) for seed in range(3)]
        right, minutes = np.transpose(runs)
        return [name, f"{right.mean():.1f} ± {right.std(ddof=1):.1f}", f"{minutes.max():.1f}"]

    folder.mkdir(parents=True, exist_ok=True)
    print_table(["method", "test accuracy, %", "most CPU minutes"], map(row, JOBS))


def plain_loop(rows: CandidateRows, tick: Callable[[], None]) -> None:
    """The same network, augmentation and optimiser, with all pictures in one tensor."""
    pictures, sets = torch.from_numpy(rows.features.batch(np.arange(len(rows)))), torch.from_numpy(rows.candidates)
    network, augmentation = CNN(channels=1, height=28, width=28, classes=10), Augmentation(mirror=True)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.15, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=EPOCHS * (len(rows) // BATCH))
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(rows)).split(BATCH)[: len(rows) // BATCH]:
            scores = network(augmentation(pictures[batch]))
            (scores.logsumexp(1) - scores.masked_fill(~sets[batch], -torch.inf).logsumexp(1)).mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        tick()


def candor(rows: CandidateRows, tick: Callable[[], None]) -> None:
    method = DeepPictures(augmentation=Augmentation(mirror=True), trainer={"max_epochs": EPOCHS})
    method.fit(rows, FitContext(on_epoch=lambda epoch: tick()))


def epoch_seconds(fit: Callable[..., None], rows: CandidateRows) -> list[float]:
    """CPU seconds of each epoch but the first."""
    ticks: list[float] = []
    fit(rows, lambda: ticks.append(time.process_time()))
    return np.diff(ticks).tolist()


def epoch(folder: Path) -> None:
    torch.set_num_threads(1)
    keep_freed_memory()  # as the commands do; both rivals gain by it
    rows = PictureDataModule(source="fashion_mnist", generator=Flip(q=0.7)).data.rows.take(np.s_[:ROWS])
    rivals, seconds = {"plain PyTorch loop": plain_loop, "`dnpl_cnn`": candor}, {}
    for name, fit in 3 * list(rivals.items()):
        seconds.setdefault(name, []).extend(epoch_seconds(fit, rows))
    plain = median(seconds["plain PyTorch loop"])
    table = [(name, f"{median(each):.2f}", f"{median(each) / plain:.2f}") for name, each in seconds.items()]
    print_table([f"an epoch of {ROWS:,} pictures", "CPU seconds", "times the plain loop"], table)


def memory(folder: Path) -> None:
    """Fashion-MNIST as files, brought to 64 pixels. Memory does not grow with the steps, so few are run."""
    data = PictureDataModule(source="fashion_mnist").data
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    lines = ["file,candidates"]
    for row, members in enumerate(data.rows.candidates):
        if not (path := folder / f"pictures/{row}.png").exists():
            data.rows.features.image(row).convert("RGB").save(path)
        lines.append(f"pictures/{row}.png,{'|'.join(np.array(data.classes)[members])}")

    def peak(count: int) -> list[str]:
        (table := folder / f"first_{count}.csv").write_text("\n".join(lines[: count + 1]))
        job = ["dataset=table", f"dataset.path={table}", "method=dnpl_cnn", "dataset.picture_size=64"]
        short = ["dataset.folds=2", "+trainer.max_steps=50", "workers=1", "wandb.mode=disabled"]
        kilobytes = int(re.findall(r"VmHWM:\s+(\d+)", python("-c", TRAIN_AND_TELL_PEAK, *job, *short).output)[0])
        return [f"{count:,}", f"{kilobytes / 2**20:.2f}", f"{count * 3 * 64 * 64 * 4 / 2**30:.2f}"]

    print_table(["picture files", "peak GB", "GB of their pixels as floats"], map(peak, (7_000, 70_000)))


if __name__ == "__main__":
    for part in sys.argv[2:] or ["accuracy", "epoch", "memory"]:
        {"accuracy": accuracy, "epoch": epoch, "memory": memory}[part](Path(sys.argv[1]).absolute())
