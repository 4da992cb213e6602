"""Infers which two columns of a table hold an edge's endpoints."""

from functools import cache
from itertools import combinations
from typing import Literal

import numpy as np
import pandas
from pandas import DataFrame, Series

from candor.errors import Notice, names, suggest
from candor.readers.links import column_names
from candor.readers.links.edge_headers import Label, called, header_of, is_by_number, title
from candor.readers.links.listing import EdgeOptions
from candor.tabular.columns import (
    as_typed,
    has_words,
    integers,
    is_fractional,
    map_cells,
    never_repeats,
    overlap,
    sample,
)
from candor.tabular.numbers import as_whole
from candor.tabular.schema import GIVEN
from candor.tabular.source import source_of
from candor.tabular.times import holds_times

Endpoints = tuple[Label, Label]
_Places = tuple[int, int]
# The first three rule a column out. The others may also be true of a tree, or of a graph with a very small side.
_Doubt = Literal["measure", "relation", "copy", "few values", "row id"]

FEW = 5
_FIRST_TWO = "they are the first two columns"
_MOST_COLUMNS = 10
_CLEAR_OVERLAP = 0.3
_FEWEST_ROWS = 20  # in fewer, values that do not repeat show nothing


def find_endpoints(frame: DataFrame, options: EdgeOptions, *, time: Label | None = None) -> tuple[Endpoints, str]:
    """With the reason. The column of times is no endpoint, wherever it stands."""
    if time is not None and not (options.source or options.target):
        if frame.shape[1] < 3:
            template = "{path} should have two columns of nodes beside its times. Check `dataset.time`."
            raise source_of(frame).error(template)
        frame = frame.drop(columns=time)
    (first, second), reason = _places(frame, options)
    return (frame.columns[first], frame.columns[second]), reason


def _places(frame: DataFrame, options: EdgeOptions) -> tuple[_Places, str]:
    """The columns named, or those with the usual names, or the first two unless their values speak against that."""
    header, is_given = header_of(frame), options.source or options.target
    if named := column_names.named_endpoints(header, options.source, options.target):
        return named, GIVEN if is_given else "it has a usual name"
    if is_by_number(options, frame.shape[1]):
        return (int(options.source or 1) - 1, int(options.target or 2) - 1), GIVEN
    if is_given:
        raise source_of(frame).error(
            "{path} lacks the column {source} or {target}. Set both `dataset.source` and `dataset.target`. {choices}",
            source=options.source,
            target=options.target,
            choices=suggest("", _first_row(frame)),
        )
    start = int(frame.shape[1] > 2 and header[:1] in ([""], ["Unnamed: 0"]))
    if frame.shape[1] > start + 2 and len(frame) >= _FEWEST_ROWS and (found := _Evidence(frame, start).endpoints()):
        return found
    return (start, start + 1), _FIRST_TWO + " after the row numbers" * start


def _first_row(frame: DataFrame) -> list[str]:
    return header_of(frame) or [sample(values, 1)[0] for _, values in frame.items()]


class _Evidence:
    """What the names and values of the columns say against the `plain` choice, the first two. They go by place."""

    def __init__(self, frame: DataFrame, start: int) -> None:
        self.frame, self.source, self.plain = frame, source_of(frame), (start, start + 1)
        self.places = range(start, min(frame.shape[1], start + _MOST_COLUMNS))
        self.columns = [frame.iloc[:, place] for place in range(self.places.stop)]
        self.distinct, self.shared, self.doubt = cache(self._distinct), cache(self._shared), cache(self._doubt)

    def endpoints(self) -> tuple[_Places, str] | None:
        first, second = self.plain
        if column_names.is_a_tree(*self._names(self.plain)) and self.shared(self.plain):
            return None
        if self._go_together(self.plain) and not any(never_repeats(self.columns[n]) for n in self.plain):
            return self.plain, "their names go together"
        if any(map(self.doubt, self.plain)) and (found := self._past_a_doubtful_column()):
            return found, "they look more like nodes than the first two columns"
        if self._is_a_triple():
            return (first, second + 1), "they hold the same nodes, with a relation between them"
        following = second, second + 1
        if self.doubt(second + 1) == "measure" or self.shared(following) <= max(
            self.shared(self.plain), _CLEAR_OVERLAP
        ):
            return None
        if self._starts_with_times() or column_names.are_twins(*self._names(following)):
            return following, "they hold the same nodes"
        template = "Which two columns of {path} ({shown}) hold an edge's endpoints? {remedy}"
        remedy = self._remedy("Name them source and target")
        raise self.source.error(template, shown=names(_first_row(self.frame)), remedy=remedy)

    def _starts_with_times(self) -> bool:
        times = integers(self.columns[self.plain[0]])
        is_rising = times is not None and (np.diff(times) >= 0).all() and times[-1] > 0
        return bool(is_rising) and not self.shared(self.plain)

    def _past_a_doubtful_column(self) -> _Places | None:
        suspects, in_plain = {n for n in self.plain if self.doubt(n)}, self.shared(self.plain)
        possible = [n for n in self.places if self.doubt(n) in (None, "row id")]
        rivals = [pair for pair in combinations(possible, 2) if not suspects <= set(pair)]
        is_ruled_out = any(map(self._is_ruled_out, suspects))
        if clear := self._clear_rival(rivals, is_ruled_out=is_ruled_out):
            return clear
        sound = next((pair for pair in rivals if not any(map(self.doubt, pair))), None)
        if sound is None or (in_plain >= _CLEAR_OVERLAP and (self.shared(sound) or not is_ruled_out)):
            return None
        return sound if is_ruled_out else None if in_plain else self._guess(sound, suspects)

    def _clear_rival(self, rivals: list[_Places], *, is_ruled_out: bool) -> _Places | None:
        """One whose names go together, or whose values overlap clearly more."""
        in_plain = self.shared(self.plain)
        for pair in rivals:
            is_better = is_ruled_out or in_plain < _CLEAR_OVERLAP or self.shared(pair) > in_plain
            if is_better and self._go_together(pair) and not self._is_ruled_out(pair[0]):
                return pair
        best = max(rivals, key=self.shared, default=None)
        return (
            best if best and self.shared(best) > max(_CLEAR_OVERLAP, in_plain * (1 if is_ruled_out else 1.5)) else None
        )

    def _guess(self, sound: _Places, suspects: set[int]) -> _Places | None:
        could_be_words = all(has_words(self.columns[n]) or self.doubt(n) in ("row id", "measure") for n in suspects)
        further = (self.columns[n] for n in sound if n not in self.plain)
        if not could_be_words or not (suspects == {self.plain[0]} or all(map(has_words, further))):
            return None
        self.source.warn(
            "In {file}, {skipped} does not look like nodes, so the edges were read from {taken}. {remedy}",
            skipped=" and ".join(called(self.columns[n].name) for n in suspects.difference(sound)),
            taken=" and ".join(called(self.columns[n].name) for n in sound),
            remedy=self._remedy("If that is wrong, name two columns source and target"),
        )
        return sound

    def _is_a_triple(self) -> bool:
        """The outer two of three columns hold the same nodes, and the middle one its own few values."""
        first, middle = self.plain
        if self.doubt(middle + 1) or len(self.distinct(middle)) >= len(self.distinct(middle + 1)):
            return False
        in_outer, in_plain = self.shared((first, middle + 1)), self.shared(self.plain)
        if has_words(self.columns[middle]) or has_words(self.columns[first]):
            return in_outer >= max(_CLEAR_OVERLAP, 3 * in_plain)
        # Relations and nodes are then both numbered from the start. Items beside counts of them are not.
        return in_outer >= max(0.7, 3 * in_plain) and in_plain > 0

    def _is_ruled_out(self, place: int) -> bool:
        values, name = self.columns[place], title(self.columns[place].name)
        if self.doubt(place) == "row id":
            counts_up = (numbers := integers(values)) is not None and (np.diff(numbers) == 1).all()
            is_named = bool(name) and (column_names.is_row_id(name) or column_names.is_measure(name))
            return is_named and (not has_words(values) or not self.shared(self.plain) or bool(counts_up))
        is_unsure = place == self.plain[1] and is_fractional(values) and not name
        return self.doubt(place) in ("measure", "relation", "copy") and not is_unsure

    def _doubt(self, place: int) -> _Doubt | None:
        values = self.columns[place]
        if place in self.plain and all(is_fractional(self.columns[n]) for n in self.plain):
            return None  # ids such as arXiv's
        if _is_a_measure(values):
            return "measure"
        if never_repeats(values):
            return "row id"
        if column_names.is_relation(title(values.name)):
            return "relation"
        if len(self.distinct(place)) <= FEW or self._is_a_verb(place):
            return "few values"
        return "copy" if self._renames_the_one_before(place) else None

    def _is_a_verb(self, place: int) -> bool:
        if title(self.columns[place].name) or place != self.plain[1]:
            return False
        is_few = len(self.distinct(place)) <= min(50, len(self.distinct(place + 1)) / 3)
        return is_few and all(map(has_words, self.columns[place : place + 2]))

    def _renames_the_one_before(self, place: int) -> bool:
        if place - 1 not in self.places or len(self.distinct(place - 1)) != len(self.distinct(place)):
            return False
        before, own = (pandas.factorize(self.columns[n].values)[0] for n in (place - 1, place))
        return np.array_equal(before, own) and not self.shared((place - 1, place))

    def _distinct(self, place: int) -> Series:
        return self.columns[place].drop_duplicates()

    def _shared(self, pair: _Places) -> float:
        if sum(is_fractional(self.columns[n]) for n in pair) == 1:
            return 0.0
        columns = (as_typed(self.distinct(place)) for place in pair)
        return overlap(*(map_cells(c, as_whole) if sample(c, 1)[0].endswith(".0") else c for c in columns))

    def _names(self, pair: _Places) -> tuple[str, str]:
        return title(self.columns[pair[0]].name), title(self.columns[pair[1]].name)

    def _go_together(self, pair: _Places) -> bool:
        return column_names.go_together(*self._names(pair))

    def _remedy(self, advice: str) -> Notice:
        if self.source.options is not None:
            return self.source.remedy(advice)
        return Notice("{advice}, or set `dataset.source` and `dataset.target`.", advice=advice)


def _is_a_measure(values: Series) -> bool:
    name, cells = title(values.name), sample(values)
    is_named = column_names.is_measure(name)
    is_code = name and not is_named and 2 * len(set(cells)) < len(cells)
    is_measured = (is_fractional(values) and not is_code) or holds_times(cells) or "" in cells
    return is_measured or (is_named and not name.casefold().endswith("id"))
