"""Run one backend on one tournament, keep the history, and decide what has been proved."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fasrank.ordering import backends
from fasrank.ordering.backends import Backend
from fasrank.ordering.conclusion import Outcome
from fasrank.ordering.problem.split import Split
from fasrank.ordering.problem.split_search import SplitSearch
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Step
from fasrank.system.clock import now

if TYPE_CHECKING:
    from fasrank.ordering.rivals.referee import Referee

_STEP_SECONDS = 1e-3  # closer steps are merged, so that a million components do not make a million steps


class Job:
    """At any moment ``outcome`` gives a whole, valid result. ``settings`` go to each component's ``Search``."""

    def __init__(
        self, tournament: Tournament, split: Split, initial_order: np.ndarray | None, began: float, **settings: Any
    ) -> None:
        self.tournament, self.began = tournament, began
        self._parts = SplitSearch(split, initial_order, **settings)
        self.history = [Step(now() - began, self._parts.cost, self._parts.bound)]
        self._parts.report = self._record
        self._referee: Referee | None = None

    def run(self, backend: str | Backend, deadline: float | None = None) -> None:
        """Give each cyclic component to a built-in backend, or to the user's own."""
        parts = self._parts
        if not isinstance(backend, str):
            from fasrank.ordering.rivals.referee import Referee

            self._referee = Referee(backend, parts, self.tournament.labels)
            return self._referee.run(deadline)
        module, cyclic = backends.load(backend), parts.split.cyclic
        if hasattr(module, "check") and len(cyclic):
            module.check(parts.search(int(cyclic[-1])).component)  # the largest, before time is spent on the others
        parts.run(lambda k: module.run(parts.search(k)), deadline, retry=backend in backends.RESUMABLE)

    def _record(self) -> None:
        step = Step(now() - self.began, self._parts.cost, self._parts.bound)
        if len(self.history) > 1 and step.seconds - self.history[-2].seconds < _STEP_SECONDS:
            self.history[-1] = step
        else:
            self.history.append(step)

    def outcome(self) -> Outcome:
        """End the job, and say what it has proved."""
        self._parts.close()
        split, searches = self._parts.split, self._parts.searches
        bound = split.unavoidable
        proved = len(searches) == len(split.cyclic)
        for search, scale in searches.values():
            bound += scale.real_bound(search.bound)
            proved = proved and scale.proves(search.component, search.order, search.cost, search.bound)
        claim = self._referee.claim() if self._referee else None
        return Outcome(self._parts.order(), bound, proved, self.history, self._parts.witnesses(), claim)
