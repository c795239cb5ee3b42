"""Split a tournament into strong components, which can be ordered one by one."""

import numpy as np

from fasrank.ordering.problem.component import SMALL, Component, arc_scores, margin_matrix, matrix_arcs, prefers_dense
from fasrank.ordering.problem.graph import (
    adjacency,
    group,
    keys_of,
    net_arcs,
    net_matrix,
    offsets,
    positions,
    strong_components,
)
from fasrank.ordering.problem.scaling import Scale, whole_arcs, whole_matrix
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.memory import require_memory


class Split:
    """The strong components of the net preferences, in an order that no arc between them points against.

    Attributes
    ----------
    items : ndarray
        Every item, component after component; component k is ``items[span(k)]``.
    unavoidable : int or float
        What every order pays: self-loops, and the lighter direction of each pair.
    cyclic : ndarray
        The components that hold a cycle, smallest first.
    sizes : ndarray
        The number of items in each component.
    """

    def __init__(self, tournament: Tournament) -> None:
        n = tournament.n
        self._margins = None
        if tournament.is_sparse:
            tail, head, weight, self.unavoidable = net_arcs(n, *tournament.arcs())
            start = offsets(tail, n)
        else:
            require_memory(20 * n * n, f"Solving a dense tournament of {n:,} items")
            matrix = tournament.to_dense()
            self._margins = np.empty_like(matrix)
            self.unavoidable = net_matrix(matrix, self._margins)
            start, head = adjacency(self._margins > 0)
        self._label, count = strong_components(start, head)
        if count == 1 and n > 1:  # the usual case, in which each of the calls below would count on a tiny problem
            self.items, self._start = np.arange(n), np.array([0, n])
            self.cyclic, self.sizes = self._start[:1], self._start[1:]
        else:
            self.items, self._start = self._label.argsort(kind="stable"), offsets(self._label, count)
            self.sizes = self._start[1:] - self._start[:-1]
            cyclic = (self.sizes > 1).nonzero()[0]
            self.cyclic = cyclic[self.sizes[cyclic].argsort(kind="stable")]
        if self._margins is None:
            self._keep_inner_arcs(tail, head, weight, start)

    def _keep_inner_arcs(self, tail: np.ndarray, head: np.ndarray, weight: np.ndarray, start: np.ndarray) -> None:
        """Keep the arcs inside components, with each item renamed to its place in ``items``."""
        n = len(self.items)
        if len(self.sizes) > 1:
            inner = self._label[tail] == self._label[head]
            place = positions(self.items).astype(np.int32)
            start, head, weight = group(n, place[tail[inner]], place[head[inner]], weight[inner])
            tail = keys_of(start)
        self._arc_start, self._arcs = start, (tail, head, weight)

    def span(self, k: int) -> slice:
        return slice(self._start.item(k), self._start.item(k + 1))

    def first_order(self, given: np.ndarray | None) -> np.ndarray:
        """Order every component by ``given`` or else by score. The result holds places in ``items``."""
        if given is not None:
            key = positions(given)[self.items]
        elif self._margins is None:
            key = -arc_scores(len(self.items), *self._arcs)
        elif len(self.sizes) == 1:
            return (-self._margins.sum(axis=1)).argsort(kind="stable")
        else:
            key = -self._margins.sum(axis=1, where=self._label[:, None] == self._label)[self.items]
        return np.lexsort((key, self._label[self.items]))

    def effort(self) -> np.ndarray:
        """Return a measure of the work in each cyclic component, by which to share out time."""
        if self._margins is not None:
            return self.sizes[self.cyclic].astype(np.float64) ** 2
        return np.diff(self._arc_start[self._start])[self.cyclic].astype(np.float64)

    def component(self, k: int, seek_step: bool) -> tuple[Component, Scale]:
        """Return component k in whole numbers, in the form that suits its density.

        With ``seek_step``, floats are examined for a step that they are all multiples of.
        """
        n = int(self.sizes[k])
        if self._margins is None:
            arcs = self._inner_arcs(k)
            if prefers_dense(n, len(arcs[0])):
                return whole_matrix(margin_matrix(n, *arcs), seek_step)
            return whole_arcs(n, *arcs, seek_step)
        margins = self._inner_margins(k)
        if n <= SMALL or prefers_dense(n, int(np.count_nonzero(margins)) // 2):
            return whole_matrix(margins, seek_step)
        return whole_arcs(n, *matrix_arcs(margins), seek_step)

    def tournament(self, k: int, labels: list) -> Tournament:
        """Return component k with its real net weights."""
        if self._margins is None:
            return Tournament.from_arcs(int(self.sizes[k]), *self._inner_arcs(k), labels=labels)
        return Tournament(np.maximum(self._inner_margins(k), 0), labels)

    def _inner_margins(self, k: int) -> np.ndarray:
        assert self._margins is not None
        if len(self.sizes) == 1:
            return self._margins
        items = self.items[self.span(k)]
        return self._margins.take(items, axis=0).take(items, axis=1)

    def _inner_arcs(self, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        span = self.span(k)
        tail, head, weight = (array[self._arc_start[span.start] : self._arc_start[span.stop]] for array in self._arcs)
        return tail - span.start, head - span.start, weight
