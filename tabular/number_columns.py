"""Finds a sheet's columns of numbers, and the decimal mark that they share."""

import numpy as np

from candor.errors import CandorError, listed
from candor.readers.sheets.sheet import Sheet
from candor.tabular.columns import Column, NumberColumn
from candor.tabular.limits import LARGEST
from candor.tabular.numbers import NO, YES, Decimal, common_unit, is_missing, parse_numbers

_LINKS = ("link", "linked", "edge", "connected", "interaction")
_NO_LINKS = (f"{no}{word}" for word in _LINKS for no in ("no ", "no_", "non-", "non_", "non", "not ", "not_", "un"))
_VERDICTS = dict.fromkeys([*YES, *_LINKS, "positive", "pos"], "1")
_VERDICTS |= dict.fromkeys([*NO - {""}, *_NO_LINKS, "negative", "neg"], "0")


def unit_of(column: Column) -> str:
    return "" if isinstance(column, NumberColumn) else common_unit(column.texts)


def numbers_in(column: Column, decimal: Decimal = "point") -> np.ndarray:
    """NaN where a cell is missing, and infinity where it is no number."""
    if isinstance(column, NumberColumn) and (decimal == "point" or column.exact or column.is_plain):
        return column.numbers.astype(np.float64, copy=False)
    return parse_numbers(column.texts, decimal)[column.codes]


def cell_values(column: Column) -> np.ndarray:
    """The same for weights and labels, where yes is 1, no is 0, and only the sign matters."""
    if not isinstance(column, NumberColumn):
        column = column.map(lambda cell: _VERDICTS.get(cell.casefold(), cell.replace(",", ".")))
    return numbers_in(column)


def read_numbers(
    sheet: Sheet, units: dict[str, str], decimal: Decimal | None, *, must: bool = False, usual: Decimal | None = None
) -> tuple[dict[str, np.ndarray], Decimal | None]:
    """The values of those columns that hold numbers, and the convention that they show. With `must`, all have to."""
    columns = {name: _without(unit, sheet.columns[name]) for name, unit in units.items()}
    readings = {name: _readings(name, column, sheet, decimal, must=must) for name, column in columns.items()}
    # A column such as 1,234 reads both ways, and 1.234 too among decimal commas. The clear columns decide.
    shown = {
        next(iter(ways))
        for name, ways in readings.items()
        if len(ways) == 1
        and not getattr(columns[name], "exact", False)
        and ("comma" in ways or any(np.isinf(parse_numbers([c], "comma")) for c in set(columns[name].sample[:200])))
    }
    if not shown and sheet.separator == ";" and any(len(ways) == 2 for ways in readings.values()):
        shown = {usual or "comma"}
    elif not shown and (known := decimal or usual):
        shown = {known}
    numbers = {}
    for name, ways in readings.items():
        if len(ways) == 2 and len(shown) != 1:
            cell = next(cell for cell in columns[name].texts if "," in cell)
            raise CandorError(
                f"In column {name} of {sheet.path}, the comma in {cell!r} may mark decimals or thousands. "
                + sheet.settable.remedy("Write it with a decimal point", "decimal=comma", "decimal=point")
            )
        if ways:
            values = ways.get("comma") if shown == {"comma"} else None
            values = numbers_in(columns[name], "comma") if shown == {"comma"} and values is None else values
            numbers[name] = next(iter(ways.values())) if values is None or np.isinf(values).any() else values
    return numbers, next(iter(shown)) if len(shown) == 1 else None


def _without(unit: str, column: Column) -> Column:
    if not unit or isinstance(column, NumberColumn):
        return column
    return column.map(lambda cell: cell if is_missing(cell) else cell.removesuffix(unit).rstrip())


def _readings(
    name: str, column: Column, sheet: Sheet, decimal: Decimal | None, *, must: bool
) -> dict[Decimal, np.ndarray]:
    """The conventions under which every cell is a number. A column of mostly numbers must have one."""
    is_parsed = isinstance(column, NumberColumn)
    if not must and not is_parsed and _is_surely_text(column):
        return {}
    has_comma = not is_parsed and "," in "".join(column.texts)
    conventions: list[Decimal] = [decimal] if decimal else ["point", "comma"] if has_comma else ["point"]
    tried = {convention: numbers_in(column, convention) for convention in conventions}
    unreadable = {convention: np.abs(values) > LARGEST for convention, values in tried.items()}
    wrong = np.flatnonzero(min(unreadable.values(), key=np.sum))
    if len(wrong) and (must or len(wrong) <= (~column.where(is_missing)).sum() / 2):
        settings = ("categorical", "ignore", "decimal")
        raise CandorError(
            f"Column {name} of {sheet.path} holds numbers, but not so {listed(sheet.lines[wrong], 'line')} "
            f"({column[wrong[0]]!r}). {sheet.settable.remedy('Correct or empty those cells', *settings)}"
        )
    return {convention: values for convention, values in tried.items() if not unreadable[convention].any()}


def _is_surely_text(column: Column) -> bool:
    """Spares parsing a million names, where cells from all over the column are no numbers."""
    cells = column[:: max(1, len(column) // 200)]
    return len(column) > 2000 and all(np.isinf(parse_numbers(cells, its)).all() for its in ("point", "comma"))
