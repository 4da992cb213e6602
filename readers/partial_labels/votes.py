"""People's votes, in a column for each person or a row for each vote. An item's set is the union of its votes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from candor.errors import CandorError, names, warning
from candor.readers.partial_labels.candidate_text import Ballots, Sets, sets_in_cells, spelled_alike
from candor.readers.partial_labels.row_keys import rows_named
from candor.readers.sheets.sheet import Sheet, matching_form
from candor.tabular.columns import Column, NumberColumn
from candor.tabular.numbers import as_whole, is_missing
from candor.tabular.times import holds_times
from candor.tabular.votes import Votes

USUAL_ITEMS = ("item", "item_id", "task", "task_id", "sample_id", "image_id", "example_id", "instance_id")
_NO_VOTE = {"-1", "-9", "-99", "-999"}
_PERSON = r"(annotator|annotation|annot|ann|rater|worker|coder|judge|labell?er|voter?|reviewer|grader|expert|reader)"
_A_MEMBER = re.compile(r"(candidate|cand|option|choice)\W?(\d+|[a-z])")
_ABOUT_A_VOTE = re.compile(rf".*({_PERSON}|user|person|who|time|date|duration|seconds|confidence|rank|assignment).*")


def is_annotator(name: str) -> bool:
    """As rater_2, or as worker."""
    return re.fullmatch(rf"{_PERSON}(\W?\d+|\W\w+)?", matching_form(name)) is not None


def is_numbered_annotator(name: str) -> bool:
    """As rater_2 or coderA. A name such as vote_oak may be a class's own column."""
    return re.fullmatch(rf"{_PERSON}\W?(\d+|[a-z])", matching_form(name)) is not None


def annotator_columns(sheet: Sheet) -> list[str]:
    """Those with such a name whose answers the others give too, unlike rater_notes."""
    answers = {
        name: set(filterfalse(is_missing, its.texts)) for name, its in sheet.columns.items() if is_annotator(name)
    }
    found = [
        name
        for name, its in answers.items()
        if any(2 * len(its & theirs) > len(its) for other, theirs in answers.items() if other != name)
    ]
    numbered = list(filter(is_numbered_annotator, found))
    return numbered if len(numbered) > 1 else found * (len(found) > 1)


def joined_votes(people: dict[str, Column], separator: str | None, known: Sequence[object], remarks: list[str]) -> Sets:
    """From a column for each person."""
    columns = list(people.values())
    texts = Column.of([text for column in columns for text in column.texts])
    each = without_abstentions(sets_in_cells(texts, separator, known), remarks, known=known)
    starts = np.cumsum([0, *(len(column.texts) for column in columns)])
    codes = np.stack([each.codes[start + column.codes] for start, column in zip(starts, columns, strict=False)], axis=1)
    row, person = np.nonzero(np.array(list(map(bool, each.distinct)))[codes])
    return joined(
        Ballots(row=row, person=Column(person, list(people)), answers=replace(each, codes=codes[row, person])),
        len(codes),
    )


def joined(ballots: Ballots, rows: int) -> Sets:
    unions: list[set[str]] = [set() for _ in range(rows)]
    for row, code in set(zip(ballots.row.tolist(), ballots.answers.codes.tolist(), strict=True)):
        unions[row].update(ballots.answers.distinct[code])
    return replace(Sets.of(map(sorted, unions), ballots.answers.classes), ballots=ballots)


def joined_by_id(sets: Sets, voted: Sheet, voted_id: str, table: Sheet, table_id: str) -> Sets:
    """From the rows of `voted` to those of `table`."""
    ids, theirs = table.columns[table_id], voted.columns[voted_id]
    if not ids.never_repeats:
        raise CandorError(f"Column {table_id} of {table.path} repeats an id. With dataset.votes, give each item once.")
    row = np.array([its[0] if len(its) == 1 else -1 for its in rows_named(theirs.texts, list(ids))])[theirs.codes]
    if len(strays := np.flatnonzero(row < 0)):
        problem = (
            f"{voted.path} has votes on ids that {table.path} lacks: {names([theirs[n] for n in strays], most=5)}."
        )
        if len(strays) == len(row):
            raise CandorError(f"{problem} Set dataset.id to a column that both files have.")
        table.remarks.append(warning(f"{problem} Those are left out."))
    given = sets.ballots or Ballots(row=np.arange(len(sets)), person=Column.of([""] * len(sets)), answers=sets)
    kept = np.flatnonzero(row[given.row] >= 0)
    answers = replace(given.answers, codes=given.answers.codes[kept])
    return joined(Ballots(row=row[given.row[kept]], person=given.person.take(kept), answers=answers), len(table))


def to_weigh(sets: Sets, classes: Sequence[str]) -> Votes | None:
    """People agree now and then. Answers that never do are the members of a set, as are candidate_1 and candidate_2."""
    if sets.ballots is None or all(_A_MEMBER.fullmatch(matching_form(name)) for name in sets.ballots.person.texts):
        return None
    votes = sets.ballots.votes(classes, rows=len(sets))
    marks = votes.item[votes.vote_of_mark] * votes.answers.shape[1] + votes.answers.indices
    further = len(votes.item) - len(np.unique(votes.item))
    return votes if len(votes.annotators) > 1 and len(marks) - len(np.unique(marks)) >= 0.02 * further else None


def without_abstentions(votes: Sets, remarks: list[str], *, known: Sequence[object] = ()) -> Sets:
    """NA is no vote, and nor is −1 or −99 beside classes that count from 0 or from 1."""
    votes = votes.renamed(lambda name: "" if is_missing(name) and name != "none" and name not in known else name)
    numbers = set(map(as_whole, votes.names))
    negative = {name for name in numbers if name.startswith("-")}
    if not negative or not negative <= _NO_VOTE.difference(known):
        return spelled_alike(votes)
    if numbers <= {"-1", "0", "1"} and not known:
        remarks.append(warning("The vote -1 is read as a class. If it means no vote, empty those cells."))
        return spelled_alike(votes)
    return spelled_alike(votes.renamed(lambda name: "" if as_whole(name) in negative else name))


def one_row_for_each_item(
    sheet: Sheet, sets: Sets, *, item: str, annotator: str | None, apart: Collection[str]
) -> tuple[Sheet, Sets] | None:
    """None unless the rows are votes: an item's rows differ in nothing but the answer and who gave it, and when.

    The columns `apart` may differ too, since they are no features.
    """
    ids = sheet.columns[item]
    if annotator is None and (ids.never_repeats or len(ids.distinct) > 0.9 * len(ids)):
        return None
    _, first, number = np.unique(ids.codes, return_index=True, return_inverse=True)
    others = [name for name in sheet.columns if name not in (item, *apart)]
    varying = [name for name in others if _varies(sheet.columns[name], first[number])]
    has_features = any(len(set(sheet.columns[name].sample)) > 1 for name in others if name not in varying)
    is_long = (has_features or any(map(is_annotator, varying))) and all(
        _is_about_a_vote(n, sheet, ids) for n in varying
    )
    has_answers = (sets.codes != sets.codes[first[number]]).any()
    if ids.blank().any() or (annotator is None and not (is_long and has_answers)):
        return None
    votes = without_abstentions(sets, sheet.remarks)
    order, dropped = np.argsort(first), dict.fromkeys([*varying, *[annotator] * bool(annotator)])
    sheet.remarks.append(
        f"Each row is one vote or candidate, so the {len(ids):,} rows were joined into sets for {len(first):,} items "
        f"by {item}." + f" Left out, as they belong to a vote: {names(list(dropped))}." * bool(dropped)
    )
    items = replace(sheet, columns={name: its for name, its in sheet.columns.items() if name not in dropped})
    person = annotator or next(filter(names_a_person, varying), None)
    people = sheet.columns[person] if person else Column.of([""] * len(ids))
    spelling = {matching_form(name): name for name in reversed(people.texts)}  # Ann is ann
    people = people.map(lambda name: spelling[matching_form(name)])
    ballots = Ballots(row=np.argsort(order)[number], person=people, answers=replace(votes, ballots=None))
    return items.take(first[order]), joined(ballots, len(first))


def names_a_person(name: str) -> bool:
    return re.fullmatch(rf"({_PERSON}|user|person|who)\W?(id|name)?", matching_form(name)) is not None


def _varies(column: Column, first: np.ndarray) -> bool:
    """A slip in a few rows does not count; an item's first row is taken."""
    values = np.nan_to_num(column.numbers, nan=np.inf) if isinstance(column, NumberColumn) else column.codes
    return bool(np.mean(values != values[first]) > 0.02)


def _is_about_a_vote(name: str, sheet: Sheet, ids: Column) -> bool:
    column = sheet.columns[name]
    if name.startswith("Unnamed: ") or _ABOUT_A_VOTE.fullmatch(matching_form(name)) or holds_times(column.sample):
        return True
    is_once_for_each_item = len(set(zip(ids.codes.tolist(), column.codes.tolist(), strict=True))) == len(ids)
    is_an_id = "id" in matching_form(name).split() or not any(cell.lstrip("-")[:1].isdigit() for cell in column.sample)
    return is_once_for_each_item and is_an_id
