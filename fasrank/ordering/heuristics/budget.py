"""Spend a search's time, or a fixed number of sweeps, on threads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import call
from typing import TypeVar

import numpy as np

from fasrank.ordering.problem.search import Search
from fasrank.system.threads import map_in_threads

T = TypeVar("T")

_AHEAD = 6  # tasks under way when the result must not depend on the number of threads
_TIMED_AHEAD = 4  # for each further thread, so that none idles while a long task holds up the results
_THREAD_SECONDS = 0.02  # less work than this is not worth starting threads for


class Budget:
    """A budget of work and the threads to do it. It expires when a task fails or on Ctrl-C, which ends the others.

    Parameters
    ----------
    search : Search
    sweep_seconds : float
        Roughly how long a sweep takes.
    fixed, most : float
        The sweeps to make if the search has no time limit, and the most to make if it has one.

    Attributes
    ----------
    sweeps : int
        The sweeps to plan for, over all threads.
    seconds : float or None
        The time to fill; None if the budget is counted in sweeps.
    planned_threads : int
        Without a time limit it is 1, so that plans do not depend on ``n_jobs``.
    """

    def __init__(self, search: Search, sweep_seconds: float, fixed: float, most: float) -> None:
        self.search, self.sweep_seconds, self.rng = search, sweep_seconds, np.random.default_rng(search.seed)
        left = search.seconds_left
        wanted = fixed if left is None else min(left * search.n_jobs / sweep_seconds, most)
        threads = search.n_jobs if wanted * sweep_seconds > _THREAD_SECONDS else 1
        self.seconds = None if wanted == most else left
        self.planned_threads = 1 if left is None else threads
        self.sweeps = int(wanted if self.seconds is None else self.seconds * threads / sweep_seconds)
        self._ahead = _AHEAD if left is None else 1 + _TIMED_AHEAD * (threads - 1)
        self._threads, self._spent, self._aborted = threads, 0, False

    def expired(self) -> bool:
        return self._aborted or self.search.closed or self.search.expired

    def spend(self, sweeps: int) -> None:
        self._spent += sweeps

    @property
    def progress(self) -> float:
        """The share of the budget that is used up: 1 or more when it is time to stop."""
        if self.expired():
            return 1.0
        if self.seconds is None:
            return self._spent / max(self.sweeps, 1)
        return 1 - (self.search.seconds_left or 0.0) / self.seconds

    def race(self, function: Callable[..., T], items: Iterable) -> Iterator[T]:
        """Map tasks that race each other: on threads only under a time limit, where results may vary anyway."""
        return map_in_threads(function, items, self.planned_threads, on_abort=self._abort)

    def results(self, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
        """Yield the tasks' results in order. A task is drawn a fixed number of results before its own is yielded."""
        return map_in_threads(call, tasks, self._threads, self._ahead, self._abort)

    def _abort(self) -> None:
        self._aborted = True
