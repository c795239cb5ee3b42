"""LOLIB matrices: an optional title, the number of items, then the entries row by row, wrapped anywhere."""

import warnings
from bisect import bisect_right
from contextlib import suppress

import numpy as np

from fasrank.io.source import require_size
from fasrank.io.text import BULK_BYTES, SPACE, Row, Text, is_count, is_number, shown
from fasrank.io.weights import from_matrix, parse_weights, suits_diagonal
from fasrank.ordering.problem.tournament import Tournament

_MAX_TITLE_ROWS = 4


def recognises(text: Text) -> bool:
    """Say whether the text starts with the size of a matrix, alone on its line or with just that many entries after."""
    row = _size_row(text)
    if row is None:
        return False
    n, below = int(row.cells[0]), [later.cells for later in text.head if later.line > row.line]
    if len(row.cells) == 1:
        return (n > 0 or len(text.head) == 1) and (not below or any(map(is_number, below[0][:2])))
    if n == 0 or len(text.data) < 2 * n * n or {len(cells) for cells in [row.cells, *below]} in ({2}, {3}):
        return False
    if sum(1 for _ in text.lines(row.line)) in (len(row.cells), len(row.cells) - 1):
        return False
    return sum(len(later.cells) for later in text.rows(row.line)) == n * n + 1


def read(text: Text, unweighted: bool) -> Tournament:
    """Read a LOLIB matrix, whose items are numbered from 0."""
    row = _size_row(text)
    if row is None:
        line, cells = text.head[0]
        raise ValueError(f"line {line}: a LOLIB file starts with its number of items, not {shown(' '.join(cells))}.")
    n = int(row.cells[0])
    require_size(f"line {row.line}", n)
    values = _plain_entries(text, row, n)
    return from_matrix((_entries(text, row, n) if values is None else values).reshape(n, n), None, unweighted)


def write(tournament: Tournament) -> bytes:
    """Write the size and then one row on each line."""
    rows = (" ".join(map(str, row.tolist())) for row in tournament.to_dense())
    return "\n".join([str(tournament.n), *rows, ""]).encode()


def _size_row(text: Text) -> Row | None:
    """Return the row that starts with the size: the first that holds only numbers, unless that is a title."""
    for k, row in enumerate(text.head[: _MAX_TITLE_ROWS + 1]):
        if is_count(row.cells[0]) and all(map(is_number, row.cells[:20])):
            following = text.head[k + 1 : k + 3]
            if len(following) == 2 and len(row.cells) == len(following[0].cells) == 1 < len(following[1].cells):
                return following[0] if is_count(following[0].cells[0]) else row
            return row
    return None


def _plain_entries(text: Text, row: Row, n: int) -> np.ndarray | None:
    """Return the entries at full speed if they are n² weights between white space, and nothing else."""
    if len(row.cells) > 1 or text.separator not in (SPACE, "\t"):
        return None
    offset, values = text.offset(row.line + 1), None
    if len(text.data) > BULK_BYTES:
        from fasrank.io import bulk

        with suppress(bulk.Irregular):
            values = bulk.numbers(text, row.line + 1)
    elif all(text.data.find(mark, offset) < 0 for mark in b".-+") and text.head[-1].line > row.line:
        # Older NumPy warns of stray text, and newer NumPy raises.
        with suppress(ValueError, DeprecationWarning), warnings.catch_warnings(action="error"):
            values = np.fromstring(text.data[offset:], dtype=np.int64, sep=" ")
    # NumPy clips a number that is too large.
    plain = values is not None and len(values) == n * n > 0 and values.max() < np.iinfo(np.int64).max
    return values if plain else None


def _entries(text: Text, row: Row, n: int) -> np.ndarray:
    cells: list[str] = []
    lines, ends = [], []
    for line, more in text.rows(row.line):
        cells += more[1:] if line == row.line else more
        lines.append(line)
        ends.append(len(cells))
        if len(cells) > n * n:
            raise ValueError(
                f"line {line}: the file goes on after the {n * n:,} entries of the {n} x {n} matrix that line "
                f"{row.line} announces. Correct the size, or remove what follows."
            )
    if len(cells) < n * n:
        raise ValueError(
            f"line {lines[-1]}: the file ends after {len(cells):,} of the {n * n:,} entries of the {n} x {n} matrix "
            f"that line {row.line} announces. Is it cut short?"
        )
    cells[:: n + 1] = ["0" if suits_diagonal(cell) else cell for cell in cells[:: n + 1]]
    return parse_weights(cells, lambda k: f"line {lines[bisect_right(ends, k)]}", text.separator)
