"""What a run or a sweep found, in the plain words that the report, the terminal and the estimators share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from candor.errors import Notice, is_warning, warning

COMPARE_METHODS = Notice(
    "To learn whether another method does better, compare several methods over several seeds with a sweep."
)


class Opening(NamedTuple):
    """Three sentences for a reader who knows no machine learning. Each may be a warning."""

    result: str
    trust: str
    next_step: str

    @property
    def titled(self) -> list[tuple[str, str]]:
        return list(zip(("The result", "How far to trust it", "What to do next"), self, strict=True))


class Measure(NamedTuple):
    """A figure, with what it means."""

    name: str
    value: str
    meaning: str

    @property
    def line(self) -> Notice:
        return Notice("{name}: {value}. {meaning}", **self._asdict())


@dataclass(frozen=True)
class Summary:
    opening: Opening
    measures: Sequence[Measure] = ()
    notes: Sequence[str] = ()

    @property
    def details(self) -> list[str]:
        return [*(measure.line for measure in self.measures), *self.notes]

    @property
    def lines(self) -> list[str]:
        """A warning in the opening is joined with the sentences after it, which give its reason and its remedy."""
        first = next((place for place, sentence in enumerate(self.opening) if is_warning(sentence)), None)
        if first is None:
            return [*self.opening, *self.details]
        template = " ".join(f"{{{name}}}" for name in Opening._fields[first:])
        return [*self.opening[:first], warning(template, **self.opening._asdict()), *self.details]


def is_own_data(findings: Mapping[str, Any]) -> bool:
    """Only a run on a user's data says what it read. A benchmark may still have warnings."""
    return any(not warns for _, warns in findings.get("read", []))


def percent(share: float) -> str:
    """Two significant digits, and never 100% for less than all."""
    if 0.995 <= share < 1:
        return f"{math.floor(1000 * share) / 10}%"
    if share >= 0.1:
        return f"{share:.0%}"
    return np.format_float_positional(round(100 * share, 3), precision=2, fractional=False, trim="-") + "%"


def counted(count: int, noun: str) -> str:
    """'1 row', or '1,200 rows'."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def with_and(items: Sequence[str]) -> str:
    """'a, b and c'."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
