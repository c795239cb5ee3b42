"""Square matrices in CSV and the like, with labels above, to the left, on both sides or on neither."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from fasrank.io.source import require_size
from fasrank.io.text import BULK_BYTES, Row, Text, is_number, quoted, shown
from fasrank.io.weights import DIAGONAL_MARKS, from_matrix, parse_weights, suits_diagonal
from fasrank.ordering.problem.tournament import Tournament

_ADVICE = "A square matrix has one row and one column for each item; for a list of arcs, give --format edges."


class Layout(NamedTuple):
    """Where the matrix starts, its size, and the labels around it."""

    start: int
    n: int
    header: list[str] | None
    labelled: bool


def read(text: Text, unweighted: bool) -> Tournament:
    """Read a matrix. If rows and columns both have labels, the columns may be in another order."""
    layout = _layout(text)
    require_size(f"line {layout.start}", layout.n)
    if layout.header and (len(set(layout.header)) < layout.n or not all(layout.header)):
        raise ValueError(f"line {layout.start - 1}: two columns have one label, or one has none. Give each its own.")
    if len(text.data) > BULK_BYTES:
        from fasrank.io import bulk

        with suppress(bulk.Irregular):
            matrix, labels = bulk.matrix(text, layout.start, layout.n, layout.labelled)
            if not (labels and layout.header) or labels == layout.header:
                return from_matrix(matrix, labels or layout.header, unweighted)
    return from_matrix(*_by_line(text, layout), unweighted)


def write(tournament: Tournament, separator: str) -> bytes:
    """Write the matrix with labels above and to the left."""
    labels = [quoted(str(label)) for label in tournament.labels]
    rows = zip(labels, tournament.to_dense(), strict=True)
    lines = (separator.join([label, *map(str, row.tolist())]) for label, row in rows)
    return "\n".join([separator.join(["", *labels]), *lines, ""]).encode()


def _layout(text: Text) -> Layout:
    rows = text.head
    while len(rows) > 1 and not is_number(rows[0].cells[0]) and _is_title(rows[0], rows[1], text.width):
        rows = rows[1:]
    first, body = rows[0].cells, rows[1:]
    if not body:
        return Layout(rows[0].line, len(first), None, False)
    width = max(len(body[0].cells), text.width)
    names = [row.cells[0] for row in body]
    labelled = 2 * sum(not is_number(name) for name in names) > len(names)
    if len(first) >= width and _has_corner(first, body, labelled):
        return Layout(body[0].line, len(first) - 1, first[1:], True)
    if len(first) == width - 1 and (labelled or set(names) <= set(first)):  # as R writes a header
        return Layout(body[0].line, width - 1, first, True)
    if _is_wordy(first[1:]) or _counts_columns(text, rows, width):
        return Layout(body[0].line, len(first) - labelled, first[labelled:], labelled)
    return Layout(rows[0].line, width - labelled, None, labelled)


def _has_corner(first: list[str], body: list[Row], labelled: bool) -> bool:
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


def _is_title(row: Row, below: Row, width: int) -> bool:
    """Say whether a row is much too short, or stands above a header."""
    return len(row.cells) < max(width - 1, 2) or (bool(row.cells[0]) and _is_wordy(below.cells[1:]))


def _is_wordy(cells: list[str]) -> bool:
    """Say whether at least half of the cells are words, which a row with a stray one or two is not."""
    words = sum(not suits_diagonal(cell) for cell in cells)
    return words > 0 and 2 * words >= len(cells)


def _counts_columns(text: Text, rows: list[Row], width: int) -> bool:
    """Say whether the first row is a header that numbers the columns, as pandas writes one."""
    counting = rows[0].cells in ([str(k + first) for k in range(width)] for first in (0, 1))
    return counting and sum(1 for _ in islice(text.rows(rows[0].line), width + 2)) == width + 1


def _by_line(text: Text, layout: Layout) -> tuple[np.ndarray, list[str] | None]:
    start, n, header, labelled = layout
    # Rows and columns may spell a label in different letter cases, where that leaves no doubt.
    spelling = str.casefold if len({label.casefold() for label in header or ()}) == n else str
    column_of = {spelling(label): k for k, label in enumerate(header or ())}
    entries: list[str] = []
    lines: list[int] = []
    labels: list[str] = []
    rows: dict[str, int] = {}
    for line, cells in text.rows(start):
        if len(lines) == n:
            raise ValueError(f"line {line}: a matrix with {n} columns has {n} rows, and this is one more. {_ADVICE}")
        diagonal = len(lines)
        if labelled:
            label, *cells = cells
            if not label or (name := spelling(label)) in rows or (header and name not in column_of):
                fault = "an earlier row's too" if spelling(label) in rows else "not that of a column"
                raise ValueError(f"line {line}: the label {shown(label)} is {fault}. {_ADVICE}")
            diagonal = rows[name] = column_of.get(name, diagonal)
            labels.append(label)
        if len(cells) == diagonal == n - 1:
            cells = [*cells, ""]
        if len(cells) != n:
            raise ValueError(f"line {line}: expected {n} entries, found {len(cells)}. {_ADVICE}")
        if suits_diagonal(cells[diagonal]):
            cells[diagonal] = "0"
        entries += cells
        lines.append(line)
    if len(lines) < n:
        raise ValueError(
            f"line {lines[-1]}: the file ends after {len(lines)} rows of {n} columns. Is it cut short? {_ADVICE}"
        )
    weights = parse_weights(entries, lambda k: f"line {lines[k // n]}, column {k % n + 1 + labelled}", text.separator)
    matrix = weights.reshape(n, n)
    return (matrix[:, list(rows.values())], labels) if labelled else (matrix, header)
