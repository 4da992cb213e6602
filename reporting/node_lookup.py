"""A list of proposed links, in which the reader of a page can look up a node."""

import base64
import gzip
import json
from typing import TYPE_CHECKING

import numpy as np

from candor.errors import Notice
from candor.reporting.listing import Column, Listing, fitting, shortened
from candor.reporting.summary import counted, percent

if TYPE_CHECKING:
    from pandas import DataFrame

LINK_COLUMNS = "source", "target", "probability", "evidence", "other_evidence", "node", "is_test_edge", "came"
_TRUTHS = {"is_test_edge": "is real", "came": "came"}
_TOP = 1000  # links that are shown before a node is looked up
_TOP_SHARE = 0.1  # of the bytes
_MOST_LINKS = 250_000  # that a phone unpacks quickly
_OWN_LIST = 4  # a node's own list goes this many times as deep as its places in the lists of others

_EVIDENCE = {
    " > ": "a > b is a path from the source over a and b to the target",
    " events in the last ": "the two counts of events are those of the source and the target",
    " so far, ": "the count is that of the pair's own events",
}


def link_listing(links: "DataFrame", file: str, budget: float) -> Listing | None:
    """`links` holds the `LINK_COLUMNS` of that file, and the listing takes at most `budget` bytes."""
    if links.empty:
        return None
    links = links.iloc[np.argsort(-links["probability"].astype(float).to_numpy(), kind="stable")]
    columns, cells = zip(*_shown_columns(links.iloc[:_TOP]), strict=True)
    rows = zip(map(shortened, links["source"]), map(shortened, links["target"]), *cells, strict=False)
    top = fitting(rows, _TOP_SHARE * budget)
    index, held = node_index(links, (1 - _TOP_SHARE) * budget)
    about = f"{file} has {counted(len(links), 'proposed link')}"
    if held < len(links):
        about += f". This page holds {held:,}, the best of each node, and leaves the rest to that file."
    else:
        about += ", and this page holds them all."
    keys = [key for mark, key in _EVIDENCE.items() if any(mark in text for text in cells[1])]
    return Listing(
        about=f"{about} Until you look up a node, the table lists the {len(top):,} likeliest."
        + f" In the evidence, {'; '.join(keys)}." * bool(keys),
        columns=[Column("source"), Column("target"), *columns],
        rows=top,
        noun="links",
        no_match=Notice(
            "A node is found only if {where} proposes a link for it. The command candor-predict gives the best links "
            "of any node.",
            where=file if held == len(links) else f"this page's part of {file}",
        ),
        node_index=index,
    )


def node_index(links: "DataFrame", budget: float) -> tuple[str, int]:
    """What page.js unpacks, and how many of the `links` it holds. Those come best first.

    If not all fit, every node gets its best link before any node gets its second best.
    """
    import pandas

    # links.csv has that column if the graph has neither direction nor two sides.
    is_symmetric = "other_evidence" in links and "node" not in links
    endpoints, names = pandas.factorize(links[["source", "target"]].to_numpy().ravel())
    endpoints = endpoints.reshape(-1, 2)
    lists = (endpoints + np.array([0, 0 if is_symmetric else len(names)])).ravel()
    ranks = pandas.Series(lists).groupby(lists).cumcount().to_numpy().reshape(-1, 2)
    if "node" in links:
        is_owner = links[["source", "target"]].to_numpy() == links[["node"]].to_numpy()
        ranks = np.where(is_owner, ranks, _OWN_LIST * ranks)
    by_need = np.argsort(ranks.min(axis=1), kind="stable")
    as_source, as_target = (np.bincount(column, minlength=len(names)) for column in endpoints.T)

    def packed(count: int) -> str:
        kept = np.sort(by_need[:count])
        nodes, numbers = np.unique(endpoints[kept].ravel(), return_inverse=True)
        content = {
            "is_symmetric": is_symmetric,
            "names": names[nodes].tolist(),
            "as_source": as_source[nodes].tolist(),
            "as_target": as_target[nodes].tolist(),
            "sources": numbers[0::2].tolist(),
            "targets": numbers[1::2].tolist(),
            "cells": [cells for _, cells in _shown_columns(links.iloc[kept])],
        }
        text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()

    count = min(len(links), _MOST_LINKS)
    while len(index := packed(count)) > budget:
        count = int(0.9 * count * budget / len(index))
    return index, count


def _shown_columns(links: "DataFrame") -> list[tuple[Column, list[str]]]:
    """The columns after the source and the target, each with its cells."""
    percents = {cell: percent(min(float(cell), 0.999)) for cell in links["probability"].unique()}
    evidence = links["evidence"].tolist()
    if "other_evidence" in links:  # `evidence` then only names shared neighbours
        kinds = zip(evidence, links["other_evidence"].tolist(), strict=True)
        evidence = [f"both link to {shared}" if shared else other for shared, other in kinds]
    columns = [
        (Column("probability", "number"), links["probability"].map(percents).tolist()),
        (Column("evidence"), list(map(shortened, evidence))),
    ]
    for name in _TRUTHS.keys() & set(links):
        columns.append((Column(_TRUTHS[name]), np.where(links[name] == "True", "yes", "no").tolist()))
    return columns
