"""Turns columns of text into a feature matrix, the same way at training and at prediction."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from candor.errors import CandorError, listed, names, warning
from candor.readers.sheets.sheet import Sheet, matching_form
from candor.tabular import times
from candor.tabular.columns import Column
from candor.tabular.encoders.columns import EmbeddedColumn
from candor.tabular.limits import check_size
from candor.tabular.number_columns import read_numbers, unit_of
from candor.tabular.numbers import Decimal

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


@dataclass(frozen=True, kw_only=True)
class TimeColumn(NumericColumn):
    """Dates or times of day. Its fill and origin are in seconds, and the feature in days."""

    order: times.DateOrder | None = None
    reads_zones: bool = False  # a saved model without this field was fitted with the sign of UTC+2 reversed


@dataclass(frozen=True, kw_only=True)
class CategoricalColumn:
    name: str
    levels: list[str]  # one feature each; any other value is all zeros


@dataclass(frozen=True, kw_only=True)
class FeatureEncoding:
    columns: list[NumericColumn | CategoricalColumn | EmbeddedColumn]
    decimal: Decimal | None = None  # as the training file showed it, for a later file that does not

    @classmethod
    def fit(
        cls, sheet: Sheet, columns: Sequence[str], *, categorical: Collection[str] = (), decimal: Decimal | None = None
    ) -> Self:
        """Tell numbers from dates and categories, and add to the sheet's remarks what was used and what was not."""
        forced = {*categorical, *sheet.categories}
        dated = {name: _time_column(name, sheet) for name in columns if name not in forced}
        units = {name: unit_of(sheet.columns[name]) for name, its in dated.items() if its is None}
        numbers, decimal = read_numbers(sheet, units, decimal)
        used: list[NumericColumn | CategoricalColumn | EmbeddedColumn] = []
        left_out: dict[str, list[str]] = {}
        for name in columns:
            if name.startswith("Unnamed: "):
                column: Any = "they have no name"
            elif name in numbers:
                column = _numeric(NumericColumn, name, numbers[name], unit=units[name])
            else:
                column = dated.get(name) or _categorical(name, sheet.columns[name], forced=name in forced)
            (left_out.setdefault(column, []).append(name) if isinstance(column, str) else used.append(column))
        kinds = {
            "Numeric features": [c.name for c in used if type(c) is NumericColumn],
            "Dates and times, as numbers": [c.name for c in used if isinstance(c, TimeColumn)],
            "Gaps filled with the median, and marked": [c.name for c in used if getattr(c, "marks_missing", False)],
            "Categorical features": [c.name for c in used if isinstance(c, CategoricalColumn)],
            **{f"Left out, as {reason}": same for reason, same in left_out.items()},
        }
        sheet.remarks.extend(f"{kind}: {names(same)}." for kind, same in kinds.items() if same)
        return cls(columns=used, decimal=decimal)

    def __call__(self, sheet: Sheet, *, decimal: Decimal | None = None) -> np.ndarray:
        """(n, d). Columns are matched by name."""
        spelling = sheet.spellings([c.name for c in self.columns], "which the model needs", by_number=False)
        check_size(len(sheet), self._starts[-1], source=str(sheet.path))
        units = {spelling[column.name]: column.unit for column in self.columns if type(column) is NumericColumn}
        numbers, _ = read_numbers(sheet, units, decimal, must=True, usual=self.decimal)
        features = np.zeros((self._starts[-1], len(sheet)), dtype=np.float32)
        for start, column in zip(self._starts, self.columns, strict=False):
            name = spelling[column.name]
            if isinstance(column, EmbeddedColumn):
                features[start : start + column.encoder.width] = column.features(sheet, name).T
                continue
            if isinstance(column, CategoricalColumn):
                number, cells = {level: n for n, level in enumerate(column.levels)}, sheet.columns[name]
                levels = np.array([number.get(_level(text), -1) for text in cells.texts])[cells.codes]
                if unknown := (levels < 0).sum():
                    sheet.remarks.append(f"{unknown:,} values of {column.name} are rare or new, and count as unknown.")
                features[start + levels[levels >= 0], np.flatnonzero(levels >= 0)] = 1
                continue
            values = _seconds(column, name, sheet) if isinstance(column, TimeColumn) else numbers[name]
            if (gaps := np.isnan(values)).any():
                values = np.where(gaps, column.fill, values)
            is_moved = column.origin or column.scale != 1
            features[start] = (values - column.origin) / column.scale if is_moved else values
            if column.marks_missing:
                features[start + 1] = gaps
        return np.ascontiguousarray(features.T)

    def gaps(self, features: np.ndarray) -> dict[int, np.ndarray]:
        """The rows that were filled in, for each feature that has any."""
        marked = (start for start, c in zip(self._starts, self.columns, strict=False) if getattr(c, "marks_missing", 0))
        return {start: np.flatnonzero(features[:, start + 1]) for start in marked}

    @property
    def _starts(self) -> list[int]:
        return np.cumsum([0, *map(_width, self.columns)]).tolist()


def _width(column: NumericColumn | CategoricalColumn | EmbeddedColumn) -> int:
    if isinstance(column, EmbeddedColumn):
        return column.encoder.width
    return len(column.levels) if isinstance(column, CategoricalColumn) else 1 + column.marks_missing


def _level(cell: str) -> str:
    return matching_form(cell).removesuffix(".0").removesuffix(".")


def _numeric(kind: type[NumericColumn], name: str, values: np.ndarray, **fields: Any) -> NumericColumn | str:
    """The column's encoding, or the reason to leave it out."""
    gaps = np.isnan(values)
    filled = values[~gaps] if gaps.any() else values
    if not len(filled) or ((low := filled.min()) == (high := filled.max()) and not gaps.any()):
        return "they are empty or constant"
    column = kind(name=name, fill=float(np.median(filled)), marks_missing=bool(gaps.any()), **fields)
    if kind is TimeColumn:
        return replace(column, origin=float(low), scale=_SECONDS_A_DAY)
    size, spread = max(abs(low), abs(high)), high - low
    is_coarse = size > 1000 * spread or size > max(4 * spread, 2**24)  # Unix times, say, or coordinates in a town
    if is_coarse and len(np.unique(filled.astype(np.float32))) < len(np.unique(filled)):
        return replace(column, origin=float(low))
    return replace(column, scale=float(10 ** np.floor(np.log10(size)))) if size > _TOO_LARGE_TO_SQUARE else column


def _categorical(name: str, cells: Column, *, forced: bool) -> CategoricalColumn | str:
    too_many = np.inf if forced else max(10, len(cells) / 2)
    hardly_repeats = "their text hardly repeats (dataset.categorical keeps them)"
    if len(cells.texts) > 1.5 * too_many and len(set(map(_level, cells.sample))) == len(cells.sample):
        return hardly_repeats
    counts: Counter[str] = Counter()
    for text, count in zip(cells.texts, np.bincount(cells.codes).tolist(), strict=True):
        counts[_level(text)] += count
    if len(counts) < 2:
        return "they are empty or constant"
    if len(counts) > too_many:
        return hardly_repeats
    common = sorted(counts, key=lambda level: (-counts[level], level))[:_MOST_LEVELS]
    return CategoricalColumn(name=name, levels=sorted(common))


def _time_column(name: str, sheet: Sheet) -> NumericColumn | str | None:
    """None unless the column holds times that can be read for sure."""
    cells = sheet.columns[name]
    if not times.holds_times(cells.sample if any(cells.sample) else cells.texts):
        return None
    if (order := times.date_order(cells.texts)) == "either":
        sheet.remarks.append(
            warning(
                f"The dates in column {name} may give the day or the month first, so they count as text. Write them "
                "as 2024-01-31 to use them as dates, or name the column in dataset.categorical."
            )
        )
        return None
    values = times.parse_times(cells.texts, order)[cells.codes]
    if np.isinf(values).mean() > 0.1:
        return None
    return _numeric(TimeColumn, name, np.where(np.isinf(values), np.nan, values), order=order, reads_zones=True)


def _seconds(column: TimeColumn, name: str, sheet: Sheet) -> np.ndarray:
    """The file's own dates say in which order they are, and else those that the model was fitted on."""
    cells, shown = sheet.columns[name], times.date_order(sheet.columns[name].texts)
    order = column.order if shown == "either" else shown
    values = times.parse_times(cells.texts, order, reads_zones=column.reads_zones)[cells.codes]
    if len(wrong := np.flatnonzero(np.isinf(values))):
        problem = f"Column {name} of {sheet.path} holds dates or times, but not so {listed(sheet.lines[wrong], 'line')}"
        if len(wrong) > 0.1 * len(values):
            raise CandorError(f"{problem} ({cells[wrong[0]]!r}). Write dates as 2024-01-31, or empty those cells.")
        sheet.remarks.append(warning(f"{problem} ({cells[wrong[0]]!r}). Such cells count as gaps."))
    return np.where(np.isinf(values), np.nan, values)
