"""The times of a log's rows, and the horizon of its forecast."""

import re
from dataclasses import replace

import numpy as np
import pandas

from candor.errors import CandorError, Notice, listed, warning
from candor.graphs.clocks import DAY, SECONDS_IN, Clock
from candor.readers.links import column_names
from candor.readers.links.edge_tables import NUMBER, EdgeTable
from candor.tabular.columns import Column
from candor.tabular.number_columns import cell_values
from candor.tabular.times import date_order, holds_times, names_a_zone, parse_times

_SHORT = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month"}
_SHORT |= {"y": "year"}
_PARTS_OF_A_SECOND = {"ms": 1e-3, "millis": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "ns": 1e-9}
_WITHOUT_MARKS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by digits
_USUAL_HORIZONS = (1, 10, 60, 600, 3600, 6 * 3600, *(DAY * days for days in (1, 7, 30, 90, 365, 730, 1825, 3650)))
_EVENTS_A_HORIZON = 200


def likely_time_column(table: EdgeTable, others: list[int]) -> int | None:
    for number in others:
        column, word = table.columns[number], column_names.noun(table.name(number))
        if holds_times(column.sample):
            return number
        if all(map(NUMBER.fullmatch, column.sample)) and len(set(column.sample) | {column[len(column) - 1]}) > 1:
            is_named = word in column_names.TIMES - {"duration"} or word in ("ms", "created", "epoch", "unixtime")
            if is_named or (not word and _unix_unit(cell_values(column))):
                return number
    return None


def not_a_forecast(table: EdgeTable, number: int) -> Notice:
    return warning(
        f"In {table.path.name}, {table.called(number)} seems to hold times, and they were set aside: the list is of "
        "links that are missing from the data, and not a forecast. For a forecast set "
        f"dataset.time={table.name(number) or number + 1}; if none is wanted, dataset.time=false."
    )


def read_times(table: EdgeTable, number: int, *, like: Clock | None = None) -> tuple[np.ndarray, Clock]:
    """Each row's time. Rows that are added to a log are read `like` its own."""
    column, where = table.columns[number], f"{table.called(number)} of {table.path}"
    if not len(column):
        return np.empty(0), like or Clock()
    times, clock = _times(column, table.name(number), where, like)
    if len(bad := np.flatnonzero(~np.isfinite(times))) and names_a_zone(column[bad[0]]):
        raise CandorError(
            f"In {where}, {listed(table.lines[bad[:1]], 'line')} ({column[bad[0]]!r}) abbreviates its time zone, and "
            "different zones share abbreviations. Write each zone as an offset such as +02:00 or UTC+2."
        )
    if len(bad):
        raise CandorError(
            f"In {where}, there is no time in {listed(table.lines[bad], 'line')} ({column[bad[0]]!r}). Write a date "
            "such as 2024-03-01 or a number in each row, all in one way, or remove those rows."
        )
    if like is None:
        clock = replace(clock, reads_zones=True)
    elif not like.reads_zones and (times != _times(column, "", where, replace(like, reads_zones=True))[0]).any():
        table.remarks.append(
            warning(
                "This model was saved by a version that reversed the sign of zones such as UTC+2, so the times in "
                f"{table.path.name} were read in the same way to match its log. Train it again to correct both."
            )
        )
    if like is None and clock.kind == "dates":
        distinct = np.unique(times) * (clock.unit or 1)
        like = replace(clock, kind="months", unit=SECONDS_IN["month"]) if (np.diff(distinct) > 27 * DAY).all() else None
    return (times, clock) if like is None else (_on(like, times, clock, where), like)


def read_moment(text: str, like: Clock) -> float:
    """The value of dataset.until. A day counts to its end."""
    times, clock = _times(Column.of([text]), "", "dataset.until", like)
    if not np.isfinite(times).all():
        raise CandorError(f"dataset.until={text} is no time. Write it as 2024-03-01, or as the log's own times are.")
    is_a_day = not NUMBER.fullmatch(text) and times[0] % DAY == 0 and ":" not in text
    return float(_on(like, times + is_a_day * (DAY - 1e-3), clock, "dataset.until")[0])


def read_horizon(text: str | None, times: np.ndarray, clock: Clock, remarks: list[str]) -> float:
    """In the log's own unit."""
    steps = np.diff(np.unique(times))
    if not len(steps):
        raise CandorError("All events have the same time, so there is no history. Check dataset.time.")
    if text is None:
        horizon = _usual_horizon(times, clock, step=steps.min())
        remarks.append(f"Chose a horizon of {clock.duration(horizon)}; dataset.horizon sets another.")
        return horizon
    parts = re.fullmatch(r"(\d*\.?\d+(?:e\+?\d+)?)\s*([a-z]*)", text.strip().lower())
    unit = _unit_called(parts[2]) if parts else None
    if not parts or not float(parts[1]) or (parts[2] and not unit):
        raise CandorError(
            f"dataset.horizon={text} is no length of time. Write one such as 12h, 7d, 2weeks, 3months or 1y, or a "
            "positive number in the log's own unit."
        )
    if unit and clock.unit is None:
        raise CandorError(
            f"The log's times are plain numbers of no known unit. Give dataset.horizon as one too, not as {text}: "
            f"if they are seconds, set dataset.horizon={float(parts[1]) * unit:.12g}."
        )
    horizon = float(parts[1]) * (unit / (clock.unit or 1) if unit else 1)
    if not unit and clock.kind == "dates" and horizon < 1000 and steps.sum() > 1000 * horizon:
        horizon *= DAY / (clock.unit or 1)  # nobody means seven seconds of a log of months
    if (clock.unit or 0) >= SECONDS_IN["month"] and unit and horizon > 0.9:
        horizon = round(horizon)
    if horizon < 0.999 * steps.min():
        raise CandorError(
            f"The horizon of {clock.duration(horizon)} is shorter than any step between the log's times. Set "
            f"dataset.horizon to at least {clock.duration(steps.min())}."
        )
    return horizon


def _times(column: Column, name: str, where: str, like: Clock | None) -> tuple[np.ndarray, Clock]:
    if holds_times(column.sample):
        order = date_order(column.texts)
        if like is not None and like.day_first is not None and order == "either":
            order = "day_first" if like.day_first else "month_first"
        if order == "either":
            raise CandorError(f"In {where}, {column[0]} could have the day or the month first. Write it as 2024-03-01.")
        seconds = parse_times(column.texts, order, reads_zones=like is None or like.reads_zones)[column.codes]
        kind = "numbers" if (np.nan_to_num(seconds, posinf=0) <= DAY).all() else "dates"  # times of one day
        return seconds, Clock(kind=kind, unit=1.0, day_first=order and order == "day_first")  # type: ignore[arg-type]
    values = cell_values(column).astype(np.float64)
    if not np.isfinite(values).all() or (like is not None and like.kind == "numbers"):
        return values, like or Clock()
    if (seconds := _dates_without_marks(values)) is not None:
        return seconds, Clock(kind="dates", unit=1.0)
    if unit := _unix_unit(values):
        return values, Clock(kind="dates", unit=unit)
    are_years = (values % 1 == 0).all() and 1800 <= values.min() <= values.max() <= 2100
    word = column_names.noun(name)
    unit = _unit_called(word) if len(word) > 1 else None
    return values, Clock(unit=unit or (SECONDS_IN["year"] if are_years else None))


def _on(wanted: Clock, times: np.ndarray, clock: Clock, where: str) -> np.ndarray:
    if (wanted.kind == "numbers") != (clock.kind == "numbers"):
        kind = "plain numbers" if wanted.kind == "numbers" else "dates"
        raise CandorError(f"The log's times are {kind}, unlike {where}. Write them in the same way.")
    if wanted.kind == "months":
        return (times * (clock.unit or 1)).astype(np.int64).astype("M8[s]").astype("M8[M]").astype(np.float64)
    return times if wanted.unit == clock.unit else times * (clock.unit or 1) / (wanted.unit or 1)


def _unit_called(word: str) -> float | None:
    singular = word.removesuffix("s") or word
    return _PARTS_OF_A_SECOND.get(word) or SECONDS_IN.get(_SHORT.get(singular, singular))


def _unix_unit(values: np.ndarray) -> float | None:
    """The one in which nearly all of them lie between 1980 and 2065."""
    low, high = np.quantile(values, [0.02, 1])
    return next((unit for unit in (1, 1e-3, 1e-6, 1e-9) if 3e8 < low * unit <= high * unit < 3e9), None)


def _dates_without_marks(values: np.ndarray) -> np.ndarray | None:
    """Such as 20240301, as seconds."""
    digits = len(str(int(values[0])))
    years = values / 10.0 ** (digits - 4)
    if digits not in _WITHOUT_MARKS or not 1900 <= years.min() <= years.max() < 2100:
        return None
    dates = pandas.to_datetime(values.astype(np.int64).astype(str), format=_WITHOUT_MARKS[digits], errors="coerce")
    return None if dates.hasnans else dates.as_unit("s").asi8.astype(np.float64)


def _usual_horizon(times: np.ndarray, clock: Clock, *, step: float) -> float:
    """A round length near a thirtieth of the log, or up to an eighth of one with few events."""
    wanted = max(
        step, (times.max() - np.quantile(times, 0.01)) * np.clip(_EVENTS_A_HORIZON / len(times), 1 / 30, 1 / 8)
    )
    if clock.kind == "months":
        usual = np.array([1, 3, 6, 12, 24, 60, 120])
    elif clock.unit is not None and clock.unit < DAY:
        usual = np.array(_USUAL_HORIZONS) / clock.unit
    else:
        usual = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(wanted))
    usual = usual[usual >= 0.999 * step]
    return float(usual[np.argmin(abs(np.log(usual / wanted)))] if len(usual) else step)
