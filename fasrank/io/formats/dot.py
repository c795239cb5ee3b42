"""Graphviz's DOT language, through Graphviz's own parser."""

import re

from fasrank.io.errors import FileError, shown
from fasrank.io.formats.graphs import BYTES_PER_BYTE, attributed_graph, undirected
from fasrank.io.reading import Reading
from fasrank.io.source import decoded, require_bytes
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.errors import damaged

_STRING_OR_COMMENT = re.compile(r'(?ms)"(?:[^"\\]|\\.)*+"|/\*.*?\*/|(?://|#)[^\n]*|<(?:[^<>]|<[^<>]*>)*+>')
_NUMBER_THEN_WORD = re.compile(r"(?<![\w.])(?:\d+(?:\.\d*)?+|\.\d+)(?:[^\W\d]|\.)[\w.]*")


def read(data: bytes, reading: Reading) -> Tournament:
    """Read a digraph. Items have their nodes' names, and each ``a -> b`` is an arc, however it is drawn."""
    from pygraphviz import AGraph

    require_bytes(len(data), BYTES_PER_BYTE)
    text = decoded(data)
    _refuse_misreadings(_STRING_OR_COMMENT.sub(" ", text))
    with damaged("DOT"):
        graph = AGraph(string=text)
        nodes = {str(node): str(node) for node in graph.nodes()}
        names = list(graph.edge_attr.keys())
        arcs = [
            (str(edge[0]), str(edge[1]), {name: value for name in names if (value := edge.attr[name])})
            for edge in graph.edges()
        ]
    if not graph.is_directed():
        raise undirected("digraph and ->")
    return attributed_graph(nodes, arcs, reading, "dot")


def write(tournament: Tournament) -> bytes:
    """Write a digraph with a ``weight`` on each arc."""
    from pygraphviz import AGraph

    labels = list(map(str, tournament.labels))
    for label in labels:
        if not label or re.search(r'^%|^<.*>$|\\("|$)|\\\n|[\0\r]', label, re.DOTALL):
            raise ValueError(f"DOT cannot hold the label {shown(label)}. Write GML to keep it.")
    graph = AGraph(directed=True, strict=False)
    graph.add_nodes_from(labels)
    for tail, head, weight in zip(*(column.tolist() for column in tournament.arcs()), strict=True):
        graph.add_edge(labels[tail], labels[head], weight=weight)
    return graph.string().encode()


def _refuse_misreadings(code: str) -> None:
    """Refuse what Graphviz reads in part: it stops after one graph, and splits 2to3 into the nodes 2 and to3."""
    if word := _NUMBER_THEN_WORD.search(code):
        raise FileError(f"Graphviz would split {shown(word[0])} in two. Put it in double quotes.")
    depth = 0
    for brace in re.finditer("[{}]", code):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            if code[brace.end() :].strip(" \t\n;"):
                raise FileError("the file goes on after its first graph. Save each graph in a file of its own.")
            return
