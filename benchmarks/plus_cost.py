"""The time of one fit of DNPL+, its tuning included, against one of DNPL, on one thread."""

from functools import partial

from candor.contracts import FitContext
from candor.datamodules.partial_labels.datamodule import BenchmarkDataModule
from candor.lightning_modules.partial_labels.method import DeepPartialLabels
from candor.lightning_modules.partial_labels.plus import DnplPlus
from candor.runner.machine import reusing_memory
from candor.runtime.threads import limited_threads
from measuring import in_turn, print_table

METHODS = {"dnpl": DeepPartialLabels(), "dnpl_plus": DnplPlus()}


def row(name: str) -> list[str]:
    module = BenchmarkDataModule(source=name)
    rows = module.data.rows.take(module.split(0).train)
    seconds = in_turn({key: partial(method.fit, rows, FitContext()) for key, method in METHODS.items()}, rounds=1)
    return [name, *(f"{taken:.0f}" for taken in seconds.values()), f"{seconds['dnpl_plus'] / seconds['dnpl']:.1f}"]


if __name__ == "__main__":
    with limited_threads(1), reusing_memory():
        print_table(
            ["one fold", "`dnpl`, seconds", "`dnpl_plus`, seconds", "times as long"],
            map(row, ("lost", "msrcv2", "birdsong")),
        )
