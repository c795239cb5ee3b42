"""The entry point of the solver."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from fasrank.ordering import backends, routes
from fasrank.ordering.backends import Backend
from fasrank.ordering.conclusion import conclude_tiny
from fasrank.ordering.problem.checks import check_settings
from fasrank.ordering.problem.constraints import checked_constraints
from fasrank.ordering.problem.labels import read_order
from fasrank.ordering.problem.posed import Posed
from fasrank.ordering.problem.tournament import Tournament, as_tournament
from fasrank.ordering.progress import shown
from fasrank.ordering.routes import Request
from fasrank.ordering.solution import OnInterrupt, Solution
from fasrank.system import clock
from fasrank.system.cores import cores

DENSE_LIMIT = 5000  # above this many items, `auto` orders a factored tournament without its matrix
_WINDOWED = ("auto", "metaheuristic", "local_search")  # order crossings with a larger component window by window
_START_SHARE = 0.3  # of a time limit, for placing the items that an initial ranking lacks
_RENUMBERED_ITEMS = 1000  # under a time limit, more are not sorted by label: the order would not repeat anyway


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
        closes a cycle whatever the backend and the size, however long that takes.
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
    if n_jobs is not None:
        cores(n_jobs)  # refuses a bad one even where no thread is needed
    if before is not None and isinstance(before, Iterator):
        before = list(before)  # it is read again after a Ctrl-C
    limit = None if time_limit == np.inf else time_limit
    request = Request(backend, began, limit, int(seed), n_jobs, options, progress, initial_order is not None)
    # A Ctrl-C while the input is checked still owes the caller an order: the one that is found in no time.
    with OnInterrupt(lambda: solve(problem, backend, 0, seed, n_jobs, initial_order, False, options, before)):
        tournament = as_tournament(problem)
        if before is None and request.tries_tiny and (tiny := conclude_tiny(tournament, str(backend), began)):
            return shown(tiny, began, progress)
        route = _route(tournament, backend)
        posed = _posed(tournament, before, initial_order, request, has_arcs=route is routes.by_components)
    return route(posed, request)


def _route(tournament: Tournament, backend: str | Backend) -> Callable[[Posed, Request], Solution]:
    if tournament.factors is not None and needs_no_matrix(tournament.n, backend):
        return routes.by_factors
    crossings = tournament.crossings
    if crossings is None or backend not in _WINDOWED or crossings.n <= DENSE_LIMIT:
        return routes.by_components
    fits = crossings.is_quick_to_compare() and np.bincount(crossings.components.label).max() <= DENSE_LIMIT
    return routes.by_components if fits else routes.by_windows


def _posed(tournament: Tournament, before: Any, initial_order: Any, request: Request, has_arcs: bool) -> Posed:
    """Check the constraints and the initial order, and give that order any items that it lacks."""
    constraints, initial, limit = checked_constraints(before, tournament.labels), None, request.time_limit
    if initial_order is not None:
        initial = read_order(initial_order, tournament.labels, "initial_order", partial=True)
    if initial is not None and len(initial) < tournament.n:
        from fasrank.ordering.earlier import carried_over

        initial, held = carried_over(tournament, initial, constraints, has_arcs)
        if held is not None:
            backend, seconds = _placer(request.backend), None if limit is None else _START_SHARE * limit
            initial = solve(tournament, backend, seconds, request.seed, request.n_jobs, initial, before=held).order
    renumber = has_arcs and (limit is None or tournament.n <= _RENUMBERED_ITEMS)
    return Posed(tournament, constraints, initial, renumber, add_arcs=has_arcs)


def needs_no_matrix(n: int, backend: str | Backend) -> bool:
    """Say whether `solve` orders a factored tournament of ``n`` items from its factors, and so with no bound."""
    return backend == "auto" and n > DENSE_LIMIT


def _placer(backend: str | Backend) -> str:
    """Return the backend that places new items in an earlier ranking: as thorough as this one, and for any size."""
    if backend in ("auto", "metaheuristic"):
        return "auto"
    return "ilp" if backend in backends.SEARCHING else "local_search"
