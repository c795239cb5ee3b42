"""Tell an instance file's format from its name and its first lines."""

import re

from fasrank.io.delimited import Delimited
from fasrank.io.errors import FileError, UnclearHeader
from fasrank.io.formats import dimacs, edge_layout, edges, lolib, matrix, ocr, preflib
from fasrank.io.weights import suits_diagonal
from fasrank.system.options import option

_SMALL_ROWS = 9  # a matrix of three items, its header and some titles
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


def by_layout(text: Delimited) -> str:
    """Return the format of a text that does not announce one, or raise ValueError if it could be either of two."""
    if preflib.recognises(text):
        return "preflib"
    if not text.head:
        return "edges"
    if ocr.recognises(text):
        return "ocr"
    if dimacs.recognises(text):
        return "dimacs"
    if edges.has_attributes(text) or edge_layout.known_header(text):
        return "edges"
    if lolib.recognises(text):
        return "lolib"
    if text.width > 3:
        return "edges" if _has_column_of_words(text) else "matrix"
    return _by_trial(text) if len(text.head) <= _SMALL_ROWS else "edges"


def _by_trial(text: Delimited) -> str:
    """Tell a matrix of at most three items from a list of a few arcs, by reading it as both."""
    try:
        n = matrix.read(text).n
    except ValueError:
        return "edges"
    if n < 2 and text.head[0].cells[0]:
        return "edges"
    try:
        m = len(edges.read(text, False).arcs()[0])
    except UnclearHeader:
        m = n
    except ValueError:
        return "matrix"
    finally:
        text.notes.clear()
    if m > n and (text.separator != "," or _has_diagonal(text)):
        return "edges"
    raise FileError(
        f"this is ambiguous: it could be a {n} x {n} matrix or a list of {m} arcs. "
        f"Say which with {option('format', 'matrix')} or {option('format', 'edges')}."
    )


def _has_column_of_words(text: Delimited) -> bool:
    """Say whether the last rows of the head have words in a column where a matrix has entries."""
    columns = list(zip(*(row.cells[1:] for row in text.head[1:][-3:]), strict=False))
    return any(not any(map(suits_diagonal, column)) for column in columns)


def _has_diagonal(text: Delimited) -> bool:
    """Say whether the rows under a row of numbers such as 0,1,2 are unlike a matrix's, whose diagonal is mostly 0."""
    return any(row.cells[k : k + 1] != ["0"] for k, row in enumerate(text.head[1:]))
