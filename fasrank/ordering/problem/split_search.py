"""One search for each strong component of a tournament: share the time or work among them, and add up their results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fasrank.ordering.problem.allowance import Allowance
from fasrank.ordering.problem.component import SMALL
from fasrank.ordering.problem.proof import Witness
from fasrank.ordering.problem.scaling import FLOAT_TOLERANCE, Scale
from fasrank.ordering.problem.search import Search
from fasrank.ordering.problem.split import Split
from fasrank.system.clock import now


class SplitSearch:
    """The searches of one tournament's components. ``tolerance`` and ``settings`` go to each ``Search``.

    Attributes
    ----------
    searches : dict
        The search and the scale of each component that has been begun.
    cost, bound : int or float
        Running totals, in the tournament's own weights.
    report : callable or None
        If set, it is called after each change of those totals.
    """

    def __init__(self, split: Split, initial_order: np.ndarray | None, tolerance: float = 0.0, **settings: Any) -> None:
        self.split = split
        self.searches: dict[int, tuple[Search, Scale]] = {}
        self.report: Callable[[], None] | None = None
        self._tolerance, self._settings = tolerance, {"warm": initial_order is not None, "options": {}, **settings}
        self._first = self.split.first_order(initial_order)
        self._counted: dict[int, tuple[int, int]] = {}
        self.cost = split.cost(split.items[self._first])
        self.bound = min(self.split.unavoidable, self.cost)

    def search(self, k: int) -> Search:
        """Return the search of component k."""
        if k not in self.searches:
            # The smallest components need no bound that is rounded up to a step, unless it is for a certificate.
            seek_step = self.split.sizes[k] > SMALL or bool(self._settings["options"].get("certificate"))
            component, scale = self.split.component(k, seek_step)
            span = self.split.span(k)
            # Half of the tolerance is left for what scaling to whole numbers rounds away.
            tolerance = self._tolerance if scale.exact else FLOAT_TOLERANCE / 2
            search = Search(component, self._first[span] - span.start, tolerance=tolerance, **self._settings)
            search.report = partial(self._count, k)
            self._counted[k] = search.cost, 0
            self.searches[k] = search, scale
        return self.searches[k][0]

    def run(self, work: Callable[[int], None], deadline: float | None, retry: bool) -> None:
        """Call ``work`` on each cyclic component, smallest first, so that time left over goes to the large ones.

        With ``retry``, components that ran out of their share split whatever time remains at the end.
        With no deadline, they share one allowance of work.
        """
        waiting = list(zip(self.split.cyclic.tolist(), self.split.effort().tolist(), strict=True))
        if deadline is None:
            whole, total = self._settings.get("allowance") or Allowance(), sum(effort for _, effort in waiting)
            for k, effort in waiting:
                self.search(k).allowance = whole.part(effort / total)
                work(k)
            return
        while waiting:
            remaining, cut_short = sum(effort for _, effort in waiting), []
            for k, effort in waiting:
                if now() >= deadline:
                    return
                search = self.search(k)
                search.deadline = deadline - (deadline - now()) * (1 - effort / remaining)
                remaining -= effort
                work(k)
                if retry and search.expired and not search.closed:
                    cut_short.append((k, effort))
            waiting = cut_short

    def _count(self, k: int, search: Search) -> None:
        scale = self.searches[k][1]
        cost, bound = self._counted[k]
        self._counted[k] = search.cost, search.bound
        self.cost += scale.real(search.cost - cost)
        if search.bound > bound:
            self.bound += scale.real_bound(search.bound) - scale.real_bound(bound)
        if self.report is not None:
            self.report()

    def order(self) -> np.ndarray:
        """Join the components' best orders."""
        order = self.split.items[self._first]
        for k, (search, _) in self.searches.items():
            span = self.split.span(k)
            order[span] = self.split.items[span][search.order]
        return order

    def witnesses(self) -> list[Witness]:
        """Return the proofs of the settled components, and those that the searches have kept."""
        return self.split.witnesses + [
            Witness(search.proof, self.split.items[self.split.span(k)], scale.unit)
            for k, (search, scale) in self.searches.items()
            if search.proof
        ]

    def close(self) -> None:
        """End the reports, whose reference cycles would keep the matrices alive."""
        self.report = None
        for search, _ in self.searches.values():
            search.report = None
