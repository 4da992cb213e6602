"""The LightningDataModule for a user's own table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from candor.datamodules.partial_labels import matrices
from candor.datamodules.partial_labels.candidate_sets import CandidateGenerator
from candor.datamodules.partial_labels.candidate_text import candidate_columns, indicators, read_sets
from candor.datamodules.partial_labels.datamodule import PartialLabelDataModule
from candor.datamodules.partial_labels.rows import EmptySets, PartialLabelData, check_classes, checked_data
from candor.datamodules.partial_labels.true_labels import class_numbers, looks_like_labels, with_checked_labels
from candor.datamodules.sheets.cells import read_cells
from candor.datamodules.sheets.features import FeatureEncoding
from candor.datamodules.sheets.numbers import Decimal, is_missing
from candor.datamodules.sheets.sheet import Sheet
from candor.errors import CandorError, names, suggest
from candor.options import Name, checked

FEWEST_ROWS = 20
_USUAL_CANDIDATES = ("candidates", "candidate_labels", "candidate_set", "labels")


@checked
@dataclass(kw_only=True, eq=False)
class TableDataModule(PartialLabelDataModule):
    """conf/dataset/table.yaml explains the options."""

    path: Path
    candidates: Name | list[Name] | None = None
    id: Name | None = None
    label: Name | None = None
    group: Name | None = None
    checked: Path | None = None
    features: Name | list[Name] | None = None
    ignore: Name | list[Name] = field(default_factory=list)
    categorical: Name | list[Name] = field(default_factory=list)
    empty_sets: EmptySets = "error"
    generator: CandidateGenerator | None = None
    separator: str | None = None
    candidate_separator: str | None = None
    decimal: Decimal | None = None
    encoding: str | None = None
    sheet: Name | None = None

    @property
    def inputs(self) -> list[Path]:
        return [path.expanduser() for path in (self.path, self.checked) if path is not None]

    def load(self) -> PartialLabelData:
        path = self.path.expanduser()
        data = self._from_matrices(path) if path.suffix.lower() in matrices.SUFFIXES else self._from_sheet(path)
        if len(data.rows) < FEWEST_ROWS:
            raise CandorError(
                f"{path} has {len(data.rows)} usable rows, too few to learn from. Give at least {FEWEST_ROWS}."
            )
        if self.checked is not None:
            data = with_checked_labels(data, self.checked.expanduser())
        rows, features = data.rows.features.shape
        read = f"Read {rows:,} rows, {features:,} features and {len(data.classes):,} classes from {path.name}."
        return replace(data, remarks=[read, *data.remarks])

    def _from_matrices(self, path: Path) -> PartialLabelData:
        if isinstance(self.features, list) or isinstance(self.candidates, list) or self.id or self.group or self.ignore:
            raise CandorError(
                f"{path} has no named columns. Give only dataset.features, candidates and label, as variables."
            )
        generator = self.generator
        return matrices.read_matrices(
            path,
            features=self.features,
            candidates=self.candidates,
            label=self.label,
            empty_sets=self.empty_sets,
            generate=None if generator is None else lambda y: generator(y, classes=y.max() + 1, seed=self.seed),
        )

    def _from_sheet(self, path: Path) -> PartialLabelData:
        if self.generator is not None:
            raise CandorError("generator= applies to MATLAB and .npz files with true labels. Leave it out for a table.")
        cells = read_cells(path, separator=self.separator, sheet=self.sheet, encoding=self.encoding)
        sheet = Sheet.of(cells, expected=[*_as_list(self.candidates or _USUAL_CANDIDATES), self.id or "id"])
        if (wanted := self.candidates or sheet.find(*_USUAL_CANDIDATES)) is None:
            raise CandorError(
                f"Which column of {path} holds the candidate labels? Set dataset.candidates. "
                f"{suggest('', sheet.columns)}"
            )
        set_columns = candidate_columns(sheet, wanted)
        sets = read_sets(sheet, set_columns, self.candidate_separator)
        if (blanks := _blank_names(sets)) and self.empty_sets == "error":
            sheet.remarks.append(
                f"{names(blanks)} is read as a class. "
                "If it means no candidates, set dataset.empty_sets=drop or unlabelled."
            )
        elif blanks:
            sets = [[name for name in its if name not in blanks] for its in sets]
        classes = sorted(set_columns.values() if len(set_columns) > 1 else {name for its in sets for name in its})
        check_classes(len(sheet), len(classes), source=str(path))
        given = {"id": self.id or sheet.find("id"), "label": self.label, "group": self.group}
        roles = {role: sheet.require(name, f"named in dataset.{role}") for role, name in given.items() if name}
        sheet.remarks.append(
            f"Candidates: {names(list(set_columns))}. "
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
            features, indicators(sets, classes), labels, source=str(path), empty_sets=self.empty_sets, lines=sheet.lines
        )
        return replace(
            data,
            classes=classes,
            ids=list(sheet.columns[roles["id"]]) if "id" in roles else data.ids,
            groups=_group_numbers(sheet.columns[roles["group"]])[data.kept] if "group" in roles else None,
            encoding=encoding,
            columns={
                "id": [roles["id"]] if "id" in roles else [],
                "candidates": sorted(set_columns, key=set_columns.__getitem__),
            },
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


def _group_numbers(cells: Sequence[str]) -> np.ndarray:
    """A row without a group is one of its own."""
    return np.unique([f"g{cell}" if cell else f"r{row}" for row, cell in enumerate(cells)], return_inverse=True)[1]
