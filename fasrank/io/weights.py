"""Turn cells of text into weights, and a matrix of them into a Tournament."""

import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from fasrank.io.text import is_number, shown
from fasrank.ordering.problem.tournament import Tournament

DIAGONAL_MARKS = {"", "-", "--", "–", "—", ".", "x", "na", "n/a", "nan", "inf"}
_GROUPED = {mark: re.compile(rf"[1-9][0-9]{{0,2}}(\{mark}[0-9]{{3}})+") for mark in ",."}


def parse_weights(cells: Sequence[str], place: Callable[[int], str], separator: str = " ") -> np.ndarray:
    """Return the cells as int64 if all are written as whole numbers, and otherwise as float64.

    `place` words where the cell with a given index is, for the message about one that is not a weight.
    """
    weights = _convert(cells)
    if weights is None:
        weights = _convert(cells := _decimal_points(cells, place, separator))
    if weights is None or not are_weights(weights):
        index = next(k for k, cell in enumerate(cells) if not _is_weight(cell))
        fault = f"is {shown(cells[index])}" if cells[index] else "is missing"
        raise ValueError(f"{place(index)}: the weight {fault}. Write a finite number that is at least 0.")
    return weights


def are_weights(values: np.ndarray) -> bool:
    """Say whether an array holds only finite numbers that are at least 0."""
    return values.dtype.kind in "iuf" and (not values.size or bool(values.min() >= 0 and values.max() < np.inf))


def suits_diagonal(cell: str) -> bool:
    """Say whether a cell is a number or a mark for none, as people write on a diagonal, which is ignored."""
    return is_number(cell) or cell.lower() in DIAGONAL_MARKS


def from_matrix(matrix: np.ndarray, labels: Sequence[Hashable] | None, unweighted: bool) -> Tournament:
    """Return a matrix as a Tournament; with `unweighted`, each entry above 0 counts 1."""
    tournament = Tournament(matrix, labels)
    return Tournament(tournament.to_dense() > 0, labels) if unweighted else tournament


def _convert(cells: Sequence[str]) -> np.ndarray | None:
    for dtype in (np.int64, np.float64):
        try:
            return np.array(cells, dtype=dtype)
        except (ValueError, OverflowError):
            continue
    return None


def _is_weight(cell: str) -> bool:
    try:
        return 0 <= float(cell) < np.inf
    except ValueError:
        return False


def _decimal_points(cells: Sequence[str], place: Callable[[int], str], separator: str) -> list[str]:
    """Rewrite decimal commas, unless a comma or a point could be setting off thousands."""
    commas = [k for k, cell in enumerate(cells) if "," in cell]
    if commas:
        doubtful = [k for k, cell in enumerate(cells) if _GROUPED["."].fullmatch(cell)]
        if separator != ";" and all(_GROUPED[","].fullmatch(cells[k]) for k in commas):
            doubtful = commas
        if doubtful:
            raise ValueError(
                f"{place(doubtful[0])}: the mark in {shown(cells[doubtful[0]])} could set off decimals or thousands. "
                "Write the weights with decimal points and no thousands separators."
            )
    return [pointed if _is_weight(pointed := cell.replace(",", ".")) else cell for cell in cells]
