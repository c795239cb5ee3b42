"""Find where the arcs of an edge list start, and which columns hold them."""

import re
from typing import NamedTuple

from fasrank.io.text import Row, Text, is_number, shown

_USUAL_ENDS = "from/to source/target source/destination source/dest src/dst src/dest src/tgt winner/loser"
_OTHER_ENDS = (
    "tail/head start/end origin/destination parent/child before/after first/second higher/lower better/worse "
    "node1/node2 nodea/nodeb vertex1/vertex2 id1/id2 item1/item2 u/v i/j"
)
_ENDS = [tuple(pair.split("/")) for pair in f"{_USUAL_ENDS} {_OTHER_ENDS}".split()]
_WEIGHTS = ("weight", "weights", "w", "wt", "cost", "value", "count", "n", "capacity", "margin", "score")
_FILLER = re.compile(r"[\W_]|(?<=.)(node|vertex|id|name)+$")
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
            words, below = _words(row), [later.cells for later in text.head[k + 1 :]]
            if ends := _named_ends(row.cells, words, below, [other.cells for other in text.head[:k]]):
                return row, *ends
    return None


def named_layout(text: Text, unweighted: bool) -> Layout | None:
    """Return the layout that a header describes, if there is one."""
    if (header := find_header(text)) is None:
        return None
    row, tail, head = header
    others = {word: k for k, word in enumerate(_words(row)) if row.cells[k] and k not in (tail, head)}
    weight = next((others[word] for word in _WEIGHTS if word in others), None)
    if weight is None and others and not unweighted:
        if len(others) > 1:
            raise ValueError(
                f"line {row.line}: which column holds the weights? Name it 'weight', or give --unweighted."
            )
        (weight,) = others.values()
        text.notes.append(f"the weights are taken from the column {shown(row.cells[weight])}.")
    return Layout(row.line + 1, len(row.cells), (tail, head, None if unweighted else weight))


def plain_layout(text: Text, unweighted: bool) -> Layout:
    """Find the first row that looks like the rest: what is above it is a title or a header in unknown words."""
    width = max(text.width, 2)
    rows = text.head
    for k, (_, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = [row.cells for row in rows[k + 1 :] if len(row.cells) == width]
        if width == 2 and "weight" in _words(rows[k])[1:2] and below and all(is_number(row[1]) for row in below):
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


def _words(row: Row) -> list[str]:
    return [_FILLER.sub("", name.lower()) for name in row.cells]


def _named_ends(
    cells: list[str], words: list[str], below: list[list[str]], above: list[list[str]]
) -> tuple[int, int] | None:
    """Return the columns of an arc's ends, unless the names are unknown or are the items of a graph or a matrix."""
    pair = next((pair for pair in _ENDS if set(pair) <= set(words)), None)
    usual = pair is not None and "/".join(pair) in _USUAL_ENDS
    indexed = not cells[0] and len(below) != len(cells) - 1 and _counts_rows(below)
    if pair is None:
        if len(cells) == 3 and words.count("weight") == 1 and all(cells) and cells[-1] not in (row[0] for row in below):
            tail, head = (k for k, word in enumerate(words) if word != "weight")
            return tail, head
        return (1, 2) if indexed and len(cells) in (3, 4) else None
    tail, head = map(words.index, pair)
    if len(cells) > 2:
        items = not usual and not indexed and (len(cells) > 3 or not cells[0])
    else:
        recurring = sum(any(name in row for row in above + below) for name in cells)
        items = recurring > usual or (len(pair[0]) == 1 and not all(is_number(name) for row in below for name in row))
    return None if items else (tail, head)


def _counts_rows(rows: list[list[str]]) -> bool:
    """Say whether the first column numbers the rows, as pandas and R write them."""
    return any(all(row[0] == str(k) for k, row in enumerate(rows, first)) for first in (0, 1))
