"""The entry point of the solver."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from fasrank.ordering import backends
from fasrank.ordering.backends import Backend
from fasrank.ordering.job import Job
from fasrank.ordering.problem.checks import check_settings, checked_order
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Interrupted, Solution
from fasrank.system import clock
from fasrank.system.clock import now
from fasrank.system.cores import cores

DENSE_LIMIT = 5000  # above this many items, `auto` orders a factored tournament without its matrix


def solve(
    problem: Any,
    backend: str | Backend = "auto",
    time_limit: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    initial_order: Any = None,
    progress: bool = False,
    options: Mapping[str, Any] | None = None,
) -> Solution:
    """Order the items so that the arcs that point backward weigh as little as possible.

    Parameters
    ----------
    problem : Tournament, square array, labelled DataFrame, SciPy sparse matrix or NetworkX digraph
        ``W[i, j]`` is paid when j comes before i.
    backend : str or object
        "auto", "ilp", "cpsat", "pulp", "dp", "metaheuristic", "local_search", "greedy", "borda", "kwiksort" or
        "local_ratio"; or an object with a method ``solve(tournament, *, time_limit, seed)`` that returns an order.
    time_limit : float, optional
        Seconds. Without it, the same input and seed give the same order, whatever the load or ``n_jobs``.
    seed : int
        From 0 to 2**32 - 1.
    n_jobs : int, optional
        Threads; by default, the cores that the process may use.
    initial_order : sequence of int, optional
        Item indices to start from.
    progress : bool
        Show cost, bound and gap on standard error.
    options : mapping, optional
        For the backend, such as ``{"solver": "HiGHS"}`` for "pulp".

    Returns
    -------
    Solution
        The order, its cost, a lower bound, and whether the order is proved optimal.

    Raises
    ------
    Interrupted
        On Ctrl-C; it is a ``KeyboardInterrupt`` with the best result so far in ``.solution``.

    Examples
    --------
    >>> solution = solve(Tournament.from_edges([("a", "b", 3), ("b", "c", 2), ("c", "a", 1)]))
    >>> solution.ranking, solution.cost, solution.status
    (['a', 'b', 'c'], 1, 'optimal')
    """
    began = clock.start(timed=time_limit is not None)
    options = dict(options or {})
    name = backends.checked_name(backend, options)
    check_settings(time_limit, seed)
    deadline = None if time_limit is None or time_limit == np.inf else began + time_limit
    tournament = problem if isinstance(problem, Tournament) else Tournament(problem)
    if initial_order is not None:
        initial_order = checked_order(initial_order, tournament.n, "initial_order")
    if tournament.factors is not None and needs_no_matrix(tournament.n, backend):
        return _solve_factored(tournament, initial_order, int(seed), began, deadline)

    start = partial(Job, tournament, initial_order, began, seed=int(seed), n_jobs=cores(n_jobs), options=options)
    job = None
    try:
        job = start()
        with _progress(job) if progress else nullcontext():
            job.run(backend, deadline)
    except (KeyboardInterrupt, SystemError) as error:
        if not _is_interrupt(error):
            raise
        raise Interrupted((job or start()).solution(name)) from None
    return job.solution(name)


def needs_no_matrix(n: int, backend: str | Backend) -> bool:
    """Say whether `solve` orders a factored tournament of ``n`` items from its factors, and so with no bound."""
    return backend == "auto" and n > DENSE_LIMIT


def _is_interrupt(error: BaseException | None) -> bool:
    """Numba wraps a Ctrl-C that lands while a kernel returns an array in one or more SystemErrors."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)


def _progress(job: Job) -> AbstractContextManager[None]:
    from fasrank.ordering.progress import progress_line

    return progress_line(job.history, job.began)


def _solve_factored(
    tournament: Tournament, initial_order: np.ndarray | None, seed: int, began: float, deadline: float | None
) -> Solution:
    from fasrank.ordering.low_rank.factored import improving_orders, net_score

    def solution(order: np.ndarray) -> Solution:
        if initial_order is not None and net_score(A, B, initial_order) > net_score(A, B, order):
            order = initial_order
        return Solution(order, None, 0.0, "feasible", "auto", now() - began, [], tournament)

    assert tournament.factors is not None
    A, B = tournament.factors
    best = np.arange(tournament.n)
    try:
        for order in improving_orders(A, B, seed, None if deadline is None else lambda: now() >= deadline):
            best = order
    except (KeyboardInterrupt, SystemError) as error:
        if not _is_interrupt(error):
            raise
        raise Interrupted(solution(best)) from None
    return solution(best)
