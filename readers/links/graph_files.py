"""A user's graph from a file in any format."""

from dataclasses import replace
from pathlib import Path

from candor.errors import CandorError
from candor.readers.formats import TABLES, format_of
from candor.readers.links import matrices
from candor.readers.links.attributed import graph_listing
from candor.readers.links.edge_lists import ends_listing, table_listing
from candor.readers.links.edge_tables import edge_table
from candor.readers.links.listing import MOST_EDGES, EdgeOptions, Listing, check_graph_size
from candor.readers.links.neighbour_lists import neighbours_by_line, spread
from candor.readers.links.row_meanings import of_one_relation
from candor.readers.sheets import records
from candor.readers.sheets.cells import Cells, cells_of, delimited_cells, is_comment
from candor.readers.sheets.delimited import Row, count_of
from candor.readers.user_file import UserFile

_FORMATS = (*TABLES, "GraphML", "GEXF", "GML", "Pajek", "SIF", "Matrix Market", "MATLAB")
_FIRST_LINES = 1000


def read_graph(path: Path, options: EdgeOptions, *, encoding: str | None = None) -> Listing:
    file = UserFile.open(path, encoding=encoding)
    match name := format_of(file, among=_FORMATS, wanted="a graph"):
        case "Matrix Market":
            return matrices.read_matrix_market(file, options)
        case "MATLAB":
            return matrices.read_matlab_matrix(file, options)
        case "GraphML" | "GEXF" | "GML" | "Pajek" | "JSON":
            return _parsed(file, name, options)
        case "SIF":
            return _sif(file, options)
        case "delimited text":
            _check_lines(file, options)
            cells = delimited_cells(file, options.separator or "space" * (file.suffix == ".adjlist"), ragged=True)
            return cells_listing(cells, options, are_lists=file.suffix == ".adjlist")
    return cells_listing(cells_of(file, sheet=options.sheet), options)


def cells_listing(cells: Cells, options: EdgeOptions, *, are_lists: bool = False) -> Listing:
    """A table may be a matrix, a node and its neighbours on each line, or a list of edges."""
    if not cells.rows:
        raise CandorError(f"{cells.path} is empty. Check that it was saved.")
    check_graph_size(cells.path, 0, cells.rest_size + sum(not is_comment(row) for row in cells.rows[1:]))
    cells = _without_counts(cells)
    banner = " ".join(cells.rows[0].cells).lstrip("%# ").split()[:1] if is_comment(cells.rows[0]) else []
    if options.bipartite == "auto" and banner == ["bip"]:  # KONECT's
        options = replace(options, bipartite="columns")
    if not options.names_columns:
        if not are_lists and (listing := matrices.matrix_in_table(cells, options)):
            return listing
        if lists := neighbours_by_line(cells, options, for_sure=are_lists):
            return replace(ends_listing(lists[0], (0, 1), options, alone=lists[1]), columns=None)
    listing = table_listing(edge_table(cells, options), options)
    return replace(listing, direction="all") if banner in (["asym"], ["Directed"]) else listing  # KONECT's and SNAP's


def _without_counts(cells: Cells) -> Cells:
    """A first line may give the numbers of nodes and of edges."""
    first, *rows = [row for row in cells.rows if not is_comment(row)] or cells.rows
    if cells.has_header or not 2 <= len(first.cells) <= 3 or not all(map(str.isdecimal, first.cells)) or len(rows) < 10:
        return cells
    nodes, edges, below = int(first.cells[0]), int(first.cells[-1]), len(rows) + cells.rest_size
    if nodes == below and sum(len(row.cells) for row in rows) == 2 * edges != 2 * below:
        raise CandorError(f"{cells.path} is METIS, a format from which Candor does not read a graph. Export it as CSV.")
    ends = [cell for row in rows for cell in row.cells[:2]]
    largest = max(map(int, ends)) if all(map(str.isdecimal, ends)) else edges
    if edges != below or largest > max(map(int, first.cells[:-1])) or largest == edges or nodes < largest / 2:
        return cells
    cells.remarks.append(f"Skipped line {first.line} of {cells.path.name}, which counts its nodes and edges.")
    return replace(cells, rows=[row for row in cells.rows if row is not first])


def _check_lines(file: UserFile, options: EdgeOptions) -> None:
    """Refuses too long a list from its bytes. Its first lines show how many are no edges."""
    content = file.content
    if (lines := count_of("\n", content) + (not content.endswith(b"\n"))) <= MOST_EDGES:
        return
    lines -= content.count(b"\n\n") + (content.count(b"\n\r\n") if b"\r" in content else 0)
    if MOST_EDGES < lines <= MOST_EDGES + _FIRST_LINES:
        first = [line for line in content[: 1000 * _FIRST_LINES].splitlines()[:_FIRST_LINES] if line]
        cells = delimited_cells(replace(file, content=b"\n".join(first), remarks=[]), options.separator)
        lines -= len(first) - len(edge_table(cells, options).lines)
    check_graph_size(file.path, 0, lines)


def _parsed(file: UserFile, name: str, options: EdgeOptions) -> Listing:
    from candor.readers.links import markup, pajek  # networkx takes a while to import

    if name != "JSON":
        parsers = {"GraphML": markup.parse_graphml, "GEXF": markup.parse_gexf, "GML": markup.parse_gml}
        graph = parsers.get(name, pajek.parse_pajek)(file)
    elif (graph := markup.graph_in_json(file, content := records.json_content(file))) is None:
        frame = records.json_frame(file, content)
        return cells_listing(Cells.of_frame(frame, file.path, remarks=file.remarks), options)
    return graph_listing(graph, file.path, options, file.remarks, labels_first=name in ("GEXF", "GML", "Pajek"))


def _sif(file: UserFile, options: EdgeOptions) -> Listing:
    """Each line is a node, a relation and any number of neighbours. Tabs separate them if there are any."""
    cells = delimited_cells(file, options.separator or ("tab" if b"\t" in file.content else "space"))
    rows = [row for row in [*cells.rows, *cells.rest_rows()] if not is_comment(row)]
    rows = [Row(row.line, list(filter(None, row.cells))) for row in rows]
    if short := next((row.line for row in rows if len(row.cells) == 2), None):
        raise CandorError(f"Line {short} of {file.path} should be a node, a relation and a neighbour. Complete it.")
    table, alone = spread(rows, cells, header=["source", "relation", "target"], leading=2)
    return ends_listing(of_one_relation(table, (0, 2), options.relation), (0, 2), options, alone=alone)
