"""shares.csv: each class's share of all rows, and of each group's."""

from typing import Any

import numpy as np

from candor.labels.prevalence import ClassShares, Shares
from candor.labels.resolution import Resolution
from candor.pipelines.pipeline import Result
from candor.readers.partial_labels.other_answers import other_answers
from candor.reporting.label_statements import ShareSummary
from candor.tabular.data import NO_CLASS, UNKNOWN, LabelData

_IN_THE_SUMMARY = 5


def add_class_shares(result: Result, data: LabelData, resolution: Resolution) -> None:
    labels = np.where(data.verified == UNKNOWN, data.labels, data.verified)
    classes, probabilities = data.classes, resolution.probabilities
    if NO_CLASS in data.answers:  # those rows get a share of their own, which the model never predicts
        labels = np.where(data.answers == NO_CLASS, len(classes), labels)
        classes, probabilities = [*classes, other_answers(classes)[NO_CLASS]], np.pad(probabilities, [(0, 0), (0, 1)])
    shares = ClassShares(probabilities, labels, data.random_sample)
    rows = overall = _rows(shares.of(), classes)
    if data.strata is not None:
        rows, strata = [row | {"group": ""} for row in overall], data.strata[data.kept]
        for group in np.unique(strata).tolist():
            rows += [row | {"group": group} for row in _rows(shares.of(strata == group), classes)]
    result.add_table("shares.csv", {name: [row[name] for row in rows] for name in rows[0]})
    largest = sorted(overall, key=lambda row: -row["share"])[:_IN_THE_SUMMARY]
    result.findings["shares"] = ShareSummary(
        largest=largest, classes=len(overall), sample=int(data.random_sample.sum())
    )


def _rows(shares: Shares, classes: list[str]) -> list[dict[str, Any]]:
    columns = ([None] * len(classes) if column is None else column.tolist() for column in shares)
    return [dict(zip(("class", *Shares._fields), row, strict=True)) for row in zip(classes, *columns, strict=True)]
