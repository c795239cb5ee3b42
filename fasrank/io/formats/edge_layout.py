"""Tell the titles and the header of an edge list from its arcs."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from fasrank.io.delimited import Delimited, HeadRow
from fasrank.io.rows import CellRows
from fasrank.ordering.problem.roles import USUAL_ENDS, column_words, named_ends
from fasrank.system.numerals import is_number

_SERIAL = re.compile(r"\d+|\b\w\b")
_MAX_TITLE_ROWS = 8


def known_header(text: Delimited) -> HeadRow | None:
    """Return the row that names an arc's ends in known words, if there is one."""
    cells = [row.cells for row in text.head]
    for k, row in enumerate(text.head[:_MAX_TITLE_ROWS]):
        if _names_ends(row.cells, cells[:k], cells[k + 1 :]):
            return row
    return None


def skip_titles(text: Delimited, rows: CellRows) -> tuple[int, bool]:
    """Return how many rows are titles, and whether the next is a header in unknown words."""
    width = max(text.width, 2)
    for k, (_, cells) in enumerate(text.head[: min(_MAX_TITLE_ROWS, len(rows) - 1)]):
        below = [row.cells for row in text.head[k + 1 :] if len(row.cells) == width]
        fits = len(cells) == width or (len(cells) > width and rows.widths[k] == rows.widths[k + 1])
        unlike = _is_wordier(cells, below) if fits else not is_number(cells[0])
        if not (below and unlike) or _names_items(cells[:2], rows[k + 1 :]):
            return k, False
        if fits:
            return k, True
    return min(_MAX_TITLE_ROWS, len(rows) - 1), False


def could_be_header(cells: list[str], items: list[str]) -> bool:
    """Say whether a first row, whose names are not among the other rows' `items`, could name the columns.

    It could not if it holds a number, or if its names belong to a series among the items, such as v1, v2 or a, b.
    """
    series = {_SERIAL.sub("0", item) for item in items}
    return not any(map(is_number, cells)) and not all(_SERIAL.sub("0", name) in series for name in cells[:2])


def _names_ends(cells: list[str], above: list[list[str]], below: list[list[str]]) -> bool:
    """Say whether a row has the names of an arc's ends, and these are not the items of a graph or a matrix."""
    pair = named_ends(column_words(cells))
    if pair is None or any(map(is_number, cells)):
        return False
    usual = pair in USUAL_ENDS
    if len(cells) == 2:
        recurring = sum(any(name in row for row in above + below) for name in cells)
        return recurring <= usual and (len(pair[0]) > 1 or all(is_number(name) for row in below for name in row))
    firsts = {row[0].casefold() for row in below}
    return not (len(firsts) == len(below) > 1 and firsts <= set(map(str.casefold, cells)))


def _is_wordier(cells: list[str], below: list[list[str]]) -> bool:
    """Say whether a row is all words, while the rows below it have numbers where an arc may."""
    if any(map(is_number, cells)):
        return False
    later = below[len(below) > 2 :]  # the row just below may be a header under a title
    numbered = any(all(is_number(row[k]) for row in later) for k in (0, 1)) and len(cells) > 2
    weighted = any(is_number(cell) for row in below for cell in row[2:])
    ends = later if "weight" not in column_words(cells) else [row[1:] for row in later]
    return numbered or weighted or all(is_number(name) for row in ends for name in row[:2])


def _names_items(names: list[str], rows: CellRows) -> bool:
    wanted = pa.array([name for name in names if name], pa.large_string())
    return any(pc.any(pc.is_in(rows.column(k), wanted)).as_py() for k in (0, 1))
