"""Turn a file's cells into weights."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.io.errors import at_line
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.problem.weight_cells import BLANKS, NULLS, BadArc
from fasrank.system.numerals import is_number

DIAGONAL_MARKS = {*BLANKS, *NULLS, "x", "inf"}


@contextmanager
def on_lines(lines: Sequence[int] | np.ndarray) -> Iterator[None]:
    """Name the line of an arc or a weight that the block cannot read."""
    try:
        yield
    except BadArc as error:
        raise at_line(lines[error.position], error.problem) from None


def from_votes(votes: Any, labels: Sequence[Hashable], unweighted: bool) -> Tournament:
    """Return a matrix of votes, dense or sparse, as a Tournament; with `unweighted`, each majority counts 1."""
    return Tournament(votes > votes.T if unweighted else votes, labels)


def comma_mark(separator: str) -> str | None:
    """Return "," if the separator shows that the comma in a weight such as 1,234 is a decimal one."""
    return "," if separator == ";" else None


def is_count(cell: str) -> bool:
    """Say whether a cell is a whole number with no sign."""
    return cell.isascii() and cell.isdigit() and len(cell) < 100


def suits_diagonal(cell: str) -> bool:
    """Say whether a cell is a number or a mark for none, as people write on a diagonal, which is ignored."""
    return is_number(cell) or cell.lower() in DIAGONAL_MARKS


def without_diagonal(cells: pa.Array, diagonal: np.ndarray) -> pa.Array:
    """Return the cells with 0 at the positions of the `diagonal`, wherever what stands there suits one."""
    ignored = np.zeros(len(cells), dtype=bool)
    ignored[diagonal] = list(map(suits_diagonal, cells.take(diagonal).to_pylist()))
    return pc.if_else(ignored, "0", cells)
