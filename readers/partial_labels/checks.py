"""A person's answers for some rows: a filled-in to_check.csv, or what review.html saves."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from candor.errors import listed, names, warning
from candor.readers.partial_labels.checked_rows import GONE, Answers
from candor.readers.partial_labels.row_keys import rows_named
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.sheets.cells import read_cells
from candor.readers.sheets.sheet import Sheet, matching_form
from candor.tabular.data import UNKNOWN, Checks, LabelData

RANDOM, DOUBTFUL = "random", "doubtful"  # in the column `sample`


def with_checked_labels(data: LabelData, *paths: Path) -> LabelData:
    """A later file corrects an earlier one."""
    forms = []
    for path in paths:
        sheet = Sheet.of(read_cells(path, options=()), expected=["label"])
        sheet.require("id", "which dataset.checked needs")
        labels = class_numbers(sheet, sheet.require("label", "which dataset.checked needs"), data.classes)
        if (given := labels != UNKNOWN).any():
            cells = {matching_form(name): list(column) for name, column in sheet.take(given).columns.items()}
            answers = Answers(cells=cells, labels=labels[given], lines=sheet.lines[given], source=str(path), data=data)
            named = rows_named(cells["id"], [data.ids[place] for place in data.kept])
            forms.append((answers, answers.rows(named, by_number=not data.columns.get("id"))))
    return with_answers(data, forms, source=names([path.name for path in paths]))


def with_answers(data: LabelData, forms: Sequence[tuple[Answers, np.ndarray]], *, source: str) -> LabelData:
    """Each form comes with the rows of its lines."""
    labels, samples = np.full(len(data.rows), UNKNOWN), np.full(len(data.rows), "", dtype=object)
    changed, remarks = [], list(data.notices)
    for answers, rows in forms:
        if (gone := rows == GONE).any():
            lines = listed(answers.lines[gone], "line")
            remarks.append(warning(f"The table no longer has the rows that {answers.source} answers in {lines}."))
        for row, label, sample in zip(rows, answers.labels, answers.cells.get("sample", [""] * len(rows)), strict=True):
            if row != GONE:
                changed += [data.ids[data.kept[row]]] * (labels[row] not in (UNKNOWN, label))
                labels[row], samples[row] = label, sample.casefold() or samples[row]
    if changed:
        remarks.append(warning(f"These ids have two different answers, and the later counts: {names(changed)}."))
    is_random = (samples == RANDOM) | ((samples == "") & data.is_declared_random)
    if unsaid := ((labels != UNKNOWN) & ~is_random & (samples != DOUBTFUL)).sum():
        remarks.append(
            warning(
                f"{unsaid:,} answers in {source} do not say how their rows were chosen, so they neither measure nor "
                "calibrate. If those rows were drawn at random, write random in the column sample."
            )
        )
    return with_checks(replace(data, notices=remarks), Checks(labels, (labels != UNKNOWN) & ~is_random), source=source)


def with_checks(data: LabelData, checks: Checks, *, source: str) -> LabelData:
    """Only the random ones join the labels that measure."""
    known = checks.labels != UNKNOWN
    remark = f"Took {known.sum():,} true labels from {source}" + (
        f", of which {checks.is_random.sum():,} are a random sample." if checks.chosen.any() else "."
    )
    labels = np.where(checks.is_random, checks.labels, data.labels)
    return replace(data, labels=labels, checks=checks if known.any() else None, notices=[*data.notices, remark])
