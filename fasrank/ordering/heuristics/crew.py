"""Spend a search's time, or a fixed number of sweeps, on threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from fasrank.ordering.problem.search import Search

T = TypeVar("T")

_AHEAD = 6  # tasks under way when the result must not depend on the number of threads
_THREAD_SECONDS = 0.02  # less work than this is not worth starting threads for


class Crew:
    """A budget of work and the threads to do it. Use it as a context manager, which stops them on the way out.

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
    width : int
        The threads to plan for. Without a time limit it is 1, so that plans do not depend on ``n_jobs``.
    """

    def __init__(self, search: Search, sweep_seconds: float, fixed: float, most: float) -> None:
        self.search, self.sweep_seconds, self.rng = search, sweep_seconds, np.random.default_rng(search.seed)
        left = search.seconds_left
        wanted = fixed if left is None else min(left * search.n_jobs / sweep_seconds, most)
        threads = search.n_jobs if wanted * sweep_seconds > _THREAD_SECONDS else 1
        self.seconds = None if wanted == most else left
        self.width = 1 if left is None else threads
        self.sweeps = int(wanted if self.seconds is None else self.seconds * threads / sweep_seconds)
        self._ahead = _AHEAD if left is None else 4 * threads - 3
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None
        self._spent, self._leaving = 0, False

    def __enter__(self) -> Crew:
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving = True
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def expired(self) -> bool:
        return self._leaving or self.search.closed or self.search.expired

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

    def share(self, function: Callable[..., T], items: Iterable) -> Iterator[T]:
        """Map tasks that race each other: on threads only under a time limit, where results may vary anyway."""
        return map(function, items) if self._pool is None or self.width == 1 else self._pool.map(function, items)

    def results(self, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
        """Yield the tasks' results in order. A task is drawn a fixed number of results before its own is yielded."""
        waiting: deque[Callable[[], T]] = deque()
        for task in tasks:
            waiting.append(task if self._pool is None else self._pool.submit(task).result)
            if len(waiting) >= self._ahead:
                yield waiting.popleft()()
        while waiting:
            yield waiting.popleft()()
