"""Time one solver on one instance, warm, in a worker process that can be killed or can crash."""

import math
import statistics
import warnings
from collections.abc import Callable
from functools import cache, partial
from time import perf_counter
from typing import Any

import numpy as np
from numba.core.event import install_timer

import fasrank
from fasrank.benchmark.cases import Case, load
from fasrank.benchmark.solvers import Entrant
from fasrank.io.row_files import Row
from fasrank.ordering.problem.tournament import Tournament
from fasrank.ordering.rivals.answers import Answer, NoOrder, claimed_bound
from fasrank.ordering.rivals.naming import backend_named
from fasrank.ordering.solution import Solution
from fasrank.system.worker import CallInterrupted, WorkerError, WorkerPool
from fasrank.system.worker_main import report

_REPEAT_SECONDS, _MAX_REPEATS = 0.2, 5  # a quick run is repeated, and the median kept
_COMPILE_SECONDS = 30  # how long a backend of ours may overrun, in case it meets a kernel that warming up did not
_NOTICED_COMPILE_SECONDS = 0.02  # a run that compiled for longer does not count, and goes again
_MOST_COMPILED_RUNS = 3  # after which it counts even so, for a rival may compile in every run
_OVERRUN_SHARE, _OVERRUN_SECONDS = 0.1, 0.5  # what a rival that watches its limit gets to wind up
_KILL_SECONDS = 0.01  # and one that does not


class TimedSolver:
    """One solver in a worker process, which is started, and warmed up, when it is needed."""

    def __init__(self, solver: Entrant) -> None:
        self.solver = solver
        self._workers = WorkerPool()

    def measure(self, case: Case, time_limit: float) -> Row:
        """Return the status, seconds, cost, bound and history of a run."""
        call, deadline = partial(_measure, self.solver, case, time_limit), math.inf
        try:
            with self._workers.borrowed() as worker:
                for row in worker.stream(call, stop=lambda: perf_counter() > deadline):  # noqa: B023
                    # True comes as a timed run begins, and False as it ends.
                    deadline = perf_counter() + time_limit + self._grace(time_limit) if row is True else math.inf
        except CallInterrupted:
            return {"status": "timeout", "seconds": time_limit}
        except WorkerError as error:
            return {"status": "error", "error": error.message}
        return row

    def _grace(self, time_limit: float) -> float:
        if self.solver.is_ours:
            return _COMPILE_SECONDS
        if self.solver.peer and not self.solver.peer.keeps_its_limit:
            return _KILL_SECONDS
        return _OVERRUN_SHARE * time_limit + _OVERRUN_SECONDS

    def close(self) -> None:
        self._workers.close()


def _measure(solver: Entrant, case: Case, time_limit: float) -> Row:
    tournament = load(case)
    run: Callable[[float, int], Answer | Solution]
    if solver.peer:
        as_it_is = case.variant == "original" and not case.unweighted and case.identity().reading == "{}"
        run = solver.peer.prepare(tournament, case.file if as_it_is else None)
    else:
        run = partial(fasrank.solve, tournament, _warm_backend(solver.name), n_jobs=1)
    try:
        result, seconds = _timed(partial(run, time_limit, case.seed))
    except NoOrder:
        result, seconds = Answer(None), time_limit
    row = {"status": "timeout", "n": tournament.n, "total_weight": tournament.total_weight, "seconds": seconds}
    if result.order is None:
        return row
    figures, proved = _figures(result, tournament, solver)
    return row | figures | ({"status": "optimal" if proved else "feasible"} if seconds < time_limit else {})


def _timed(run: Callable[[], Answer | Solution]) -> tuple[Answer | Solution, float]:
    times: list[float] = []
    compiled_runs = 0
    while len(times) < _MAX_REPEATS and sum(times) < _REPEAT_SECONDS:
        compiling: list[float] = []
        report(True)
        with install_timer("numba:compiler_lock", compiling.append):
            began = perf_counter()
            result = run()
            seconds = perf_counter() - began
        report(False)
        if sum(compiling) < _NOTICED_COMPILE_SECONDS or (compiled_runs := compiled_runs + 1) > _MOST_COMPILED_RUNS:
            times.append(seconds)
    return result, statistics.median(times)


def _figures(result: Answer | Solution, tournament: Tournament, solver: Entrant) -> tuple[Row, bool]:
    """Return the cost, the bound and what goes with them; and whether the order is proved, or claimed to be."""
    cost = tournament.cost(result.order)
    if isinstance(result, Answer):
        bound = claimed_bound(result, cost, solver.name)
        claimed = result.optimal or result.lower_bound is not None
        return {"cost": cost, "lower_bound": bound, "claimed": claimed, "history": []}, claimed and bound == cost
    if claim := result.claim:
        figures = {"cost": cost, "lower_bound": claim.lower_bound, "claimed": True, "refuted": claim.refuted}
        return figures | {"history": []}, claim.optimal
    history = [list(step) for step in result.history] if solver.is_ours else []  # a rival's would start with our order
    figures = {"cost": cost, "lower_bound": result.lower_bound, "claimed": False}
    return figures | {"history": history}, result.status == "optimal"


@cache
def _warm_backend(name: str) -> Any:
    """Return a backend, once the kernels are loaded for dense and sparse instances of whole and fractional weights."""
    backend = backend_named(name)
    warmed = backend if isinstance(backend, str) else _stand_in
    rng, n = np.random.default_rng(0), 20 if backend == "dp" else 40
    weights, arcs = rng.integers(0, 99, (n, n)), rng.integers(0, n, (2, 3 * n))
    with warnings.catch_warnings(action="ignore"):
        for unit in (1, 0.1):
            for problem in (weights * unit, Tournament.from_arcs(n, arcs[0], arcs[1], np.full(3 * n, unit))):
                fasrank.solve(problem, warmed, time_limit=0.1, n_jobs=1)
        fasrank.solve(weights[:16, :16], warmed, n_jobs=1)  # with no limit, it waits for CP-SAT or PuLP to start
    return backend


def _stand_in(tournament: Tournament) -> Answer:
    """Take a rival's way through `solve`, and its test of a claim, without the rival."""
    return Answer(range(tournament.n), lower_bound=0)
