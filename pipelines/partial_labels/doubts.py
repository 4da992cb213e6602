"""What the report needs to show the doubtful rows themselves."""

import numpy as np
from pandas import DataFrame

from candor.pipelines.pipeline import Result
from candor.reporting.doubtful_rows import CONTENT, Doubts
from candor.reporting.label_statements import LabelFindings
from candor.reporting.shown import ShownRow, shown_row
from candor.tabular.data import LabelData

_PIXELS = 160


def add_doubtful_rows(result: Result, data: LabelData, *, page: bool) -> None:
    """`result` already has resolved.csv, in which dropped rows keep their place."""
    doubts = Doubts(DataFrame(result.tables["resolved.csv"]))
    result.findings |= LabelFindings(rows=int(doubts.has_label.sum()), doubtful=doubts.count)

    def shown_at(place: int) -> ShownRow:
        return shown_row(data, int(np.searchsorted(data.kept, place)), pixels=_PIXELS)

    if page and data.shown is not None and doubts.places:
        result.pages[CONTENT] = doubts.content(shown_at, has_pictures=bool(shown_at(doubts.places[0])["pictures"]))
