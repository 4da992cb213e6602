"""Reads columns as numbers, with the decimal mark that they share."""

import numpy as np
from pandas import DataFrame, Series

from candor.tabular.columns import cell_at, distinct, factorized, is_numeric, map_cells, sample
from candor.tabular.limits import LARGEST
from candor.tabular.numbers import NO, YES, Decimal, common_unit, is_missing, parse_numbers
from candor.tabular.source import source_of

_LINKS = ("link", "linked", "edge", "connected", "interaction")
_NO_LINKS = (f"{no}{word}" for word in _LINKS for no in ("no ", "no_", "non-", "non_", "non", "not ", "not_", "un"))
_AS_DIGITS = dict.fromkeys([*YES, *_LINKS, "positive", "pos"], "1")
_AS_DIGITS |= dict.fromkeys([*NO - {""}, *_NO_LINKS, "negative", "neg"], "0")

Readings = dict[Decimal, np.ndarray]  # a column's values under each decimal mark


def unit_of(values: Series) -> str:
    return "" if is_numeric(values) else common_unit(distinct(values))


def numbers_in(values: Series, decimal: Decimal = "point") -> np.ndarray:
    """NaN where a cell is missing, and infinity where it is no number."""
    if is_numeric(values) and (decimal == "point" or values.name not in source_of(values).as_typed):
        return values.to_numpy(dtype=np.float64)
    codes, texts = factorized(values)
    return parse_numbers(texts, decimal)[codes]


def cell_values(values: Series) -> np.ndarray:
    """The same for weights and labels, where yes is 1, no is 0, and only the sign matters."""
    if is_numeric(values):
        return numbers_in(values)
    codes, texts = factorized(values)
    return parse_numbers([_AS_DIGITS.get(text.casefold(), text.replace(",", ".")) for text in texts], "point")[codes]


def count_non_numbers(values: Series, unit: str, decimal: Decimal | None) -> int:
    """Under the decimal mark that suits the column best."""
    return len(_non_numbers(_tried(_without(unit, values), decimal)))


def read_numbers(
    frame: DataFrame, units: dict[str, str], decimal: Decimal | None, *, usual: Decimal | None = None
) -> tuple[dict[str, np.ndarray], Decimal | None]:
    """The values of the columns in `units`, and the decimal mark that they show. `usual` settles a doubt."""
    source, columns = source_of(frame), {name: _without(unit, frame[name]) for name, unit in units.items()}
    readings = {name: _readings(values, decimal) for name, values in columns.items()}
    # A column such as 1,234 reads both ways, and 1.234 too among decimal commas. The clear columns decide.
    shown = {_mark_shown(columns[name], ways) for name, ways in readings.items()} - {None}
    ambiguous = [name for name, ways in readings.items() if len(ways) == 2]
    if not shown:
        shown = {usual or "comma"} if ambiguous and source.separator == ";" else {decimal or usual}
    mark = shown.pop() if len(shown) == 1 else None
    if ambiguous and mark is None:
        raise source.error(
            "In column {name} of {path}, the comma in {cell!r} may mark decimals or thousands. {remedy}",
            name=ambiguous[0],
            cell=next(cell for cell in columns[ambiguous[0]] if "," in cell),
            remedy=source.remedy("Write it with a decimal point", "decimal=comma", "decimal=point"),
        )
    return {name: _under(mark, columns[name], ways) for name, ways in readings.items()}, mark


def _without(unit: str, values: Series) -> Series:
    if not unit or is_numeric(values):
        return values
    return map_cells(values, lambda cell: cell if is_missing(cell) else cell.removesuffix(unit).rstrip())


def _tried(values: Series, decimal: Decimal | None) -> Readings:
    has_comma = not is_numeric(values) and "," in "".join(distinct(values))
    marks: list[Decimal] = [decimal] if decimal else ["point", "comma"] if has_comma else ["point"]
    return {mark: numbers_in(values, mark) for mark in marks}


def _non_numbers(tried: Readings) -> np.ndarray:
    return min((np.flatnonzero(np.abs(numbers) > LARGEST) for numbers in tried.values()), key=len)


def _readings(values: Series, decimal: Decimal | None) -> Readings:
    """Those in which every cell is a number. There must be one."""
    source, tried = source_of(values), _tried(values, decimal)
    if len(wrong := _non_numbers(tried)):
        raise source.error(
            "Column {name} of {path} holds numbers, but not so {at} ({cell!r}). {remedy}",
            name=values.name,
            at=source.at(values.index[wrong]),
            cell=cell_at(values, wrong[0]),
            remedy=source.remedy("Correct or empty those cells", "categorical", "ignore", "decimal"),
        )
    return {mark: numbers for mark, numbers in tried.items() if len(tried) == 1 or not (abs(numbers) > LARGEST).any()}


def _mark_shown(values: Series, ways: Readings) -> Decimal | None:
    cells = source_of(values).first_cells.get(values.name, ()) if is_numeric(values) else sample(values)
    if len(ways) != 1 or not cells:
        return None
    if "comma" in ways:
        return "comma"
    return "point" if any(np.isinf(parse_numbers([cell], "comma")) for cell in set(cells[:200])) else None


def _under(mark: Decimal | None, values: Series, ways: Readings) -> np.ndarray:
    if mark == "comma":
        numbers = ways["comma"] if "comma" in ways else numbers_in(values, "comma")
        if not np.isinf(numbers).any():
            return numbers
    return next(iter(ways.values()))
