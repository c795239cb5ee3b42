"""GraphML and GML, and the rule for the weights of any graph whose arcs have attributes."""

import io
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

from fasrank.io.errors import FileError
from fasrank.io.reading import Reading
from fasrank.io.source import decoded, require_bytes
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.problem.weight_cells import BadArc, parse_weights
from fasrank.system.errors import damaged
from fasrank.system.options import option

BYTES_PER_BYTE = 25  # what a parser's trees and dictionaries take
Arc = tuple[Hashable, Hashable, Mapping[str, Any]]

_GML_GRAPH = re.compile(r"^\s*graph\s*\[", re.MULTILINE)
_GML_TEXT_OR_REAL = re.compile(r'("[^"]*"|#.*)|(?<![\w.])([-+]?(?:\d*\.\d+|\d+\.?(?=[eE])|\d+\.)(?:[eE][-+]?\d+)?)')
_WEIGHT_NAMES = ("weight", "Weight", "WEIGHT", "value")


def read_graphml(data: bytes, reading: Reading) -> Tournament:
    """Read GraphML, with nested graphs. Items are labelled with their ids.

    NetworkX's reader would lose nested arcs and some defaults, so the elements are taken from the XML.
    """
    require_bytes(len(data), BYTES_PER_BYTE)
    with damaged("GraphML"):
        root = ElementTree.fromstring(data)
    if len(root.findall("{*}graph")) != 1 or root.find(".//{*}hyperedge") is not None:
        raise FileError("expected one <graph>, with no hyperedges. Save each graph in a file of its own.")
    keys = [key for key in root.iterfind("{*}key") if key.get("for", "all") in ("edge", "all")]
    names = {key.get("id", ""): key.get("attr.name", key.get("id", "")) for key in keys}
    defaults = {names[key.get("id", "")]: text for key in keys if (text := key.findtext("{*}default"))}
    arcs: list[Arc] = []
    with damaged("GraphML"):
        nodes = {node.attrib["id"]: node.attrib["id"] for node in root.iterfind(".//{*}graph/{*}node")}
    for graph in root.iterfind(".//{*}graph"):
        directed = "true" if graph.get("edgedefault") == "directed" else "false"
        for edge in graph.iterfind("{*}edge"):
            if edge.get("directed", directed) not in ("true", "1"):
                raise undirected('edgedefault="directed"')
            with damaged("GraphML"):
                given = {
                    names.get(key := cell.attrib["key"], key): cell.text or "" for cell in edge.iterfind("{*}data")
                }
                ends = edge.attrib["source"], edge.attrib["target"]
            nodes.update({end: end for end in ends if end not in nodes})
            arcs.append((*ends, defaults | given))
    return attributed_graph(nodes, arcs, reading, "graphml")


def read_gml(data: bytes, reading: Reading) -> Tournament:
    """Read GML. Items have their labels if these tell them apart, and otherwise their ids."""
    import networkx as nx

    require_bytes(len(data), BYTES_PER_BYTE)
    # Other programs write parallel arcs without saying so, which NetworkX refuses.
    source = _GML_GRAPH.sub(r"\g<0> multigraph 1 ", decoded(data), count=1)
    # NetworkX would read 2e-05 as 2, so real numbers pass through it as text.
    source = _GML_TEXT_OR_REAL.sub(lambda match: match[1] or f'"{match[2]}"', source)
    with damaged("GML"):
        graph = nx.parse_gml(source, label=None)
    if not graph.is_directed():
        raise undirected("directed 1")
    labels = [str(attributes.get("label", attributes.get("name", node))) for node, attributes in graph.nodes.items()]
    nodes = dict(zip(graph, labels if len(set(labels)) == len(labels) else graph, strict=True))
    return attributed_graph(nodes, list(graph.edges(data=True)), reading, "gml")


def undirected(remedy: str) -> FileError:
    """Return the error for edges that have no direction."""
    return FileError(f"the graph is undirected, so it prefers no order. If its edges are arcs, write {remedy}.")


def attributed_graph(nodes: Mapping[Any, Hashable], arcs: Sequence[Arc], reading: Reading, format: str) -> Tournament:
    """Return a graph, given each node's label and each arc's attributes. An arc with no weight counts 1."""
    index, labels = {node: k for k, node in enumerate(nodes)}, list(nodes.values())
    tail, head = [index[arc[0]] for arc in arcs], [index[arc[1]] for arc in arcs]
    reading.refuse_columns(format, but="weight")
    present = sorted({name for arc in arcs for name in arc[2]})
    if reading.weight is not None and reading.weight not in present:
        raise FileError(
            f"no arc has the attribute {reading.weight!r}, named in {option('weight')}. They have {present}."
        )
    name = reading.weight or next((name for name in _WEIGHT_NAMES if name in present), None)
    weights = None
    if name and not reading.unweighted:
        try:
            weights = parse_weights([str(arc[2].get(name, 1)).strip() for arc in arcs])
        except BadArc as error:
            k = error.position
            raise FileError(f"the arc {labels[tail[k]]!r} -> {labels[head[k]]!r}: {error.problem}") from None
    return Tournament.from_arcs(len(labels), tail, head, weights, labels)


def write(tournament: Tournament, format: str) -> bytes:
    """Write a directed graph with a ``weight`` on each arc."""
    import networkx as nx

    labels = list(map(str, tournament.labels))
    tail, head, weight = (column.tolist() for column in tournament.arcs())
    graph = nx.MultiDiGraph() if len(set(zip(tail, head, strict=True))) < len(tail) else nx.DiGraph()
    graph.add_nodes_from(labels)
    graph.add_weighted_edges_from((labels[u], labels[v], paid) for u, v, paid in zip(tail, head, weight, strict=True))
    stream = io.BytesIO()
    (nx.write_gml if format == "gml" else nx.write_graphml)(graph, stream)
    return stream.getvalue()
