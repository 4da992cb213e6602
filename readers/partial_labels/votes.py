"""People's votes, in a column for each person or a row for each vote. An item's votes are joined into one set."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from candor.errors import Caution, names
from candor.readers.partial_labels.candidate_text import Sets, sets_in_cells, spelled_alike
from candor.readers.sheets.column import Column, NumberColumn
from candor.readers.sheets.numbers import as_whole, is_missing
from candor.readers.sheets.sheet import Sheet, matching_form
from candor.readers.sheets.times import holds_times

USUAL_ITEMS = ("item", "item_id", "task", "task_id", "sample_id", "image_id", "example_id", "instance_id")
_NO_VOTE = {"-1", "-9", "-99", "-999"}
_PERSON = r"(annotator|annotation|annot|ann|rater|worker|coder|judge|labell?er|voter?|reviewer|grader|expert|reader)"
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


def joined_votes(columns: Sequence[Column], separator: str | None, known: Sequence[object], remarks: list[str]) -> Sets:
    """From a column for each person."""
    texts = Column.of([text for column in columns for text in column.texts])
    each = without_abstentions(sets_in_cells(texts, separator, known), remarks, known=known)
    starts = np.cumsum([0, *(len(column.texts) for column in columns)])
    codes = np.stack([each.codes[start + column.codes] for start, column in zip(starts, columns, strict=False)], axis=1)
    return Sets.of(sorted({name for code in row for name in each.distinct[code]}) for row in codes.tolist())


def without_abstentions(votes: Sets, remarks: list[str], *, known: Sequence[object] = ()) -> Sets:
    """NA is no vote, and nor is −1 or −99 beside classes that count from 0 or from 1."""
    votes = votes.renamed(lambda name: "" if is_missing(name) and name != "none" and name not in known else name)
    numbers = set(map(as_whole, votes.names))
    negative = {name for name in numbers if name.startswith("-")}
    if not negative or not negative <= _NO_VOTE.difference(known):
        return spelled_alike(votes)
    if numbers <= {"-1", "0", "1"} and not known:
        remarks.append(Caution("The vote -1 is read as a class. If it means no vote, empty those cells."))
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
    joined: list[set[str]] = [set() for _ in first]
    for place, code in set(zip(number.tolist(), votes.codes.tolist(), strict=True)):
        joined[place].update(votes.distinct[code])
    order, dropped = np.argsort(first), dict.fromkeys([*varying, *[annotator] * bool(annotator)])
    sheet.remarks.append(
        f"Each row is one vote or candidate, so the {len(ids):,} rows were joined into sets for {len(first):,} items "
        f"by {item}." + f" Left out, as they belong to a vote: {names(list(dropped))}." * bool(dropped)
    )
    items = replace(sheet, columns={name: its for name, its in sheet.columns.items() if name not in dropped})
    return items.take(first[order]), Sets.of((sorted(joined[place]) for place in order), sets.classes)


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
