"""From named columns to rows with candidate sets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from candor.errors import CandorError, names, suggest
from candor.readers.partial_labels.candidate_text import candidate_columns, indicators, read_sets
from candor.readers.partial_labels.rows import EmptySets, PartialLabelData, check_classes, checked_data
from candor.readers.partial_labels.true_labels import class_numbers, looks_like_labels
from candor.readers.sheets.cells import Cells
from candor.readers.sheets.features import FeatureEncoding
from candor.readers.sheets.numbers import Decimal, is_missing
from candor.readers.sheets.sheet import Sheet

_USUAL_CANDIDATES = ("candidates", "candidate_labels", "candidate_set", "labels")


@dataclass(frozen=True, kw_only=True)
class TableReader:
    """conf/dataset/table.yaml explains the options."""

    candidates: str | list[str] | None = None
    id: str | None = None
    label: str | None = None
    group: str | None = None
    features: str | list[str] | None = None
    ignore: str | Sequence[str] = ()
    categorical: str | Sequence[str] = ()
    empty_sets: EmptySets = "error"
    candidate_separator: str | None = None
    decimal: Decimal | None = None

    def read(self, cells: Cells) -> PartialLabelData:
        sheet = Sheet.of(cells, expected=[*_as_list(self.candidates or _USUAL_CANDIDATES), self.id or "id"])
        if (wanted := self.candidates or sheet.find(*_USUAL_CANDIDATES)) is None:
            raise CandorError(
                f"Which column of {sheet.path} holds the candidate labels? Set dataset.candidates. "
                f"{suggest('', sheet.columns)}"
            )
        set_columns = candidate_columns(sheet, wanted)
        sets = self.without_blanks(read_sets(sheet, set_columns, self.candidate_separator), sheet.remarks)
        classes = sorted(set_columns.values() if len(set_columns) > 1 else {name for its in sets for name in its})
        return self.with_sets(sheet, sets, classes, sorted(set_columns, key=set_columns.__getitem__))

    def without_blanks(self, sets: list[list[str]], remarks: list[str]) -> list[list[str]]:
        if (blanks := _blank_names(sets)) and self.empty_sets == "error":
            remarks.append(
                f"{names(blanks)} is read as a class. "
                "If it means no candidates, set dataset.empty_sets=drop or unlabelled."
            )
        elif blanks:
            return [[name for name in its if name not in blanks] for its in sets]
        return sets

    def with_sets(
        self, sheet: Sheet, sets: list[list[str]], classes: list[str], set_columns: list[str]
    ) -> PartialLabelData:
        """Read all but the sets, which are or would be in `set_columns`."""
        source = str(sheet.path)
        check_classes(len(sheet), len(classes), source=source)
        given = {"id": self.id or sheet.find("id"), "label": self.label, "group": self.group}
        roles = {role: sheet.require(name, f"named in dataset.{role}") for role, name in given.items() if name}
        sheet.remarks.append(
            f"Candidates: {names(set_columns)}. "
            + " ".join(f"{role.capitalize()}: {name}." for role, name in roles.items())
        )
        if alike := [name for name, count in Counter(name.casefold() for name in classes).items() if count > 1]:
            sheet.remarks.append(
                f"Class names that differ only in letter case count as different classes: {names(alike)}."
            )
        encoding = self._encoding(sheet, sets, taken={*set_columns, *roles.values()})
        labels = class_numbers(sheet, roles["label"], classes) if "label" in roles else None
        features = encoding(sheet, decimal=self.decimal)
        data = checked_data(
            features, indicators(sets, classes), labels, source=source, empty_sets=self.empty_sets, lines=sheet.lines
        )
        return replace(
            data,
            classes=classes,
            ids=list(sheet.columns[roles["id"]]) if "id" in roles else data.ids,
            groups=group_numbers(sheet.columns[roles["group"]])[data.kept] if "group" in roles else None,
            encoding=encoding,
            columns={"id": [roles["id"]] if "id" in roles else [], "candidates": set_columns},
            remarks=sheet.remarks + data.remarks,
        )

    def _encoding(self, sheet: Sheet, sets: list[list[str]], *, taken: set[str]) -> FeatureEncoding:
        features, ignore, categorical = (
            set(sheet.spellings(_as_list(getattr(self, option)), f"named in dataset.{option}").values())
            for option in ("features", "ignore", "categorical")
        )
        columns = [name for name in sheet.columns if name not in taken | ignore and (not features or name in features)]
        if answers := [name for name in columns if not features and looks_like_labels(sheet.columns[name], sets)]:
            sheet.remarks.append(f"Left out, as they look like true labels (see dataset.label): {names(answers)}.")
        if ignore:
            sheet.remarks.append(f"Left out, as asked: {names(sorted(ignore))}.")
        columns = [name for name in columns if name not in answers]
        encoding = FeatureEncoding.fit(sheet, columns, categorical=categorical, decimal=self.decimal)
        if not encoding.columns:
            raise CandorError(f"{sheet.path} has no usable feature column. {' '.join(sheet.remarks)}")
        return encoding


def _as_list(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or [])


def _blank_names(sets: list[list[str]]) -> list[str]:
    """Names such as NA that never share a set, and so may only mark an empty one."""
    shared = {name for its in sets if len(its) > 1 for name in its}
    return sorted(name for name in {name for its in sets for name in its} - shared if is_missing(name))


def group_numbers(cells: Sequence[str]) -> np.ndarray:
    """A row without a group is one of its own."""
    return np.unique([f"g{cell}" if cell else f"r{row}" for row, cell in enumerate(cells)], return_inverse=True)[1]
