"""`train.py dataset=lost method=dnpl` as a whole command, against a plain script and its matrix products alone."""

import re
from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
from joblib import cpu_count

from candor.readers import sources
from candor.readers.data_dir import default_data_dir
from measuring import in_turn, print_table, python

WIDTHS, BATCH, STEPS = (108, 512, 256, 16), 128, 10 * 200 * 7


def product_seconds() -> float:
    """The products of all steps, forward and backward, as if the cores shared them without loss."""
    layers = [(torch.randn(BATCH, i), torch.randn(o, i), torch.randn(BATCH, o)) for i, o in pairwise(WIDTHS)]

    def step() -> None:
        for number, (rows, weight, gradient) in enumerate(layers):
            torch.mm(rows, weight.T)
            torch.mm(gradient.T, rows)
            if number:
                torch.mm(gradient, weight)

    torch.set_num_threads(1)
    return in_turn({"step": step}, rounds=1000)["step"] * STEPS / min(cpu_count(), 10)


if __name__ == "__main__":
    lost = sources.PARTIAL_LABELS["lost"].fetch(default_data_dir(), download=True)
    commands = {
        "`train.py`": ["-m", "candor.train", "dataset=lost", "method=dnpl"],
        "plain script": [Path(__file__).absolute().with_name("plain_dnpl.py"), lost.absolute()],
    }
    accuracy: dict[str, str] = {}

    def run(name: str) -> None:
        accuracy[name] = re.findall(r"\baccuracy\W+(\S+)", python(*commands[name]).output)[0]

    seconds = in_turn({name: partial(run, name) for name in commands}, rounds=3)
    seconds["matrix products alone"] = product_seconds()
    rows = [
        (name, f"{taken:.0f}", f"{taken / seconds['`train.py`']:.2f}", accuracy.get(name, ""))
        for name, taken in seconds.items()
    ]
    print_table(["ten folds of DNPL on Lost", "seconds", "times as long as `train.py`", "accuracy"], rows)
