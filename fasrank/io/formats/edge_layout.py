"""Find where the arcs of an edge list start, and which columns hold them."""

import re
from typing import NamedTuple

from fasrank.io.text import SPACE, Row, Text, is_number, shown
from fasrank.ordering.problem.adapters import (
    USUAL_ENDS,
    column_words,
    named_ends,
    require_direction,
    unnamed_ends,
    weight_column,
)

_SERIAL = re.compile(r"\d+|\b\w\b")
_MAX_TITLE_ROWS = 8


class Layout(NamedTuple):
    """Where the arcs start, how many cells a row has, and which hold the tail, the head and the weight."""

    start: int
    width: int
    columns: tuple[int, int, int | None]


def find_header(text: Text) -> tuple[Row, int, int] | None:
    """Return the row that names the columns, and the columns of the tail and the head, if the names tell."""
    for k, row in enumerate(text.head[:_MAX_TITLE_ROWS]):
        if not any(map(is_number, row.cells)):
            above, below = ([other.cells for other in rows] for rows in (text.head[:k], text.head[k + 1 :]))
            if ends := _end_columns(row.cells, below, above, text.separator):
                return row, *ends
    return None


def named_layout(text: Text, unweighted: bool) -> Layout | None:
    """Return the layout that a header describes, if there is one."""
    if (header := find_header(text)) is None:
        return None
    row, tail, head = header
    words, weight = column_words(row.cells), None
    below = [later.cells for later in text.head if later.line > row.line]

    def column(k: int) -> list[str]:
        return [cells[k] for cells in below if k < len(cells)]

    try:
        require_direction(words, (tail, head))
        if not unweighted:
            weight = weight_column(words, (tail, head), column, "or give --unweighted.")
    except ValueError as error:
        raise ValueError(f"line {row.line}: {error}") from None
    if weight is not None and words[weight] != "weight":
        text.notes.append(f"the weights are taken from the column {shown(row.cells[weight])}.")
    elif weight is None and not unweighted and sum(map(bool, words)) > 2:
        text.notes.append("each row counts 1. To use a column as the weights, name it 'weight'.")
    return Layout(row.line + 1, len(row.cells), (tail, head, weight))


def plain_layout(text: Text, unweighted: bool) -> Layout:
    """Find the first row that looks like the rest: what is above it is a title or a header in unknown words."""
    width = max(text.width, 2)
    rows = text.head
    for k, (_, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = [row.cells for row in rows[k + 1 :] if len(row.cells) == width]
        if width == 2 and "weight" in column_words(cells[1:2]) and below and all(is_number(row[1]) for row in below):
            raise ValueError(f"line {rows[k].line}: an arc needs two columns besides its weight. Add the missing one.")
        if len(cells) != width:
            titled = not is_number(cells[0]) and bool(below)
        elif width > 2 and not is_number(cells[2]) and any(is_number(row[2]) for row in below):
            titled = not any(map(is_number, cells[:2]))
        else:
            numbered = bool(below) and all(is_number(name) for row in below[len(below) > 2 :] for name in row[:2])
            titled = numbered and not any(map(is_number, cells))
        if not titled:
            break
    return Layout(rows[k].line, width, (0, 1, 2 if width > 2 and not unweighted else None))


def could_be_header(cells: list[str], items: list[str]) -> bool:
    """Say whether a first row, whose names are not among the other rows' `items`, could name the columns.

    It could not if it holds a number, or if its names belong to a series among the items, such as v1, v2 or a, b.
    """
    series = {_SERIAL.sub("0", item) for item in items}
    return not any(map(is_number, cells)) and not all(_SERIAL.sub("0", name) in series for name in cells[:2])


def _end_columns(
    cells: list[str], below: list[list[str]], above: list[list[str]], separator: str
) -> tuple[int, int] | None:
    """Return the columns of an arc's ends, unless the names are unknown or are the items of a graph or a matrix."""
    firsts = {row[0].casefold() for row in below}
    if len(cells) > 2 and len(firsts) == len(below) > 1 and firsts <= set(map(str.casefold, cells)):
        return None  # a matrix, whose rows have its columns' names
    words = column_words(cells)
    pair = named_ends(words)
    usual = pair in USUAL_ENDS
    indexed = not cells[0] and len(below) != len(cells) - 1 and _counts_rows(below)
    if pair is None:
        titled = separator == SPACE and "weight" not in words  # such as: Results this year
        if not titled and (ends := unnamed_ends(words)) and cells[-1] not in (row[0] for row in below):
            return ends
        return (1, 2) if indexed and len(cells) in (3, 4) else None
    tail, head = map(words.index, pair)
    if len(cells) > 2:
        numbers = all(is_number(cell) for row in below[:1] for cell in row[1:3] if cell not in ("", "-", "NA"))
        items = not usual and not indexed and numbers and (len(cells) > 3 or not cells[0])
    else:
        recurring = sum(any(name in row for row in above + below) for name in cells)
        items = recurring > usual or (len(pair[0]) == 1 and not all(is_number(name) for row in below for name in row))
    return None if items else (tail, head)


def _counts_rows(rows: list[list[str]]) -> bool:
    """Say whether the first column numbers the rows, as pandas and R write them."""
    return any(all(row[0] == str(k) for k, row in enumerate(rows, first)) for first in (0, 1))
