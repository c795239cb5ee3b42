"""The integer program that CP-SAT or PuLP is given, and what it says back."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Program(NamedTuple):
    """Minimise ``weight @ x`` over 0/1 vectors x, where 1 means that an arc points backward.

    Each row keeps one cycle broken: over its entries ``start[k]:start[k + 1]``, ``sum(coef * x[column]) >= rhs[k]``.
    ``hint`` is the x of the best order known.
    """

    weight: np.ndarray
    hint: np.ndarray
    start: np.ndarray
    column: np.ndarray
    coef: np.ndarray
    rhs: np.ndarray

    def rows(self) -> Iterator[tuple[list[int], list[int], int]]:
        """Yield each row's columns, coefficients and right-hand side."""
        start, column, coef = self.start.tolist(), self.column.tolist(), self.coef.tolist()
        for k, rhs in enumerate(self.rhs.tolist()):
            yield column[start[k] : start[k + 1]], coef[start[k] : start[k + 1]], rhs


class Finding(NamedTuple):
    """A bound on the program's optimum and, where there is one, a solution."""

    bound: int
    x: np.ndarray | None = None
