"""The rows of a sparse component: on any cycle, at least one arc points backward."""

from collections.abc import Callable

import numpy as np

from fasrank.ordering.exact.paths import NODE, short_cycles
from fasrank.ordering.exact.relaxation import ENTRY, Relaxation, Rows
from fasrank.ordering.heuristics.greedy import greedy_order
from fasrank.ordering.problem.acyclic import keep_acyclic
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import group, keys_of, positions

_HOP = 1e-6  # the most that one arc adds to a path's length, so that ties go to short paths with weight to spare
_FIRST_REACH = 256  # nodes that one search may settle; more once searches of this size find too little
_REPAIR_STEPS = 1000  # for each arc, in one rounding
_SEARCH_WORK = 100  # for each arc, after which the cycles found so far are enough for a round


class Cycles:
    """Finds violated cycles by shortest paths, with items numbered by a good order.

    A cycle is looked for from its first item only, so searches start at the heads of backward arcs and never go back.
    """

    patience = 5  # rounds for which a row with no dual is kept: cycles are dear to find again

    def __init__(self, component: Sparse, order: np.ndarray, relaxation: Relaxation) -> None:
        self.items, self.relaxation, self.n = order, relaxation, component.n
        place = positions(order).astype(np.int32)
        self._start, self._head, weight = group(self.n, place[component.tail], place[component.head], component.weight)
        self._tail = keys_of(self._start)
        self._graph = Sparse(self.n, self._tail, self._head, weight)
        relaxation.add_columns(self._tail, self._head, weight)
        backward = np.flatnonzero(self._tail > self._head)
        self.typical = float(weight[backward].mean())
        self._back = group(self.n, self._head[backward], self._tail[backward], backward)
        self._reach, self._source = _FIRST_REACH, 0

    def violated(self, tolerance: float, expired: Callable[[], bool]) -> Rows:
        """Return, for each backward arc, the shortest cycle that it closes, if the point violates it."""
        lp = self.relaxation
        spare = np.maximum(lp.columns["reduced"], 0) / (self.typical * 2.0**lp.shift)
        length = lp.columns["x"] + _HOP / (1 + 4 * spare)
        n_backward = len(self._back[1])
        nodes = np.zeros(self.n, NODE)
        heap = np.empty(len(length) + 2), np.empty(len(length) + 2, np.int32)
        start, entries = np.zeros(n_backward + 1, np.int64), np.empty(4 * len(length) + 32 * n_backward, ENTRY)
        first, most = self._source, lp.work + _SEARCH_WORK * max(len(length), 500_000)
        count = cut_short = 0
        for source, end in ((first, self.n), (0, first)):
            while source < end:
                source, count, stopped, work = short_cycles(
                    self._start, self._tail, self._head, length, *self._back, 1 - tolerance, self._reach,
                    nodes, *heap, start, entries, source, end, count,
                )  # fmt: skip
                cut_short += stopped
                lp.work += 20 * work
                if expired() or (count and lp.work > most):
                    self._source = source  # the next call goes on from here
                    return Rows(start[: count + 1], np.ones(count, np.int64), entries[: start[count]])
        if cut_short > 2 * count:
            self._reach *= 4
            if count == 0:
                return self.violated(tolerance, expired)
        return Rows(start[: count + 1], np.ones(count, np.int64), entries[: start[count]])

    def rounded(self, expired: Callable[[], bool]) -> np.ndarray:
        """Return an order that keeps arcs forward as far as it can, those with the least x first."""
        lp = self.relaxation
        x = lp.columns["x"]
        sure = x < 0.5
        order = greedy_order(Sparse(self.n, self._tail[sure], self._head[sure], (64 - 120 * x[sure]).astype(np.int64)))
        most = lp.work + _REPAIR_STEPS * len(x)

        def stop(steps: int) -> bool:
            lp.work += steps
            return lp.work > most or expired()

        arcs = np.argsort(x - 1e-3 * self._graph.weight / (self._graph.weight + self.typical), kind="stable")
        return self.items[keep_acyclic(self._graph, arcs, order, stop)]
