"""What the report needs to show the doubtful rows themselves."""

import json
from typing import cast

import numpy as np
from pandas import DataFrame

from candor.pipelines.pipeline import Result
from candor.reporting.doubtful_rows import CONTENT, Doubts
from candor.reporting.label_statements import LabelFindings, accepts_rows
from candor.reporting.shown import ShownRow, shown_row
from candor.tabular.data import LabelData

_PIXELS = 160


def add_doubtful_rows(result: Result, data: LabelData, *, page: bool) -> None:
    """`result` already has resolved.csv, in which dropped rows keep their place."""
    has_guarantee = accepts_rows(cast(LabelFindings, result.findings))
    doubts = Doubts(DataFrame(result.tables["resolved.csv"]), has_guarantee=has_guarantee)
    result.findings |= LabelFindings(rows=int(doubts.has_label.sum()), doubtful=doubts.count)

    def shown_at(place: int) -> ShownRow:
        return shown_row(data, int(np.searchsorted(data.kept, place)), pixels=_PIXELS)

    if page and (content := doubts.content(shown_at)):
        result.pages[CONTENT] = json.dumps(content)
