"""What the commands print."""

import codecs
import io
import sys
from collections.abc import Iterable

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from candor.errors import is_warning, printable
from candor.reporting.summary import Opening
from candor.reporting.table import Bold, Table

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


def print_opening(opening: Opening) -> None:
    out.print()
    for title, sentence in opening.titled:
        out.print(Text.assemble((f"{title}: ", "bold"), (printable(sentence), "yellow" * is_warning(sentence))))


def say(lines: Iterable[str]) -> None:
    for line in lines:
        (warn if is_warning(line) else out.print)(printable(line))
