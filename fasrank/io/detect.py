"""Tell an instance file's format from its name and its first lines."""

import codecs
import re
from itertools import pairwise, starmap

from fasrank.io.delimited import Delimited
from fasrank.io.errors import CommentedRow, FileError, UnclearHeader
from fasrank.io.formats import blt, dimacs, edge_layout, edge_lines, edges, lolib, matrix, ocr, preflib
from fasrank.io.reading import Reading
from fasrank.io.weights import suits_diagonal
from fasrank.ordering.problem.header_names import are_twins
from fasrank.system.numerals import is_number
from fasrank.system.options import option

_SMALL_ROWS = 9  # a matrix of three items, its header and some titles
_SIGNATURES = {
    "npy": re.compile(rb"\x93NUMPY"),
    "npz": re.compile(rb"PK\x03\x04"),
    "mtx": re.compile(rb"\s*%%?MatrixMarket", re.IGNORECASE),
    "graphml": re.compile(rb"\s*<(\?xml|graphml|!--)"),
    "dot": re.compile(rb'(?is)(\s++|(#|//)[^\n]*+|/\*.*?\*/)*+(strict\s+)?(di)?graph\b\s*(\w*|"[^"]*")\s*\{(?![\'}])'),
    "gml": re.compile(rb"(\s*+(#|Creator|Version).*+\n)*+\s*graph\s*\["),
}


def by_signature(data: bytes) -> str | None:
    """Return the format that the first bytes announce, if they do."""
    start = data[:4096].removeprefix(codecs.BOM_UTF8)
    return next((name for name, signature in _SIGNATURES.items() if signature.match(start)), None)


def by_layout(text: Delimited) -> str:
    """Return the format of a text that does not announce one, or raise ValueError if it could be either of two."""
    if preflib.recognises(text):
        return "preflib"
    if not text.head:
        return "edges"
    if blt.recognises(text):
        return "blt"
    if ocr.recognises(text):
        return "ocr"
    if dimacs.recognises(text):
        return "dimacs"
    if edge_lines.has_attributes(text) or edge_layout.known_header(text) or edge_lines.has_arrows(text):
        return "edges"
    if lolib.recognises(text):
        return "lolib"
    if _heads_other_table(text):
        return "edges"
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
    doubt = ""
    try:
        m = len(edges.read(text, Reading()).arcs()[0])
    except CommentedRow:
        return "edges"
    except UnclearHeader as error:
        m, doubt = n, f" As arcs it needs more: {error}"
    except ValueError:
        return "matrix"
    finally:
        text.notes.clear()
    if m > n and (text.separator != "," or _has_diagonal(text)):
        return "edges"
    raise FileError(
        f"this is ambiguous: it could be a {n} x {n} matrix or a list of {m} arcs. "
        f"Say which with {option('format', 'matrix')} or {option('format', 'edges')}.{doubt}"
    )


def _heads_other_table(text: Delimited) -> bool:
    """Say whether the first rows fit no square matrix, or are headed as matches or judges and have no diagonal."""
    rows = [row.cells for row in text.head if len(row.cells) >= text.width - 1 and len(row.cells) > 1]
    if len(rows) > text.width + 2:
        return True
    if len(rows) < 2 or any(map(is_number, rows[0][1:])):
        return False
    header, firsts = set(map(str.casefold, rows[0])), [row[0].casefold() for row in rows[1:]]
    if not all(map(is_number, firsts)):
        return not all(map(suits_diagonal, header - {rows[0][0].casefold()})) and header.isdisjoint(firsts)
    if len(rows[0]) == text.width and rows[0][0] and len(rows) - 1 > text.width:
        return True
    filled = [is_number(row[k]) and row[k].strip("0.") != "" for k, row in enumerate(rows[1:]) if k < len(row)]
    return any(starmap(are_twins, pairwise(rows[0]))) and not _is_series(rows[0]) and 2 * sum(filled) > len(filled)


def _is_series(names: list[str]) -> bool:
    """Say whether names differ only in a number or are single letters, as a matrix's labels v1, v2, v3 may."""
    return len({re.sub(r"\d+|^\w$", "0", name) for name in names}) == 1


def _has_column_of_words(text: Delimited) -> bool:
    """Say whether the last rows of the head have words in a column where a matrix has entries."""
    columns = list(zip(*(row.cells[1:] for row in text.head[1:][-3:]), strict=False))
    return any(2 * sum(map(suits_diagonal, column)) < len(column) for column in columns)


def _has_diagonal(text: Delimited) -> bool:
    """Say whether the rows under a row of numbers such as 0,1,2 are unlike a matrix's, whose diagonal is mostly 0."""
    return any(row.cells[k : k + 1] != ["0"] for k, row in enumerate(text.head[1:]))
