"""A column of cells, held so that work is done once for each distinct text."""

import json
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from typing import Any

import numpy as np
import pandas

SAMPLE = 2000


class Column(Sequence[str]):
    """The cells as they were typed: `texts[codes[row]]`. Every text occurs."""

    def __init__(self, codes: np.ndarray, texts: list[str]) -> None:
        self._coded = codes, texts

    @staticmethod
    def of(cells: Any) -> "Column":
        if isinstance(cells, Column):
            return cells
        codes, texts = pandas.factorize(np.asarray(cells, dtype=object))
        return Column(codes, texts.tolist())

    @property
    def codes(self) -> np.ndarray:
        return self._coded[0]

    @property
    def texts(self) -> list[str]:
        return self._coded[1]

    @cached_property
    def sample(self) -> list[str]:
        """The first cells, which cost nothing to look at."""
        return self[:SAMPLE]

    @cached_property
    def integers(self) -> np.ndarray | None:
        """The values, if all are whole numbers written plainly: 7, but not 007 or 7.0."""
        if all(text.isascii() and text.isdigit() and len(text) < 19 and str(int(text)) == text for text in self.texts):
            return np.array(self.texts, dtype=np.int64)[self.codes]
        return None

    @cached_property
    def distinct(self) -> np.ndarray:
        return np.array(self.texts, dtype=object) if self.integers is None else pandas.unique(self.integers)

    @property
    def never_repeats(self) -> bool:
        return len(set(self.sample)) == len(self.sample) and len(self.distinct) == len(self)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Any:
        texts = self.texts
        return [texts[code] for code in self.codes[index]] if isinstance(index, slice) else texts[self.codes[index]]

    def __iter__(self) -> Iterator[str]:
        return iter(np.array(self.texts, dtype=object)[self.codes].tolist())

    def where(self, holds: Callable[[str], Any]) -> np.ndarray:
        return np.array([bool(holds(text)) for text in self.texts], dtype=bool)[self.codes]

    def blank(self) -> np.ndarray:
        return self.codes == (self.texts.index("") if "" in self.texts else -1)

    def map(self, change: Callable[[str], str]) -> "Column":
        if (changed := list(map(change, self.texts))) == self.texts:
            return self
        merged = Column.of(changed)
        return Column(merged.codes[self.codes], merged.texts)

    def take(self, rows: Any) -> "Column":
        codes, used = pandas.factorize(self.codes[rows])
        return Column(codes, [self.texts[code] for code in used])

    def below(self, cells: Sequence[str]) -> "Column":
        """With a few `cells` put first."""
        wanted = dict.fromkeys(cells)
        place = {self.texts[code]: code for code in compress(count(), map(wanted.__contains__, self.texts))}
        new = [cell for cell in wanted if cell not in place]
        place |= zip(new, count(len(self.texts)))
        codes = np.array([place[cell] for cell in cells], dtype=self.codes.dtype)
        return Column(np.concatenate([codes, self.codes]), self.texts + new)


class NumberColumn(Column):
    """A column that a library has read as numbers, with NaN for a gap. Its text is fetched only if asked for."""

    def __init__(
        self, numbers: np.ndarray, typed: Callable[[], Column], *, sample: list[str], plain: bool, exact: bool = False
    ) -> None:
        self.numbers, self._typed, self.sample = numbers, typed, sample
        self.is_plain = plain and numbers.dtype.kind == "i" and numbers.min(initial=0) >= 0  # typed just as they print
        self.exact = exact  # they were never text, so no decimal mark can have been mistaken

    @cached_property
    def _coded(self) -> tuple[np.ndarray, list[str]]:  # type: ignore[override]
        if not self.is_plain:
            return self._typed()._coded
        codes, values = pandas.factorize(self.numbers)
        return codes, list(map(str, values.tolist()))

    @cached_property
    def integers(self) -> np.ndarray | None:
        return self.numbers if self.is_plain else None if "." in "".join(self.sample) else super().integers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers.tolist()) if self.is_plain else super().__iter__()

    def blank(self) -> np.ndarray:
        gaps = np.isnan(self.numbers)
        return super().blank() if gaps.any() else gaps

    def take(self, rows: Any) -> Column:
        first = np.arange(len(self))[rows][:SAMPLE]
        sample = [self.sample[row] for row in first if row < len(self.sample)]
        return NumberColumn(
            self.numbers[rows], lambda: Column.take(self, rows), sample=sample, plain=self.is_plain, exact=self.exact
        )


def overlap(first: Column, second: Column) -> float:
    """The share of their distinct values that both have."""
    is_numeric = first.integers is not None and second.integers is not None
    a, b = (its.distinct if is_numeric else np.array(its.texts, dtype=object) for its in (first, second))
    either = len(pandas.unique(np.concatenate([a, b])))
    return (len(a) + len(b) - either) / max(1, either)


def as_text(value: Any) -> str:
    if isinstance(value, list | dict | np.ndarray):
        return json.dumps(_texts(value))
    if value is None or value is pandas.NA or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).strip()


def _texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _texts(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return _texts(value.tolist())
    return list(map(_texts, value)) if isinstance(value, list) else as_text(value)
