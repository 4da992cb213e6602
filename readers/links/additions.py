"""Reads edges and nodes that a saved model has not seen."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas

from candor.errors import CandorError, listed, names, warning
from candor.graphs.graph import Graph
from candor.graphs.windows import history_of
from candor.readers.links.edge_tables import NUMBER, EdgeTable
from candor.readers.links.ends import Ends
from candor.readers.links.event_times import read_times
from candor.readers.links.listing import EdgeOptions
from candor.readers.links.logs import time_like
from candor.readers.links.node_lists import ID_NAMES, side_named
from candor.readers.links.own_graph import standing_non_links
from candor.readers.links.pair_files import node_lookups, node_numbers, numbered_ends, pair_table
from candor.readers.links.row_meanings import column_called, of_one_relation
from candor.readers.links.verdicts import verdicts_of
from candor.readers.sheets.cells import Cells, is_comment
from candor.readers.sheets.sheet import Sheet, matching_form
from candor.tabular.node_encodings import NodeEncoding, SideEncodings
from candor.tabular.number_columns import read_numbers
from candor.tabular.numbers import Decimal

Encoding = NodeEncoding | SideEncodings | None


@dataclass(frozen=True, kw_only=True)
class Additions:
    """New nodes are numbered after the graph's own."""

    ids: list[str]
    sides: np.ndarray  # (k,) bool; all False in a graph without sides
    features: np.ndarray  # (k, f)
    edges: np.ndarray
    times: np.ndarray  # of each, in a log
    non_links: np.ndarray  # they outweigh any edge of the same pair
    remarks: list[str]


def _verdicts(table: EdgeTable, ends: Ends, like: EdgeOptions, time: int | None, *, has_non_links: bool) -> np.ndarray:
    """By the label of the training file if this one has that column too, and else by its own columns."""
    try:
        has_label = not like.label or column_called(table, like.label, option="label") not in (*ends, time)
    except CandorError:
        has_label = False
    if like.label is None and time is not None and not has_non_links:  # many logs have a label that is always 0
        columns = [its if its.texts != ["0"] else its.map(lambda _: "") for its in table.columns]
        table = replace(table, columns=columns)
    return verdicts_of(table, ends, like if has_label else replace(like, label=None), time=time, is_addition=True)[0]


def _unseen_events(graph: Graph, pairs: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, str]:
    """So that the whole log can be given again, with its new rows."""
    history = history_of(graph)
    known = pandas.MultiIndex.from_arrays([graph.keys_of(history.pairs), history.times])
    is_new = ~pandas.MultiIndex.from_arrays([graph.keys_of(pairs), times]).isin(known) & (pairs[:, 0] != pairs[:, 1])
    now, within = history.moment(times.max(initial=history.now)), history.clock.duration(history.horizon)
    remark = f"Added {is_new.sum():,} events that the model had not seen. The forecast is for {within} after {now}."
    return pairs[is_new], times[is_new], remark


class AdditionsReader:
    """Give it the tables of nodes first, and then the edges."""

    def __init__(self, graph: Graph, encoding: Encoding, *, plain: bool, decimal: Decimal | None = None) -> None:
        self.graph, self.encoding, self.plain, self.decimal = graph, encoding, plain, decimal
        self.lookups = node_lookups(graph, by_kind=True)
        self.numbers: dict[tuple[str, bool], int] = {}  # by id, and by side where an id may name a node on each
        self.sides: list[bool | None] = []
        self.features: dict[int, np.ndarray] = {}
        self.pairs, self.is_link, self.remarks = graph.edges[:0], np.empty(0, dtype=bool), list[str]()
        self.times, self.is_negative = np.empty(0), np.empty(0, dtype=bool)

    def add_nodes(self, cells: Cells) -> None:
        sheet = self._sheet(cells)
        side, encoding, start = self._encoding_for(sheet)
        id_column = self._id_column(sheet, encoding)
        ids, named = sheet.columns[id_column], side_named(id_column, self.graph)
        has_features = self.graph.features is not None and (
            None in (side, named) or side == named or len(self._encodings()) > 1
        )
        side = named if side is None or not has_features else side
        if twice := [name or "(empty)" for name, count in Counter(ids).items() if count > 1 or not name]:
            raise CandorError(f"Column {id_column} of {sheet.path} should name each node once, unlike {names(twice)}.")
        if side is None and self.lookups[0] is not self.lookups[1]:
            raise self._side_unclear(sheet.path)
        is_new = node_numbers(ids, self.lookups[bool(side)]) < 0
        numbers = [self._number(name, side) for name in ids.take(is_new)]
        if numbers and has_features:
            values = self._features(sheet.take(is_new), id_column, encoding)
            padding = (start, self.graph.feature_width - start - values.shape[1])
            self.features.update(zip(numbers, np.pad(values, ((0, 0), padding)), strict=True))
        self.remarks += [*sheet.remarks, f"Added {len(numbers):,} nodes from column {id_column} of {sheet.path.name}."]
        if not is_new.all():
            self.remarks.append(f"Its other {(~is_new).sum():,} nodes are known, and keep the features that they had.")
        if not has_features and len(sheet.columns) > 1:
            self.remarks.append(warning("The model was trained without features for such nodes, so it cannot use any."))

    def add_edges(self, cells: Cells, options: EdgeOptions, *, has_non_links: bool = False) -> None:
        """The label and the relation of the training file's `options` apply where there are columns for them."""
        table, ends = pair_table(cells, self.graph, like=options)
        table = of_one_relation(table, ends, options.relation if len(table.columns) > 2 else None)
        verdicts = _verdicts(table, ends, options, time := time_like(table, options), has_non_links=has_non_links)
        self.is_link, self.is_negative = verdicts > 0, verdicts[verdicts <= 0] < 0
        if self.graph.history is not None and time is not None:
            self.times = read_times(table, time, like=self.graph.history.clock)[0][self.is_link]
        self.pairs = pairs = numbered_ends(table, ends, self.lookups)
        for row, end in np.argwhere(pairs < 0).tolist():
            other = int(pairs[row, 1 - end])
            known = self._side(other) if other >= 0 and self.lookups[0] is self.lookups[1] else None
            pairs[row, end] = self._number(table.columns[ends[end]][row], bool(end) if known is None else not known)
        if self.graph.sides is not None and not self.graph.sides_follow_edges:
            sides = np.append(self.graph.sides, [bool(side) for side in self.sides])[pairs]
            if len(wrong := table.lines[(sides[:, 0] == sides[:, 1]) & self.is_link]):
                raise CandorError(
                    f"The graph has two sides, but {cells.path} joins two nodes of one in {listed(wrong, 'line')}. "
                    "Correct or remove those."
                )
        self.remarks += cells.remarks

    def additions(self) -> Additions:
        graph, ids = self.graph, [name for name, _ in self.numbers]
        if graph.sides is not None and not graph.sides_follow_edges and None in self.sides:
            raise self._side_unclear(f"the new node {ids[self.sides.index(None)]}")
        if graph.sides_follow_edges and (alone := set(self.numbers.values()) - set(self.pairs[self.is_link].ravel())):
            raise CandorError(
                f"Only its edges show this graph's two sides, so that of {ids[min(alone) - graph.num_nodes]} is "
                "unknown. Give it an edge, or train on a file that lists every edge from the same side."
            )
        features = np.zeros((len(ids), 0 if graph.features is None else graph.feature_width), dtype=np.float32)
        if graph.features is not None and graph.sides is not None and getattr(self.encoding, "side", None) is not None:
            other = not getattr(self.encoding, "side", None)  # its nodes all have the features of an empty row
            features[[side == other for side in self.sides]] = graph.features[
                [np.argmax(graph.sides == other)]
            ].toarray()
        for number, row in self.features.items():
            features[number - graph.num_nodes] = row
        larger = replace(graph, num_nodes=graph.num_nodes + len(ids))
        links, remarks = larger.with_edges(graph.edges[:0]).plus(self.pairs[self.is_link]).edges, self.remarks
        times = self.times
        if graph.history is not None:
            links, times, remark = _unseen_events(larger, self.pairs[self.is_link], self.times)
            remarks = [*remarks, *[remark] * bool(len(self.pairs))]
        elif len(self.pairs):
            remarks = [*remarks, f"Added {(~larger.has_edges(links)).sum():,} edges that the model had not seen."]
        if bare := [name for (name, _), number in self.numbers.items() if number not in self.features]:
            lacking = " Their features, if they have any, must come with them as nodes." * (graph.features is not None)
            remarks = [*remarks, f"New nodes: {names(bare)}.{lacking}"]
        sides = np.array(list(map(bool, self.sides)), dtype=bool)
        linked = replace(larger, sides=None, history=None).plus(links)
        non_links = standing_non_links(linked, self.pairs[~self.is_link], self.is_negative, remarks)
        return Additions(
            ids=ids, sides=sides, features=features, edges=links, times=times, non_links=non_links, remarks=remarks
        )

    def _id_column(self, sheet: Sheet, encoding: NodeEncoding | None) -> str:
        """An index, one with a usual name, or else the first that holds no feature."""
        needed = {matching_form(column.name) for column in encoding.columns.columns} if encoding else set()
        free = [name for name in sheet.columns if matching_form(name) not in needed] or list(sheet.columns)
        usual = [getattr(encoding, "id_column", None) or "id", *(self.graph.kinds or ()), "id", "node", "node_id"]
        choices = [*sheet.index, *(name for name in map(sheet.find, usual) if name in free)]
        return next(filter(None, choices), next((n for n in free if not n.startswith("Unnamed: ")), free[0]))

    def _number(self, name: str, side: bool | None) -> int:
        key = name, bool(side) and self.lookups[0] is not self.lookups[1]
        if key not in self.numbers:
            self.numbers[key] = self.graph.num_nodes + len(self.sides)
            self.sides.append(None)
        if self.sides[place := self.numbers[key] - self.graph.num_nodes] is None:
            self.sides[place] = side
        return self.numbers[key]

    def _side(self, number: int) -> bool | None:
        if self.graph.sides is None:
            return None
        return (
            bool(self.graph.sides[number])
            if number < self.graph.num_nodes
            else self.sides[number - len(self.graph.sides)]
        )

    def _side_unclear(self, what: Any) -> CandorError:
        kinds = " or ".join(self.graph.kinds or ["source", "target"])
        return CandorError(f"The graph has two sides. Which is that of {what}? Name the column of ids {kinds}.")

    def _encodings(self) -> list[NodeEncoding]:
        return self.encoding.sides if isinstance(self.encoding, SideEncodings) else list(filter(None, [self.encoding]))

    def _sheet(self, cells: Cells) -> Sheet:
        """A table has no header if the model's own had none, or if its first row could be a node's."""
        first = next((row for row in cells.rows if not is_comment(row)), cells.rows[0])
        needed = [column.name for its in self._encodings() for column in its.columns.columns]
        named = {matching_form(name) for name in (*needed, *ID_NAMES, *(self.graph.kinds or ()))}
        has_names = not named.isdisjoint(map(matching_form, first.cells)) or not first.cells[0]
        is_bare = (
            all(name.startswith("column ") for name in needed)
            if needed
            else all(map(NUMBER.fullmatch, first.cells[1:]))
        )
        if cells.has_header or has_names or not is_bare:
            return Sheet.of(cells, expected=needed)
        header = ["id", *(f"column {number + 2}" for number in range(len(first.cells) - 1))]
        return Sheet.under(header, cells.rows[cells.rows.index(first) :], cells, list(cells.remarks))

    def _encoding_for(self, sheet: Sheet) -> tuple[bool | None, NodeEncoding | None, int]:
        """The side that the table describes, its encoding, and where its features start."""
        if not isinstance(self.encoding, SideEncodings):
            return getattr(self.encoding, "side", None), self.encoding, 0
        first, second = (
            (
                np.mean([bool(sheet.find(c.name)) for c in its.columns.columns] or [False]),
                bool(sheet.find(its.id_column or "")),
            )
            for its in self.encoding.sides
        )
        sides = {side_named(name, self.graph) for name in sheet.columns} - {None}
        if first == second and len(sides) != 1:
            raise self._side_unclear(sheet.path)
        side = bool(sides.pop() if first == second else second > first)
        return side, self.encoding.sides[side], side * len(self.encoding.sides[0].centre)

    def _features(self, sheet: Sheet, id_column: str, encoding: NodeEncoding | None) -> np.ndarray:
        if encoding is not None:
            return encoding(sheet, decimal=self.decimal)
        if not self.plain:
            raise CandorError("This model does not say how its features were made from a table. Train it again.")
        columns = [name for name in sheet.columns if name != id_column and not name.startswith("Unnamed: ")]
        if len(columns) != self.graph.feature_width:
            raise CandorError(
                f"{sheet.path} has {len(columns):,} columns beside its ids. Give the model's "
                f"{self.graph.feature_width:,} features, in their order."
            )
        numbers, _ = read_numbers(sheet, dict.fromkeys(columns, ""), self.decimal, must=True)
        values = np.stack([numbers[name] for name in columns], axis=1)
        if len(gaps := sheet.lines[np.isnan(values).any(axis=1)]):
            raise CandorError(f"{sheet.path} lacks a feature in {listed(gaps, 'line')}. Fill in every cell.")
        return values
