"""Finds the sets or the votes in a table of new rows, by the columns and the classes that a model knows."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import filterfalse, zip_longest

from pandas import DataFrame, Series

from candor.errors import CandorError, names, suggest
from candor.readers.partial_labels.answers import joined_by_item, read_sets, without_abstentions
from candor.readers.partial_labels.candidate_text import sets_in_cells
from candor.readers.partial_labels.hierarchy import Leaves
from candor.readers.partial_labels.roles import USUAL_CANDIDATES, is_annotator, varying_columns
from candor.readers.partial_labels.sets import Sets
from candor.tabular.columns import is_blank, is_numeric, sample
from candor.tabular.frames import find, find_all, require
from candor.tabular.numbers import is_missing
from candor.tabular.source import Source, source_of


@dataclass(frozen=True, kw_only=True)
class KnownColumns:
    """What a `LabelModel` remembers of its training table."""

    by_role: dict[str, list[str]]
    features: list[str]
    classes: list[str]
    leaves: Leaves
    separator: str | None

    def read(self, frame: DataFrame, item: str | None, *, takes_new_annotators: bool) -> tuple[DataFrame, Sets | None]:
        """The frame with one row for each item, and its sets if it has any."""
        columns, are_votes = self._answer_columns(frame, takes_new_annotators=takes_new_annotators)
        if not find(frame, *columns):
            allow_all(source_of(frame), columns, "column")
            return frame, None
        found = require(frame, columns, "though it has the model's other candidate columns")
        classes = dict(zip_longest(found, self.classes[: len(found)], fillvalue=""))
        sets = read_sets(frame, classes, self.separator, self._labels, votes=are_votes).expanded(self.leaves)
        annotator = find(frame, *self.by_role.get("annotator", []))
        self._refuse_new_classes(frame, sets, may_abstain=bool(annotator))
        if not item or not annotator or is_blank(frame[item]).any():
            return frame, sets
        frame = frame.drop(columns=[name for name in varying_columns(frame, item, found) if name != annotator])
        frame, sets = joined_by_item(frame, sets, item=item, annotator=annotator)
        return frame.drop(columns=annotator), sets

    @property
    def _labels(self) -> list[str]:
        return [*self.classes, *self.leaves]

    def _answer_columns(self, frame: DataFrame, *, takes_new_annotators: bool) -> tuple[list[str], bool]:
        """Those to look for, and whether each is an annotator's."""
        votes = self.by_role.get("votes", [])
        wanted = [name for name in votes if find(frame, name)] or self.by_role.get("candidates", votes)
        if votes and takes_new_annotators:
            wanted = self._with_new_annotators(frame, wanted) or wanted
        if not find(frame, *wanted) and (renamed := self._renamed_sets(frame)):
            source_of(frame).note("The candidates are read from the column {name}.", name=renamed)
            return [renamed], False
        return wanted, bool(votes)

    def _with_new_annotators(self, frame: DataFrame, wanted: list[str]) -> list[str]:
        known, found = find_all(frame, *self.by_role["votes"], *self.features), find_all(frame, *wanted)
        others = [name for name in frame if name not in known and self._holds_classes(frame[name])]
        if unread := names([name for name in others if not is_annotator(name) and name not in found]):
            source_of(frame).warn(
                "Not read as votes: {unread}. Name a new annotator's column rater_NAME.", unread=unread
            )
        return found + list(filter(is_annotator, others))

    def _holds_classes(self, values: Series) -> bool:
        answers, labels = list(filterfalse(is_missing, sample(values))), set(self._labels)
        return 2 * sum(cell.partition("|")[0] in labels for cell in answers) > len(answers)

    def _renamed_sets(self, frame: DataFrame) -> str | None:
        """The column of a usual name, or the one with sets of several classes. Single classes may be true labels."""
        features, found = set(find_all(frame, *self.features)), []
        if (usual := find(frame, *USUAL_CANDIDATES)) and usual not in features:
            return usual
        for name in (name for name in frame if name not in features and not is_numeric(frame[name])):
            with suppress(CandorError):
                sets = sets_in_cells(sample(frame[name]), self.separator, self._labels)
                found += [name] * (sets.names <= set(self._labels) and max(map(len, sets.distinct)) > 1)
        if len(found) > 1:
            template = "In {path}, {found} all hold sets of classes. Name the right one candidates."
            raise source_of(frame).error(template, found=names(found))
        return found[0] if found else None

    def _refuse_new_classes(self, frame: DataFrame, sets: Sets, *, may_abstain: bool) -> None:
        source = source_of(frame)
        named = without_abstentions(sets, replace(source, notices=[]), known=self.classes) if may_abstain else sets
        if new := min(filterfalse(is_missing, named.names.difference(self.classes)), default=None):
            raise source.error(
                "Line {line} of {path} names the class {name!r}, new to the model. {hint}",
                line=frame.index[sets.indicators([new]).argmax()],
                name=new,
                hint=suggest(new, self.classes),
            )


def allow_all(source: Source, wanted: list[str], unit: str) -> None:
    """Warn that the file has no sets."""
    lacking = f"no {unit} {names(wanted, most=3)}" if wanted else "no candidates"
    source.warn("{file} has {lacking}, so all classes were allowed for every row.", lacking=lacking)
