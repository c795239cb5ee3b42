"""Merge the items of a matrix that have the same margin over every item, and so none over each other.

Some optimal order keeps such twins together. To move one group of them next to another changes the cost by the same
amount for each twin as the opposite move, but with the other sign; so one of the two moves does no harm.
"""

import numpy as np

from fasrank.ordering.problem.component import SMALL, Dense
from fasrank.ordering.problem.graph import positions

_WORTHWHILE = 0.05  # the share of items that must go, to pay for a second matrix


class Twins:
    """``graph`` has the optimum of ``original``, and ``lift`` takes its orders back at the same cost."""

    paid, detours = 0, ()

    def __init__(self, original: Dense) -> None:
        self.graph, n, margins = original, original.n, original.margins
        if n <= SMALL:
            return
        hashes = margins @ np.arange(1, n + 1) ** 3  # overflow does no harm, since rows are compared below
        if len(set(hashes.tolist())) > (1 - _WORTHWHILE) * n:
            return
        _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
        leader = first[group]
        for item in np.flatnonzero(leader != np.arange(n)).tolist():
            if not np.array_equal(margins[item], margins[leader[item]]):
                leader[item] = item
        leaders, self._name, size = np.unique(leader, return_inverse=True, return_counts=True)
        self._leaders = leaders
        merged = margins.take(leaders, axis=0).take(leaders, axis=1)
        merged *= size
        merged *= size[:, None]
        self.graph = Dense(merged)

    def groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the items that a proof on ``graph`` speaks of, and the merged item of each."""
        return np.arange(len(self._name)), self._name

    def project(self, order: np.ndarray) -> np.ndarray:
        """Return an order of the merged items in which each stands where the first of its twins by number did."""
        return positions(order)[self._leaders].argsort()

    def lift(self, order: np.ndarray) -> np.ndarray:
        return positions(order)[self._name].argsort(kind="stable")
