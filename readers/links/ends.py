"""Which two columns of a table hold an edge's ends."""

import re
from functools import cache
from itertools import combinations
from typing import Literal

import numpy as np

from candor.errors import CandorError, names, suggest, warning
from candor.readers.links import column_names
from candor.readers.links.edge_tables import NUMBER, EdgeTable, is_by_number
from candor.readers.links.listing import EdgeOptions
from candor.tabular.columns import Column, overlap
from candor.tabular.numbers import as_whole
from candor.tabular.times import holds_times

Ends = tuple[int, int]
# The first three rule a column out. The others may also be true of a tree, or of a graph with a very small side.
Doubt = Literal["measure", "relation", "copy", "few values", "row id"]

FEW = 5
_BOTH_OPTIONS = "source and dataset.target"
_MOST_COLUMNS = 10
_CLEAR_OVERLAP = 0.3
_FEWEST_ROWS = 20  # in fewer, values that do not repeat show nothing


def find_ends(table: EdgeTable, options: EdgeOptions) -> Ends:
    """The columns named, or those with the usual names, or the first two unless their values speak against that."""
    by_number = is_by_number(options, len(table.columns))
    named = column_names.named_ends(table.header, options.source, options.target) if table.header else None
    if named is not None:
        return named
    if by_number:
        return int(options.source or 1) - 1, int(options.target or 2) - 1
    if options.source or options.target:
        raise CandorError(
            f"{table.path} lacks the column {options.source} or {options.target}. Set both dataset.source and "
            f"dataset.target. {suggest('', table.header or [column[0] for column in table.columns])}"
        )
    start = int(len(table.columns) > 2 and (table.header or ["none"])[0] in ("", "#", "Unnamed: 0"))
    if len(table.columns) == start + 2 or len(table.lines) < _FEWEST_ROWS:
        return start, start + 1
    return _Evidence(table, start).ends()


def is_fractional(column: Column) -> bool:
    """Whether it holds measurements. An id such as 7.0 is none."""
    cells = [cell for cell in column.sample[:200] if cell]
    fractions = sum(bool(re.search(r"[.,]\d*[1-9]|[eE]-", cell)) for cell in cells)
    return bool(cells) and all(map(NUMBER.fullmatch, cells)) and fractions > len(cells) / 4


def is_text(column: Column) -> bool:
    return not all(NUMBER.fullmatch(cell) for cell in column.sample[:200] if cell)


class _Evidence:
    def __init__(self, table: EdgeTable, start: int) -> None:
        self.table, self.plain = table, (start, start + 1)
        self.numbers = range(start, min(len(table.columns), start + _MOST_COLUMNS))
        self.shared, self.doubt = cache(self._shared), cache(self._doubt)

    def ends(self) -> Ends:
        first, second = self.plain
        never_repeats = any(self.table.columns[n].never_repeats for n in self.plain)
        if column_names.is_a_tree(*self._names(self.plain)) and self.shared(self.plain):
            return self.plain
        if column_names.go_together(*self._names(self.plain)) and not never_repeats:
            return self.plain
        if any(map(self.doubt, self.plain)) and (ends := self._past_a_doubtful_column()):
            return ends
        if self._is_a_triple():
            return first, second + 1
        following = second, second + 1
        if self.doubt(second + 1) != "measure" and self.shared(following) > max(
            self.shared(self.plain), _CLEAR_OVERLAP
        ):
            times = self.table.columns[first].integers
            is_a_log = (
                times is not None and (np.diff(times) >= 0).all() and times[-1] > 0 and not self.shared(self.plain)
            )
            if is_a_log or column_names.are_twins(*self._names(following)):
                return following
            shown = self.table.header or [column[0] for column in self.table.columns]
            raise CandorError(
                f"Which two columns of {self.table.path} ({names(shown)}) hold an edge's ends? "
                + self.table.settable.remedy("Name them source and target", _BOTH_OPTIONS)
            )
        return self.plain

    def _past_a_doubtful_column(self) -> Ends | None:
        suspects, in_plain = {n for n in self.plain if self.doubt(n)}, self.shared(self.plain)
        possible = [n for n in self.numbers if self.doubt(n) in (None, "row id")]
        rivals = [pair for pair in combinations(possible, 2) if not suspects <= set(pair)]
        is_ruled_out = any(self._is_ruled_out(n) for n in suspects)
        for pair in rivals:
            is_better = is_ruled_out or in_plain < _CLEAR_OVERLAP or self.shared(pair) > in_plain
            if is_better and column_names.go_together(*self._names(pair)) and not self._is_ruled_out(pair[0]):
                return pair
        best = max(rivals, key=self.shared, default=None)
        if best and self.shared(best) > max(_CLEAR_OVERLAP, in_plain * (1 if is_ruled_out else 1.5)):
            return best
        sound = next((pair for pair in rivals if not any(map(self.doubt, pair))), None)
        if sound is None or (in_plain >= _CLEAR_OVERLAP and (self.shared(sound) or not is_ruled_out)):
            return None
        if is_ruled_out:
            return sound
        columns = self.table.columns
        could_be_words = all(is_text(columns[n]) or self.doubt(n) in ("row id", "measure") for n in suspects)
        could_be_nodes = suspects == {self.plain[0]} or all(is_text(columns[n]) for n in sound if n not in self.plain)
        if in_plain or not (could_be_words and could_be_nodes):
            return None
        skipped, taken = (" and ".join(map(self.table.called, its)) for its in (suspects.difference(sound), sound))
        remedy = self.table.settable.remedy("If that is wrong, name two columns source and target", _BOTH_OPTIONS)
        self.table.remarks.append(
            warning(
                f"In {self.table.path.name}, {skipped} does not look like nodes, so the edges were read from {taken}. "
                + remedy
            )
        )
        return sound

    def _is_a_triple(self) -> bool:
        """The outer two of three columns hold the same nodes, and the middle one its own few values."""
        first, middle = self.plain
        outer, columns = (first, middle + 1), self.table.columns
        if self.doubt(middle + 1) or len(columns[middle].distinct) >= len(columns[middle + 1].distinct):
            return False
        if is_text(columns[middle]) or is_text(columns[first]):
            return self.shared(outer) >= max(_CLEAR_OVERLAP, 3 * self.shared(self.plain))
        # Relations and nodes are then both numbered from the start. Items beside counts of them are not.
        return self.shared(outer) >= max(0.7, 3 * self.shared(self.plain)) and self.shared(self.plain) > 0

    def _names(self, pair: Ends) -> tuple[str, str]:
        return self.table.name(pair[0]), self.table.name(pair[1])

    def _is_ruled_out(self, number: int) -> bool:
        if self.doubt(number) == "row id":
            name, values = self.table.name(number), self.table.columns[number].integers
            counts_up = values is not None and (np.diff(values) == 1).all()
            is_named = bool(name) and (column_names.is_row_id(name) or column_names.is_measure(name))
            return is_named and (not is_text(self.table.columns[number]) or not self.shared(self.plain) or counts_up)
        is_unsure = (
            number == self.plain[1] and is_fractional(self.table.columns[number]) and not self.table.name(number)
        )
        return self.doubt(number) in ("measure", "relation", "copy") and not is_unsure

    def _shared(self, pair: Ends) -> float:
        columns = [self.table.columns[n] for n in pair]
        if sum(map(is_fractional, columns)) == 1:
            return 0.0
        return overlap(*(c.map(as_whole) if c.sample[0].endswith(".0") else c for c in columns))

    def _doubt(self, number: int) -> Doubt | None:
        column, name = self.table.columns[number], self.table.name(number)
        if number in self.plain and all(is_fractional(self.table.columns[n]) for n in self.plain):
            return None  # ids such as arXiv's
        is_code = name and not column_names.is_measure(name) and 2 * len(set(column.sample)) < len(column.sample)
        if (is_fractional(column) and not is_code) or holds_times(column.sample) or "" in column.sample:
            return "measure"
        if column_names.is_measure(name) and not name.casefold().endswith("id"):
            return "measure"
        if column.never_repeats:
            return "row id"
        if column_names.is_relation(name):
            return "relation"
        if len(column.distinct) <= FEW or self._is_a_verb(number):
            return "few values"
        before = self.table.columns[number - 1]
        if number - 1 in self.numbers and len(before.distinct) == len(column.distinct):
            return (
                "copy" if np.array_equal(before.codes, column.codes) and not self.shared((number - 1, number)) else None
            )
        return None

    def _is_a_verb(self, number: int) -> bool:
        if self.table.name(number) or number != self.plain[1]:
            return False
        column, following = self.table.columns[number : number + 2]
        return is_text(column) and is_text(following) and len(column.distinct) <= min(50, len(following.distinct) / 3)
