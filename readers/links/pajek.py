"""Pajek's .net files."""

import networkx

from candor.errors import CandorError
from candor.readers.links.listing import check_graph_size, direction_of
from candor.readers.sheets.cells import delimited_cells, is_comment
from candor.readers.user_file import UserFile


# networkx's parser merges nodes that share a label, keeps one neighbour of each *Edgeslist line, and refuses two modes.
def parse_pajek(file: UserFile) -> networkx.MultiGraph:
    cells, graph, section, place = delimited_cells(file, "space"), networkx.MultiDiGraph(), "", 0
    first_mode, have_direction = 0, set()
    for line, (first, *others) in (row for row in [*cells.rows, *cells.rest_rows()] if not is_comment(row)):
        if section.startswith(("*arcs", "*edges", "*matrix")) and not first.startswith("*"):
            have_direction.add(not section.startswith("*edges"))
        try:
            if first.startswith("*"):
                section, place, relation = first.lower(), 0, {"relation": others[1]} if len(others) > 1 else {}
                if section == "*vertices" and graph:
                    break  # a project file goes on with partitions and vectors
                if section == "*vertices":
                    count, first_mode = (*map(int, others[:2]), 0)[:2]
                    check_graph_size(file.path, count, 0)
                    graph.add_nodes_from(
                        (n + 1, {"bipartite": n >= first_mode} if first_mode else {}) for n in range(count)
                    )
            elif section == "*vertices":
                graph.nodes[int(first)]["label"] = others[0] if others else ""
            elif section in ("*edges", "*arcs"):
                weight = {"weight": others[1]} if len(others) > 1 and not others[1].isalpha() else {}
                graph.add_edge(_node(graph, first), _node(graph, others[0]), **weight, **relation)
            elif section in ("*edgeslist", "*arcslist"):
                graph.add_edges_from(((_node(graph, first), _node(graph, other)) for other in others), **relation)
            elif section == "*matrix":
                place += 1
                values = enumerate([first, *others], start=first_mode + 1)
                graph.add_edges_from((place, _node(graph, n), {"weight": its}) for n, its in values if float(its))
        except CandorError:
            raise
        except (ValueError, LookupError) as error:
            raise CandorError(
                f"Line {line} of {file.path} is not as Pajek writes it. Each vertex is a number from 1 to the count "
                "after *Vertices."
            ) from error
    graph.graph["direction"] = direction_of(have_direction)
    return graph


def _node(graph: networkx.MultiGraph, number: str | int) -> int:
    if abs(int(number)) not in graph:
        raise KeyError(number)
    return abs(int(number))
