"""The rows of an edge table as the events of a log."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from candor.errors import CandorError
from candor.readers.links.edge_tables import EdgeTable
from candor.readers.links.ends import Ends, find_ends
from candor.readers.links.event_times import likely_time_column, not_a_forecast, read_horizon, read_moment, read_times
from candor.readers.links.listing import EdgeOptions, Timing
from candor.readers.links.row_meanings import column_called
from candor.readers.links.verdicts import verdicts_of


def time_column(table: EdgeTable, options: EdgeOptions) -> int | None:
    return column_called(table, options.time, option="time") if options.time else None


def ends_beside(time: int | None, table: EdgeTable, options: EdgeOptions) -> Ends:
    """The column of times is no end, wherever it stands."""
    if time is None or options.source or options.target:
        return find_ends(table, options)
    others = [number for number in range(len(table.columns)) if number != time]
    if len(others) < 2:
        raise CandorError(f"{table.path} should have two columns of nodes beside its times. Check dataset.time.")
    header = table.header and [name for number, name in enumerate(table.header) if number != time]
    first, second = find_ends(replace(table, header=header, columns=[table.columns[n] for n in others]), options)
    return others[first], others[second]


def time_like(table: EdgeTable, like: EdgeOptions) -> int | None:
    """In rows that are added to a log: its own column of times, or else a likely one."""
    with suppress(CandorError):
        if len(table.columns) > 2 or not like.time:
            return time_column(table, like)
    if (number := likely_time_column(table, list(range(len(table.columns))))) is None:
        raise CandorError(f"The model forecasts a log, so each row of {table.path} needs its time. Add {like.time}.")
    return number


def ends_like(table: EdgeTable, like: EdgeOptions) -> Ends:
    """Where their order matters, those that the graph's own options name come first."""
    time = time_like(table, like)
    with suppress(CandorError):
        if (like.directed or like.time) and like.source:
            return find_ends(table, like)
    return ends_beside(time, table, EdgeOptions())


def events_of(
    table: EdgeTable, ends: Ends, options: EdgeOptions
) -> tuple[EdgeTable, np.ndarray, list[int], Timing | None]:
    """The rows that the graph may know, their verdicts, the columns that were not needed, and the times."""
    time = time_column(table, options)
    verdicts, label = verdicts_of(table, ends, options, time=time)
    unused = [number for number in range(len(table.columns)) if number not in (*ends, label, time)]
    if time is None:
        if options.time is None and (likely := likely_time_column(table, unused)) is not None:
            table.remarks.append(not_a_forecast(table, likely))
        return table, verdicts, unused, None
    if not (is_link := verdicts > 0).any():
        raise CandorError(f"{table.path} has no events. Give a row for each, with its two ends and its time.")
    times, clock = read_times(table, time)
    now = times[is_link].max() if options.until is None else read_moment(options.until, clock)
    if not ((is_past := times <= now) & is_link).any():
        raise CandorError(f"The log begins at {clock.moment(times[is_link].min())}. Set a later dataset.until.")
    if now > (last := times[is_link].max()) + 0.01 * (last - times.min()):
        raise CandorError(f"The log ends at {clock.moment(last)}. Set an earlier dataset.until, or leave it out.")
    horizon = read_horizon(options.horizon, times[is_past & is_link], clock, table.remarks)
    is_next, following = is_link & ~is_past & (times <= now + 1.0000001 * horizon), None
    if last >= now + 0.9999999 * horizon:
        following = [table.columns[end].take(is_next) for end in ends]
    elif not is_past.all():
        table.remarks.append("The log ends less than a horizon after dataset.until, so the forecast is not checked.")
    timing = Timing(times=times[is_past & is_link], now=float(now), horizon=horizon, clock=clock, following=following)
    return table.take(is_past), verdicts[is_past], unused, timing
