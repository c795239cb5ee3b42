"""Square matrices in CSV and the like, with labels above, to the left, on both sides or on neither."""

from typing import NamedTuple

import numpy as np

from fasrank.io.delimited import Delimited, HeadRow
from fasrank.io.errors import FileError, at_line, shown
from fasrank.io.quoting import quoted
from fasrank.io.rows import CellRows
from fasrank.io.source import require_size
from fasrank.io.weights import DIAGONAL_MARKS, comma_mark, suits_diagonal, without_diagonal
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.problem.weight_cells import BadArc, parse_weights
from fasrank.system.arrays import first_true
from fasrank.system.numerals import is_number
from fasrank.system.options import option


class MatrixLayout(NamedTuple):
    """Where the matrix starts, its size, and the labels around it."""

    start: int
    n: int
    header: list[str] | None
    labelled: bool


def read(text: Delimited) -> Tournament:
    """Read a matrix. If rows and columns both have labels, the columns may be in another order."""
    start, n, header, labelled = _layout(text)
    require_size(f"line {start}", n)
    if header and (len(set(header)) < n or not all(header)):
        raise at_line(start - 1, "two columns have one label, or one has none. Give each its own.")
    every_row = text.rows(start)
    rows = every_row[:n]
    labels = rows.column(0).to_pylist() if labelled else header
    diagonal = _own_columns(rows, labels, header) if labelled and labels else np.arange(len(rows))
    entries = rows.filled - labelled
    if (k := first_true((entries != n) & ((entries != n - 1) | (diagonal != n - 1)))) is not None:
        raise _not_square(rows.lines[k], f"expected {n} entries, found {entries[k]}.")
    if len(every_row) > n:
        raise _not_square(every_row.lines[n], f"a matrix with {n} columns has {n} rows, and this is one more.")
    if len(rows) < n:
        raise _not_square(rows.lines[-1], f"the file ends after {len(rows)} rows of {n} columns. Is it cut short?")
    cells = without_diagonal(rows.at(np.arange(n)[:, None], np.arange(n) + labelled), n * np.arange(n) + diagonal)
    try:
        weights = parse_weights(cells, comma_mark(text.separator))
    except BadArc as error:
        line, column = int(rows.lines[error.position // n]), error.position % n + 1 + labelled
        raise FileError(f"line {line}, column {column}: {error.problem}", line) from None
    return Tournament(weights.reshape(n, n)[:, diagonal], labels)


def write(tournament: Tournament, separator: str) -> bytes:
    """Write the matrix with labels above and to the left."""
    labels = [quoted(str(label)) for label in tournament.labels]
    rows = zip(labels, tournament.to_dense(), strict=True)
    lines = (separator.join([label, *map(str, row.tolist())]) for label, row in rows)
    return "\n".join([separator.join(["", *labels]), *lines, ""]).encode()


def _layout(text: Delimited) -> MatrixLayout:
    rows = text.head
    while len(rows) > 1 and not is_number(rows[0].cells[0]) and _is_title(rows[0], rows[1], text.width):
        rows = rows[1:]
    first, body = rows[0].cells, rows[1:]
    if not body:
        return MatrixLayout(rows[0].line, len(first), None, False)
    width = max(len(body[0].cells), text.width)
    names = [row.cells[0] for row in body]
    labelled = 2 * sum(not is_number(name) for name in names) > len(names)
    if len(first) >= width and _has_corner(first, body, labelled):
        return MatrixLayout(body[0].line, len(first) - 1, first[1:], True)
    if len(first) == width - 1 and (labelled or set(names) <= set(first)):  # as R writes a header
        return MatrixLayout(body[0].line, width - 1, first, True)
    if _is_wordy(first[1:]) or _counts_columns(text, rows, width):
        return MatrixLayout(body[0].line, len(first) - labelled, first[labelled:], labelled)
    return MatrixLayout(rows[0].line, width - labelled, None, labelled)


def _has_corner(first: list[str], body: list[HeadRow], labelled: bool) -> bool:
    """Say whether the first cell stands above labels and beside labels, which may well be numbers."""
    if is_number(first[0]):
        return False
    names = [row.cells[0] for row in body]
    if not labelled and all(
        [*cells, ""][k].lower() in DIAGONAL_MARKS for k, cells in enumerate([first, body[0].cells])
    ):
        # A blank corner can also start the blank diagonal of a matrix with no labels.
        return names == first[1 : len(names) + 1] and len(set(names)) == len(names)
    return not first[0] or set(names) <= set(first[1:])


def _is_title(row: HeadRow, below: HeadRow, width: int) -> bool:
    """Say whether a row is much too short, or stands above a header."""
    return len(row.cells) < max(width - 1, 2) or (bool(row.cells[0]) and _is_wordy(below.cells[1:]))


def _is_wordy(cells: list[str]) -> bool:
    """Say whether at least half of the cells are words, which a row with a stray one or two is not."""
    words = sum(not suits_diagonal(cell) for cell in cells)
    return words > 0 and 2 * words >= len(cells)


def _counts_columns(text: Delimited, rows: list[HeadRow], width: int) -> bool:
    """Say whether the first row is a header that numbers the columns, as pandas writes one."""
    counting = rows[0].cells in ([str(k + first) for k in range(width)] for first in (0, 1))
    return counting and len(text.rows(rows[0].line)) == width + 1


def _own_columns(rows: CellRows, labels: list[str], header: list[str] | None) -> np.ndarray:
    """Return the column that has each row's label, in another letter case too where that leaves no doubt."""
    spelling = str.casefold if header and len(set(map(str.casefold, header))) == len(header) else str
    columns = {spelling(label): k for k, label in enumerate(header or labels)}
    found: dict[str, int] = {}
    for line, label in zip(rows.lines, labels, strict=True):
        name = spelling(label)
        if not label or name in found or name not in columns:
            fault = "an earlier row's too" if name in found else "not that of a column"
            raise _not_square(line, f"the label {shown(label)} is {fault}.")
        found[name] = columns[name]
    return np.array(list(found.values()))


def _not_square(line: int, problem: str) -> FileError:
    advice = f"for a table of arcs or matches, name its columns with {option('items')}"
    return at_line(line, f"{problem} A square matrix has one row and one column for each item; {advice}.")
