"""Tell an instance file's format from its name and its first lines."""

import re
from collections.abc import Callable

from fasrank.io.formats import dimacs, edge_layout, edges, lolib, preflib, table
from fasrank.io.text import Text
from fasrank.ordering.problem.tournament import Tournament

_SIGNATURES = {
    "npy": re.compile(rb"\x93NUMPY"),
    "npz": re.compile(rb"PK\x03\x04"),
    "mtx": re.compile(rb"\s*%%?MatrixMarket", re.IGNORECASE),
    "graphml": re.compile(rb"\s*<(\?xml|graphml|!--)"),
    "gml": re.compile(rb"(\s*+(#|Creator|Version).*+\n)*+\s*graph\s*\["),
}


def by_signature(data: bytes) -> str | None:
    """Return the format that the first bytes announce, if they do."""
    start = data[:4096].removeprefix(b"\xef\xbb\xbf")
    return next((name for name, signature in _SIGNATURES.items() if signature.match(start)), None)


def by_layout(text: Text) -> str:
    """Return the format of a text that does not announce one, or raise ValueError if it could be either of two."""
    if preflib.recognises(text):
        return "preflib"
    if dimacs.recognises(text):
        return "dimacs"
    if edges.has_attributes(text) or edge_layout.find_header(text):
        return "edges"
    if lolib.recognises(text):
        return "lolib"
    if text.width > 3:
        return "matrix"
    as_matrix = _reading(lambda: table.read(text, False)) if len(text.head) < 10 else None
    if as_matrix is None or (as_matrix.n < 2 and text.head[0].cells[0]):
        return "edges"
    as_edges = _reading(lambda: edges.read(text, False))
    text.notes.clear()
    if as_edges is None:
        return "matrix"
    n, m = as_matrix.n, len(as_edges.arcs()[0])
    if m > n and (text.separator != "," or _has_diagonal(text)):
        return "edges"
    raise ValueError(
        f"this is ambiguous: it could be a {n} x {n} matrix or a list of {m} arcs. "
        "Say which with --format matrix or --format edges (in Python, format=)."
    )


def _reading(read: Callable[[], Tournament]) -> Tournament | None:
    try:
        return read()
    except ValueError:
        return None


def _has_diagonal(text: Text) -> bool:
    """Say whether the rows under a row of numbers such as 0,1,2 are unlike a matrix's, whose diagonal is mostly 0."""
    return any(row.cells[k : k + 1] != ["0"] for k, row in enumerate(text.head[1:]))
