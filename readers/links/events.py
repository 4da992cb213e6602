"""The rows of an edge table that count, by their relation, their label and their time."""

import numpy as np
from pandas import DataFrame, Series

from candor.readers.links.edge_headers import label_called
from candor.readers.links.event_times import read_horizon, read_moment, read_times
from candor.readers.links.listing import EdgeOptions, Timing
from candor.readers.links.non_links import read_signs
from candor.readers.links.roles import is_of_relation
from candor.tabular.schema import Schema
from candor.tabular.source import source_of


def endpoints_of(frame: DataFrame, schema: Schema) -> list[Series]:
    return [frame[label_called(frame, schema.name(role))] for role in ("source", "target")]


def of_relation(frame: DataFrame, name: str | None, relation: str | None) -> DataFrame:
    """The rows that have `relation` in the column of that `name`; all of them if there is none."""
    if name is None or relation is None:
        return frame
    rows = is_of_relation(frame[label_called(frame, name)], relation)
    source_of(frame).notices.append(f"Kept the {rows.sum():,} of {len(rows):,} rows whose relation is {relation}.")
    return frame[rows]


def events_of(frame: DataFrame, schema: Schema, options: EdgeOptions) -> tuple[DataFrame, np.ndarray, Timing | None]:
    """The rows that the graph may know, their signs as `read_signs` gives them, and the times of an event log."""
    source, signs = source_of(frame), read_signs(frame, schema)
    if (time := label_called(frame, schema.name("time"))) is None:
        return frame, signs, None
    if not (is_link := signs > 0).any():
        raise source.error("{path} has no events. Give a row for each, with its two endpoints and its time.")
    times, clock = read_times(frame[time])
    first, last = times[is_link].min(), times[is_link].max()
    now = last if options.until is None else read_moment(options.until, clock)
    if now < first:
        raise source.error("The log begins at {first}. Set a later `dataset.until`.", first=clock.moment(first))
    if now > last + 0.01 * (last - times.min()):
        template = "The log ends at {last}. Set an earlier `dataset.until`, or leave it out."
        raise source.error(template, last=clock.moment(last))
    is_past, following = times <= now, None
    horizon = read_horizon(options.horizon, times[is_past & is_link], clock, source)
    if last >= now + 0.9999999 * horizon:
        following = endpoints_of(frame[is_link & ~is_past & (times <= now + 1.0000001 * horizon)], schema)
    elif not is_past.all():
        source.note("The log ends less than a horizon after `dataset.until`, so the forecast is not checked.")
    timing = Timing(times=times[is_past & is_link], now=float(now), horizon=horizon, clock=clock, following=following)
    return frame[is_past], signs[is_past], timing
