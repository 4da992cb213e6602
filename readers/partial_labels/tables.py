"""From named columns to rows with candidate sets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from candor.errors import CandorError, names, suggest, warning
from candor.readers.partial_labels import votes
from candor.readers.partial_labels.candidate_columns import candidate_columns, hold_votes, read_sets
from candor.readers.partial_labels.candidate_text import Sets
from candor.readers.partial_labels.feature_columns import FeatureOptions, as_list, shown_columns
from candor.readers.partial_labels.hierarchy import read_hierarchy, with_leaves
from candor.readers.partial_labels.rows import check_classes, checked_data
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.sheets.cells import Cells
from candor.readers.sheets.sheet import ROW_NAMES, Sheet, matching_form
from candor.tabular.data import EmptySets, LabelData
from candor.tabular.numbers import is_missing

USUAL_CANDIDATES = ("candidates", "candidate_labels", "candidate_set", "labels")
_USUAL_ANSWERS = ("label", "answer", "response")  # beside a column of people


@dataclass(frozen=True, kw_only=True)
class TableReader(FeatureOptions):
    """conf/dataset/table.yaml explains the options."""

    candidates: str | list[str] | None = None
    id: str | None = None
    annotator: str | None = None
    label: str | None = None
    group: str | None = None
    empty_sets: EmptySets = "error"
    candidate_separator: str | None = None
    weigh_votes: bool | None = None

    def read(self, cells: Cells, *, vote_cells: Cells | None = None, hierarchy: Path | None = None) -> LabelData:
        """The sets come from `vote_cells` if they are given, and else from the table itself."""
        expected = [*as_list(self.candidates or USUAL_CANDIDATES), self.id or "id"]
        sheet = Sheet.of(cells, expected=expected)
        if vote_cells is None:
            reader, sheet, sets, roles = self._sets(sheet)
        else:
            voted = Sheet.of(vote_cells, expected=expected)
            own = self.id and not voted.find(self.id) and sheet.require(self.id, "named in dataset.id")
            reader = replace(self, id=own or self._item_column(sheet))
            answers = list(map(voted.find, as_list(self.candidates)))
            people = (name for name in voted.columns if votes.names_a_person(name) and name not in answers)
            person = self.annotator or next(people, None)
            item = reader._item_column(voted, repeating=bool(person))
            about_votes = replace(self, id=item, annotator=person, label=None, group=None, ignore=())
            _, voted, sets, roles = about_votes._sets(voted)
            sheet.remarks.extend(voted.remarks)
            sets = votes.joined_by_id(sets, voted, str(about_votes.id), sheet, str(reader.id))
        sets = self.without_blanks(sets, sheet.remarks)
        leaves = read_hierarchy(hierarchy, sets.names) if hierarchy else {}
        sets = with_leaves(sets, leaves, sheet.remarks) if hierarchy else sets
        set_columns = roles.get("votes") or roles["candidates"]
        data = reader.with_sets(sheet, sets, set_columns, elsewhere=vote_cells is not None)
        return replace(data, leaves=leaves, columns={"id": data.columns["id"], **roles})

    def _item_column(self, sheet: Sheet, *, repeating: bool = False) -> str:
        """With a row for each vote, a column named id may number the votes instead."""
        usual = [*as_list(self.id), "id", *votes.USUAL_ITEMS, *as_list(self.image)]
        if found := list(filter(None, map(sheet.find, usual))):
            key = sheet.find("id")
            return min(found, key=lambda name: repeating and name == key and sheet.columns[name].never_repeats)
        raise CandorError(
            f"Which column of {sheet.path} names the item? dataset.votes joins two files by the one named in "
            f"dataset.id. {suggest(self.id or '', sheet.columns)}"
        )

    def _sets(self, sheet: Sheet) -> tuple["TableReader", Sheet, Sets, dict[str, list[str]]]:
        """With a row for each item, and the columns that were read by their roles."""
        has_people = self.annotator or any(map(votes.names_a_person, sheet.columns))
        answers = [name for name in _USUAL_ANSWERS if has_people and name != self.label]
        named = self.candidates or sheet.find(*USUAL_CANDIDATES)
        if not (wanted := named or votes.annotator_columns(sheet) or sheet.find(*answers)):
            raise CandorError(
                f"Which column of {sheet.path} holds the candidate labels? Set dataset.candidates. "
                f"{suggest('', sheet.columns)}"
            )
        columns = candidate_columns(sheet, wanted)
        are_votes = hold_votes(sheet, list(columns))
        sets = read_sets(sheet, columns, self.candidate_separator, votes=are_votes)
        if are_votes:
            sheet.remarks.append("Each candidate column holds one person's votes, and a row's votes form its set.")
        reader, items, sets = self._by_item(sheet, sets, list(columns))
        roles = {"votes" if are_votes else "candidates": sorted(columns, key=columns.__getitem__)}
        gone = [name for name in sheet.columns if name not in items.columns]
        if (
            people := [sheet.require(self.annotator, "")]
            if self.annotator
            else list(filter(votes.names_a_person, gone))
        ):
            roles["annotator"] = people[:1]
        return reader, items, sets, roles

    def without_blanks(self, sets: Sets, remarks: list[str]) -> Sets:
        if (blanks := _blank_names(sets)) and self.empty_sets == "error":
            remarks.append(
                f"{names(blanks)} is read as a class. "
                "If it means no candidates, set dataset.empty_sets=drop or unlabelled."
            )
        elif blanks:
            return sets.renamed(lambda name: "" if name in blanks else name)
        return sets

    def with_sets(self, sheet: Sheet, sets: Sets, set_columns: list[str], *, elsewhere: bool = False) -> LabelData:
        """Read all but the sets, which are or would be in `set_columns`: of this sheet, unless they are `elsewhere`."""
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
                warning(
                    f"Class names that differ only in letter case or punctuation count as different: {names(alike)}."
                )
            )
        taken = {*(() if elsewhere else set_columns), *roles.values()}
        encoding = self.encoding(sheet, sets, taken=taken)
        weighed = None if self.weigh_votes is False else votes.to_weigh(sets, classes)
        if elsewhere and weighed is None and self.weigh_votes is not False:
            sheet.remarks.append(
                warning(
                    "The votes are joined into plain sets, since they name no two people who ever agree. To weigh "
                    "them, name the column of people in dataset.annotator."
                )
            )
        if not encoding.columns and weighed is None:
            raise CandorError(f"{sheet.path} has no usable feature column. {' '.join(sheet.remarks)}")
        shown = shown_columns(sheet, encoding, apart={*taken, *filter(None, map(sheet.find, as_list(self.ignore)))})
        labels = class_numbers(sheet, roles["label"], classes) if "label" in roles else None
        features = encoding(sheet, decimal=self.decimal)
        if "id" not in roles and shown.pictures and sheet.columns[shown.pictures[0]].never_repeats:
            roles["id"] = shown.pictures[0]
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
            votes=weighed and weighed.take(data.kept),
            shown=shown,
            gaps=encoding.gaps(data.rows.features),
            columns={"id": [roles["id"]] if "id" in roles else [], "candidates": set_columns},
            notices=sheet.remarks + data.notices,
        )

    def _by_item(self, sheet: Sheet, sets: Sets, set_columns: list[str]) -> tuple["TableReader", Sheet, Sets]:
        """A table with a row for each vote becomes one with a row for each item."""
        annotator = self.annotator and sheet.require(self.annotator, "named in dataset.annotator")
        has_people = annotator or any(map(votes.is_annotator, sheet.columns.keys() - set_columns))
        contents = [*as_list(self.image), *as_list(self.text)]
        items = (
            [self.id]
            if self.id
            else [sheet.find("id"), sheet.find(*votes.USUAL_ITEMS, *contents) if has_people else None]
        )
        named = [*as_list(self.ignore), *filter(None, (self.label, self.group))]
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


def _blank_names(sets: Sets) -> list[str]:
    """Names such as NA that never share a set, and so may only mark an empty one."""
    shared = {name for its in sets.distinct if len(its) > 1 for name in its}
    return sorted(name for name in sets.names - shared if is_missing(name) and name not in (sets.classes or ()))


def group_numbers(cells: Sequence[str]) -> np.ndarray:
    """A row without a group is one of its own."""
    return np.unique([f"g{cell}" if cell else f"r{row}" for row, cell in enumerate(cells)], return_inverse=True)[1]
