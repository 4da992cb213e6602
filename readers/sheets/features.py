"""Turns columns of text into a feature matrix, the same way at training and at prediction."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from candor.errors import CandorError, listed, names
from candor.readers.sheets.frames import NumberCells
from candor.readers.sheets.numbers import Decimal, common_unit, is_missing, parse_numbers
from candor.readers.sheets.sheet import Sheet, matching_form

MOST_VALUES = 200_000_000  # rows × features
_MOST_LEVELS = 100
LARGEST = 1e30


@dataclass(frozen=True, kw_only=True)
class NumericColumn:
    name: str
    fill: float  # for a missing value: the median
    marks_missing: bool  # with a second feature
    unit: str = ""  # the only one that a value may carry


@dataclass(frozen=True, kw_only=True)
class CategoricalColumn:
    name: str
    levels: list[str]  # one feature each; any other value is all zeros


@dataclass(frozen=True, kw_only=True)
class FeatureEncoding:
    columns: list[NumericColumn | CategoricalColumn]
    decimal: Decimal | None = None  # as the training file showed it, for a later file that does not

    @classmethod
    def fit(
        cls, sheet: Sheet, columns: Sequence[str], *, categorical: Collection[str] = (), decimal: Decimal | None = None
    ) -> Self:
        """Tell numbers from categories, and add to the sheet's remarks what was used and what was not."""
        units = {name: common_unit(sheet.columns[name]) for name in columns if name not in categorical}
        numbers, decimal = _numbers(sheet, units, decimal)
        used: list[NumericColumn | CategoricalColumn] = []
        left_out: dict[str, list[str]] = {}
        for name in columns:
            column = _column(name, sheet.columns[name], numbers.get(name), forced=name in categorical)
            if isinstance(column, str):
                left_out.setdefault(column, []).append(name)
            else:
                used.append(replace(column, unit=units[name]) if isinstance(column, NumericColumn) else column)
        kinds = {
            "Numeric features": [c.name for c in used if isinstance(c, NumericColumn)],
            "Gaps filled with the median, and marked": [c.name for c in used if getattr(c, "marks_missing", False)],
            "Categorical features": [c.name for c in used if isinstance(c, CategoricalColumn)],
            **{f"Left out, as {reason}": same for reason, same in left_out.items()},
        }
        sheet.remarks.extend(f"{kind}: {names(same)}." for kind, same in kinds.items() if same)
        return cls(columns=used, decimal=decimal)

    def __call__(self, sheet: Sheet, *, decimal: Decimal | None = None) -> np.ndarray:
        """(n, d). Columns are matched by name."""
        spelling = sheet.spellings([column.name for column in self.columns], "which the model needs")
        width = sum(len(c.levels) if isinstance(c, CategoricalColumn) else 1 + c.marks_missing for c in self.columns)
        check_size(len(sheet), width, source=str(sheet.path))
        units = {spelling[column.name]: column.unit for column in self.columns if isinstance(column, NumericColumn)}
        numbers, _ = _numbers(sheet, units, decimal, must=True, usual=self.decimal)
        parts = [np.empty((len(sheet), 0))]
        for column in self.columns:
            if isinstance(column, CategoricalColumn):
                number = {level: index for index, level in enumerate(column.levels)}
                levels = np.array([number.get(_level(cell), -1) for cell in sheet.columns[spelling[column.name]]])
                if unknown := (levels < 0).sum():
                    sheet.remarks.append(f"{unknown:,} values of {column.name} are rare or new, and count as unknown.")
                parts.append(levels[:, None] == np.arange(len(number)))
            else:
                values = numbers[spelling[column.name]]
                parts += [np.nan_to_num(values, nan=column.fill), np.isnan(values)][: 1 + column.marks_missing]
        return np.column_stack(parts).astype(np.float32)


def _level(cell: str) -> str:
    return matching_form(cell).removesuffix(".0").removesuffix(".")


def check_size(rows: int, features: int, *, source: str) -> None:
    if rows * features > MOST_VALUES:
        raise CandorError(
            f"{source} has {rows:,} rows of {features:,} features, over the limit of {MOST_VALUES:,} values. "
            "Use fewer rows, or leave columns out with dataset.ignore."
        )


def _column(
    name: str, cells: Sequence[str], values: np.ndarray | None, *, forced: bool
) -> NumericColumn | CategoricalColumn | str:
    """The column's encoding, or the reason to leave it out."""
    if name.startswith("Unnamed: "):
        return "they have no name"
    counts = Counter(map(_level, cells) if values is None else ())
    if len(counts if values is None else np.unique(values)) < 2:
        return "they are empty or constant"
    if values is not None:
        return NumericColumn(name=name, fill=float(np.nanmedian(values)), marks_missing=bool(np.isnan(values).any()))
    if not forced and len(counts) > max(10, len(cells) / 2):
        return "their text hardly repeats (dataset.categorical keeps them)"
    common = sorted(counts, key=lambda level: (-counts[level], level))[:_MOST_LEVELS]
    return CategoricalColumn(name=name, levels=sorted(common))


def _numbers(
    sheet: Sheet, units: dict[str, str], decimal: Decimal | None, *, must: bool = False, usual: Decimal | None = None
) -> tuple[dict[str, np.ndarray], Decimal | None]:
    """The values of those columns that hold numbers, and the convention that they show. With `must`, all have to."""
    readings: dict[str, dict[Decimal, np.ndarray]] = {}
    numbers = {
        name: cells.values
        for name in units
        if isinstance(cells := sheet.columns[name], NumberCells) and not (np.abs(cells.values) > LARGEST).any()
    }
    columns = {
        name: [cell if is_missing(cell) else cell.removesuffix(unit).rstrip() for cell in sheet.columns[name]]
        if unit
        else sheet.columns[name]
        for name, unit in units.items()
        if name not in numbers
    }
    for name, cells in columns.items():
        text = "".join(cells)
        conventions: list[Decimal] = [decimal] if decimal else ["point", "comma"] if "," in text else ["point"]
        tried = {convention: parse_numbers(cells, convention) for convention in conventions}
        unreadable = {convention: np.abs(values) > LARGEST for convention, values in tried.items()}
        readings[name] = {convention: tried[convention] for convention in tried if not unreadable[convention].any()}
        wrong = np.flatnonzero(min(unreadable.values(), key=np.sum))
        if len(wrong) and (must or len(wrong) <= sum(not is_missing(cell) for cell in cells) / 2):
            lines = listed([sheet.lines[row] for row in wrong], "line")
            raise CandorError(
                f"Column {name} of {sheet.path} holds numbers, but not so {lines} ({cells[wrong[0]]!r}). Correct or "
                "empty those cells, name the column in dataset.categorical or dataset.ignore, or set dataset.decimal "
                "to point or comma."
            )
    # A column such as 1,234 reads both ways, and 1.234 too among decimal commas. The clear columns decide.
    shown = {
        next(iter(ways))
        for name, ways in readings.items()
        if len(ways) == 1 and ("comma" in ways or np.isinf(parse_numbers(columns[name][:200], "comma")).any())
    }
    if not shown and sheet.separator == ";" and any(len(ways) == 2 for ways in readings.values()):
        shown = {usual or "comma"}
    elif not shown and (known := decimal or usual):
        shown = {known}
    for name, ways in readings.items():
        if len(ways) == 2 and len(shown) != 1:
            cell = next(cell for cell in sheet.columns[name] if "," in cell)
            raise CandorError(
                f"In column {name} of {sheet.path}, the comma in {cell!r} may mark decimals or thousands. "
                "Set dataset.decimal=comma or dataset.decimal=point."
            )
        if ways:
            values = parse_numbers(columns[name], "comma") if shown == {"comma"} else None
            numbers[name] = next(iter(ways.values())) if values is None or np.isinf(values).any() else values
    return numbers, next(iter(shown)) if len(shown) == 1 else None
