"""The LightningDataModule for a user's own graph."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from candor.datamodules.links.datamodule import LinkDataModule
from candor.errors import CandorError
from candor.graphs.graph import Graph
from candor.options import Name, checked
from candor.readers.fingerprint import fingerprint
from candor.readers.links.edge_lists import read_edge_list
from candor.readers.links.graph_files import Listing, check_graph_size, read_markup, read_matrix
from candor.readers.links.node_tables import encode_nodes, in_node_order, read_node_table
from candor.readers.links.own_graph import own_graph
from candor.readers.links.pair_files import read_pairs
from candor.readers.sheets.cells import read_cells
from candor.readers.sheets.numbers import Decimal
from candor.readers.sheets.sheet import Sheet

FEWEST_EDGES = 20


@checked
@dataclass(kw_only=True, eq=False)
class EdgesDataModule(LinkDataModule):
    """conf/dataset/edges.yaml explains the options."""

    path: Path
    nodes: Path | None = None
    exclude: Path | None = None
    source: Name | None = None
    target: Name | None = None
    header: bool | None = None
    node_id: Name | None = None
    ignore: list[Name] = field(default_factory=list)
    categorical: list[Name] = field(default_factory=list)
    bipartite: bool | Literal["auto"] = "auto"
    variable: str | None = None
    separator: str | None = None
    decimal: Decimal | None = None
    encoding: str | None = None
    sheet: Name | None = None
    benchmark: bool = False

    @property
    def inputs(self) -> list[Path]:
        return [path.expanduser() for path in (self.path, self.nodes, self.exclude) if path is not None]

    def load(self) -> Graph:
        path = self.path.expanduser()
        listing = self._listing(path)
        sheet = self._node_sheet(listing, path)
        check_graph_size(path, len(listing.ids), len(listing.pairs))
        encoding, features = encode_nodes(sheet, ignore=self.ignore, categorical=self.categorical, decimal=self.decimal)
        listing.remarks += sheet.remarks
        read = own_graph(listing, features, encoding, name=path.name, bipartite=self.bipartite)
        if (edges := len(read.graph.edges)) < FEWEST_EDGES:
            raise CandorError(
                f"{path} has {edges} distinct edges, too few to learn from. Give at least {FEWEST_EDGES}."
            )
        self.remarks, self.node_encoding = read.remarks, read.encoding
        return read.graph

    @cached_property
    def excluded(self) -> np.ndarray | None:
        if self.exclude is None:
            return None
        cells = read_cells(self.exclude.expanduser(), encoding=self.encoding)
        pairs = read_pairs(cells, self.graph)
        self.remarks += [*cells.remarks, f"Excluded the {len(pairs):,} pairs of {self.exclude.name}."]
        return pairs

    def fingerprint(self) -> str:
        ids = np.frombuffer("\0".join([super().fingerprint(), *(self.graph.node_ids or [])]).encode(), dtype=np.uint8)
        return fingerprint(ids, self.graph.sides, self.excluded)

    def _listing(self, path: Path) -> Listing:
        if path.suffix.lower() in (".graphml", ".xml", ".gml"):
            return read_markup(path, self.encoding)
        if path.suffix.lower() in (".mtx", ".mat"):
            return read_matrix(path, self.variable)
        cells = read_cells(path, separator=self.separator, sheet=self.sheet, encoding=self.encoding)
        edges = read_edge_list(cells, source=self.source, target=self.target, header=self.header)
        return Listing.of_ids(edges.sources, edges.targets, remarks=edges.remarks)

    def _node_sheet(self, listing: Listing, path: Path) -> Sheet:
        """From the node table, whose further nodes join `listing` as isolated ones, or from the graph file itself."""
        ids = listing.ids
        if self.nodes is None:
            return Sheet(path=path, columns=dict(listing.attributes), lines=list(range(1, len(ids) + 1)), remarks=[])
        cells = read_cells(self.nodes.expanduser(), encoding=self.encoding)
        table, id_column = read_node_table(cells, set(ids), self.node_id)
        listing.ids = ids + sorted(set(table.columns[id_column]) - set(ids))
        return in_node_order(table, id_column, listing.ids)
