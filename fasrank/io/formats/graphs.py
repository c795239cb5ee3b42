"""GraphML and GML, and the rule for the weights of any graph whose arcs have attributes."""

import gc
import io
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import numpy as np

from fasrank.io.errors import FileError
from fasrank.io.reading import Reading
from fasrank.io.source import decoded, require_bytes
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.problem.weight_cells import BadArc, parse_weights
from fasrank.system.errors import damaged
from fasrank.system.options import option

BYTES_PER_BYTE = 25  # what a parser's trees and dictionaries take

_GML_GRAPH = re.compile(r"^\s*graph\s*\[", re.MULTILINE)
_GML_TEXT_OR_REAL = re.compile(r'("[^"]*"|#.*)|(?<![\w.])([-+]?(?:\d*\.\d+|\d+\.?(?=[eE])|\d+\.)(?:[eE][-+]?\d+)?)')
_WEIGHT_NAMES = ("weight", "Weight", "WEIGHT", "value")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A tree of elements holds no cycle, and to search it for one again and again would double the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def read_graphml(data: bytes, reading: Reading) -> Tournament:
    """Read GraphML, with nested graphs. Items are labelled with their ids.

    NetworkX's reader would lose nested arcs and some defaults, so the elements are taken from the XML.
    """
    require_bytes(len(data), BYTES_PER_BYTE)
    with damaged("GraphML"):
        root = ElementTree.fromstring(data)
    space = root.tag[: root.tag.find("}") + 1]  # a search for a tag in any namespace is several times as slow
    if len(root.findall(f"{space}graph")) != 1 or root.find(f".//{space}hyperedge") is not None:
        raise FileError("expected one <graph>, with no hyperedges. Save each graph in a file of its own.")
    edges: list[ElementTree.Element] = []
    for graph in root.iter(f"{space}graph"):
        own, directed = graph.findall(f"{space}edge"), "true" if graph.get("edgedefault") == "directed" else "false"
        if {edge.get("directed", directed) for edge in own} - {"true", "1"}:
            raise undirected('edgedefault="directed"')
        edges += own
    keys = [key for key in root.iterfind(f"{space}key") if key.get("for", "all") in ("edge", "all")]
    names = {key.get("id", ""): key.get("attr.name", key.get("id", "")) for key in keys}
    defaults = {names[key.get("id", "")]: text for key in keys if (text := key.findtext(f"{space}default"))}
    values: dict[str, dict[int, str]] = defaultdict(dict)
    with damaged("GraphML"):
        nodes = [node.attrib["id"] for node in root.iterfind(f".//{space}graph/{space}node")]
        ends = [edge.attrib[end] for edge in edges for end in ("source", "target")]
        for k, edge in enumerate(edges):
            for cell in edge.findall(f"{space}data"):
                values[names.get(key := cell.attrib["key"], key)][k] = cell.text or ""
    name = weight_name({*values, *defaults}, reading, "graphml")
    weights = [values[name].get(k, defaults.get(name, 1)) for k in range(len(edges))] if name else None
    return graph_of({node: node for node in (*nodes, *ends)}, ends, weights)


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
    arcs = list(graph.edges(data=True))
    name = weight_name({name for arc in arcs for name in arc[2]}, reading, "gml")
    weights = [arc[2].get(name, 1) for arc in arcs] if name else None
    return graph_of(nodes, [end for arc in arcs for end in arc[:2]], weights)


def undirected(remedy: str) -> FileError:
    """Return the error for edges that have no direction."""
    return FileError(f"the graph is undirected, so it prefers no order. If its edges are arcs, write {remedy}.")


def weight_name(present: Collection[str], reading: Reading, format: str) -> str | None:
    """Return which of the arcs' attributes holds their weights, or None if each arc counts 1."""
    reading.refuse_columns(format, but="weight")
    if reading.weight is not None and reading.weight not in present:
        raise FileError(
            f"no arc has the attribute {reading.weight!r}, named in {option('weight')}. They have {sorted(present)}."
        )
    name = reading.weight or next((name for name in _WEIGHT_NAMES if name in present), None)
    return None if reading.unweighted else name


def graph_of(nodes: Mapping[Any, Hashable], ends: Sequence[Any], weights: Sequence[Any] | None) -> Tournament:
    """Return a graph, given each node's label, the nodes at the tail and head of each arc in turn, and any weights."""
    index, labels = {node: k for k, node in enumerate(nodes)}, list(nodes.values())
    tail, head = np.fromiter(map(index.__getitem__, ends), np.int32, len(ends)).reshape(-1, 2).T
    try:
        numbers = None if weights is None else parse_weights([str(weight).strip() for weight in weights])
    except BadArc as error:
        k = error.position
        raise FileError(f"the arc {labels[tail[k]]!r} -> {labels[head[k]]!r}: {error.problem}") from None
    return Tournament.from_arcs(len(labels), tail, head, numbers, labels)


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
