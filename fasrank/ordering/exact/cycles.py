"""The rows of a sparse component: on any cycle, at least one arc points backward."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fasrank.ordering.exact.paths import NODE, short_cycles
from fasrank.ordering.exact.relaxation import ENTRY, Relaxation, Rows
from fasrank.ordering.heuristics.greedy import greedy_order
from fasrank.ordering.problem.acyclic import keep_acyclic
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import group, keys_of, positions


@dataclass(frozen=True)
class CycleTuning:
    """The tuned numbers of the search for cycles, and of rounding on a sparse graph."""

    hop: float = 1e-6  # the most that an arc adds to a path's length, so that ties go to short paths
    spare_discount: int = 4  # divides that, for each typical weight that the arc has to spare: its cycle can gain more
    first_reach: int = 256  # nodes that one search may settle, since most violated cycles are short
    reach_growth: int = 4  # once twice as many searches are cut short as find a cycle
    search_work: int = 100  # for each arc, after which the cycles found so far are enough for a round,
    fewest_arcs: int = 500_000  # with a smaller graph counted as this many, so that it is searched whole
    step_work: int = 20  # what one step of a search costs

    sure_weight: int = 64  # in the greedy start of a rounding, of an arc with x = 0; it needs whole weights
    even_weight: int = 4  # of one with x near 1/2, which is barely worth keeping forward
    weight_bias: float = 1e-3  # the most that an arc's weight lowers its x, so that ties keep the heavier arc
    repair_steps: int = 1000  # for each arc in one rounding, as putting arcs back can take more than linear time


TUNING = CycleTuning()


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
        self._reach, self._source = TUNING.first_reach, 0

    def violated(self, tolerance: float, expired: Callable[[], bool]) -> Rows:
        """Return, for each backward arc, the shortest cycle that it closes, if the point violates it."""
        lp = self.relaxation
        spare = np.maximum(lp.columns["reduced"], 0) / (self.typical * 2.0**lp.shift)
        length = lp.columns["x"] + TUNING.hop / (1 + TUNING.spare_discount * spare)
        n_backward = len(self._back[1])
        nodes = np.zeros(self.n, NODE)
        heap = np.empty(len(length) + 2), np.empty(len(length) + 2, np.int32)
        start, entries = np.zeros(n_backward + 1, np.int64), np.empty(4 * len(length) + 32 * n_backward, ENTRY)
        first, most = self._source, lp.work + TUNING.search_work * max(len(length), TUNING.fewest_arcs)
        count = cut_short = 0
        for source, end in ((first, self.n), (0, first)):
            while source < end:
                source, count, stopped, work = short_cycles(
                    self._start, self._tail, self._head, length, *self._back, 1 - tolerance, self._reach,
                    nodes, *heap, start, entries, source, end, count,
                )  # fmt: skip
                cut_short += stopped
                lp.work += TUNING.step_work * work
                if expired() or (count and lp.work > most):
                    self._source = source  # the next call goes on from here
                    return Rows(start[: count + 1], np.ones(count, np.int64), entries[: start[count]])
        if cut_short > 2 * count:
            self._reach *= TUNING.reach_growth
            if count == 0:
                return self.violated(tolerance, expired)
        return Rows(start[: count + 1], np.ones(count, np.int64), entries[: start[count]])

    def rounded(self, expired: Callable[[], bool]) -> np.ndarray:
        """Return an order that keeps arcs forward as far as it can, those with the least x first."""
        lp = self.relaxation
        x = lp.columns["x"]
        sure = x < 0.5
        confidence = TUNING.sure_weight - 2 * (TUNING.sure_weight - TUNING.even_weight) * x[sure]
        order = greedy_order(Sparse(self.n, self._tail[sure], self._head[sure], confidence.astype(np.int64)))
        most = lp.work + TUNING.repair_steps * len(x)

        def stop(steps: int) -> bool:
            lp.work += steps
            return lp.work > most or expired()

        weight = self._graph.weight
        arcs = np.argsort(x - TUNING.weight_bias * weight / (weight + self.typical), kind="stable")
        return self.items[keep_acyclic(self._graph, arcs, order, stop)]
