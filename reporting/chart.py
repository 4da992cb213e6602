"""A captioned figure, and the look that all of ours share."""

import base64
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_DPI = 150
_COLOURS = [*colormaps["tab20"](range(0, 20, 2)), *colormaps["tab20"](range(1, 20, 2))]


@dataclass(frozen=True, kw_only=True)
class Chart:
    name: str  # of its files
    title: str
    figure: Figure
    caption: str = ""

    @cached_property
    def png(self) -> bytes:
        return self._drawn("png")

    @property
    def pdf(self) -> bytes:
        with rc_context({"pdf.fonttype": 42}):  # publishers refuse matplotlib's default Type 3 fonts
            return self._drawn("pdf")

    @property
    def data_url(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    def _drawn(self, kind: str) -> bytes:
        """Laid out only once. A figure that keeps its layout engine is laid out and drawn twice for every file."""
        if layout := self.figure.get_layout_engine():
            layout.execute(self.figure)
            self.figure.set_layout_engine(None)
        content = io.BytesIO()
        self.figure.savefig(content, format=kind, dpi=_DPI)
        return content.getvalue()


def panels(titles: Sequence[str], *, width: float = 3.8, height: float = 3.3) -> tuple[Figure, list[Axes]]:
    """One titled panel for each title, three to a row."""
    columns = 2 if len(titles) == 4 else min(len(titles), 3)
    rows = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(width * columns + 1.2, height * rows), dpi=_DPI, layout="constrained")
    for number, title in enumerate(titles, start=1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(literal(title), fontsize=11, wrap=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
    return figure, figure.axes


def add_legend(figure: Figure, *, below: bool = False) -> None:
    """A legend `below` leaves a narrow figure its width."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        handles |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    if handles:
        place: Any = "outside lower center" if below else "outside right upper"
        columns = 2 if below else math.ceil(len(handles) / (4 * figure.get_figheight()))
        figure.legend(list(handles.values()), list(handles), loc=place, frameon=False, fontsize=9, ncols=columns)


def colours(names: Iterable[str]) -> dict[str, Any]:
    return {name: _COLOURS[index % len(_COLOURS)] for index, name in enumerate(dict.fromkeys(names))}


def literal(text: str) -> str:
    """matplotlib would read the text between two dollar signs as a formula."""
    return text.replace("$", r"\$")
