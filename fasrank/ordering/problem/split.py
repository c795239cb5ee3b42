"""Split a tournament into strong components, which can be ordered one by one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from fasrank.ordering.problem.component import (
    SMALL,
    Component,
    Dense,
    arc_scores,
    matrix_arcs,
    prefers_dense,
)
from fasrank.ordering.problem.crossings import Crossings
from fasrank.ordering.problem.graph import (
    adjacency,
    fill_margins,
    group,
    keys_of,
    net_arcs,
    net_matrix,
    offsets,
    positions,
    sort_components,
    strong_components,
)
from fasrank.ordering.problem.proof import Witness
from fasrank.ordering.problem.scaling import Scale, whole_arcs, whole_matrix
from fasrank.ordering.problem.store import Arcs
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.memory import AS_ARCS, require_memory

Cost = Callable[[np.ndarray], int | float]


class Split(ABC):
    """The strong components of the net preferences, in an order that no arc between them points against.

    There is a subclass for each form that weights are held in.

    Attributes
    ----------
    items : ndarray
        Every item, component after component; component k is ``items[span(k)]``.
    unavoidable : int or float
        What every order pays: self-loops, the lighter direction of each pair, and the optima of settled components.
    cyclic : ndarray
        The components that hold a cycle and are not settled, smallest first.
    witnesses : list of Witness
        The proofs of the settled components, if a certificate is wanted.
    sizes : ndarray
        The number of items in each component.
    cost : callable
        Gives the cost of an order of all the items.
    """

    def __init__(self, label: np.ndarray, count: int, unavoidable: int | float, cost: Cost) -> None:
        self._label, self.unavoidable, self.cost = label, unavoidable, cost
        self.is_float, self._any_settled = isinstance(unavoidable, float), False
        self.witnesses: list[Witness] = []
        self.items, self._place, self._start, self.sizes, self.cyclic = sort_components(label, count)
        if len(self.cyclic) > 1:
            self.cyclic = self.cyclic[self.sizes[self.cyclic].argsort(kind="stable")]

    def span(self, k: int) -> slice:
        return slice(self._start.item(k), self._start.item(k + 1))

    def settle(self, orders: dict[int, np.ndarray], optima: int | float, witnesses: Sequence[Witness] = ()) -> None:
        """Give some components their optimal orders for good. Call it before any other component is asked for."""
        if not orders:
            return
        for k, order in orders.items():
            items = self.items[self.span(k)]
            items[:] = items[order]
        self.cyclic = np.array([k for k in self.cyclic.tolist() if k not in orders], np.int64)
        self.unavoidable, self._any_settled = self.unavoidable + optima, True
        self.witnesses += witnesses

    def first_order(self, given: np.ndarray | None) -> np.ndarray:
        """Order each cyclic component by ``given`` or else by score. The result holds places in ``items``."""
        if not len(self.cyclic):
            return np.arange(len(self.items))
        key = self._keys() if given is None else positions(given)[self.items]
        if len(self.sizes) == 1:
            return key.argsort(kind="stable")
        if self._any_settled:
            is_cyclic = np.zeros(len(self.sizes), bool)
            is_cyclic[self.cyclic] = True
            key = key * is_cyclic.repeat(self.sizes)
        return np.lexsort((key, self._label[self.items]))

    @abstractmethod
    def _keys(self) -> np.ndarray:
        """Return a number for each of ``items``, by which a sort puts each component in a fair order."""

    @abstractmethod
    def margins(self, k: int) -> np.ndarray:
        """Return the antisymmetric matrix of component k's real net weights."""

    def effort(self) -> np.ndarray:
        """Return a measure of the work in each cyclic component, by which to share out time."""
        return self.sizes[self.cyclic].astype(np.float64) ** 2

    def component(self, k: int, seek_step: bool) -> tuple[Component, Scale]:
        """Return component k in whole numbers, in the form that suits its density.

        With ``seek_step``, floats are examined for a step that they are all multiples of.
        """
        n, margins = int(self.sizes[k]), self.margins(k)
        if n <= SMALL or prefers_dense(n, int(np.count_nonzero(margins)) // 2):
            return whole_matrix(margins, seek_step)
        return whole_arcs(n, *matrix_arcs(margins), seek_step)

    def tournament(self, k: int, labels: list) -> Tournament:
        """Return component k with its real net weights."""
        return Tournament(np.maximum(self.margins(k), 0), labels)


class _MatrixSplit(Split):
    def __init__(self, margins: np.ndarray, unavoidable: int | float, cost: Cost) -> None:
        super().__init__(*strong_components(*adjacency(margins > 0)), unavoidable, cost)
        self._margins = margins

    def _keys(self) -> np.ndarray:
        if len(self.sizes) == 1:
            return -self._margins.sum(axis=1)
        return -self._margins.sum(axis=1, where=self._label[:, None] == self._label)[self.items]

    def margins(self, k: int) -> np.ndarray:
        if len(self.sizes) == 1:
            return self._margins
        items = self.items[self.span(k)]
        return self._margins.take(items, axis=0).take(items, axis=1)


class _ArcSplit(Split):
    def __init__(self, n: int, arcs: Arcs, unavoidable: int | float, cost: Cost) -> None:
        self._arc_start, self._arcs = offsets(arcs[0], n), arcs
        super().__init__(*strong_components(self._arc_start, arcs[1]), unavoidable, cost)

    @cached_property
    def _inner(self) -> tuple[np.ndarray, Arcs]:
        """The offsets of the arcs inside components, and those arcs, with each item renamed to its place."""
        if len(self.sizes) == 1:
            return self._arc_start, self._arcs
        tail, head, weight = self._arcs
        inner, place = self._label[tail] == self._label[head], self._place.astype(np.int32)
        start, head, weight = group(len(place), place[tail[inner]], place[head[inner]], weight[inner])
        return start, (keys_of(start), head, weight)

    def _keys(self) -> np.ndarray:
        return -arc_scores(len(self.items), *self._inner[1])

    def margins(self, k: int) -> np.ndarray:
        (_, head, weight), n = self._arcs, self.sizes.item(k)
        require_memory(8 * n * n, "The matrix of a strong component")
        margins = np.zeros((n, n), weight.dtype)
        fill_margins(self._arc_start, head, weight, self.items, self._place, self._start.item(k), margins)
        return margins

    def effort(self) -> np.ndarray:
        return np.diff(self._inner[0][self._start])[self.cyclic].astype(np.float64)

    def component(self, k: int, seek_step: bool) -> tuple[Component, Scale]:
        n, arcs = int(self.sizes[k]), self._inner_arcs(k)
        if prefers_dense(n, len(arcs[0])):
            return whole_matrix(self.margins(k), seek_step)
        return whole_arcs(n, *arcs, seek_step)

    def tournament(self, k: int, labels: list) -> Tournament:
        return Tournament.from_arcs(int(self.sizes[k]), *self._inner_arcs(k), labels=labels)

    def _inner_arcs(self, k: int) -> Arcs:
        span, (start, arcs) = self.span(k), self._inner
        tail, head, weight = (array[start[span.start] : start[span.stop]] for array in arcs)
        return tail - span.start, head - span.start, weight


class _CrossingSplit(Split):
    def __init__(self, crossings: Crossings) -> None:
        super().__init__(*crossings.components, crossings.count)
        self._crossings, largest = crossings, int(self.sizes.max(initial=0))
        needed = 8 * self.effort().sum() + 16 * largest**2  # every search keeps its matrix
        require_memory(needed, f"Solving strong components of up to {largest:,} items")

    def _keys(self) -> np.ndarray:
        return self._crossings.mean_tops()[self.items]

    def margins(self, k: int) -> np.ndarray:
        return self._crossings.matrix(self.items[self.span(k)], net=True)


def split_tournament(tournament: Tournament) -> Split:
    n = tournament.n

    def cost(order: np.ndarray) -> int | float:
        return tournament.cost_at(positions(order))

    if tournament.crossings is not None:
        return _CrossingSplit(tournament.crossings)
    if tournament.is_sparse:
        tail, head, weight, unavoidable = net_arcs(n, *tournament.arcs())
        return _ArcSplit(n, (tail, head, weight), unavoidable, cost)
    require_memory(20 * n * n, f"Solving a dense tournament of {n:,} items", AS_ARCS)
    matrix = tournament.to_dense()
    margins = np.empty_like(matrix)
    return _MatrixSplit(margins, net_matrix(matrix, margins), cost)


def split_component(component: Component) -> Split:
    """Split net preferences in whole numbers, such as those that a reduction leaves."""
    if isinstance(component, Dense):
        return _MatrixSplit(component.margins, 0, component.cost)
    return _ArcSplit(component.n, (component.tail, component.head, component.weight), 0, component.cost)
