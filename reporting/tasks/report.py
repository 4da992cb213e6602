"""What a task has to supply for its runs and grids to be reported, and the pieces that tasks share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from candor.reporting.chart import Chart
from candor.reporting.page import Section
from candor.reporting.records import Record
from candor.reporting.results import MethodResult, ReportOptions
from candor.reporting.summary import Summary
from candor.runtime.formulas import unescaped

if TYPE_CHECKING:
    from pandas import DataFrame


class TaskReport(ABC):
    outputs: tuple[str, ...]  # the tables that a run writes for its user, and that a later run in the folder replaces
    further_outputs: tuple[str, ...] = ()  # the files that only some data gives

    @abstractmethod
    def summary(self, record: Record) -> Summary:
        """A run's findings in plain words."""

    @abstractmethod
    def owners_title(self, record: Record) -> str | None:
        """The title of a run that gives a user answers about their own data. None if it only tests a method."""

    @abstractmethod
    def run_sections(self, record: Record) -> Iterator[Section]:
        """What a run's report shows of its outputs and probes."""

    @abstractmethod
    def metrics_caption(self, record: Record) -> str:
        """What the run's metrics were measured on."""

    @abstractmethod
    def grid_sections(
        self, results: Sequence[MethodResult], options: ReportOptions, not_run: list[str]
    ) -> Iterator[Section]:
        """`not_run` names the data sets that could not be had."""

    def about_the_method(self, record: Record) -> list[str]:
        """What the fit chose, for specialists."""
        return []

    def run_figures(self, record: Record) -> dict[str, Chart]:
        """By their keys in Weights & Biases."""
        return {}


def read_output(record: Record, name: str, columns: Collection[str] | None = None) -> "DataFrame":
    """One of a run's tables as text, with users' names as they typed them. It is empty if the file is missing."""
    import pandas

    if not (path := record.folder / name).exists():
        return pandas.DataFrame()
    wanted = None if columns is None else columns.__contains__
    table = pandas.read_csv(path, dtype=object, na_filter=False, usecols=wanted)
    for column, cells in table.items():
        if quoted := [cell for cell in cells.unique() if cell.startswith("'")]:
            typed = dict(zip(quoted, unescaped(quoted), strict=True))
            table[column] = [typed.get(cell, cell) for cell in cells]
    return table
