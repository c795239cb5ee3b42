"""One call of ``solve``: share the time among the components, and add up their results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fasrank.ordering.problem.component import SMALL
from fasrank.ordering.problem.graph import positions
from fasrank.ordering.problem.scaling import FLOAT_TOLERANCE, Scale
from fasrank.ordering.problem.search import Search
from fasrank.ordering.problem.split import Split
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Solution, Status, Step, Witness
from fasrank.system.clock import now

_STEP_SECONDS = 1e-3  # closer steps are merged, so that a million components do not make a million steps
_ROUNDING = 1e-14  # a float bound this close to the cost differs from it only by how the two were summed


class Job:
    """The searches of one tournament's components. At any moment ``solution`` gives a whole, valid result.

    ``settings`` go to each ``Search``. ``report``, if set, is called after each new step of ``history``.
    """

    def __init__(self, tournament: Tournament, initial_order: np.ndarray | None, began: float, **settings: Any) -> None:
        self.tournament, self.began = tournament, began
        self.split = Split(tournament)
        self._settings = {"warm": initial_order is not None, "options": {}, **settings}
        self._tolerance = self._settings.pop("tolerance", 0.0)
        self.report: Callable[[], None] | None = None
        self._first = self.split.first_order(initial_order)
        self._searches: dict[int, tuple[Search, Scale]] = {}
        self._counted: dict[int, tuple[int, int]] = {}
        cost = tournament.cost_at(positions(self.split.items[self._first]))
        self.history = [Step(now() - began, cost, min(self.split.unavoidable, cost))]

    def search(self, k: int) -> Search:
        """Return the search of component k."""
        if k not in self._searches:
            # A certificate cannot round a bound on floats up to a step, and the smallest components need no bound.
            seek_step = self.split.sizes[k] > SMALL and not self._settings["options"].get("certificate")
            component, scale = self.split.component(k, seek_step)
            span = self.split.span(k)
            # Half of the tolerance is left for what scaling to whole numbers rounds away.
            tolerance = self._tolerance if scale.exact else FLOAT_TOLERANCE / 2
            search = Search(component, self._first[span] - span.start, tolerance=tolerance, **self._settings)
            search.report = partial(self._record, k)
            self._counted[k] = search.cost, 0
            self._searches[k] = search, scale
        return self._searches[k][0]

    def run(self, work: Callable[[int], None], deadline: float | None, retry: bool) -> None:
        """Call ``work`` on each cyclic component, smallest first, so that time left over goes to the large ones.

        With ``retry``, components that ran out of their share split whatever time remains at the end.
        """
        if deadline is None:
            for k in self.split.cyclic.tolist():
                work(k)
            return
        waiting = list(zip(self.split.cyclic.tolist(), self.split.effort().tolist(), strict=True))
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

    def _record(self, k: int, search: Search) -> None:
        scale = self._searches[k][1]
        cost, bound = self._counted[k]
        self._counted[k] = search.cost, search.bound
        last = self.history[-1]
        rise = scale.real_bound(search.bound) - scale.real_bound(bound) if search.bound > bound else 0
        step = Step(now() - self.began, last.cost + scale.real(search.cost - cost), last.lower_bound + rise)
        if len(self.history) > 1 and step.seconds - self.history[-2].seconds < _STEP_SECONDS:
            self.history[-1] = step
        else:
            self.history.append(step)
        if self.report is not None:
            self.report()

    def order(self) -> np.ndarray:
        """Join the components' best orders."""
        order = self.split.items[self._first]
        for k, (search, _) in self._searches.items():
            span = self.split.span(k)
            order[span] = self.split.items[span][search.order]
        return order

    def solution(self, backend: str) -> Solution:
        """End the job, and recompute the cost of its order from the tournament's own weights."""
        order = self.order()
        bound, witnesses = self.split.unavoidable, []
        proved = len(self._searches) == len(self.split.cyclic)
        for k, (search, scale) in self._searches.items():
            bound += scale.real_bound(search.bound)
            proved = proved and scale.proves(search.component, search.order, search.cost, search.bound)
            if search.packing is not None:
                witnesses.append(Witness(search.packing, self.split.items[self.split.span(k)], scale.unit))
            search.report = None  # breaks a reference cycle that would keep the matrices alive
        cost = self.tournament.cost_at(positions(order))
        if not self.tournament.is_integer and (bound > cost or (proved and bound >= cost * (1 - _ROUNDING))):
            bound = cost
        runtime = now() - self.began
        history = [Step(at, max(paid, cost), min(least, bound)) for at, paid, least in self.history]
        history.append(Step(runtime, cost, bound))
        status: Status = "optimal" if proved else "feasible"
        return Solution(order, cost, bound, status, backend, runtime, history, self.tournament, witnesses)
