"""The entry point of the solver."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from fasrank.ordering import backends
from fasrank.ordering.backends import Backend
from fasrank.ordering.conclusion import Outcome, conclude, conclude_tiny
from fasrank.ordering.exact.small import settle_small, tiny_optimum
from fasrank.ordering.exact.small_proofs import settle_with_proofs
from fasrank.ordering.job import Job
from fasrank.ordering.problem.checks import check_settings
from fasrank.ordering.problem.constraints import checked_constraints
from fasrank.ordering.problem.crossings import Crossings
from fasrank.ordering.problem.labels import read_order
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.split import Split, split_tournament
from fasrank.ordering.problem.tournament import as_tournament
from fasrank.ordering.solution import Interrupted, Solution, Step
from fasrank.system import clock
from fasrank.system.clock import now
from fasrank.system.cores import cores

DENSE_LIMIT = 5000  # above this many items, `auto` orders a factored tournament without its matrix
_WINDOWED = ("auto", "metaheuristic", "local_search")  # order crossings with a larger component window by window
_START_SHARE = 0.3  # of a time limit, for placing the items that an initial ranking lacks
_RENUMBERED_ITEMS = 1000  # under a time limit, more are not sorted by label: the order would not repeat anyway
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
    before: Any = None,
) -> Solution:
    """Order the items so that the arcs that point backward weigh as little as possible.

    Parameters
    ----------
    problem : Tournament, square array, labelled DataFrame, SciPy sparse matrix or NetworkX digraph
        ``W[i, j]`` is paid when j comes before i.
    backend : str, function or object
        "auto", "ilp", "cpsat", "pulp", "dp", "metaheuristic", "local_search", "greedy", "borda", "kwiksort",
        "local_ratio" or "region_growing"; or your own: a function ``(tournament, *, time_limit, seed)`` that returns
        an order or an `Answer`, an object with that as its method ``solve``, or an `Executable`.
    time_limit : float, optional
        Seconds. Without it, the same input and seed give the same order, whatever the load or ``n_jobs``.
    seed : int
        From 0 to 2**32 - 1.
    n_jobs : int, optional
        Threads; by default, the cores that the process may use.
    initial_order : sequence, optional
        Item indices to start from; or an earlier ranking by label, which may lack items and name others that are gone.
        If nothing better is found, its feedback arcs stay.
    progress : bool
        Show cost, bound and gap on standard error.
    options : mapping, optional
        For the backend, such as ``{"solver": "HiGHS"}`` for "pulp". With ``{"minimal": True}``, each feedback arc
        closes a cycle also in a graph of more than 500,000 arcs, however long that takes.
    before : iterable of pairs of labels, optional
        Hard constraints: a pair's first item comes before its second. Bound and status are those of orders that obey.

    Returns
    -------
    Solution
        The order, its cost, a lower bound, and whether the order is proved optimal.

    Raises
    ------
    Infeasible
        If the constraints form a cycle; it is a ``ValueError`` with the labels in ``.cycle``.
    Interrupted
        On Ctrl-C; it is a ``KeyboardInterrupt`` with the best result so far in ``.solution``.

    Examples
    --------
    >>> from fasrank import Tournament
    >>> solution = solve(Tournament.from_edges([("a", "b", 3), ("b", "c", 2), ("c", "a", 1)]))
    >>> solution.ranking, solution.cost, solution.status
    (['a', 'b', 'c'], 1, 'optimal')
    """
    began = clock.start(timed=time_limit is not None)
    options = dict(options or {})
    backends.checked_name(backend, options)
    check_settings(time_limit, seed)
    deadline = None if time_limit is None or time_limit == np.inf else began + time_limit
    if n_jobs is not None:
        cores(n_jobs)  # refuses a bad one even where no thread is needed
    if before is not None and isinstance(before, Iterator):
        before = list(before)  # it is read again after a Ctrl-C
    # The kernel for small components would not keep an initial order that is optimal.
    settles, certifies = backend in backends.SETTLING and initial_order is None, bool(options.get("certificate"))
    tries_tiny = settles and not certifies and time_limit != 0
    # A Ctrl-C while the input is checked still owes the caller an order: the one that is found in no time.
    with OnInterrupt(lambda: solve(problem, backend, 0, seed, n_jobs, initial_order, False, options, before)):
        tournament = as_tournament(problem)
        if tries_tiny and before is None and (tiny := conclude_tiny(tournament, str(backend), began)):
            return _shown(tiny, began, progress)
        constraints = checked_constraints(before, tournament.labels)
        factored = tournament.factors is not None and needs_no_matrix(tournament.n, backend)
        windowed = (
            tournament.crossings is not None and backend in _WINDOWED and _outgrows_matrices(tournament.crossings)
        )
        whole = not (factored or windowed)
        initial = None
        if initial_order is not None:
            initial = read_order(initial_order, tournament.labels, "initial_order", partial=True)
        if initial is not None and len(initial) < tournament.n:
            from fasrank.ordering.earlier import carried_over

            initial, held = carried_over(tournament, initial, constraints, whole)
            if held is not None:
                seconds = None if time_limit is None else _START_SHARE * time_limit
                initial = solve(tournament, _placer(backend), seconds, seed, n_jobs, initial, before=held).order
        renumber = whole and (deadline is None or tournament.n <= _RENUMBERED_ITEMS)
        posed = Posed(tournament, constraints, initial, renumber, add_arcs=whole)
    if factored:
        return _solve_factored(posed, int(seed), began, deadline)
    if windowed:
        return _solve_in_windows(posed, backend, int(seed), began, deadline, progress)

    tournament, thorough = posed.tournament, bool(options.get("minimal"))

    def start(split: Split) -> Job:
        return Job(tournament, split, posed.initial, began, seed=int(seed), n_jobs=cores(n_jobs), options=options)

    def so_far() -> Solution:
        return conclude(posed, (job or start(split_tournament(tournament))).outcome(), backend, began, deadline=began)

    job = None
    with OnInterrupt(so_far):
        if tries_tiny and (optimum := tiny_optimum(tournament)):
            return _shown(conclude(posed, Outcome(*optimum, True), backend, began), began, progress)
        split = split_tournament(tournament)
        if settles:
            (settle_with_proofs if certifies else settle_small)(split, deadline)
        if not len(split.cyclic):
            outcome = Outcome(split.items, split.unavoidable, True, witnesses=split.witnesses)
            return _shown(conclude(posed, outcome, backend, began, deadline, thorough), began, progress)
        job = start(split)
        with _progress(job.history, began) if progress else nullcontext():
            job.run(backend, deadline)
        return conclude(posed, job.outcome(), backend, began, deadline, thorough)


def needs_no_matrix(n: int, backend: str | Backend) -> bool:
    """Say whether `solve` orders a factored tournament of ``n`` items from its factors, and so with no bound."""
    return backend == "auto" and n > DENSE_LIMIT


def _placer(backend: str | Backend) -> str:
    """Return the backend that places new items in an earlier ranking: as thorough as this one, and for any size."""
    if backend in ("auto", "metaheuristic"):
        return "auto"
    return "ilp" if backend in backends.SEARCHING else "local_search"


class OnInterrupt:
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
    posed: Posed, backend: str | Backend, seed: int, began: float, deadline: float | None, progress: bool
) -> Solution:
    from fasrank.ordering.heuristics.crossing_windows import improving_orders

    crossings, initial_order = posed.given.crossings, posed.initial
    assert crossings is not None
    bound = crossings.components.unavoidable if _can_compare(crossings) else 0
    best = np.arange(crossings.n) if initial_order is None else initial_order
    history = [Step(now() - began, crossings.count(best), bound)]

    def solution() -> Solution:
        return conclude(posed, Outcome(best, bound, False, history), backend, began)

    with OnInterrupt(solution), _progress(history, began) if progress else nullcontext():
        for order, cost in improving_orders(crossings, initial_order, seed, deadline):
            best = order
            history.append(Step(now() - began, cost, bound))
            if cost == bound:
                break
    return solution()


def _solve_factored(posed: Posed, seed: int, began: float, deadline: float | None) -> Solution:
    from fasrank.ordering.low_rank.factored import improving_orders
    from fasrank.ordering.low_rank.sums import net_score

    def solution(order: np.ndarray) -> Solution:
        order = posed.repaired(order)
        if posed.initial is not None and net_score(A, B, posed.initial) > net_score(A, B, order):
            order = posed.initial
        return Solution(order, None, 0.0, "feasible", "auto", now() - began, [], tournament, [], posed.constraints)

    tournament = posed.given
    assert tournament.factors is not None
    A, B = tournament.factors
    best = np.arange(tournament.n)
    with OnInterrupt(lambda: solution(best)):
        for order in improving_orders(A, B, seed, None if deadline is None else lambda: now() >= deadline):
            best = order
    return solution(best)
