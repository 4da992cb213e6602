"""The formats that networkx parses: GraphML, GEXF, GML and node-link JSON."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import networkx

from candor.errors import CandorError, names, warning
from candor.readers.links.column_names import named_ends
from candor.readers.links.listing import check_graph_size, direction_of
from candor.readers.user_file import UserFile
from candor.tabular.columns import as_text

_GRAPHML = "http://graphml.graphdrawing.org/xmlns"
_GEXF = "http://www.gexf.net/1.2draft"


def parse_graphml(file: UserFile) -> networkx.MultiGraph:
    with _parsing(file, "GraphML"):
        root = _xml(file)
        if len(graphs := root.findall("graph")) != 1:
            raise CandorError(f"{file.path} holds {len(graphs)} graphs. Export the one to read by itself.")
        # networkx passes over a nested graph unless yEd wrote it.
        if len(list(root.iter("graph"))) > 1:
            file.remarks.append("Took the nodes and edges of nested graphs into the one graph.")
        parts = [its for its in graphs[0].iter() if its.tag in ("node", "edge", "hyperedge")]
        for part in parts:
            part.attrib.pop("yfiles.foldertype", None)
            part[:] = [its for its in part if its.tag != "graph"]
        graphs[0][:] = parts
        declared = {key.get("id") for key in root.iter("key")}
        for key in sorted({its.attrib["key"] for its in root.iter("data")} - declared):  # Neo4j leaves some out
            root.insert(0, ElementTree.Element("key", {"id": key, "attr.name": key, "attr.type": "string"}))
        direction = _one_direction(graphs[0], default="edgedefault", own="directed")
        graph = networkx.parse_graphml(_serialised(root, _GRAPHML), force_multigraph=True)
        graph.graph["direction"] = direction
    return _with_defaults(graph)


def parse_gexf(file: UserFile) -> networkx.MultiGraph:
    with _parsing(file, "GEXF"):
        root = _xml(file)
        direction = _one_direction(next(root.iter("graph"), root), default="defaultedgetype", own="type")
        for number, edge in enumerate(root.iter("edge")):
            edge.attrib["id"] = str(number)
        for element in root.iter():  # nor does it know every format of time
            for name in ("timeformat", "mode", "start", "end"):
                element.attrib.pop(name, None)
            element[:] = [its for its in element if its.tag != "spells"]
        # Gephi writes several namespaces, of which networkx knows some. What Candor reads is the same in all.
        content = _serialised(root, _GEXF).encode()
        graph = networkx.read_gexf(io.BytesIO(content))
        graph.graph["direction"] = direction
    return _with_defaults(graph)


def parse_gml(file: UserFile) -> networkx.MultiGraph:
    check_graph_size(file.path, 0, file.content.count(b"source"))
    # networkx refuses an edge listed twice unless the graph is declared a multigraph, and reads 1e-05 as 1.
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", re.sub(r"\bmultigraph\s+\d", "", file.text()), count=1)
    text = re.sub(r'"[^"]*"|(?<![\w.])(\d+)(?=[eE][+-]?\d)', lambda its: its[0] + ".0" * bool(its[1]), text)
    text = re.sub(r"(?m)^(\s*\w+ )(NaN|-?Inf)$", r"\1NAN", text)  # as igraph writes a gap
    with _parsing(file, "GML"):
        return networkx.parse_gml(text, label=None)


def graph_in_json(file: UserFile, content: Any) -> networkx.MultiGraph | None:
    """As networkx, d3, sigma or Cytoscape write one, or each node's list of neighbours. None for anything else."""
    elements = content.get("elements") if isinstance(content, dict) else content
    if isinstance(elements, list) and elements and all(isinstance(its, dict) and "data" in its for its in elements):
        edges = [its for its in elements if "source" in its["data"]]  # Cytoscape.js has one list of both
        content = {"nodes": [its for its in elements if "source" not in its["data"]], "edges": edges} if edges else None
    if not isinstance(content, dict):
        return None
    if "edge_index" in content and not _has_nodes(content):
        weights = [content["edge_weight"]] if "edge_weight" in content else []
        content = {"edges": list(map(list, zip(*content["edge_index"], *weights, strict=False)))}
    if isinstance(edges := content.get("edges"), list) and "nodes" not in content and edges and type(edges[0]) is list:
        return networkx.MultiDiGraph([(*edge[:2], _attributes(*edge[2:3])) for edge in edges])
    content = next((content[key] for key in ("elements", "graph") if _has_nodes(content.get(key))), content)
    with _parsing(file, "node-link JSON"):
        if _has_nodes(content) and "adjacency" in content:
            return networkx.adjacency_graph(content | {"multigraph": False})
        if _has_nodes(content):
            return networkx.node_link_graph(_node_link(content, file.remarks), edges="edges")
        if len(content) > 10 and all(isinstance(its, list | dict) for its in content.values()):
            lists = {as_text(node): _neighbours(its) for node, its in content.items()}
            is_table = len({len(its) for its in lists.values()}) == 1 and not set(lists) >= set().union(*lists.values())
            return None if is_table else networkx.MultiDiGraph(networkx.DiGraph(lists))
    return None


def _neighbours(listed: list[Any] | dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each with its edge's attributes. A row of a matrix names every node, most of them with 0."""
    if isinstance(listed, list):
        return {as_text(name): {} for name in listed}
    return {as_text(name): _attributes(value) for name, value in listed.items() if value not in (0, None)}


def _attributes(value: Any = None) -> dict[str, Any]:
    """Of an edge, from what follows its two ends."""
    return value if isinstance(value, dict) else {"weight": value} if isinstance(value, int | float) else {}


def _has_nodes(content: Any) -> bool:
    return isinstance(content, dict) and "nodes" in content and not {"links", "edges", "adjacency"}.isdisjoint(content)


def _node_link(content: dict[str, Any], remarks: list[str]) -> dict[str, Any]:
    """networkx takes ends that match no id for new nodes, but d3 often gives a node's name or its place instead."""

    def flat(item: Any, *keys: str) -> dict[str, Any]:
        if not isinstance(item, dict):
            return dict(zip(keys, item if isinstance(item, list) else [item], strict=False))
        inner = (item.get(key) for key in ("attributes", "data", "metadata") if isinstance(item.get(key), dict))
        return {key: its for part in (item, *inner) for key, its in part.items() if not isinstance(its, dict)} | {  # type: ignore[union-attr]
            key: item[key].get("id") for key in keys if isinstance(item.get(key), dict)
        }

    listed = content["nodes"]
    nodes = [flat(its) | {"id": key} for key, its in listed.items()] if isinstance(listed, dict) else listed
    nodes = [flat(node, "id") for node in nodes]
    edges = [flat(edge, "source", "target", "weight") for edge in content.get("links", content.get("edges", []))]
    keys = list(edges[0]) if edges else []
    ends = [keys[place] for place in named_ends(keys, None, None) or ()] or ["source", "target"]
    used = {as_text(edge[end]) for edge in edges for end in ends}
    by_key = [[as_text(node[key]) for node in nodes] for key in ("id", "key", "name") if all(key in n for n in nodes)]
    places = list(map(str, range(len(nodes))))
    ids = next((its for its in [*by_key, places] if used <= set(its)), [*by_key, places][0])
    if unlisted := sorted(used - set(ids)):
        remarks.append(warning(f"Some links name nodes that are not in the list, and were added: {names(unlisted)}."))
    return {
        "directed": bool(content.get("directed")),
        "multigraph": True,
        "nodes": [_renamed(node, name) for node, name in zip(nodes, ids, strict=True)],
        "edges": [
            {key: its for key, its in edge.items() if key not in ("key", *ends)}
            | {"source": as_text(edge[ends[0]]), "target": as_text(edge[ends[1]])}
            for edge in edges
        ],
    }


def _renamed(node: dict[str, Any], name: str) -> dict[str, Any]:
    is_called_otherwise = "id" in node and as_text(node["id"]) != name
    return ({"name": node["id"]} if is_called_otherwise else {}) | node | {"id": name}


@contextmanager
def _parsing(file: UserFile, name: str) -> Iterator[None]:
    try:
        yield
    except CandorError:
        raise
    except Exception as error:  # the parsers raise many kinds
        raise CandorError(
            f"Cannot read {file.path} as {name} ({type(error).__name__}: {error}). Export it again, or as an edge list."
        ) from error


def _xml(file: UserFile) -> ElementTree.Element:
    """Without the namespace of its root."""
    check_graph_size(file.path, file.content.count(b"<node "), file.content.count(b"<edge "))
    declared = re.match(rb"\s*<\?xml[^>]*encoding=[\"'](?!utf|UTF)([\w.-]+)", file.content)
    text = file.text(declared=declared and declared[1].decode())
    root = ElementTree.fromstring(re.sub(r"^\s*<\?xml.*?\?>", "", text))
    own = root.tag[: root.tag.find("}") + 1]
    for element in root.iter():
        element.tag = element.tag.removeprefix(own)
    return root


def _one_direction(graph: ElementTree.Element, *, default: str, own: str) -> str:
    """Which edges have one. They lose their `own` attribute for it, since networkx refuses a mix."""
    kinds = {edge.attrib.pop(own, graph.get(default)) in ("directed", "true") for edge in graph.iter("edge")}
    if kinds == {True}:
        graph.set(default, "directed")
    return direction_of(kinds)


def _serialised(root: ElementTree.Element, namespace: str) -> str:
    root.set("xmlns", namespace)
    return ElementTree.tostring(root, encoding="unicode")


def _with_defaults(graph: networkx.MultiGraph) -> networkx.MultiGraph:
    """networkx only notes them."""
    for values, kind in ((graph.nodes(data=True), "node_default"), (graph.edges(data=True), "edge_default")):
        if defaults := graph.graph.get(kind):
            for *_, its in values:
                its.update(defaults | its)
    return graph
