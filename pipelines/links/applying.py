"""Asks a saved link model about the pairs or the nodes that a table names, with or without new edges and nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from candor.errors import CandorError, Notice, names, warning
from candor.models.answers import about_pairs, best_links, best_links_of
from candor.models.growing import grown
from candor.models.link_tables import Columns
from candor.models.links import GraphModel
from candor.readers.links.additions import AdditionsReader
from candor.readers.links.edge_tables import usual_width
from candor.readers.links.listing import EdgeOptions
from candor.readers.links.node_lists import cells_about, read_nodes
from candor.readers.links.pair_files import node_lookups, numbered_ends, pair_table
from candor.readers.sheets.cells import Cells, is_comment
from candor.tabular.numbers import Decimal

EACH = 10  # links of a node, unless another number is asked for
_UNCALIBRATED = Notice(
    "This model has no shortlist, so it ranks links but gives no probability. Train it with `shortlist.size=1000`."
)


@dataclass(frozen=True, kw_only=True)
class Question:
    """What conf/predict.yaml offers for links alone."""

    top: int | None = None
    edges: Path | None = None
    nodes: Sequence[Path] = ()


def score_pairs(model: GraphModel, path: Path | None, remarks: list[str], **options: Any) -> Columns:
    """`options` are those of a `Question`, and those for reading the file at `path`."""
    question = Question(**{name: options.pop(name) for name in vars(Question()) if name in options})
    decimal, encoding = options.pop("decimal", None), options.get("encoding")

    def read(other: Path) -> Cells:
        return cells_about(other, model.graph, encoding=encoding)

    edges, nodes = None if question.edges is None else read(question.edges), list(map(read, question.nodes))
    model = with_additions(model, remarks, edges=edges, nodes=nodes, decimal=decimal)
    cells = None if path is None else cells_about(path, model.graph, **options)
    if cells is not None and question.top is None and not _is_one_column(cells):
        table, ends = pair_table(cells, model.graph)
        columns = about_pairs(
            model, numbered_ends(table, ends, node_lookups(model.graph)), [table.columns[end] for end in ends]
        )
        remarks += [*cells.remarks, *about_unknown(columns)]
        return columns
    remarks += [_UNCALIBRATED] * (not model.has_shortlist)
    if cells is None:
        return best_links(model, question.top or usual_size(model)).columns
    numbers, ids, as_targets = read_nodes(cells, model.graph)
    if not len(ids):
        raise CandorError(f"{cells.path} names no node. Put one id on each line.")
    columns = best_links_of(model, numbers, ids, question.top or EACH, as_targets=as_targets).columns
    remarks += [*cells.remarks, *about_unknown(columns)]
    return columns


def with_additions(
    model: GraphModel, remarks: list[str], *, edges: Cells | None, nodes: list[Cells], decimal: Decimal | None = None
) -> GraphModel:
    if edges is None and not nodes:
        return model
    reader = AdditionsReader(model.known, model.encoding, plain=model.plain_features, decimal=decimal)
    for cells in nodes:
        reader.add_nodes(cells)
    if edges is not None:
        has_non_links = model.recommender.excluded is not None
        reader.add_edges(edges, model.reading or EdgeOptions(), has_non_links=has_non_links)
    added = reader.additions()
    model = grown(model, added)
    remarks += added.remarks
    if new := len(model.recommender.cold_nodes):
        remarks.append(
            f"The probabilities of the {new:,} nodes without edges assume as many links as known nodes have."
        )
    return model


def usual_size(model: GraphModel) -> int:
    top_k = model.recommender.top_k
    return 1000 if top_k.per_node else top_k.size


def about_unknown(columns: Columns) -> list[str]:
    if not (marks := list(filter(None, columns["unknown"]))):
        return []
    return [
        warning(
            "Rows with an id that the model does not know: {count:,} of {rows:,} ({ids}). They have no figures, and "
            "the column unknown names the id. Correct it, or add the node with nodes= or edges=.",
            count=len(marks),
            rows=len(columns["unknown"]),
            ids=names(list(dict.fromkeys(marks))),
        )
    ]


def _is_one_column(cells: Cells) -> bool:
    return max(usual_width([row for row in cells.rows if not is_comment(row)]), len(cells.rest)) == 1
