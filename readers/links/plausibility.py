"""Checks a graph as it was read, whatever its format, for the signs of a wrong reading."""

import re
from collections.abc import Iterator
from itertools import filterfalse, islice

import numpy as np

from candor.errors import Notice, names, warning
from candor.readers.links.endpoints import FEW
from candor.readers.links.listing import Listing
from candor.tabular.numbers import NUMBER, as_whole, is_missing
from candor.tabular.times import holds_times

_FEWEST_EDGES = 20


def doubts_about(listing: Listing) -> Iterator[Notice]:
    remedy = "Check how the file was exported."
    if listing.columns is not None:
        remedy = Notice("If other columns hold the endpoints, set `dataset.source` and `dataset.target`.")
    if len(listing.pairs) >= _FEWEST_EDGES:
        yield from (warning("{doubt} {remedy}", doubt=doubt, remedy=remedy) for doubt in _about_the_endpoints(listing))
    yield from _about_spellings(listing)
    yield from _about_strays(listing)


def _about_the_endpoints(listing: Listing) -> Iterator[str]:
    uses = [np.bincount(end, minlength=len(listing.ids)) for end in listing.pairs.T]
    nodes = [np.flatnonzero(counts) for counts in uses]
    samples = [[listing.ids[node] for node in used[:: max(1, len(used) // 200)]] for used in nodes]
    is_measured = [holds_times(ids) or _are_fractions(ids) for ids in samples]
    for end, which in enumerate(("first", "second")):
        some = names(samples[end], most=FEW)
        if len(nodes[end]) <= FEW:
            yield f"The {which} endpoint of every edge is one of only {len(nodes[end])} nodes: {some}."
        elif is_measured[end] and not is_measured[1 - end]:
            yield f"The {which} endpoints of the edges look like measurements or dates rather than nodes: {some}."
        elif uses[end].max() == 1 and (uses[1 - end].max() > 1 or (end and not uses[0] @ uses[1])):
            yield f"The {which} endpoint of the edges never repeats, as a row's number would not: {some}."


def _are_fractions(ids: list[str]) -> bool:
    return (
        all(map(NUMBER.fullmatch, ids)) and sum(not as_whole(name).lstrip("-").isdigit() for name in ids) > len(ids) / 4
    )


def _about_spellings(listing: Listing) -> Iterator[Notice]:
    ids = listing.ids
    joined = "\n" + "\n".join(ids)
    if joined.replace("\n", "").isdigit() and joined.count("\n0") <= 1:
        return
    loose = joined.casefold()
    if loose == joined and not any(mark in joined for mark in ("  ", "\u00a0", "\n0", ".0")):
        return
    loose = re.sub(r"\n0+(?=\d+(\n|\Z))", "\n", re.sub(r"[ \u00a0]+", " ", loose))
    forms = re.sub(r"\.0+(?=\n|\Z)", "", loose).split("\n")[1:]
    if len(forms) == len(ids) and len(set(forms)) < len(set(ids)):
        first: dict[tuple[str, bool], str] = {}
        sides = np.zeros(len(ids), dtype=bool) if listing.sides is None else listing.sides
        spelled = (
            (first.setdefault((form, side), name), name) for form, side, name in zip(forms, sides, ids, strict=True)
        )
        if twice := [f"{one} and {other}" for one, other in spelled if one != other]:
            yield warning(
                "Ids that differ only in letter case, spacing or zeros count as different nodes: {ids}. If they are "
                "the same, spell each one way.",
                ids=names(twice, most=3),
            )


def _about_strays(listing: Listing) -> Iterator[Notice]:
    ids, degrees = listing.ids, np.bincount(listing.pairs.ravel(), minlength=len(listing.ids))
    if len(ids) and is_missing(ids[hub := int(degrees.argmax())]) and degrees[hub] > 2 * np.median(degrees) + 2:
        template = "{name} was read as a node, with {edges:,} edges. If it marks a missing value, remove its rows."
        yield warning(template, name=ids[hub], edges=degrees[hub])
    elif 0 < len(words := list(islice(filterfalse(str.isdigit, ids), 3))) <= min(2, len(ids) / 10):
        yield warning(
            "All ids are numbers except {words}. If those are no nodes, remove their rows.", words=names(words)
        )
