"""Reads proposed pairs that the user has checked: a table such as links.csv, with a column of yes and no."""

from dataclasses import replace

import numpy as np
from pandas import DataFrame

from candor.errors import names, refusal
from candor.graphs.data import LinkData
from candor.graphs.graph import Graph, LabelledPairs
from candor.readers.links.column_names import words_of
from candor.readers.links.edge_headers import Label, called
from candor.readers.links.endpoints import Endpoints
from candor.readers.links.pair_files import known_pairs, pair_table
from candor.readers.raw_table import RawTable
from candor.tabular.columns import cell_at
from candor.tabular.number_columns import cell_values
from candor.tabular.source import source_of

# What Candor itself writes beside a pair.
_OWN_COLUMNS = {"probability", "balanced_probability", "score", "spread", "shared_neighbours", "evidence"}
_OWN_COLUMNS |= {"other_evidence", "node", "rank", "already_linked", "unknown", "is_test_edge"}
_ANSWERS = (1, 0, -1)


def with_checks(data: LinkData, raw: RawTable) -> LinkData:
    """The checked pairs leave the edges and the non-links, in case the user has added them there too."""
    graph, source = data.graph, raw.source
    if graph.history is not None:
        raise refusal("A forecast is calibrated on its own past, and takes no checks. Leave out `dataset.checked`.")
    frame, ends = pair_table(raw, graph)
    answers = cell_values(frame[column := _answer_column(frame, ends)])
    frame, is_link = frame[~np.isnan(answers)], answers[~np.isnan(answers)] > 0
    pairs = known_pairs(frame, ends, graph)
    if len(wrong := frame.index[~graph.could_link(*pairs.T)]):
        raise source.error("The pair in {at} of {path} cannot be a link. Correct or remove it.", at=source.at(wrong))
    yes, no = (graph.with_edges(pairs[:0]).plus(pairs[rows]) for rows in (is_link, ~is_link))
    if len(both := frame.index[yes.has_edges(pairs) & no.has_edges(pairs)]):
        raise source.error("{path} has both a yes and a no for one pair, in {at}. Keep one.", at=source.at(both))
    checked = LabelledPairs(yes.edges, no.edges)
    template = "By column {column} of {file}, {links:,} of {size:,} checked pairs are links."
    source.note(template, column=called(column), links=len(yes.edges), size=len(checked.pairs))
    if known := graph.has_edges(checked.pairs).sum():
        source.note("{known:,} of them are among the edges too, and count as checked pairs only.", known=known)
    return replace(
        data,
        graph=graph.without_links(checked.pairs),
        non_links=unchecked(data.non_links, graph, checked),
        checked=checked,
        notices=[*data.notices, *source.notices],
    )


def unchecked(pairs: np.ndarray, graph: Graph, checked: LabelledPairs | None) -> np.ndarray:
    return pairs if checked is None else pairs[~graph.with_edges(checked.pairs).has_edges(pairs)]


def _answer_column(frame: DataFrame, ends: Endpoints) -> Label:
    """The one whose filled cells are mostly a yes or a no."""
    source = source_of(frame)
    added = (label for label in frame if label not in ends and "_".join(words_of(str(label))) not in _OWN_COLUMNS)
    values = {label: cell_values(frame[label]) for label in added}
    found = [label for label, cells in values.items() if np.isin(cells, _ANSWERS).sum() > (~np.isnan(cells)).sum() / 2]
    if not found:
        raise source.error(
            "{path} does not say which pairs are links. Add a column with yes or no for each pair that you checked, "
            "and leave it empty for the others."
        )
    if len(found) > 1:
        template = "Which of the columns {columns} of {path} says whether a pair is a link? Remove the others."
        raise source.error(template, columns=names(list(map(called, found))))
    cells = values[found[0]]
    if len(odd := np.flatnonzero(~np.isin(cells, _ANSWERS) & ~np.isnan(cells))):
        raise source.error(
            "Column {name} of {path} should hold yes, no or nothing, unlike {at} ({cell!r}). Correct or empty those.",
            name=called(found[0]),
            at=source.at(frame.index[odd]),
            cell=cell_at(frame[found[0]], odd[0]),
        )
    filled = np.flatnonzero(~np.isnan(cells))
    if (cells[filled] > 0).all() and len(filled) <= filled[-1]:
        raise source.error(
            "Column {name} of {path} has empty cells among its yeses, and no no. Write no for each pair that you "
            "checked and is no link, and remove the rows that you did not check.",
            name=called(found[0]),
        )
    return found[0]
