"""The LightningDataModule for a user's own graph."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from candor.datamodules.fingerprint import fingerprint
from candor.datamodules.links.bipartite import find_sides
from candor.datamodules.links.datamodule import LinkDataModule
from candor.datamodules.links.edge_lists import read_edge_list
from candor.datamodules.links.graph import Graph
from candor.datamodules.links.graph_files import Listing, check_graph_size, read_markup, read_matrix
from candor.datamodules.links.node_tables import comparable, in_node_order, read_node_table
from candor.datamodules.links.pair_files import read_pairs
from candor.datamodules.sheets.cells import read_cells
from candor.datamodules.sheets.features import FeatureEncoding
from candor.datamodules.sheets.numbers import Decimal
from candor.datamodules.sheets.sheet import Sheet
from candor.errors import CandorError
from candor.options import Name, checked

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
        ids, pairs, features = self._with_features(listing, path)
        check_graph_size(path, len(ids), len(pairs))
        graph = Graph.from_pairs(pairs, num_nodes=len(ids), features=features, node_ids=ids)
        if len(graph.edges) < FEWEST_EDGES:
            raise CandorError(
                f"{path} has {len(graph.edges)} distinct edges, too few to learn from. Give at least {FEWEST_EDGES}."
            )
        links = pairs[pairs[:, 0] != pairs[:, 1]]
        sides = find_sides(graph, links, insist=self.bipartite is True) if self.bipartite else None
        if sides is None and self.bipartite is True:
            raise CandorError(
                f"The graph in {path} has no two sides. If one id can mean a node of either side, as with user 1 and "
                "item 1, give each side's ids a prefix; otherwise drop dataset.bipartite=true."
            )
        described = (
            f"{graph.num_nodes:,} nodes, {len(graph.edges):,} edges and "
            f"{0 if features is None else features.shape[1]:,} features"
        )
        self.remarks = [f"Read {described} from {path.name}.", *listing.remarks, *_set_aside(graph, pairs, links)]
        if sides is not None:
            self.remarks.append(
                f"The graph looks bipartite, with {(~sides).sum():,} and {sides.sum():,} nodes, so only pairs "
                "across are proposed; dataset.bipartite=false allows all."
            )
            if (sides[links[:, 0]] != sides[links[0, 0]]).any() or (graph.degrees == 0).any():
                self.remarks.append(
                    "For nodes outside the main component, which side is which is a guess. List every edge from the "
                    "same side to settle it."
                )
        return replace(graph, sides=sides)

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

    def _with_features(self, listing: Listing, path: Path) -> tuple[list[str], np.ndarray, np.ndarray | None]:
        """From the node table, whose further nodes join as isolated ones, or else from the graph file itself."""
        ids = listing.ids
        if self.nodes is None:
            sheet = Sheet(path=path, columns=dict(listing.attributes), lines=list(range(1, len(ids) + 1)), remarks=[])
        else:
            table, id_column = read_node_table(
                read_cells(self.nodes.expanduser(), encoding=self.encoding), set(ids), self.node_id
            )
            ids = ids + sorted(set(table.columns[id_column]) - set(ids))
            sheet = in_node_order(table, id_column, ids)
        ignore, categorical = (
            set(sheet.spellings(getattr(self, option), f"named in dataset.{option}").values())
            for option in ("ignore", "categorical")
        )
        columns = [name for name in sheet.columns if name not in ignore]
        encoding = FeatureEncoding.fit(sheet, columns, categorical=categorical, decimal=self.decimal)
        listing.remarks += sheet.remarks
        return ids, listing.pairs, comparable(encoding(sheet, decimal=self.decimal)) if encoding.columns else None


def _set_aside(graph: Graph, pairs: np.ndarray, links: np.ndarray) -> list[str]:
    directed = len(np.unique(links[:, 0] * graph.num_nodes + links[:, 1]))
    counts = {
        "Dropped {:,} self-loops.": len(pairs) - len(links),
        "Merged {:,} duplicate edges.": len(links) - directed,
        "Merged {:,} edges that were listed in both directions.": directed - len(graph.edges),
        "Kept {:,} nodes that have no edge.": (graph.degrees == 0).sum(),
    }
    return ["Edges count as undirected.", *(text.format(count) for text, count in counts.items() if count)]
