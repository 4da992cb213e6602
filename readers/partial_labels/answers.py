"""Reads the candidate sets or the votes from the columns that a schema names. An item's set joins its votes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pandas import DataFrame, Series

from candor.errors import names
from candor.readers.partial_labels.candidate_text import sets_in_cells, spelled_alike
from candor.readers.partial_labels.row_keys import rows_named
from candor.readers.partial_labels.sets import Ballots, Sets
from candor.tabular.columns import cell_at, cells_of, distinct, factorized, map_cells, never_repeats, text_column, where
from candor.tabular.frames import matching_form
from candor.tabular.numbers import YES, as_whole, is_missing, is_yes_or_no
from candor.tabular.source import Source, source_of
from candor.tabular.votes import Votes

_NO_VOTE = {"-1", "-9", "-99", "-999"}
_A_MEMBER = re.compile(r"(candidate|cand|option|choice)\W?(\d+|[a-z])")


def class_names(columns: Sequence[str], wanted: str | Sequence[str] | None) -> dict[str, str]:
    """The class that each yes-or-no column stands for: its name, or the part of it that * matched in `wanted`."""
    if len(columns) < 2 or not isinstance(wanted, str):
        return {name: name for name in columns}
    start, end = wanted.index("*"), len(wanted) - wanted.rindex("*") - 1
    return {name: name[start : len(name) - end] for name in columns}


def read_sets(
    frame: DataFrame, columns: dict[str, str], separator: str | None, known: Sequence[str] = (), *, votes: bool = False
) -> Sets:
    """`columns` are as `class_names` gives them. With `votes`, each is an annotator's."""
    if votes:
        return _of_annotators(frame[list(columns)], separator, known)
    if len(columns) == 1:
        return sets_in_cells(frame[next(iter(columns))], separator, known)
    for name in columns:
        if len(odd := np.flatnonzero(~where(frame[name], is_yes_or_no))):
            template = "Column {name} of {path} should say yes or no, but {at} has {cell!r}. Write 1 or 0 there."
            source = source_of(frame)
            raise source.error(template, name=name, at=source.at(frame.index[odd]), cell=cell_at(frame[name], odd[0]))
    ticks = np.stack([where(frame[name], lambda cell: cell.casefold() in YES) for name in columns], axis=1)
    return Sets.of_matrix(ticks, list(columns.values()), sorted(columns.values()))


def _of_annotators(frame: DataFrame, separator: str | None, known: Sequence[str]) -> Sets:
    cells = text_column(np.stack([cells_of(frame[name]) for name in frame], axis=1).ravel())
    each = without_abstentions(sets_in_cells(cells, separator, known), source_of(frame), known=known)
    cast = np.flatnonzero(np.array(list(map(bool, each.distinct)))[each.codes])
    row, place = np.divmod(cast, frame.shape[1])
    return Ballots(row=row, annotator=frame.columns.to_numpy()[place], answers=each.take(cast)).joined(len(frame))


def joined_by_item(frame: DataFrame, sets: Sets, *, item: str, annotator: str | None) -> tuple[DataFrame, Sets]:
    """From a row for each vote to a row for each item, which is its first."""
    source, (rows, items) = source_of(frame), factorized(frame[item])
    answers = replace(without_abstentions(sets, source), ballots=None)
    source.notices.append(
        f"Each row is one vote or candidate, so the {len(rows):,} rows were grouped by {item} "
        f"into {len(items):,} items."
    )
    who = frame[annotator] if annotator else text_column([""] * len(rows))
    spelling = {matching_form(name): name for name in reversed(distinct(who))}  # Ann is ann
    who = map_cells(who, lambda name: spelling[matching_form(name)])
    ballots = Ballots(row=rows, annotator=who.to_numpy(), answers=answers)
    return frame.iloc[np.unique(rows, return_index=True)[1]], ballots.joined(len(items))


def joined_by_id(sets: Sets, voted_ids: Series, ids: Series) -> Sets:
    """From the rows of a file of votes to those of its table."""
    source, (codes, theirs) = source_of(ids), factorized(voted_ids)
    if not never_repeats(text_column(cells_of(ids))):
        template = "Column {name} of {path} repeats an id. With `dataset.votes`, give each item once."
        raise source.error(template, name=ids.name)
    row = np.array([found[0] if len(found) == 1 else -1 for found in rows_named(theirs, cells_of(ids).tolist())])[codes]
    if len(strays := cells_of(voted_ids)[row < 0].tolist()):
        problem = f"{source_of(voted_ids).path} has votes on ids that {source.path} lacks: {names(strays, most=5)}."
        if len(strays) == len(row):
            raise source.error("{problem} Set `dataset.id` to a column that both files have.", problem=problem)
        source.warn("{problem} Those are left out.", problem=problem)
    cast = sets.ballots or Ballots(row=np.arange(len(sets)), annotator=np.full(len(sets), "", object), answers=sets)
    kept = np.flatnonzero(row[cast.row] >= 0)
    ballots = Ballots(row=row[cast.row[kept]], annotator=cast.annotator[kept], answers=cast.answers.take(kept))
    return ballots.joined(len(ids))


def votes_to_weigh(sets: Sets, classes: Sequence[str]) -> Votes | None:
    """Annotators agree now and then. Answers that never do are a set's members, like candidate_1 and candidate_2."""
    if sets.ballots is None or all(_A_MEMBER.fullmatch(matching_form(name)) for name in set(sets.ballots.annotator)):
        return None
    votes = sets.ballots.votes(classes, rows=len(sets))
    marks = votes.item[votes.vote_of_mark] * votes.answers.shape[1] + votes.answers.indices
    further = len(votes.item) - len(np.unique(votes.item))
    return votes if len(votes.annotators) > 1 and len(marks) - len(np.unique(marks)) >= 0.02 * further else None


def without_abstentions(votes: Sets, source: Source, *, known: Sequence[str] = ()) -> Sets:
    """NA is no vote, and nor is −1 or −99 beside classes that count from 0 or from 1."""
    votes = votes.renamed(lambda name: "" if is_missing(name) and name != "none" and name not in known else name)
    numbers = set(map(as_whole, votes.names))
    negative = {name for name in numbers if name.startswith("-")}
    if not negative or not negative <= _NO_VOTE.difference(known):
        return spelled_alike(votes)
    if numbers <= {"-1", "0", "1"} and not known:
        source.warn("The vote -1 is read as a class. If it means no vote, empty those cells.")
        return spelled_alike(votes)
    return spelled_alike(votes.renamed(lambda name: "" if as_whole(name) in negative else name))


def without_blanks(sets: Sets, source: Source, *, allows_empty: bool) -> Sets:
    """A name such as NA that never shares a set may only mark an empty one."""
    shared = {name for members in sets.distinct if len(members) > 1 for name in members}
    blanks = sorted(name for name in sets.names - shared if is_missing(name) and name not in (sets.classes or ()))
    if blanks and allows_empty:
        return sets.renamed(lambda name: "" if name in blanks else name)
    if blanks:
        source.note(
            "{blanks} is read as a class. If it means no candidates, set `dataset.empty_sets=drop` or "
            "`dataset.empty_sets=unlabelled`.",
            blanks=names(blanks),
        )
    return sets
