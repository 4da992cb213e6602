"""The times of an event log, and the horizon of its forecast."""

import re
from dataclasses import replace

import numpy as np
import pandas
from pandas import DataFrame, Series

from candor.errors import CandorError, refusal
from candor.graphs.clocks import DAY, SECONDS_IN, Clock
from candor.readers.links import column_names
from candor.readers.links.edge_headers import Label, called, title
from candor.tabular.columns import cell_at, factorized, sample, text_column
from candor.tabular.number_columns import cell_values
from candor.tabular.numbers import NUMBER
from candor.tabular.source import Source, option, source_of
from candor.tabular.times import date_order, holds_times, names_a_zone, parse_times

_SHORT = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month"}
_SHORT |= {"y": "year"}
_PARTS_OF_A_SECOND = {"ms": 1e-3, "millis": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "ns": 1e-9}
_WITHOUT_MARKS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by digits
_USUAL_HORIZONS = (1, 10, 60, 600, 3600, 6 * 3600, *(DAY * days for days in (1, 7, 30, 90, 365, 730, 1825, 3650)))
_EVENTS_A_HORIZON = 200


def likely_time_column(frame: DataFrame, labels: list[Label]) -> Label | None:
    for label in labels:
        cells, word = sample(frame[label]), column_names.noun(title(label))
        if holds_times(cells):
            return label
        if all(map(NUMBER.fullmatch, cells)) and len({*cells, *sample(frame[label].iloc[-1:])}) > 1:
            is_named = word in column_names.TIMES - {"duration"} or word in ("ms", "created", "epoch", "unixtime")
            if is_named or (not word and _unix_unit(cell_values(frame[label]))):
                return label
    return None


def read_times(values: Series, *, like: Clock | None = None) -> tuple[np.ndarray, Clock]:
    """Each row's time. Rows that are added to a log are read `like` its own."""
    source, where = source_of(values), f"{called(values.name)} of {source_of(values).path}"
    if not len(values):
        return np.empty(0), like or Clock()
    times, clock = _times(values, title(values.name), where, like)
    if len(bad := np.flatnonzero(~np.isfinite(times))):
        if names_a_zone(cell := cell_at(values, bad[0])):
            raise CandorError(
                f"In {where}, {source.at(values.index[bad[:1]])} ({cell!r}) abbreviates its time zone, and different "
                "zones share abbreviations. Write each zone as an offset such as +02:00 or UTC+2."
            )
        raise CandorError(
            f"In {where}, there is no time in {source.at(values.index[bad])} ({cell!r}). Write a date such as "
            "2024-03-01 or a number in each row, all in one way, or remove those rows."
        )
    if like is None:
        like = clock = replace(clock, reads_zones=True)
        if clock.kind == "dates" and (np.diff(np.unique(times)) * (clock.unit or 1) > 27 * DAY).all():
            like = replace(clock, kind="months", unit=SECONDS_IN["month"])
    elif not like.reads_zones and (times != _times(values, "", where, replace(like, reads_zones=True))[0]).any():
        source.warn(
            "This model was saved by a version that reversed the sign of zones such as UTC+2, so the times in {file} "
            "were read in the same way to match its log. Train it again to correct both."
        )
    return _on(like, times, clock, where), like


def read_moment(text: str, like: Clock) -> float:
    """The value of dataset.until. A day counts to its end."""
    times, clock = _times(text_column([text]), "", option("until"), like)
    if not np.isfinite(times).all():
        template = "`dataset.until={text}` is no time. Write it as 2024-03-01, or as the log's own times are."
        raise refusal(template, text=text)
    is_a_day = not NUMBER.fullmatch(text) and times[0] % DAY == 0 and ":" not in text
    return float(_on(like, times + is_a_day * (DAY - 1e-3), clock, option("until"))[0])


def read_horizon(text: str | None, times: np.ndarray, clock: Clock, source: Source) -> float:
    """In the log's own unit."""
    steps = np.diff(np.unique(times))
    if not len(steps):
        raise source.error("All events have the same time, so there is no history. Check `dataset.time`.")
    if text is None:
        horizon = _usual_horizon(times, clock, step=steps.min())
        source.note("Chose a horizon of {length}; `dataset.horizon` sets another.", length=clock.duration(horizon))
        return horizon
    if (horizon := _given_horizon(text, clock, span=steps.sum())) < 0.999 * steps.min():
        raise source.error(
            "The horizon of {length} is shorter than any step between the log's times. Set `dataset.horizon` to at "
            "least {step}.",
            length=clock.duration(horizon),
            step=clock.duration(steps.min()),
        )
    return horizon


def _given_horizon(text: str, clock: Clock, *, span: float) -> float:
    parts = re.fullmatch(r"(\d*\.?\d+(?:e\+?\d+)?)\s*([a-z]*)", text.strip().lower())
    unit = _unit_called(parts[2]) if parts else None
    if not parts or not (count := float(parts[1])) or (parts[2] and not unit):
        template = (
            "`dataset.horizon={text}` is no length of time. Write one such as 12h, 7d, 2weeks, 3months or 1y, or a "
            "positive number in the log's own unit."
        )
        raise refusal(template, text=text)
    if not unit:  # nobody means seven seconds of a log of months
        return count * (DAY / (clock.unit or 1)) if clock.kind == "dates" and count < min(1000, span / 1000) else count
    if clock.unit is None:
        template = (
            "The log's times are plain numbers of no known unit. Give `dataset.horizon` as one too, not as {text}: "
            "if they are seconds, set `dataset.horizon={seconds:.12g}`."
        )
        raise refusal(template, text=text, seconds=count * unit)
    horizon = count * (unit / clock.unit)
    return round(horizon) if clock.unit >= SECONDS_IN["month"] and horizon > 0.9 else horizon


def _times(values: Series, name: str, where: str, like: Clock | None) -> tuple[np.ndarray, Clock]:
    if holds_times(sample(values)):
        return _written_times(values, where, like)
    numbers = cell_values(values)
    if not np.isfinite(numbers).all() or (like is not None and like.kind == "numbers"):
        return numbers, like or Clock()
    if (seconds := _dates_without_marks(numbers)) is not None:
        return seconds, Clock(kind="dates", unit=1.0)
    if unit := _unix_unit(numbers):
        return numbers, Clock(kind="dates", unit=unit)
    are_years = (numbers % 1 == 0).all() and 1800 <= numbers.min() <= numbers.max() <= 2100
    unit = _unit_called(word) if len(word := column_names.noun(name)) > 1 else None
    return numbers, Clock(unit=unit or (SECONDS_IN["year"] if are_years else None))


def _written_times(values: Series, where: str, like: Clock | None) -> tuple[np.ndarray, Clock]:
    codes, texts = factorized(values)
    if (order := date_order(texts)) == "either":
        if like is None or like.day_first is None:
            template = "In {where}, {cell} could have the day or the month first. Write it as 2024-03-01."
            raise refusal(template, where=where, cell=texts[0])
        order = "day_first" if like.day_first else "month_first"
    seconds = parse_times(texts, order, reads_zones=like is None or like.reads_zones)[codes]
    kind = "numbers" if (np.nan_to_num(seconds, posinf=0) <= DAY).all() else "dates"  # times of one day
    return seconds, Clock(kind=kind, unit=1.0, day_first=order and order == "day_first")  # type: ignore[arg-type]


def _on(wanted: Clock, times: np.ndarray, clock: Clock, where: str) -> np.ndarray:
    if (wanted.kind == "numbers") != (clock.kind == "numbers"):
        template = "The log's times are {kind}, unlike {where}. Write them in the same way."
        raise refusal(template, kind="plain numbers" if wanted.kind == "numbers" else "dates", where=where)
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
