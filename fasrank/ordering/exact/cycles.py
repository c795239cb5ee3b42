"""The rows of a sparse component: on any cycle, at least one arc points backward."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fasrank.ordering.exact.greedy_packing import Packing
from fasrank.ordering.exact.relaxation import Relaxation
from fasrank.ordering.exact.rows import Rows
from fasrank.ordering.exact.short_cycles import CycleSearch
from fasrank.ordering.heuristics.greedy import greedy_order
from fasrank.ordering.problem.acyclic import keep_acyclic
from fasrank.ordering.problem.component import Sparse
from fasrank.ordering.problem.graph import group, keys_of, positions


@dataclass(frozen=True)
class CycleTuning:
    """The tuned numbers of the search for cycles, and of rounding on a sparse graph."""

    hop: float = 0.1  # of the tolerance: the most that an arc adds to a path's length, so that ties go to short paths
    all_hops: float = 0.25  # the most that this adds to any cycle, so that even the longest can be found violated
    spare_discount: int = 4  # divides that, for each typical weight that the arc has to spare: its cycle can gain more
    search_work: int = 100  # for each arc, after which the cycles found so far are enough for a round,
    fewest_arcs: int = 500_000  # with a smaller graph counted as this many, so that it is searched whole
    step_work: int = 4  # what one step of a search costs

    sure_weight: int = 64  # in the greedy start of a rounding, of an arc with x = 0; it needs whole weights
    even_weight: int = 4  # of one with x near 1/2, which is barely worth keeping forward
    weight_bias: float = 1e-3  # the most that an arc's weight lowers its x, so that ties keep the heavier arc
    repair_steps: int = 1000  # for each arc in one rounding, as putting arcs back can take more than linear time


TUNING = CycleTuning()


class Cycles:
    """Finds violated cycles by shortest paths, with items numbered by a good order."""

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
        self._search = CycleSearch(self._graph)

    def start_from(self, packing: Packing) -> None:
        """Give the relaxation, which has no rows yet, the cycles of a packing in whole weights and their values."""
        lp, start = self.relaxation, packing.start
        entries = packing._replace(nodes=positions(self.items)[packing.nodes]).entries(self._graph)
        count = len(packing.values)
        if lp.add_rows(Rows(start, np.ones(count, np.int64), entries)) == count:  # unless two hashes collide
            lp.rows["dual"] = packing.values << lp.shift
        lp.evaluate()

    def violated(self, tolerance: float, expired: Callable[[], bool]) -> Rows:
        """Return, for each backward arc, a short cycle that it closes, if the point violates one."""
        lp = self.relaxation
        spare = np.maximum(lp.columns["reduced"], 0) / (self.typical * 2.0**lp.shift)
        hop = min(TUNING.hop * tolerance, TUNING.all_hops / self.n)
        length = lp.columns["x"] + hop / (1 + TUNING.spare_discount * spare)
        most = lp.work + TUNING.search_work * max(len(length), TUNING.fewest_arcs)

        def stop(steps: int, count: int) -> bool:
            lp.work += TUNING.step_work * steps
            return expired() or (count > 0 and lp.work > most)

        return self._search.run(length, 1 - tolerance, stop)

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
        return self.items[keep_acyclic(self._tail[arcs], self._head[arcs], order, stop)]
