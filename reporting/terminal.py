"""What the commands print."""

from collections.abc import Iterable

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from candor.reporting.records import Record
from candor.reporting.statements import statements
from candor.reporting.table import Bold, Caution, Table, mean_and_spread

# Without markup, a user's path or label in brackets prints as it is.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def warn(message: str) -> None:
    err.print(f"Warning: {message}", style="yellow")


def print_table(table: Table) -> None:
    shown = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(table.header):
        shown.add_column(name, justify="left" if index < table.text_columns else "right", overflow="fold")
    for row in table.rows:
        shown.add_row(*(Text(cell, style="bold" if isinstance(cell, Bold) else "") for cell in row))
    out.print(f"\n{table.title}", style="bold")
    # A log file has no width to fit.
    (out if out.is_terminal else Console(markup=False, width=400)).print(shown, soft_wrap=False)
    if table.caption:
        out.print(table.caption, style="dim")


def summary_table(record: Record) -> Table:
    parts = [part for part in ("val", "test") if any(key.startswith(f"{part}/") for key in record.metrics)]
    defined = [key for key, value in record.metrics.items() if value is not None and key.count("/") == 1]
    names = [key.removeprefix("test/") for key in defined if key.startswith("test/")]
    folds = f", mean ± std over {len(record.splits)} folds" if len(record.splits) > 1 else ""
    return Table(
        name="summary",
        title=f"{record.dataset} · {record.method} · seed {record.seed}{folds}",
        header=["metric", *parts],
        rows=[[name, *(mean_and_spread(record.values(f"{p}/{name}"), digits=4) for p in parts)] for name in names],
        caption="These measure prediction from the features alone, without the candidates."
        if "temperature" in record.findings
        else "",
    )


def print_summary(record: Record) -> None:
    print_table(summary_table(record))
    say(statements(record))
    out.print(f"Finished in {record.seconds:.1f} s. Results are in {record.folder}")


def say(lines: Iterable[str]) -> None:
    for line in lines:
        (warn if isinstance(line, Caution) else out.print)(line)
