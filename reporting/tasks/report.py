"""What a task has to supply for its runs and grids to be reported, and the pieces that tasks share."""

import csv
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from candor.reporting.chart import Chart
from candor.reporting.page import Section
from candor.reporting.records import Record
from candor.reporting.results import MethodResult, ReportOptions
from candor.reporting.table import Table

_ROWS_SHOWN = 15

Rows = list[dict[str, str]]


class TaskReport(ABC):
    outputs: tuple[str, ...]  # the tables that a run writes for its user, and that a later run in the folder replaces
    further_outputs: tuple[str, ...] = ()  # those that only some data gives

    @abstractmethod
    def statements(self, record: Record) -> list[str]:
        """A run's findings in plain words."""

    @abstractmethod
    def for_the_owner(self, record: Record) -> tuple[str, list[Section]] | None:
        """The title and sections of a run on a user's own data; None for a benchmark."""

    @abstractmethod
    def grid_sections(
        self, results: Sequence[MethodResult], options: ReportOptions, not_run: list[str]
    ) -> Iterator[Section]:
        """`not_run` names the data sets that could not be had."""

    def metrics_caption(self, record: Record) -> str:
        return ""

    def run_sections(self, record: Record) -> list[Section]:
        """Further findings of one run, such as a probe's."""
        return []

    def run_figures(self, record: Record) -> dict[str, Chart]:
        """By their keys in Weights & Biases."""
        return {}


def rows_table(title: str, rows: Rows, columns: Sequence[str], text_columns: int) -> Table | None:
    def shown(name: str, cell: str) -> str:
        return f"{min(float(cell), 0.99):.2f}" if name in ("probability", "suspicion", "reliability") else cell

    table = Table(
        name="rows",
        title=title,
        header=[name.replace("_", " ") for name in columns],
        rows=[[shown(name, row[name]) for name in columns] for row in rows[:_ROWS_SHOWN]],
        caption=f"The first {_ROWS_SHOWN} of {len(rows):,}." if len(rows) > _ROWS_SHOWN else "",
        text_columns=text_columns,
    )
    return table if rows else None


def output_rows(record: Record, name: str) -> Rows:
    with (record.folder / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
