"""Tell the titles, the header and the comments of a table of arcs or scores from its rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from fasrank.io.delimited import COMMENT_MARKS, Delimited, HeadRow
from fasrank.io.errors import CommentedRow, at_line, shown
from fasrank.io.header import column_names, find_header
from fasrank.io.rows import SPACE, CellRows, split_line
from fasrank.io.weights import comma_mark
from fasrank.ordering.problem.header_names import USUAL_ENDS, column_word, end_words
from fasrank.system.arrays import first_true
from fasrank.system.numerals import flags, is_number, text_array

if TYPE_CHECKING:
    import pandas as pd

_COMMENT = re.compile(r"\n[ \t]*([#%].*)")
_SERIAL = re.compile(r"\d+|\b\w\b")
_MAX_TITLE_ROWS = 8


def named_header(text: Delimited) -> HeadRow | None:
    """Return the row that holds the names in the user's options, if there is one."""
    matches, row = find_header([row.cells for row in text.head], text.wanted)
    return text.head[row] if matches else None


def table(text: Delimited, header: HeadRow | None, start: int = 1, of_arcs: bool = True) -> pd.DataFrame:
    """Return the cells under a header or, from line `start` on, in columns that are numbered from 1."""
    return rows_frame(text, rows_from(text, header.line if header else start), header is not None, of_arcs)


def rows_from(text: Delimited, start: int) -> CellRows:
    """Return the rows from line `start` on. A wide table may have prose or wrapped headings, which run over lines."""
    wide = any(len(row.cells) > 3 for row in text.head)
    return text.rows(start, wrapping=wide and text.separator != SPACE)


def rows_frame(text: Delimited, rows: CellRows, headed: bool, of_arcs: bool = True) -> pd.DataFrame:
    """Return rows as `table` does. ``attrs["top"]`` is the line on which they start."""
    body = rows[int(headed) :]
    names: Sequence[str | int] = range(1, max(text.width, 2) + 1)
    if headed:
        names = [re.sub(r"\s*\n\s*", " ", name) for name in column_names(text.header_cells(rows, of_arcs), 0)]
    if (k := first_true((body.widths < (2 if headed else len(names))) | (body.filled > len(names)))) is not None:
        if headed and (body.filled > len(names)).all():
            raise at_line(
                rows.lines[0],
                f"the header has {len(names)} names, and each row has more cells. Give every column a name, such as "
                "'weight', and put a cell that holds the separator in double quotes.",
            )
        raise at_line(
            body.lines[k],
            f"expected {len(names)} cells, found {shown(text.separator.join(body.row(k)))}. Complete the line, put a "
            "name that holds the separator in double quotes, or put # before a title.",
        )
    frame = body.frame(names)
    frame.attrs.update(decimal=comma_mark(text.separator), top=int(rows.lines[0]))
    return frame


def comments_below(text: Delimited, top: int) -> list[tuple[int, str]]:
    """Return the number and the text of each line under line `top` that starts with a comment mark."""
    start = next(islice(re.finditer(r"\n|\Z", text.content), top - 1, None)).start()
    comments, number = [], top
    if any(text.content.find(mark, start) >= 0 for mark in COMMENT_MARKS):
        for match in _COMMENT.finditer(text.content, start):
            number += text.content.count("\n", start, match.start(1))
            start = match.start(1)
            comments.append((number, match[1]))
    return comments


def refuse_commented_rows(text: Delimited, frame: pd.DataFrame) -> None:
    """Refuse a comment among the rows that has the cells of one: as many, and numbers where the first has them."""
    if not (comments := comments_below(text, frame.attrs["top"])):
        return
    first = frame.iloc[0].tolist() if len(frame) else [""] * frame.shape[1]
    numbers = [k for k, cell in enumerate(first) if k > 1 and is_number(cell)]
    for line, comment in comments:
        cells = split_line(comment, text.separator)
        padded = cells + [""] * (len(first) - len(cells))
        fits = len(cells) == len(first) or (text.separator != SPACE and comment.count(text.separator) >= len(first) - 1)
        if not fits or not 2 <= len(cells) <= len(first) or not all(is_number(padded[k] or "0") for k in numbers):
            continue
        bare = text.separator == SPACE and not cells[0].strip("#%")  # as in "# part 2", unless that names an item
        if not bare or frame.iloc[:, :2].isin(cells[:2]).any(axis=None):
            raise commented_row(line, cells[0])


def refuse_stray_header(text: Delimited, header: HeadRow, frame: pd.DataFrame) -> None:
    """Refuse a header that has rows of data above it or comes again, as where files were joined end to end."""
    for line, cells in text.head:
        if line >= header.line or len(cells) != len(header.cells):
            continue
        shared = [cell for cell in set(cells) - {""} if frame.isin([cell]).any(axis=None)]
        if len(shared) > 1 or (shared and len(cells) == 2):
            advice = "Move it below or, if it is a title, put # before it."
            raise at_line(line, f"this looks like a row of data, but the header is on line {header.line}. {advice}")
    repeats = pc.equal(text_array(frame.iloc[:, -1]), frame.columns[-1])
    for k, name in enumerate(frame.columns):
        if not repeats.true_count:
            return
        repeats = pc.and_(repeats, pc.equal(text_array(frame.iloc[:, k]), name))
    if (row := first_true(flags(repeats))) is not None:
        raise at_line(frame.index[row], f"the header of line {header.line} comes again. Delete this line.")


def commented_row(line: int, label: str) -> CommentedRow:
    """Return the error for a line that starts with a comment mark, but may be data."""
    advice = "Put the label in double quotes, or delete the line."
    return CommentedRow(f"line {line}: this could be a comment or an arc from {shown(label)}. {advice}", line)


def known_header(text: Delimited) -> HeadRow | None:
    """Return the row that names an arc's ends in known words, if there is one."""
    cells = [row.cells for row in text.head]
    for k, row in enumerate(text.head[:_MAX_TITLE_ROWS]):
        if _names_ends(row.cells, cells[:k], cells[k + 1 :]):
            return row
    return None


def skip_titles(text: Delimited, rows: CellRows, numbered: bool) -> tuple[int, bool]:
    """Return how many rows are titles, and whether the next is a header in unknown words.

    If the user has `numbered` the columns, a row of words among rows of words is no header.
    """
    width = max(text.width, 2)
    for k, (_, cells) in enumerate(text.head[: min(_MAX_TITLE_ROWS, len(rows) - 1)]):
        below = [row.cells for row in text.head[k + 1 :] if len(row.cells) == width]
        fits = len(cells) == width or (len(cells) > width and rows.widths[k] == rows.widths[k + 1])
        unlike = _is_wordier(cells, below) if fits else not is_number(cells[0])
        unlike |= fits and width > 2 and not numbered and not any(map(is_number, cells))  # it has no weight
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
    if any(map(is_number, cells)) or (pair := next(iter(end_words(cells)), None)) is None:
        return False
    usual = pair in USUAL_ENDS
    if len(cells) == 2:
        others = [row for row in above + below if not (usual and row == cells)]  # joined files repeat their header
        recurring = sum(any(name in row for row in others) for name in cells)
        return recurring <= usual and (len(pair[0]) > 1 or all(is_number(name) for row in below for name in row))
    n_alike = sum(len(row) == len(cells) for row in above)
    if n_alike and (any(pair in end_words(row) for row in below) or (n_alike > 1 and not usual)):
        return False  # a row of data, with the likes of "won" and "lost" in its cells
    firsts = {row[0].casefold() for row in below}
    return not (len(firsts) == len(below) > 1 and firsts <= set(map(str.casefold, cells)))


def _is_wordier(cells: list[str], below: list[list[str]]) -> bool:
    """Say whether a row is all words, while the rows below it have numbers where an arc may."""
    if any(map(is_number, cells)):
        return False
    later = below[len(below) > 2 :]  # the row just below may be a header under a title
    numbered = any(all(is_number(row[k]) for row in later) for k in (0, 1)) and len(cells) > 2
    weighted = any(is_number(cell) for row in below for cell in row[2:])
    ends = later if "weight" not in map(column_word, cells) else [row[1:] for row in later]
    return numbered or weighted or all(is_number(name) for row in ends for name in row[:2])


def _names_items(names: list[str], rows: CellRows) -> bool:
    wanted = pa.array([name for name in names if name], pa.large_string())
    return any(pc.any(pc.is_in(rows.column(k), wanted)).as_py() for k in (0, 1))
