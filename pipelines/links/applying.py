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
from candor.readers.links.listing import EdgeOptions
from candor.readers.links.node_lists import is_one_column, read_nodes, table_about
from candor.readers.links.pair_files import node_lookups, pair_numbers, pair_table
from candor.readers.raw_table import RawTable
from candor.tabular.columns import cells_of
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


def score_pairs(model: GraphModel, path: Path | None, notices: list[str], **options: Any) -> Columns:
    """`options` are those of a `Question`, and those for reading the file at `path`."""
    question = Question(**{name: options.pop(name) for name in vars(Question()) if name in options})
    decimal, encoding = options.pop("decimal", None), options.get("encoding")

    def read(other: Path) -> RawTable:
        return table_about(other, model.graph, encoding=encoding)

    edges, nodes = None if question.edges is None else read(question.edges), list(map(read, question.nodes))
    model = with_additions(model, notices, edges=edges, nodes=nodes, decimal=decimal)
    table = None if path is None else table_about(path, model.graph, **options)
    if table is not None and question.top is None and not is_one_column(table):
        frame, ends = pair_table(table, model.graph)
        pairs = pair_numbers(frame, ends, node_lookups(model.graph))
        columns = about_pairs(model, pairs, [cells_of(frame[end]).tolist() for end in ends])
        notices += [*table.source.notices, *about_unknown(columns)]
        return columns
    notices += [_UNCALIBRATED] * (not model.has_shortlist)
    if table is None:
        return best_links(model, question.top or usual_size(model)).columns
    numbers, ids, as_targets = read_nodes(table, model.graph)
    if not ids:
        raise CandorError(f"{table.source.path} names no node. Put one id on each line.")
    columns = best_links_of(model, numbers, ids, question.top or EACH, as_targets=as_targets).columns
    notices += [*table.source.notices, *about_unknown(columns)]
    return columns


def with_additions(
    model: GraphModel,
    notices: list[str],
    *,
    edges: RawTable | None,
    nodes: list[RawTable],
    decimal: Decimal | None = None,
) -> GraphModel:
    if edges is None and not nodes:
        return model
    reader = AdditionsReader(model.known, model.encoding, plain=model.plain_features, decimal=decimal)
    for table in nodes:
        reader.add_nodes(table)
    if edges is not None:
        has_non_links = model.recommender.excluded is not None
        reader.add_edges(edges, model.reading or EdgeOptions(), has_non_links=has_non_links)
    added = reader.additions()
    model = grown(model, added)
    notices += added.notices
    if new := len(model.recommender.cold_nodes):
        notices.append(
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
