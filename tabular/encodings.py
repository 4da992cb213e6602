"""Turns a table's columns into a feature matrix, the same way at training and at prediction."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pandas import DataFrame, Series

from candor.errors import names
from candor.tabular import times
from candor.tabular.columns import factorized
from candor.tabular.encoders.columns import EmbeddedColumn, EncoderName
from candor.tabular.frames import matching_form, require
from candor.tabular.inputs import vectors_of
from candor.tabular.limits import check_size
from candor.tabular.number_columns import read_numbers, unit_of
from candor.tabular.numbers import Decimal
from candor.tabular.schema import ColumnRole
from candor.tabular.source import source_of

_MOST_LEVELS = 100
_TOO_LARGE_TO_SQUARE = 1e18  # in float32
_SECONDS_A_DAY = 86_400


@dataclass(frozen=True, kw_only=True)
class NumericColumn:
    name: str
    fill: float  # for a missing value: the median
    marks_missing: bool  # with a second feature
    unit: str = ""  # the only one that a value may carry
    origin: float = 0.0  # taken off each value, where float32 would lose their differences
    scale: float = 1.0  # divides what is left

    @classmethod
    def fit(cls, name: str, numbers: np.ndarray, **fields: Any) -> Self:
        known = numbers[~missing] if (missing := np.isnan(numbers)).any() else numbers
        column = cls(name=name, fill=_median(known), marks_missing=len(known) < len(numbers), **fields)
        return column._rescaled(known)

    def _rescaled(self, known: np.ndarray) -> Self:
        low, high = known.min(), known.max()
        size, spread = max(abs(low), abs(high)), high - low
        is_coarse = size > 1000 * spread or size > max(4 * spread, 2**24)  # Unix times, say, or coordinates in a town
        if is_coarse and len(np.unique(known.astype(np.float32))) < len(np.unique(known)):
            return replace(self, origin=float(low))
        return replace(self, scale=float(10 ** np.floor(np.log10(size)))) if size > _TOO_LARGE_TO_SQUARE else self

    @property
    def width(self) -> int:
        return 1 + self.marks_missing

    def write(self, numbers: np.ndarray, features: np.ndarray) -> None:
        """Into `features` (width, n)."""
        if (missing := np.isnan(numbers)).any():
            numbers = np.where(missing, self.fill, numbers)
        features[0] = (numbers - self.origin) / self.scale if self.origin or self.scale != 1 else numbers
        features[1:] = missing


@dataclass(frozen=True, kw_only=True)
class TimeColumn(NumericColumn):
    """Dates or times of day. Its fill and origin are in seconds, and the feature in days."""

    order: times.DateOrder | None = None
    reads_zones: bool = False  # a saved model without this field was fitted with the sign of UTC+2 reversed

    @classmethod
    def of(cls, values: Series, usual: times.DateOrder | None = None) -> Self:
        """`usual` is the order if the dates show none."""
        codes, texts = factorized(values)
        order = usual if (shown := times.date_order(texts)) == "either" else shown
        seconds = times.parse_times(texts, order)[codes]
        has_digits = np.array([re.search("[1-9]", text) is not None for text in texts])[codes]
        if len(wrong := np.flatnonzero(np.isinf(seconds) & has_digits)):  # unlike "soon", these were meant as dates
            raise (source := source_of(values)).error(
                "Column {name} of {path} holds dates or times, but not so {at} ({cell!r}). {remedy}",
                name=values.name,
                at=source.at(values.index[wrong]),
                cell=texts[codes[wrong[0]]],
                remedy=source.remedy("Write those as 2024-01-31 or empty them", "ignore"),
            )
        return cls.fit(str(values.name), np.where(np.isinf(seconds), np.nan, seconds), order=order, reads_zones=True)

    def _rescaled(self, known: np.ndarray) -> Self:
        return replace(self, origin=float(known.min()), scale=_SECONDS_A_DAY)

    def seconds(self, values: Series) -> np.ndarray:
        """The file's own dates say in which order they are, and else those that the model was fitted on."""
        source, (codes, texts) = source_of(values), factorized(values)
        order = self.order if (shown := times.date_order(texts)) == "either" else shown
        seconds = times.parse_times(texts, order, reads_zones=self.reads_zones)[codes]
        if len(wrong := np.flatnonzero(np.isinf(seconds))):
            at, cell = source.at(values.index[wrong]), texts[codes[wrong[0]]]
            problem = f"Column {values.name} of {source.path} holds dates or times, but not so {at} ({cell!r})."
            if len(wrong) > 0.1 * len(seconds):
                raise source.error("{problem} Write dates as 2024-01-31, or empty those cells.", problem=problem)
            source.warn("{problem} Such cells count as missing.", problem=problem)
        return np.where(np.isinf(seconds), np.nan, seconds)


@dataclass(frozen=True, kw_only=True)
class CategoricalColumn:
    name: str
    levels: list[str]  # one feature each; any other value is all zeros

    @classmethod
    def of(cls, values: Series) -> Self:
        counts = level_counts(values)
        common = sorted(counts, key=lambda level: (-counts[level], level))[:_MOST_LEVELS]
        return cls(name=str(values.name), levels=sorted(common))

    @property
    def width(self) -> int:
        return len(self.levels)

    def write(self, values: Series, features: np.ndarray) -> None:
        number, (codes, texts) = {level: n for n, level in enumerate(self.levels)}, factorized(values)
        levels = np.array([number.get(level_of(text), -1) for text in texts])[codes]
        if count := (levels < 0).sum():
            source_of(values).notices.append(f"{count:,} values of {self.name} are rare or new, and count as unknown.")
        features[levels[levels >= 0], np.flatnonzero(levels >= 0)] = 1


@dataclass(frozen=True, kw_only=True)
class FeatureEncoding:
    columns: list[NumericColumn | CategoricalColumn | EmbeddedColumn]
    decimal: Decimal | None = None  # as the training file showed it, for a later file that does not

    @classmethod
    def fit(
        cls,
        frame: DataFrame,
        schema: Iterable[ColumnRole],
        *,
        decimal: Decimal | None = None,
        date_order: times.GivenOrder | None = None,
        encoder: EncoderName = None,
        text_prefix: str | None = None,
        tunable: bool = False,
    ) -> Self:
        """For the features of `schema`, in their order, with texts and pictures last. `tunable` bars TF-IDF."""
        dtypes = {column.name: column.dtype for column in schema if column.role == "feature"}
        units = {name: unit_of(frame[name]) for name, dtype in dtypes.items() if dtype == "number"}
        numbers, decimal = read_numbers(frame, units, decimal)
        order = times.shared_order([frame[name] for name, dtype in dtypes.items() if dtype == "time"], date_order)
        columns: list[Any] = []
        for name, dtype in dtypes.items():
            if dtype == "number":
                columns.append(NumericColumn.fit(name, numbers[name], unit=units[name]))
            elif dtype == "time":
                columns.append(TimeColumn.of(frame[name], order))
            elif dtype == "category":
                columns.append(CategoricalColumn.of(frame[name]))
        if marked := [column.name for column in columns if getattr(column, "marks_missing", False)]:
            source_of(frame).notices.append(f"Missing values are filled with the median, and marked: {names(marked)}.")
        embedded = EmbeddedColumn.fit_all(frame, dtypes, encoder, text_prefix, tunable=tunable)
        return cls(columns=columns + embedded, decimal=decimal)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __call__(self, frame: DataFrame, *, decimal: Decimal | None = None) -> np.ndarray:
        """(n, d). Columns are matched by name."""
        found, starts = require(frame, self.names, "which the model needs"), self._starts
        check_size(len(frame), starts[-1], source=str(source_of(frame).path))
        columns = list(zip(found, self.columns, strict=True))
        units = {name: column.unit for name, column in columns if type(column) is NumericColumn}
        numbers, _ = read_numbers(frame, units, decimal, usual=self.decimal)
        features = np.zeros((starts[-1], len(frame)), dtype=np.float32)
        for start, (name, column) in zip(starts, columns, strict=False):
            values: Any = numbers[name] if name in numbers else frame[name]
            values = column.seconds(values) if isinstance(column, TimeColumn) else values
            column.write(values, features[start : start + column.width])
        return np.ascontiguousarray(features.T)

    def missing_rows(self, features: Any) -> dict[int, np.ndarray]:
        """The rows that were filled in, for each feature that has any."""
        marked = (start for start, c in zip(self._starts, self.columns, strict=False) if getattr(c, "marks_missing", 0))
        return {start: np.flatnonzero(vectors_of(features)[:, start + 1]) for start in marked}

    @property
    def _starts(self) -> list[int]:
        return np.cumsum([0, *(column.width for column in self.columns)]).tolist()


def _median(numbers: np.ndarray) -> float:
    """Several times as fast as `np.median`, which partitions at three places."""
    parted = np.partition(numbers, middle := len(numbers) // 2)
    return float(parted[middle] if len(numbers) % 2 else (parted[:middle].max() + parted[middle]) / 2)


def level_of(cell: str) -> str:
    return matching_form(cell).removesuffix(".0").removesuffix(".")


def level_counts(values: Series) -> Counter[str]:
    counts, (codes, texts) = Counter[str](), factorized(values)
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
        counts[level_of(text)] += count
    return counts
