"""Graphviz's DOT language, through Graphviz's own parser."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from fasrank.io.errors import FileError, shown
from fasrank.io.formats.graphs import BYTES_PER_BYTE, graph_of, undirected, weight_name
from fasrank.io.reading import Reading
from fasrank.io.source import decoded, require_bytes
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.errors import damaged

_STRING_OR_COMMENT = re.compile(r'(?ms)"(?:[^"\\]|\\.)*+"|/\*.*?\*/|(?://|#)[^\n]*|<(?:[^<>]|<[^<>]*>)*+>')
_NUMBER_THEN_WORD = re.compile(r"(?<![\w.])(?:\d+(?:\.\d*)?+|\.\d+)(?:[^\W\d]|\.)[\w.]*")


def read(data: bytes, reading: Reading) -> Tournament:
    """Read a digraph. Items have their nodes' names, and each ``a -> b`` is an arc, however it is drawn."""
    from pygraphviz import AGraph, graphviz

    require_bytes(len(data), BYTES_PER_BYTE)
    text = decoded(data)
    _refuse_misreadings(_STRING_OR_COMMENT.sub(" ", text))
    with damaged("DOT"):
        graph = AGraph(string=text)
    if not graph.is_directed():
        raise undirected("digraph and ->")
    name = weight_name(list(graph.edge_attr.keys()), reading, "dot")
    # PyGraphviz's own objects for nodes and edges take ten times as long as these calls of the library under them.
    nodes, weights = {}, []
    ends: list[int] = []
    for node in _walk(graph.handle, graphviz.agfstnode(graph.handle), graphviz.agnxtnode):
        if (label := graphviz.agnameof(node)) is None:
            raise FileError("a node's name is empty or starts with %, and Graphviz does not keep it. Rename the node.")
        nodes[int(node)] = label.decode()
        for edge in _walk(graph.handle, graphviz.agfstout(graph.handle, node), graphviz.agnxtout):
            ends += int(node), int(graphviz.aghead(edge))
            if name:
                weights.append(graphviz.agget(edge, name.encode()).decode() or 1)
    return graph_of(nodes, ends, weights if name else None)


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


def _walk(graph: Any, element: Any, following: Callable[[Any, Any], Any]) -> Iterator[Any]:
    """Yield one of Graphviz's nodes or edges, if there is one, and all that follow it."""
    with suppress(StopIteration):
        while element is not None:
            yield element
            element = following(graph, element)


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
