"""Sets of class names, before the classes are known and numbered."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas
from scipy import sparse

from candor.tabular.frames import matching_form
from candor.tabular.votes import Votes


@dataclass(frozen=True)
class Sets:
    """Row i has the class names `distinct[codes[i]]`."""

    codes: np.ndarray
    distinct: list[list[str]]
    classes: list[str] | None = None  # if the layout names them all, used or not
    ballots: "Ballots | None" = None  # if each set is the union of several annotators' answers

    @classmethod
    def of(cls, sets: Iterable[Iterable[str]], classes: list[str] | None = None) -> Self:
        place: dict[tuple[str, ...], int] = {}
        codes = [place.setdefault(tuple(dict.fromkeys(members)), len(place)) for members in sets]
        return cls(np.array(codes, dtype=np.intp), list(map(list, place)), classes)

    @classmethod
    def of_matrix(cls, ticks: np.ndarray, names: list[str], classes: list[str]) -> Self:
        """`names` are those of the columns of `ticks` (n, K)."""
        packed = np.ascontiguousarray(np.packbits(ticks, axis=1))
        _, first, codes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
        return cls(codes, [[names[number] for number in np.flatnonzero(row)] for row in ticks[first]], classes)

    def __len__(self) -> int:
        return len(self.codes)

    def rows(self, most: int | None = None) -> list[list[str]]:
        return [self.distinct[code] for code in self.codes[:most].tolist()]

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, codes=self.codes[rows])

    @property
    def names(self) -> set[str]:
        return {name for members in self.distinct for name in members}

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """A name that becomes empty is dropped."""
        return replace(self._replaced(lambda name: filter(None, [rename(name)])), classes=self.classes)

    def expanded(self, leaves: Mapping[str, list[str]]) -> Self:
        """With its leaves in the place of each coarse label."""
        return self._replaced(lambda name: leaves.get(name, [name]))

    def _replaced(self, others: Callable[[str], Iterable[str]]) -> Self:
        def each(names: list[str]) -> list[str]:
            return list(dict.fromkeys(other for name in names for other in others(name)))

        ballots = self.ballots and replace(self.ballots, answers=self.ballots.answers._replaced(others))
        classes = self.classes and sorted(each(self.classes))
        return type(self)(self.codes, list(map(each, self.distinct)), classes, ballots)

    def indicators(self, classes: Sequence[str]) -> np.ndarray:
        """(n, K). Names that are not among the classes are ignored."""
        return self.distinct_indicators(classes)[self.codes]

    def distinct_indicators(self, classes: Sequence[str]) -> np.ndarray:
        number = {name: index for index, name in enumerate(classes)}
        places = [(row, number[name]) for row, names in enumerate(self.distinct) for name in names if name in number]
        matrix = np.zeros((len(self.distinct), len(classes)), dtype=bool)
        matrix[tuple(np.array(places, dtype=np.intp).reshape(-1, 2).T)] = True
        return matrix


@dataclass(frozen=True, kw_only=True)
class Ballots:
    """Who gave which answer for which row. An answer may be empty."""

    row: np.ndarray  # (v,)
    annotator: np.ndarray  # (v,) names
    answers: Sets

    def joined(self, rows: int) -> Sets:
        """The union of each row's answers."""
        unions: list[set[str]] = [set() for _ in range(rows)]
        for row, code in set(zip(self.row.tolist(), self.answers.codes.tolist(), strict=True)):
            unions[row].update(self.answers.distinct[code])
        return replace(Sets.of(map(sorted, unions), self.answers.classes), ballots=self)

    def votes(self, classes: Sequence[str], *, rows: int) -> Votes:
        answers = sparse.csr_array(self.answers.distinct_indicators(classes))[self.answers.codes]
        given = np.flatnonzero(np.diff(answers.indptr))
        who, annotators = pandas.factorize(self.annotator[given])
        # Several rows of one annotator for one item are one answer, as a form with tick boxes exports it.
        cast, vote = np.unique(self.row[given] * len(annotators) + who, return_inverse=True)
        merging = sparse.csr_array((np.ones(len(given), dtype=bool), (vote, given)), (len(cast), len(self.row)))
        (item, who), merged = np.divmod(cast, len(annotators)), (merging @ answers).sorted_indices()
        return Votes(item=item, annotator=who, answers=merged, annotators=annotators.tolist(), items=rows)


def nearly_equal(names: Sequence[str]) -> list[str]:
    """The names that differ from another only in letter case or punctuation."""
    forms = [matching_form(name).rstrip(".") for name in names]
    uses = Counter(forms)
    return [name for name, form in zip(names, forms, strict=True) if uses[form] > 1]
