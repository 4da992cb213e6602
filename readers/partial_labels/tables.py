"""From named columns to rows with candidate sets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from candor.errors import CandorError, Caution, names, suggest
from candor.readers.partial_labels import leaks, votes
from candor.readers.partial_labels.candidate_columns import candidate_columns, hold_votes, read_sets
from candor.readers.partial_labels.candidate_text import Sets
from candor.readers.partial_labels.rows import EmptySets, PartialLabelData, check_classes, checked_data
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.sheets.cells import Cells
from candor.readers.sheets.features import FeatureEncoding
from candor.readers.sheets.numbers import Decimal, is_missing
from candor.readers.sheets.sheet import ROW_NAMES, Sheet, matching_form

_USUAL_CANDIDATES = ("candidates", "candidate_labels", "candidate_set", "labels")
_RESET_INDEX = ("index", "level_0")  # pandas' names for it


@dataclass(frozen=True, kw_only=True)
class TableReader:
    """conf/dataset/table.yaml explains the options."""

    candidates: str | list[str] | None = None
    id: str | None = None
    annotator: str | None = None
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
        if not (wanted := self.candidates or sheet.find(*_USUAL_CANDIDATES) or votes.annotator_columns(sheet)):
            raise CandorError(
                f"Which column of {sheet.path} holds the candidate labels? Set dataset.candidates. "
                f"{suggest('', sheet.columns)}"
            )
        columns = candidate_columns(sheet, wanted)
        are_votes = hold_votes(sheet, list(columns))
        sets = read_sets(sheet, columns, self.candidate_separator, votes=are_votes)
        if are_votes:
            sheet.remarks.append("Each candidate column holds one person's votes, and a row's votes form its set.")
        reader, sheet, sets = self._by_item(sheet, sets, list(columns))
        data = reader.with_sets(
            sheet, self.without_blanks(sets, sheet.remarks), sorted(columns, key=columns.__getitem__)
        )
        if are_votes:
            data.columns["votes"] = data.columns.pop("candidates")
        return data

    def without_blanks(self, sets: Sets, remarks: list[str]) -> Sets:
        if (blanks := _blank_names(sets)) and self.empty_sets == "error":
            remarks.append(
                f"{names(blanks)} is read as a class. "
                "If it means no candidates, set dataset.empty_sets=drop or unlabelled."
            )
        elif blanks:
            return sets.renamed(lambda name: "" if name in blanks else name)
        return sets

    def with_sets(self, sheet: Sheet, sets: Sets, set_columns: list[str]) -> PartialLabelData:
        """Read all but the sets, which are or would be in `set_columns`."""
        source, classes = str(sheet.path), sets.classes or sorted(sets.names)
        check_classes(len(sheet), len(classes), source=source)
        given = {"id": self.id or sheet.find("id", ROW_NAMES), "label": self.label, "group": self.group}
        roles = {role: sheet.require(name, f"named in dataset.{role}") for role, name in given.items() if name}
        sheet.remarks.append(
            f"Candidates: {names(set_columns)}. "
            + " ".join(f"{role.capitalize()}: {name.removeprefix('Unnamed: ')}." for role, name in roles.items())
        )
        forms = Counter(matching_form(name).rstrip(".") for name in classes)
        if alike := [name for name in classes if forms[matching_form(name).rstrip(".")] > 1]:
            sheet.remarks.append(
                Caution(
                    f"Class names that differ only in letter case or punctuation count as different: {names(alike)}."
                )
            )
        encoding = self._encoding(sheet, sets, taken={*set_columns, *roles.values()})
        labels = class_numbers(sheet, roles["label"], classes) if "label" in roles else None
        features = encoding(sheet, decimal=self.decimal)
        ids = list(sheet.columns[roles["id"]]) if "id" in roles else None
        data = checked_data(
            features,
            sets.indicators(classes),
            labels,
            source=source,
            empty_sets=self.empty_sets,
            lines=sheet.lines,
            ids=ids,
        )
        return replace(
            data,
            classes=classes,
            groups=group_numbers(sheet.columns[roles["group"]])[data.kept] if "group" in roles else None,
            encoding=encoding,
            gaps=encoding.gaps(data.rows.features),
            columns={"id": [roles["id"]] if "id" in roles else [], "candidates": set_columns},
            remarks=sheet.remarks + data.remarks,
        )

    def _by_item(self, sheet: Sheet, sets: Sets, set_columns: list[str]) -> tuple["TableReader", Sheet, Sets]:
        """A table with a row for each vote becomes one with a row for each item."""
        annotator = self.annotator and sheet.require(self.annotator, "named in dataset.annotator")
        has_people = annotator or any(map(votes.is_annotator, sheet.columns.keys() - set_columns))
        items = [self.id] if self.id else [sheet.find("id"), sheet.find(*votes.USUAL_ITEMS) if has_people else None]
        named = [*_as_list(self.ignore), *filter(None, (self.label, self.group))]
        apart = [*set_columns, *filter(None, map(sheet.find, named))]
        for item in (sheet.require(name, "named in dataset.id") for name in items if name):
            if len(items) > 1 and sheet.columns[item].never_repeats:  # it names the vote, not the item
                continue
            if joined := votes.one_row_for_each_item(sheet, sets, item=item, annotator=annotator, apart=apart):
                return replace(self, id=item), *joined
        if annotator:
            raise CandorError(
                f"Which column of {sheet.path} names the item? Set dataset.id. {suggest('', sheet.columns)}"
            )
        return self, sheet, sets

    def _encoding(self, sheet: Sheet, sets: Sets, *, taken: set[str]) -> FeatureEncoding:
        features, ignore, categorical = (
            set(sheet.spellings(_as_list(getattr(self, option)), f"named in dataset.{option}").values())
            for option in ("features", "ignore", "categorical")
        )
        columns = [name for name in sheet.columns if name not in taken | ignore and (not features or name in features)]
        unasked = [] if features else columns
        repeats = leaks.repeating_the_sets(sheet, unasked, sets)
        left_out = {
            "they only name the rows": [
                name
                for name in unasked
                if name in sheet.index
                or (
                    name in _RESET_INDEX
                    and sheet.columns[name].never_repeats
                    and sheet.columns[name].integers is not None
                )
            ],
            "they repeat the candidates": repeats,
            "they look like true labels (see dataset.label)": leaks.true_label_columns(
                sheet, [name for name in unasked if name not in repeats], sets
            ),
            "asked": sorted(ignore),
        }
        sheet.remarks.extend(f"Left out, as {reason}: {names(same)}." for reason, same in left_out.items() if same)
        columns = [name for name in columns if not any(name in same for same in left_out.values())]
        encoding = FeatureEncoding.fit(sheet, columns, categorical=categorical, decimal=self.decimal)
        if not encoding.columns:
            raise CandorError(f"{sheet.path} has no usable feature column. {' '.join(sheet.remarks)}")
        return encoding


def _as_list(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or [])


def _blank_names(sets: Sets) -> list[str]:
    """Names such as NA that never share a set, and so may only mark an empty one."""
    shared = {name for its in sets.distinct if len(its) > 1 for name in its}
    return sorted(name for name in sets.names - shared if is_missing(name) and name not in (sets.classes or ()))


def group_numbers(cells: Sequence[str]) -> np.ndarray:
    """A row without a group is one of its own."""
    return np.unique([f"g{cell}" if cell else f"r{row}" for row, cell in enumerate(cells)], return_inverse=True)[1]
