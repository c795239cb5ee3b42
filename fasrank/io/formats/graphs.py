"""GraphML and GML, through NetworkX."""

import io
import re
from typing import Any

from fasrank.io.errors import FileError
from fasrank.io.source import decoded, require_bytes
from fasrank.ordering.problem.edge_table import BadArc, parse_weights
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.errors import damaged

_GML_GRAPH = re.compile(r"^\s*graph\s*\[", re.MULTILINE)
_WEIGHT_NAMES = ("weight", "Weight", "WEIGHT", "value")
_BYTES_PER_BYTE = 25  # what NetworkX's trees and dictionaries take


def read_graphml(data: bytes, unweighted: bool) -> Tournament:
    """Read GraphML. Items are labelled with their ids."""
    import networkx as nx

    require_bytes(len(data), _BYTES_PER_BYTE)
    with damaged("GraphML"):
        # NetworkX would merge parallel arcs that share an id or a key, so each gets a key of its own.
        graph = nx.read_graphml(io.BytesIO(data), force_multigraph=True, edge_key_type=lambda _: object())
    return _tournament(graph, list(graph), unweighted, 'edgedefault="directed"')


def read_gml(data: bytes, unweighted: bool) -> Tournament:
    """Read GML. Items have their labels if these tell them apart, and otherwise their ids."""
    import networkx as nx

    require_bytes(len(data), _BYTES_PER_BYTE)
    # Other programs write parallel arcs without saying so, which NetworkX refuses.
    source = _GML_GRAPH.sub(r"\g<0> multigraph 1 ", decoded(data), count=1)
    with damaged("GML"):
        graph = nx.parse_gml(source, label=None)
    labels = [str(attributes.get("label", attributes.get("name", node))) for node, attributes in graph.nodes.items()]
    return _tournament(graph, labels if len(set(labels)) == len(labels) else list(graph), unweighted, "directed 1")


def _tournament(graph: Any, labels: list, unweighted: bool, remedy: str) -> Tournament:
    if not graph.is_directed():
        raise FileError(f"the graph is undirected, so it prefers no order. If its edges are arcs, write {remedy}.")
    index = {node: k for k, node in enumerate(graph)}
    arcs = list(graph.edges(data=True))
    tail, head = ([index[arc[end]] for arc in arcs] for end in (0, 1))
    defaults = graph.graph.get("edge_default")
    defaults = defaults if isinstance(defaults, dict) else {}
    name = next((name for name in _WEIGHT_NAMES if name in defaults or any(name in arc[2] for arc in arcs)), None)
    weights = None
    if name and not unweighted:
        cells = [str(arc[2].get(name, defaults.get(name, 1))) for arc in arcs]
        try:
            weights = parse_weights(cells)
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
