"""A person's answers for some rows: a filled-in to_check.csv, or what review.html saves."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from candor.errors import CandorError, Caution, names
from candor.readers.partial_labels.rows import UNKNOWN, Checks, PartialLabelData
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.sheets.cells import read_cells
from candor.readers.sheets.sheet import Sheet

RANDOM, DOUBTFUL = "random", "doubtful"  # in the column `sample`


def with_checked_labels(data: PartialLabelData, *paths: Path) -> PartialLabelData:
    """A later file corrects an earlier one. A spreadsheet may have saved 007 as 7."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for row, place in enumerate(data.kept):
        exact.setdefault(data.ids[place], []).append(row)
        loose.setdefault(data.ids[place].lstrip("'0"), []).append(row)
    labels, chosen, changed = np.full(len(data.rows), UNKNOWN), np.zeros(len(data.rows), dtype=bool), []
    for path in paths:
        sheet = Sheet.of(read_cells(path, options=()), expected=["label"])
        ids = sheet.columns[sheet.require("id", "which dataset.checked needs")]
        answers = class_numbers(sheet, sheet.require("label", "which dataset.checked needs"), data.classes)
        samples = sheet.columns.get(sheet.find("sample") or "", [""] * len(sheet))
        for line, name, answer, sample in zip(sheet.lines, ids, answers, samples, strict=True):
            if len(rows := exact.get(name) or loose.get(name.lstrip("'0"), [])) != 1:
                raise CandorError(
                    f"The id {name!r} in line {line} of {path} matches {len(rows)} rows. It should match one."
                )
            if answer != UNKNOWN:
                changed += [name] * (labels[rows[0]] not in (UNKNOWN, answer))
                labels[rows[0]] = answer
                chosen[rows[0]] = sample.casefold() == DOUBTFUL if sample else chosen[rows[0]]
    data = with_checks(data, Checks(labels, chosen), source=names([path.name for path in paths]))
    if changed:
        data.remarks.append(Caution(f"These ids have two different answers, and the later counts: {names(changed)}."))
    return data


def with_checks(data: PartialLabelData, checks: Checks, *, source: str) -> PartialLabelData:
    """Only the random ones join the labels that measure."""
    known = checks.labels != UNKNOWN
    remark = f"Took {known.sum():,} true labels from {source}" + (
        f", of which {checks.is_random.sum():,} are a random sample." if checks.chosen.any() else "."
    )
    labels = np.where(checks.is_random, checks.labels, data.labels)
    return replace(data, labels=labels, checks=checks if known.any() else None, remarks=[*data.remarks, remark])
