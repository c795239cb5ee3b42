"""LOLIB matrices: an optional title, the number of items, then the entries row by row, wrapped anywhere."""

import numpy as np

from fasrank.io.delimited import Delimited, HeadRow
from fasrank.io.errors import at_line, shown
from fasrank.io.source import require_size
from fasrank.io.weights import comma_mark, is_count, on_lines, without_diagonal
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.problem.weight_cells import parse_weights
from fasrank.system.numerals import is_number

_MAX_TITLE_ROWS = 4


def recognises(text: Delimited) -> bool:
    """Say whether the text starts with the size of a matrix, alone on its line or with just that many entries after."""
    row = _size_row(text)
    if row is None:
        return False
    n, below = int(row.cells[0]), [later.cells for later in text.head if later.line > row.line]
    if len(row.cells) == 1:
        return (n > 0 or len(text.head) == 1) and (not below or any(map(is_number, below[0][:2])))
    if n == 0 or len(text.content) < 2 * n * n or {len(cells) for cells in [row.cells, *below]} in ({2}, {3}):
        return False
    rows = text.rows(row.line)
    return len(rows) not in (len(row.cells), len(row.cells) - 1) and rows.filled.sum() == n * n + 1


def read(text: Delimited) -> Tournament:
    """Read a LOLIB matrix, whose items are numbered from 0."""
    row = _size_row(text)
    if row is None:
        line, first = text.head[0]
        raise at_line(line, f"a LOLIB file starts with its number of items, not {shown(' '.join(first))}.")
    n = int(row.cells[0])
    cells, lines = (part[1:] for part in text.rows(row.line).flat())
    widths = [len(below.cells) for below in text.head if below.line > row.line]
    if len(cells) != n * n and min(n, len(widths)) > 3 and set(widths) in ({2}, {3}):
        raise at_line(
            row.line,
            f"{len(cells):,} cells follow, not the {n * n:,} of a {n} x {n} matrix. "
            "If the lines below are arcs, put # before this count. Otherwise, is the file cut short?",
        )
    require_size(f"line {row.line}", n)
    entries = f"the {n * n:,} entries of the {n} x {n} matrix that line {row.line} announces"
    if len(cells) > n * n:
        raise at_line(lines[n * n], f"the file goes on after {entries}. Correct the size, or remove what follows.")
    if len(cells) < n * n:
        last = lines.max(initial=row.line)
        raise at_line(last, f"the file ends after {len(cells):,} of {entries}. Is it cut short?")
    with on_lines(lines):
        weights = parse_weights(without_diagonal(cells, np.arange(n) * (n + 1)), comma_mark(text.separator))
    return Tournament(weights.reshape(n, n))


def write(tournament: Tournament) -> bytes:
    """Write the size and then one row on each line."""
    rows = (" ".join(map(str, row.tolist())) for row in tournament.to_dense())
    return "\n".join([str(tournament.n), *rows, ""]).encode()


def _size_row(text: Delimited) -> HeadRow | None:
    """Return the row that starts with the size: the first that holds only numbers, unless that is a title."""
    for k, row in enumerate(text.head[: _MAX_TITLE_ROWS + 1]):
        if is_count(row.cells[0]) and all(map(is_number, row.cells[:20])):
            following = text.head[k + 1 : k + 3]
            if len(following) == 2 and len(row.cells) == len(following[0].cells) == 1 < len(following[1].cells):
                return following[0] if is_count(following[0].cells[0]) else row
            return row
    return None
