"""Candidate sets as people and their tools write them in one column."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.readers.printed_lists import parse_list
from candor.tabular.columns import Column
from candor.tabular.numbers import as_whole, is_missing
from candor.tabular.votes import Votes

_USUAL_MARKS = "|;,"
_RARER_MARKS = ("\n", " or ", " OR ", " and ", " AND ", " - ", "/", "+", "&", " ")  # these are also found within names
_MARK_NAMES = {"space": " ", "tab": "\t", "newline": "\n", "slash": "/", "comma": ",", "semicolon": ";", "pipe": "|"}
_BITS = {"0": False, "1": True, "false": False, "true": True}


@dataclass(frozen=True)
class Sets:
    """Row i has the class names `distinct[codes[i]]`."""

    codes: np.ndarray
    distinct: list[list[str]]
    classes: list[str] | None = None  # if the layout names them all, used or not
    ballots: "Ballots | None" = None  # if each set is the union of several people's answers

    @classmethod
    def of(cls, sets: Iterable[Iterable[str]], classes: list[str] | None = None) -> Self:
        place: dict[tuple[str, ...], int] = {}
        codes = [place.setdefault(tuple(dict.fromkeys(its)), len(place)) for its in sets]
        return cls(np.array(codes, dtype=np.intp), list(map(list, place)), classes)

    def __len__(self) -> int:
        return len(self.codes)

    def rows(self, most: int | None = None) -> list[list[str]]:
        return [self.distinct[code] for code in self.codes[:most].tolist()]

    @property
    def names(self) -> set[str]:
        return {name for its in self.distinct for name in its}

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """A name that becomes empty is dropped."""
        return replace(self.replaced(lambda name: filter(None, [rename(name)])), classes=self.classes)

    def replaced(self, others: Callable[[str], Iterable[str]]) -> Self:
        """With any number of names in the place of each."""

        def each(names: list[str]) -> list[str]:
            return list(dict.fromkeys(other for name in names for other in others(name)))

        ballots = self.ballots and replace(self.ballots, answers=self.ballots.answers.replaced(others))
        return type(self)(
            self.codes, list(map(each, self.distinct)), self.classes and sorted(each(self.classes)), ballots
        )

    def indicators(self, classes: Sequence[str]) -> np.ndarray:
        return indicators(self.distinct, classes)[self.codes]


@dataclass(frozen=True, kw_only=True)
class Ballots:
    """Who gave which answer for which row. An answer may be empty."""

    row: np.ndarray
    person: Column
    answers: Sets

    def votes(self, classes: Sequence[str], *, rows: int) -> Votes:
        answers = sparse.csr_array(indicators(self.answers.distinct, classes))[self.answers.codes]
        given = np.flatnonzero(np.diff(answers.indptr))
        person = self.person.take(given)
        # Several rows of one person for one item are one answer, as a form with tick boxes exports it.
        cast, vote = np.unique(self.row[given] * len(person.texts) + person.codes, return_inverse=True)
        merging = sparse.csr_array((np.ones(len(given), dtype=bool), (vote, given)), (len(cast), len(self.row)))
        item, voter = np.divmod(cast, len(person.texts))
        return Votes(
            item=item,
            annotator=voter,
            answers=(merging @ answers).sorted_indices(),
            annotators=person.texts,
            items=rows,
        )


def sets_in_cells(cells: Sequence[str], separator: str | None = None, known: Sequence[object] = ()) -> Sets:
    """A cell is a printed list, or names joined by a mark that no `known` class has."""
    column, classes = Column.of(cells), set(map(str, known))
    lists = [None if cell in classes else parse_list(cell) for cell in column.texts]
    if any(cell.startswith("c(") for cell in column.texts) or (classes and all(map(str.isdigit, classes))):
        lists = [its or _r_sequence(cell) or its for cell, its in zip(column.texts, lists, strict=True)]
    if all(
        re.fullmatch(r"(WrappedArray|List|Set|Array)?\([^()]*\)|", cell) for cell in column.texts
    ) and not classes & set(column.texts):
        lists = [its or cell.partition("(")[2][:-1].split(",") for cell, its in zip(column.texts, lists, strict=True)]
    plain = [_unwrapped(cell) for cell, items in zip(column.texts, lists, strict=True) if items is None]
    listed = {name for its in lists for name in its or ()}
    mark = _MARK_NAMES.get(separator or "", separator) or _find_mark(plain, classes, listed)
    parts = [
        [name.strip() for name in (_unwrapped(cell).split(None if mark == " " else mark) if items is None else items)]
        for cell, items in zip(column.texts, lists, strict=True)
    ]
    if places := _multi_hot(parts, classes):
        numbers = list(map(str, known)) if len(known) == places else list(map(str, range(places)))
        parts = [[name for name, bit in zip(numbers, its, strict=False) if _bit(bit)] for its in parts]
        return Sets(column.codes, parts, numbers)
    sets = spelled_alike(Sets(column.codes, parts).renamed(str), classes)
    if separator is None and sum(any(its in cell for cell in plain) for its in _free(_USUAL_MARKS, classes)) > 1:
        _refuse_mixed_marks(sets.names, mark)
    return sets


def split_sets(cells: Sequence[str], separator: str | None = None, known: Sequence[object] = ()) -> list[list[str]]:
    return sets_in_cells(cells, separator, known).rows()


def spelled_alike(sets: Sets, known: Collection[str] = ()) -> Sets:
    """3.0 is the class 3, unless other names show that decimals count."""
    names = sets.names.union(known)
    changed = {name: whole for name in names.difference(known) if (whole := as_whole(name)) != name}
    others = names - changed.keys()
    if not any(name.lstrip("-").isdigit() for name in others) or any(re.fullmatch(r"\d+\.\d+", n) for n in others):
        return sets
    return sets.renamed(lambda name: changed.get(name, name))


def indicators(sets: Sequence[Iterable[object]], classes: Sequence[object]) -> np.ndarray:
    """(n, K). Names that are not among the classes are ignored."""
    number = {name: index for index, name in enumerate(classes)}
    places = [(row, number[name]) for row, names in enumerate(sets) for name in names if name in number]
    matrix = np.zeros((len(sets), len(classes)), dtype=bool)
    matrix[tuple(np.array(places, dtype=np.intp).reshape(-1, 2).T)] = True
    return matrix


def _free(marks: Iterable[str], known: Collection[str]) -> list[str]:
    return [mark for mark in marks if not any(mark in name for name in known)]


def _find_mark(cells: list[str], known: Collection[str], listed: set[str]) -> str:
    free = _free([";#", *_USUAL_MARKS], known)  # the first is SharePoint's
    if usual := next((mark for mark in free if any(mark in cell for cell in cells)), None):
        return usual
    cells = [cell for cell in cells if not is_missing(cell)]
    rarer = (mark for mark in _free(_RARER_MARKS, known) if _joins_names(mark, cells, known, listed))
    return next(rarer, (free[1:] or ["|"])[0])


def _joins_names(mark: str, cells: list[str], known: Collection[str], listed: set[str]) -> bool:
    """`elm oak` is two names if such parts stand alone, or come in any order. `red oak` and `AC/DC` are one."""
    several = [list(map(str.strip, cell.split(mark))) for cell in cells if mark in cell and cell not in listed]
    parts = {name for its in several for name in its} - {""}
    if known or not several:
        return bool(several) and all(name in known or as_whole(name) in known for name in parts)
    alone = parts & {*cells, *listed}
    moving = {its[0] for its in several} & {its[-1] for its in several}
    is_short_list = len(parts) <= len(cells) or alone == parts or parts <= set(_BITS)
    return is_short_list and (len(alone) > len(parts) / 2 or len(moving) >= len(parts) / 3)


def _multi_hot(lists: list[list[str]], known: Collection[str]) -> int:
    """Their length, if the lists hold a 0 or a 1 for each class; else 0. [0, 1] alone names two classes."""
    lists = [its for its in lists if any(its)]
    if len({len(its) for its in lists}) != 1 or any(_bit(item) is None for its in lists for item in its):
        return 0
    places = len(lists[0])
    if known:
        return places * (places == len(known) and (places > 2 or set(known) != {"0", "1"} or len(lists) > 1))
    return places * (places > 2 or (places == 2 and len(lists) > 1))


def _bit(item: str) -> bool | None:
    return _BITS.get(as_whole(item.casefold().removesuffix(".")))


def _r_sequence(cell: str) -> list[str] | None:
    """R prints c(1, 2, 3) as 1:3."""
    ends = re.fullmatch(r"(\d{1,4}):(\d{1,4})", cell)
    return list(map(str, range(int(ends[1]), int(ends[2]) + 1))) if ends else None


def _unwrapped(cell: str) -> str:
    if re.fullmatch(r"\[[^][]*\]|\{[^{}]*\}", cell):
        return cell[1:-1].replace('"', "")  # Postgres quotes only some names
    return cell


def _refuse_mixed_marks(classes: set[str], mark: str) -> None:
    for name in sorted(classes):
        if len(parts := re.split(r"\s*[;,]\s*", name)) > 1 and classes.issuperset(parts):
            raise CandorError(
                f"The candidates are split at {mark!r}, but {name!r} looks like several too. Use one separator "
                f"""throughout, or set "dataset.candidate_separator='{mark}'" if it is one name."""
            )
