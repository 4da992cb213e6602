"""A report: sections of text, tables and charts, written as one HTML page and as loose files."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, Template

from candor.errors import is_warning
from candor.reporting.chart import Chart
from candor.reporting.listing import Listing
from candor.reporting.summary import Measure, Opening
from candor.reporting.table import Bold, Table
from candor.runtime.files import write_text

Part = TypeVar("Part")
Files = Mapping[str, str]  # paths from the page's folder, by the names that its sentences use


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Table | Chart | Listing | Sequence[Measure] | None]  # an empty part is left out
    files: Files = field(default_factory=dict)  # they go before the page's


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    opening: Opening | None = None
    lead: Sequence[str] = ()
    sections: Sequence[Section]
    footer: str = ""
    files: Files = field(default_factory=dict)
    has_loose_parts: bool = False  # `write_parts` is called too, so the page links to those files

    def parts(self, kind: type[Part]) -> Iterator[Part]:
        return (part for section in self.sections for part in section.parts if isinstance(part, kind))

    def html(self) -> str:
        return _template().render(page=self)

    def write(self, folder: Path) -> None:
        write_text(folder / "report.html", self.html())

    def write_parts(self, folder: Path) -> None:
        """Write each table to `tables/` and each chart to `figures/`."""
        for table in self.parts(Table):
            for suffix, text in (("md", table.markdown()), ("tex", table.latex()), ("csv", table.csv())):
                write_text(folder / "tables" / f"{table.name}.{suffix}", text)
        for chart in self.parts(Chart):
            (folder / "figures").mkdir(exist_ok=True)
            (folder / "figures" / f"{chart.name}.png").write_bytes(chart.png)
            (folder / "figures" / f"{chart.name}.pdf").write_bytes(chart.pdf)


def _pieces(text: str, files: Files) -> list[tuple[str, str | None]]:
    """The text in pieces, each with the path of the file that it names, if it names one."""
    names = "|".join(map(re.escape, sorted(files, key=len, reverse=True)))
    pieces = re.split(rf"(?<![\w./-])({names})(?![\w-]|\.\w)", text) if files else [text]
    return [(piece, files[piece] if place % 2 else None) for place, piece in enumerate(pieces)]


def _address(path: str) -> str:
    """Always a local one, whatever the file is called."""
    return f"./{quote(path, errors='surrogateescape')}"


@functools.cache
def _template() -> Template:
    loader = PackageLoader("candor.reporting", ".")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(Table=Table, Chart=Chart, Listing=Listing, Bold=Bold)
    environment.globals.update(isinstance=isinstance, is_warning=is_warning, pieces=_pieces, address=_address)
    return environment.get_template("page.html")
