"""Pajek's .net files.

networkx's parser merges nodes that share a label, keeps one neighbour of each *Edgeslist line, and refuses two modes.
"""

from dataclasses import replace

import networkx

from candor.errors import CandorError
from candor.readers.formats import delimited
from candor.readers.links.listing import check_graph_size, direction_of
from candor.readers.user_file import UserFile


def parse(file: UserFile) -> networkx.MultiGraph:
    raw, graph = delimited.parse(replace(file, separator="space")), networkx.MultiDiGraph(labels_first=True)
    heading, place, have_direction = [""], 0, set()
    for line, cells in [*raw.uncommented, *raw.body_rows()]:
        if cells[0].lower() == "*vertices" and graph:
            break  # a project file goes on with partitions and vectors
        heading, place = (cells, 0) if cells[0].startswith("*") else (heading, place + 1)
        section = heading[0].lower()
        try:
            if section == "*vertices":
                _add_nodes(graph, cells, file)
            elif place and section.startswith(("*arcs", "*edges", "*matrix")):
                have_direction.add(not section.startswith("*edges"))
                relation = {"relation": heading[2]} if len(heading) > 2 else {}
                for u, v, attributes in _edges(section, cells, place, graph.graph.get("first_mode", 0)):
                    graph.add_edge(_node(graph, u), _node(graph, v), **attributes, **relation)
        except CandorError:
            raise
        except (ValueError, LookupError) as error:
            raise CandorError(
                f"Line {line} of {file.path} is not as Pajek writes it. Each vertex is a number from 1 to the count "
                "after *Vertices."
            ) from error
    graph.graph["direction"] = direction_of(have_direction)
    return graph


def _add_nodes(graph: networkx.MultiGraph, cells: list[str], file: UserFile) -> None:
    """From the heading with the counts, or from a line with a label."""
    if not cells[0].startswith("*"):
        graph.nodes[int(cells[0])]["label"] = "".join(cells[1:2])
        return
    count, first_mode = (*map(int, cells[1:3]), 0)[:2]
    check_graph_size(file.path, count, 0)
    graph.add_nodes_from((n + 1, {"bipartite": n >= first_mode} if first_mode else {}) for n in range(count))
    graph.graph["first_mode"] = first_mode


def _edges(section: str, cells: list[str], place: int, first_mode: int) -> list[tuple]:
    if section == "*matrix":
        return [(place, n, {"weight": cell}) for n, cell in enumerate(cells, start=first_mode + 1) if float(cell)]
    if section.endswith("list"):
        return [(cells[0], other, {}) for other in cells[1:]]
    return [(cells[0], cells[1], {"weight": cells[2]} if len(cells) > 2 and not cells[2].isalpha() else {})]


def _node(graph: networkx.MultiGraph, number: str | int) -> int:
    if abs(int(number)) not in graph:
        raise KeyError(number)
    return abs(int(number))
