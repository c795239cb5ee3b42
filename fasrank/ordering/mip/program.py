"""The integer program that CP-SAT or PuLP is given, and what it says back."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Program(NamedTuple):
    """Minimise ``weight @ x`` over whole numbers from 0 to ``upper``. An arc's x is 1 if it points backward.

    Over its entries ``start[k]:start[k + 1]``, row k says ``sum(coef * x[column]) >= rhs[k]``.
    """

    weight: np.ndarray
    upper: np.ndarray
    start: np.ndarray
    column: np.ndarray
    coef: np.ndarray
    rhs: np.ndarray

    def rows(self) -> Iterator[tuple[list[int], list[int], int]]:
        """Yield each row's columns, coefficients and right-hand side."""
        start, column, coef = self.start.tolist(), self.column.tolist(), self.coef.tolist()
        for k, rhs in enumerate(self.rhs.tolist()):
            yield column[start[k] : start[k + 1]], coef[start[k] : start[k + 1]], rhs

    def with_row(self, coefs: np.ndarray, rhs: int) -> "Program":
        """Return the program with one more row, which has a coefficient for every column."""
        used = np.flatnonzero(coefs)
        return self._replace(
            start=np.append(self.start, self.start[-1] + len(used)),
            column=np.append(self.column, used),
            coef=np.append(self.coef, coefs[used]),
            rhs=np.append(self.rhs, rhs),
        )


class Finding(NamedTuple):
    """A bound on the program's optimum and, where there is one, a solution."""

    bound: int
    x: np.ndarray | None = None
