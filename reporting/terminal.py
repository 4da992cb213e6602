"""What the commands print."""

import statistics

from rich import box
from rich.console import Console
from rich.table import Table

from candor.reporting.records import Record

# Without markup, a user's path or label in brackets prints as it is.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def warn(message: str) -> None:
    err.print(f"Warning: {message}", style="yellow")


def print_summary(record: Record) -> None:
    parts = [part for part in ("val", "test") if any(key.startswith(f"{part}/") for key in record.metrics)]
    table = Table("metric", *parts, box=box.SIMPLE_HEAD)
    for key in record.metrics:
        part, _, name = key.partition("/")
        if part == "test" and "/" not in name and record.metrics[key] is not None:
            table.add_row(name, *(_mean_and_spread(record, f"{part}/{name}") for part in parts))
    folds = f", mean ± std over {len(record.splits)} folds" if len(record.splits) > 1 else ""
    out.print(f"{record.dataset} · {record.method} · seed {record.seed}{folds}", style="bold")
    out.print(table)
    out.print(f"Finished in {record.seconds:.1f} s. Results are in {record.folder}")


def _mean_and_spread(record: Record, key: str) -> str:
    values = [value for split in record.splits if (value := split.get(key)) is not None]
    if not values:
        return "–"
    return f"{statistics.mean(values):.4f}" + (f" ± {statistics.stdev(values):.4f}" if len(values) > 1 else "")
