"""Links from Python. Import `LinkPredictor` from `candor.estimators`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, Self, cast

import numpy as np
import pandas

from candor import storage
from candor.contracts import FitContext, LinkMethod
from candor.datamodules.links.datamodule import GraphInMemory
from candor.errors import CandorError
from candor.graphs.graph import Graph
from candor.lightning_modules.links.plus import eduq_plus
from candor.models.answers import about_pairs, best_links, best_links_of, similar_nodes
from candor.models.link_tables import LinkTable, list_table
from candor.models.links import GraphModel
from candor.models.shortlist import ShortlistOptions
from candor.options import Count, as_list, check_options, drawn_seed
from candor.pipelines.links.applying import EACH, about_unknown, with_additions
from candor.pipelines.links.pipeline import LinkPipeline
from candor.pipelines.pipeline import cut_short
from candor.ranking.top_k import Recommendations
from candor.readers.links.attributed import edge_table
from candor.readers.links.checked_pairs import unchecked, with_checks
from candor.readers.links.listing import Bipartite, EdgeOptions
from candor.readers.links.objects import given_pairs, numbered_pairs, read_object, require_node_index
from candor.readers.links.pair_files import node_lookups
from candor.readers.links.spellings import lookup_of
from candor.readers.raw_table import RawTable
from candor.reporting.spelling import python_errors, warn_of
from candor.reporting.statements import LinkFindings, link_summary
from candor.tabular.columns import as_text
from candor.tabular.source import Source


class LinkPredictor:
    """Finds a graph's missing links, or forecasts those of an event log, as `train.py dataset=edges` does.

    Args:
        method: Any link method; E-ΔUQ+ by default.
        random_state: The `seed`. None draws one.
        calibration: How the probabilities that hold where half of the pairs are links are calibrated. The shortlist has
            a calibration of its own.
        threads: The threads of the fit.
        options: Those of `ShortlistOptions`, such as `size` and `missing_share`.

    Attributes:
        model_: The `GraphModel`.
        schema_: The `Schema`: what each column was taken for, and why.
        statement_: What was read and found, in words. Its warnings are also raised as `CandorWarning`.
        nodes_: The nodes as they were given, in the order of their numbers in the model.
        graph_: The `Graph` of all known edges.
        shortlist_: The list by node numbers: its `pairs`, `scores` and `probability`.
        metrics_: As in result.json.
        findings_: As in result.json.
        notes_: What the fit chose.
        seed_: The seed that was used.
    """

    def __init__(
        self,
        method: LinkMethod | None = None,
        *,
        random_state: Any = 0,
        calibration: str = "platt",
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.calibration = calibration
        self.threads = threads
        self.options = ShortlistOptions(**check_options(ShortlistOptions.__init__, options, prefix=""))
        if not self.options.size:
            raise CandorError("A LinkPredictor takes its probabilities from a shortlist. Give a size of 1 or more.")

    def fit(
        self,
        graph: Any,
        features: Any = None,
        *,
        exclude: Sequence[Sequence[Any]] = (),
        checked: pandas.DataFrame | None = None,
        bipartite: Bipartite | None = None,
        source: str | int | None = None,
        target: str | int | None = None,
        label: str | int | None = None,
        weight: str | int | None = None,
        min_weight: float | None = None,
        relation: str | int | None = None,
        categorical: Sequence[str] = (),
        ignore: Sequence[str] = (),
        directed: bool | None = None,
        time: str | int | None = None,
        horizon: Any = None,
        until: Any = None,
        exact_ids: bool | None = None,
    ) -> Self:
        """Fit, and make the shortlist.

        Args:
            graph: A DataFrame, which is read like a file; a networkx graph or a torch-geometric `Data`, whose edge
                attributes are read like columns; or a list, array or tensor of edges, or an adjacency matrix.
            features: A DataFrame indexed by node, which is read like a node table. Or an array (n, f), which is taken
                as it is, in the graph's own order of nodes; for a DataFrame of edges that is their sorted order. Two
                sides may each have a DataFrame, in a list.
            exclude: Pairs (m, 2) that are known not to be links.
            checked: Rows of an earlier `shortlist()`, with a further column that says whether each is a link. They set
                the share of missing links.
            bipartite: Whether to list only pairs across two sides. By default the graph decides. "columns" takes
                a DataFrame's two columns for two kinds of node even where their ids coincide.
            source: The column of the first endpoint, by name or by number from 1.
            target: The column of the second endpoint.
            label: The column or edge attribute whose zeros and negative values mark known non-links. False takes every
                row as a link.
            weight: The column or edge attribute of ratings, counts or strengths. False ignores them.
            min_weight: The least value that is a link. For ratings it is 4 of 5, or 7 of 10, unless given.
            relation: Keep only the rows of this relation.
            categorical: Columns of `features` to read as categories.
            ignore: Columns of `features` to leave out.
            directed: Whether each edge goes from its source to its target.
            time: The column or edge attribute of times. With it, the shortlist is a forecast.
            horizon: How far ahead: a `timedelta`, text such as "7d", or a number in the log's own unit.
            until: Forecast as of this time, and check against what followed.
            exact_ids: True takes every id as typed. False merges those that differ in letter case, spacing or zeros.
        """
        with python_errors():
            self.seed_ = drawn_seed(self.random_state)
            given: dict[str, Any] = {"source": source, "target": target, "label": label, "relation": relation}
            horizon = f"{horizon.total_seconds()}s" if isinstance(horizon, timedelta) else horizon
            given |= {"directed": directed, "time": time, "horizon": horizon, "until": until and as_text(until)}
            given |= {"exact_ids": exact_ids, "weight": weight, "min_weight": min_weight, "bipartite": bipartite}
            given = {name: value for name, value in given.items() if value is not None}
            reading = EdgeOptions(**check_options(EdgeOptions.__init__, given, prefix=""))
            read, self.nodes_ = read_object(graph, features, options=reading, categorical=categorical, ignore=ignore)
            if checked is not None:
                table = pandas.DataFrame(checked).reset_index(drop=True)
                read = with_checks(read, RawTable.of_frame(table, Source.in_python("checked", options=())))
            datamodule = GraphInMemory(read.graph, seed=self.seed_)
            datamodule.take(read, reading)
            excluded = np.concatenate([self._numbers(exclude, read.graph), read.non_links])
            excluded = unchecked(excluded, read.graph, read.checked)
            datamodule.excluded = excluded if len(excluded) else None
            options = {"calibration": self.calibration, "threads": self.threads}
            pipeline = LinkPipeline(
                method=self.method or eduq_plus(),
                datamodule=datamodule,
                seed=self.seed_,
                shortlist=self.options,
                **check_options(LinkPipeline.__init__, options, prefix=""),
            )
            remarks = warn_of(pipeline.describe())
            results = pipeline.fit_all(FitContext())
            remarks += warn_of(cut_short(results))
            outcome = pipeline.finish(results)
        self.model_: GraphModel = outcome.model
        self.schema_ = self.model_.schema
        self.metrics_, self.findings_, self.notes_ = outcome.metrics, outcome.findings, outcome.notes
        found = warn_of(link_summary(outcome.metrics, cast(LinkFindings, outcome.findings), outcome.notes).lines)
        self.statement_ = "\n".join([*found, *remarks])
        return self

    @classmethod
    def load(cls, folder: str | Path, *, trust: Collection[str] = ()) -> Self:
        """A predictor that answers from a saved model. Its nodes are text, and it has no figures of the fit.

        Args:
            folder: What `save` wrote, or a run's folder.
            trust: As for `candor.storage.load`.
        """
        if not isinstance(model := storage.load(folder, trust=trust), GraphModel) or not model.has_shortlist:
            raise CandorError(f"{folder} holds no link model with a shortlist. Open it with candor.storage.load.")
        loaded = cls()
        loaded.model_ = model
        loaded.nodes_, loaded.schema_ = model.graph.ids.tolist(), model.schema
        return loaded

    @property
    def graph_(self) -> Graph:
        return self.model_.known

    @property
    def shortlist_(self) -> Recommendations:
        return self.model_.recommender.shortlist()

    def shortlist(self) -> pandas.DataFrame:
        """The columns of links.csv, best first. After `add`, the list is made anew."""
        return self._frame(list_table(self.model_.recommender, self.shortlist_))

    def repeats(self) -> pandas.DataFrame:
        """For an event log, the columns of repeats.csv: the linked pairs that are likeliest to link again."""
        return self._frame(list_table(self.model_.recommender, self.model_.recommender.repeats()))

    def top_links(
        self, nodes: Any = None, top: Count = EACH, *, side: Literal["source", "target"] = "source"
    ) -> pandas.DataFrame:
        """The best links of some nodes, with their evidence. An unknown node gets one row that marks it.

        Args:
            nodes: One node or a list. None gives the best of all pairs.
            top: How many links for each.
            side: Which node is meant, where an id names one on each side. In a directed graph, which endpoint.
        """
        top = check_options(type(self).top_links, {"top": top, "side": side}, prefix="")["top"]
        if nodes is None:
            return self._frame(best_links(self.model_, top))
        nodes, numbers, ids = self._asked(nodes, side)
        if not nodes:
            raise CandorError("Name at least one node, or None for the best of all pairs.")
        table = best_links_of(self.model_, numbers, ids, top, as_targets=side == "target")
        given = dict(zip(ids, nodes, strict=True))
        found = self._frame(table).assign(node=[given.get(name, name) for name in table.columns["node"]])
        warn_of(about_unknown(found))
        return found

    def similar(
        self, nodes: Any, top: Count = EACH, *, side: Literal["source", "target"] | None = None
    ) -> pandas.DataFrame:
        """The nodes of the same type that are most like some nodes. An unknown node gets one row that marks it.

        Args:
            nodes: One node or a list.
            top: How many for each.
            side: Which node is meant. It is needed only where an id names one on each side.
        """
        top = check_options(type(self).similar, {"top": top, "side": side}, prefix="")["top"]
        nodes, numbers, ids = self._asked(nodes, side or "source")
        if not nodes:
            raise CandorError("Name at least one node.")
        if side is None:
            as_targets = self._asked(nodes, "target")[1]
            if len(both := np.flatnonzero((numbers >= 0) & (as_targets >= 0) & (numbers != as_targets))):
                raise CandorError(f'{ids[both[0]]} names a node on each side. Give side="source" or side="target".')
            numbers = np.maximum(numbers, as_targets)
        table, given = similar_nodes(self.model_, numbers, ids, top), dict(zip(ids, nodes, strict=True))
        asked = [given.get(name, name) for name in table.columns["node"]]
        found = pandas.DataFrame(table.columns | {"node": asked, "similar": self._as_given(table.pairs[:, 1])})
        warn_of(about_unknown(found))
        return found

    def explain(self, pairs: Any) -> pandas.DataFrame:
        """The probability and evidence of the node `pairs` (m, 2). A row with an unknown node is marked."""
        rows, lookups = self._rows(pairs), self._lookups(self.graph_)
        numbers = np.array([list(map(_number, row, lookups)) for row in rows], dtype=np.int64).reshape(-1, 2)
        given = {"source": [u for u, _ in rows], "target": [v for _, v in rows]}
        columns = about_pairs(self.model_, numbers, [list(map(as_text, nodes)) for nodes in given.values()])
        warn_of(about_unknown(columns))
        is_indexed = isinstance(pairs, pandas.DataFrame | pandas.Series)
        return pandas.DataFrame(columns | given, index=pairs.index if is_indexed else None)

    def predict_proba(self, pairs: Any) -> np.ndarray:
        """For each of the node `pairs` (m, 2), the probability that it is a missing link; 1 if it is a known one.

        For an event log it is that of an event within the horizon, whether or not the pair has had one.
        """
        return self.model_.link_probability(self._numbers(pairs, self.graph_))

    def add(self, edges: Any = None, nodes: Any = None) -> Self:
        """Take in further edges and nodes, without training again.

        Args:
            edges: Pairs (m, 2), a graph object, or a DataFrame. Their nodes may be new. A log takes a DataFrame
                with their times, and then forecasts from the last of them.
            nodes: A DataFrame indexed by node, like the `features` of the fit, or one for each side. If those were an
                array, its columns are the array's.
        """
        if not all(isinstance(part, pandas.DataFrame) for part in as_list(nodes)):
            raise CandorError("Give the new nodes as a DataFrame that is indexed by node.")
        for table in as_list(nodes):
            require_node_index(table, self.graph_.kinds, "nodes")
        tables = [
            part.rename_axis(part.index.name or "id").reset_index(allow_duplicates=True) for part in as_list(nodes)
        ]
        if edges is not None and not isinstance(edges, pandas.DataFrame):
            edges = self._edge_frame(edges)
        edges, remarks = edges if edges is not None and len(edges) else None, list[str]()
        with python_errors():
            self.model_ = with_additions(
                self.model_,
                remarks,
                edges=None if edges is None else RawTable.of_frame(edges, Source.in_python("edges", options=())),
                nodes=[
                    RawTable.of_frame(table, Source.in_python("nodes", options=(), row_names=[str(table.columns[0])]))
                    for table in tables
                ],
            )
        cells = [part.iloc[:, 0] for part in tables] + ([] if edges is None else [part for _, part in edges.items()])
        given = {as_text(node): node for column in reversed(cells) for node in column.tolist()}
        given = {} if all(isinstance(node, str) for node in self.nodes_) else given  # as in a loaded model
        self.nodes_ = self.nodes_ + [given.get(name, name) for name in self.graph_.ids[len(self.nodes_) :]]
        warn_of(remarks)
        return self

    def save(self, folder: str | Path) -> None:
        """Write `model_` to `folder`, for `load`, `predict.py` or `candor.storage.load`."""
        storage.save(self.model_, folder)

    def _asked(self, nodes: Any, side: str) -> tuple[list[Any], np.ndarray, list[str]]:
        """One node or several, as a list; their numbers, with −1 for an unknown one; and their ids."""
        lookup = self._lookups(self.graph_)[side == "target"]
        nodes = nodes.tolist() if hasattr(nodes, "tolist") else nodes  # a tensor's elements equal no node
        is_one = isinstance(nodes, str) or not isinstance(nodes, Iterable) or (type(nodes) is tuple and nodes in lookup)
        nodes = [nodes] if is_one else list(nodes)
        return nodes, np.array([_number(node, lookup) for node in nodes]), list(map(as_text, nodes))

    def _as_given(self, numbers: np.ndarray) -> pandas.Series:
        kind = object if (numbers < 0).any() else None  # or whole numbers would become floats
        return pandas.Series([self.nodes_[number] if number >= 0 else None for number in numbers], dtype=kind)

    def _edge_frame(self, edges: Any) -> pandas.DataFrame:
        """With the attributes of a graph object's edges, which may give times or mark non-links."""
        if hasattr(edges, "adjacency") or hasattr(edges, "edge_index"):
            return edge_table(edges)
        return pandas.DataFrame(self._rows(edges), columns=["source", "target"], dtype=object)

    def _rows(self, pairs: Any) -> list[list[Any]]:
        rows = [
            [node.tolist() if hasattr(node, "numel") else node for node in row]
            if isinstance(row, Iterable) and not isinstance(row, str)
            else []
            for row in given_pairs(pairs, self.graph_)
        ]
        if any(len(row) != 2 for row in rows):
            raise CandorError("Give a list of pairs, each with two nodes, as in [(u, v)].")
        return rows

    def _frame(self, table: LinkTable) -> pandas.DataFrame:
        """With the nodes as they were given."""
        numbers = {"source": table.pairs[:, 0], "target": table.pairs[:, 1], "node": table.owners}
        given = {name: self._as_given(column) for name, column in numbers.items() if column is not None}
        return pandas.DataFrame(table.columns | given)

    def _lookups(self, graph: Graph) -> list[Mapping[Any, int]]:
        """By the nodes themselves. A loaded model knows only their text."""
        lookups = [_ByValue(zip(self.nodes_, range(len(self.nodes_)), strict=True))] * 2
        if len(lookups[0]) < len(self.nodes_):  # an id names a node on each side
            lookups = [_ByValue((self.nodes_[n], n) for n in side.values()) for side in node_lookups(graph)]
        for lookup in lookups if graph.loose_ids else ():
            lookup.loosely = lookup_of({as_text(node): number for node, number in lookup.items()}, is_loose=True)
        return list(lookups)

    def _numbers(self, pairs: Any, graph: Graph) -> np.ndarray:
        return numbered_pairs(pairs, graph, self._lookups(graph))


class _ByValue(dict[Any, int]):
    loosely: Mapping[str, int] = MappingProxyType({})  # by other spellings, if the fit merged those

    def __missing__(self, node: Any) -> int:
        if (number := self.get(as_text(node), self.loosely.get(as_text(node)))) is None:
            raise KeyError(node)
        return number


def _number(node: Any, lookup: Mapping[Any, int]) -> int:
    try:
        return lookup[node]
    except KeyError:
        return -1
