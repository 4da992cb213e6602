"""A table of text, and its Markdown, LaTeX and CSV forms."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from candor.reporting.csv_files import csv_text

_FIGURE = re.compile(r"(-?\d+\.?\d*)(?: ± (\d+\.?\d*))?(?: \(\d+\))?(?: [●○])?")


class Bold(str):
    """A cell to emphasise."""


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str  # of its files
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""
    text_columns: int = 1  # the rest hold numbers
    meanings: dict[str, str] = field(default_factory=dict)  # of headings, and of the cells under "metric"

    def markdown(self) -> str:
        rule = ["---" if index < self.text_columns else "---:" for index in range(len(self.header))]
        lines = [[_markdown(cell) for cell in row] for row in (self.header, *self.rows)]
        lines.insert(1, rule)
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{_markdown(self.caption)}\n"

    def latex(self) -> str:
        """Needs the booktabs and graphicx packages."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (self.header, *self.rows))
        columns = "l" * self.text_columns + "r" * (len(self.header) - self.text_columns)
        lines = [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_latex(self.title)}. {_latex(self.caption)}}}",
            rf"\label{{tab:{self.name}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        return csv_text([self.header, *self.rows])

    def numbers(self) -> tuple[list[str], list[list[str | float | None]]]:
        """Header and rows, with figures as numbers. A column of "mean ± std" becomes two, without ranks and marks."""
        columns: list[tuple[str, Sequence[str | float | None]]] = []
        for index, name in enumerate(self.header):
            cells = [row[index] for row in self.rows]
            figures = [_FIGURE.fullmatch(cell.replace(",", "")) for cell in cells]
            if index < self.text_columns or not any(figures):
                columns.append((name, list(map(str, cells))))
                continue
            columns.append((name, [float(match[1]) if match else None for match in figures]))
            spreads = [float(match[2]) if match and match[2] else None for match in figures]
            if set(spreads) != {None}:
                columns.append((f"{name}, std", spreads))
        return [str(name) for name, _ in columns], list(map(list, zip(*(cells for _, cells in columns), strict=True)))


def mean_and_spread(values: Sequence[float], *, digits: int = 3, scale: float = 1) -> str:
    if not values:
        return "–"
    return plus_minus(statistics.mean(values), statistics.stdev(values) if len(values) > 1 else None, digits, scale)


def mean_text(values: Sequence[float], *, digits: int = 3) -> str:
    return f"{statistics.mean(values):.{digits}f}" if values else "–"


def plus_minus(mean: float, spread: float | None, digits: int = 3, scale: float = 1) -> str:
    return " ± ".join(f"{scale * value:.{digits}f}" for value in (mean, spread) if value is not None)


def _markdown(cell: str) -> str:
    text = re.sub(r"([\\|*`<\[]|\b_|_\b)", r"\\\1", cell).replace("\n", " ")
    return f"**{text}**" if isinstance(cell, Bold) else text


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--", "[": "{[}"}
    | {"±": r"$\pm$", "●": r"$\bullet$", "○": r"$\circ$", "×": r"$\times$", "−": "$-$", "√": r"$\surd$"}
    | {"γ": r"$\gamma$", "δ": r"$\delta$", "ε": r"$\epsilon$", "ρ": r"$\rho$", "σ": r"$\sigma$", "Δ": r"$\Delta$"}
    | {"²": "$^2$", "<": "$<$", ">": "$>$", "|": "$|$"}
)


def _latex(cell: str) -> str:
    text = cell.translate(_LATEX)
    return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text
