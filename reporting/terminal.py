"""What the commands print."""

import codecs
import io
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from candor.errors import is_warning, printable
from candor.reporting.table import Bold, Table
from candor.runtime import stages

# Without markup, a user's path or label in brackets prints as it is.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_PLAIN_SIGNS = str.maketrans({"●": "*", "○": "o", "±": "+-", "–": "-", "−": "-", "·": "-", "×": "x", "Δ": "Delta"})


def print_in_any_encoding() -> None:
    """Redirected output on Windows is cp1252, which lacks some of our signs and most of the world's letters."""

    def spell_out(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        text = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
        return text.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("spell_out", spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell_out")


@contextmanager
def telling_stages(*, after: float = 3, every: float = 10) -> Iterator[None]:
    """Names each stage that has run for `after` seconds, and again `every` so many. Plain lines suit a log too."""
    ended, told = threading.Event(), dict[stages.Stage, float]()

    def watch() -> None:
        while not ended.wait(after / 6):
            now = time.monotonic()
            if long := [its for its in stages.running.copy() if now - its.started >= after]:
                its, seconds = long[-1], now - long[-1].started
                if seconds >= told.get(its, 0):
                    told[its] = seconds + every
                    share = f"{its.share_done:.0%} in " if its.share_done else ""
                    err.print(f"{its.name}: {share}{seconds:.0f} s", style="dim")

    (thread := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def warn(message: str) -> None:
    err.print(f"Warning: {printable(message)}", style="yellow")


def print_table(table: Table) -> None:
    shown = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(table.header):
        shown.add_column(printable(name), justify="left" if index < table.text_columns else "right", overflow="fold")
    for row in table.rows:
        shown.add_row(*(Text(printable(cell), style="bold" if isinstance(cell, Bold) else "") for cell in row))
    out.print(f"\n{printable(table.title)}", style="bold")
    # A log file has no width to fit.
    (out if out.is_terminal else Console(markup=False, width=400)).print(shown, soft_wrap=False)
    if table.caption:
        out.print(printable(table.caption), style="dim")


def say(lines: Iterable[str]) -> None:
    for line in lines:
        (warn if is_warning(line) else out.print)(printable(line))
