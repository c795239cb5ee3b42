"""The entry point of the solver."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from fasrank.ordering import backends
from fasrank.ordering.backends import Backend
from fasrank.ordering.exact.small import settle_small, tiny_optimum
from fasrank.ordering.job import Job, conclude
from fasrank.ordering.problem.checks import check_settings, checked_order
from fasrank.ordering.problem.crossings import Crossings
from fasrank.ordering.problem.split import Split, split_tournament
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.solution import Interrupted, Solution, Step
from fasrank.system import clock
from fasrank.system.clock import now
from fasrank.system.cores import cores

DENSE_LIMIT = 5000  # above this many items, `auto` orders a factored tournament without its matrix
_WINDOWED = ("auto", "metaheuristic", "local_search")  # order crossings with a larger component window by window
_MOST_PAIRS, _MOST_WORK = 50_000_000, 1_000_000_000  # overlaps, and their edges, that can be compared in about a second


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
    # A Ctrl-C while the input is checked still owes the caller an order: the one that is found in no time.
    with _OnInterrupt(lambda: solve(problem, backend, 0, seed, n_jobs, initial_order, options=options)):
        tournament = problem if isinstance(problem, Tournament) else Tournament(problem)
        if initial_order is not None:
            initial_order = checked_order(initial_order, tournament.n, "initial_order")
    if tournament.factors is not None and needs_no_matrix(tournament.n, backend):
        return _solve_factored(tournament, initial_order, int(seed), began, deadline)
    if tournament.crossings is not None and backend in _WINDOWED and _outgrows_matrices(tournament.crossings):
        return _solve_in_windows(tournament, initial_order, name, int(seed), began, deadline, progress)

    if n_jobs is not None:
        cores(n_jobs)  # refuses a bad one even where no thread is needed
    # The kernel for small components leaves no multipliers, and would not keep an initial order that is optimal.
    settles = backend in backends.SETTLING and initial_order is None and not options.get("certificate")

    def start(split: Split) -> Job:
        return Job(tournament, split, initial_order, began, seed=int(seed), n_jobs=cores(n_jobs), options=options)

    job = None
    with _OnInterrupt(lambda: (job or start(split_tournament(tournament))).solution(name)):
        if settles and time_limit != 0 and (optimum := tiny_optimum(tournament)):
            return _shown(conclude(tournament, *optimum, True, name, began), began, progress)
        split = split_tournament(tournament)
        if settles:
            settle_small(split, deadline)
        if not len(split.cyclic):
            return _shown(conclude(tournament, split.items, split.unavoidable, True, name, began), began, progress)
        job = start(split)
        with _progress(job.history, began) if progress else nullcontext():
            job.run(backend, deadline)
    return job.solution(name)


def needs_no_matrix(n: int, backend: str | Backend) -> bool:
    """Say whether `solve` orders a factored tournament of ``n`` items from its factors, and so with no bound."""
    return backend == "auto" and n > DENSE_LIMIT


class _OnInterrupt:
    """Turn a Ctrl-C in the block into `Interrupted`, with the result so far."""

    def __init__(self, solution: Callable[[], Solution]) -> None:
        self._solution = solution

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        while isinstance(error, SystemError):  # Numba's wrapping of one that lands while a kernel returns an array
            error = error.__cause__
        if isinstance(error, KeyboardInterrupt):
            raise Interrupted(self._solution()) from None


def _progress(history: list[Step], began: float) -> AbstractContextManager[None]:
    from fasrank.ordering.progress import progress_line

    return progress_line(history, began)


def _shown(solution: Solution, began: float, progress: bool) -> Solution:
    """Return a solution that needed no job, after its line of progress if that is wanted."""
    if progress:
        with _progress(solution.history, began):
            pass
    return solution


def _can_compare(crossings: Crossings) -> bool:
    return bool(crossings.overlaps.pairs.sum() <= _MOST_PAIRS and crossings.overlaps.work.sum() <= _MOST_WORK)


def _outgrows_matrices(crossings: Crossings) -> bool:
    if crossings.n <= DENSE_LIMIT:
        return False
    return not _can_compare(crossings) or np.bincount(crossings.components.label).max() > DENSE_LIMIT


def _solve_in_windows(
    tournament: Tournament,
    initial_order: np.ndarray | None,
    name: str,
    seed: int,
    began: float,
    deadline: float | None,
    progress: bool,
) -> Solution:
    from fasrank.ordering.heuristics.crossing_windows import improving_orders

    crossings = tournament.crossings
    assert crossings is not None
    bound = crossings.components.unavoidable if _can_compare(crossings) else 0
    best = np.arange(crossings.n) if initial_order is None else initial_order
    history = [Step(now() - began, crossings.count(best), bound)]

    def solution() -> Solution:
        return conclude(tournament, best, bound, crossings.count(best) == bound, name, began, history)

    with _OnInterrupt(solution), _progress(history, began) if progress else nullcontext():
        for order, cost in improving_orders(crossings, initial_order, seed, deadline):
            best = order
            history.append(Step(now() - began, cost, bound))
            if cost == bound:
                break
    return solution()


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
    with _OnInterrupt(lambda: solution(best)):
        for order in improving_orders(A, B, seed, None if deadline is None else lambda: now() >= deadline):
            best = order
    return solution(best)
