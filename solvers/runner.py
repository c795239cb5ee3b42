"""Time one solver on one instance, warm, in a process that can be killed or can crash."""

import math
import pkgutil
import statistics
from collections.abc import Callable
from functools import cache, partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numba.core.event import install_timer

import fasrank
from fasrank import Tournament
from fasrank.ordering.backends import BACKENDS
from fasrank.system.worker import CallInterrupted, WorkerError, WorkerPool
from fasrank.system.worker_main import report
from solvers.peers import PEERS, Answer, Run

VARIANTS = ("original", "relabelled", "rescaled")
_REPEAT_SECONDS, _MAX_REPEATS = 0.2, 5  # a quick run is repeated, and the median kept
_COMPILE_SECONDS = 30  # how long a backend of ours may overrun, in case it meets a kernel that warming up did not
_NOTICED_COMPILE_SECONDS = 0.02  # a run that compiled for longer does not count, and goes again
_KEEPS_ITS_LIMIT = ("highs", "ortools")

Row = dict[str, Any]


class Case(NamedTuple):
    """What every solver is given. ``digest`` tells a changed file from the one that was solved."""

    file: str
    digest: str
    unweighted: bool
    variant: str
    seed: int
    time_limit: float


def load(case: Case) -> Tournament:
    """Read the instance. A fresh variant renumbers its items, and a rescaled one also has fractional weights."""
    tournament = fasrank.read_instance(case.file, unweighted=case.unweighted, omitted="ignored")  # as corankco does
    if case.variant == "original":
        return tournament
    rng = np.random.default_rng(case.seed)
    number = rng.permutation(tournament.n)
    factor = 10 ** rng.uniform(-2, 2) if case.variant == "rescaled" else 1
    if not tournament.is_sparse:
        return Tournament(tournament.to_dense()[np.ix_(number, number)] * factor)
    shuffle = rng.permutation(len(tournament.arcs()[0]))
    tail, head, weight = (column[shuffle] for column in tournament.arcs())
    return Tournament.from_arcs(tournament.n, number[tail], number[head], weight * factor)


def backend_named(name: str) -> Any:
    """Return a backend of ours by name, or a user's object or class from ``module:attribute``."""
    if name in BACKENDS:
        return name
    if ":" not in name:
        raise ValueError(f"Unknown solver {name!r}. Give module:object or one of: {', '.join([*BACKENDS, *PEERS])}.")
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot load the solver {name!r}: {error}. Is its folder on PYTHONPATH?") from None
    return found() if isinstance(found, type) else found


class TimedSolver:
    """One solver in a worker process, which is started, and warmed up, when it is needed."""

    def __init__(self, solver: str) -> None:
        self.solver = solver
        self._workers = WorkerPool()

    def measure(self, case: Case, time_limit: float) -> Row:
        """Return the status, seconds, cost, bound and history of a run."""
        call, deadline = partial(_measure, self.solver, case, time_limit), math.inf
        try:
            with self._workers.borrowed() as worker:
                for row in worker.stream(call, stop=lambda: perf_counter() > deadline):  # noqa: B023
                    if row is None:  # a timed run begins
                        deadline = perf_counter() + time_limit + self._grace(time_limit)
        except CallInterrupted:
            return {"status": "timeout", "seconds": time_limit}
        except WorkerError as error:
            return {"status": "error", "error": error.message}
        return row

    def _grace(self, time_limit: float) -> float:
        if self.solver in BACKENDS:
            return _COMPILE_SECONDS
        return 0.01 if self.solver in PEERS and self.solver not in _KEEPS_ITS_LIMIT else 0.1 * time_limit + 0.5

    def close(self) -> None:
        self._workers.close()


@cache
def _warm_solver(solver: str) -> Callable[[Tournament, str | None], Run]:
    if solver in PEERS:
        return PEERS[solver]
    _warm_up(solver if solver in BACKENDS else "borda")  # a user's backend runs inside `solve` too
    return partial(_prepare_backend, backend_named(solver))


def _warm_up(backend: str) -> None:
    """Load the kernels for dense and sparse instances with whole and fractional weights."""
    rng, n = np.random.default_rng(0), 20 if backend == "dp" else 40
    weights, arcs = rng.integers(0, 99, (n, n)), rng.integers(0, n, (2, 3 * n))
    for unit in (1, 0.1):
        for problem in (weights * unit, Tournament.from_arcs(n, *arcs, np.full(3 * n, unit))):
            fasrank.solve(problem, backend, time_limit=0.1, n_jobs=1)
    fasrank.solve(weights[:20, :20], backend, n_jobs=1)  # with no limit, it waits for CP-SAT or PuLP to start


def _prepare_backend(backend: Any, tournament: Tournament, path: str | None) -> Run:
    def run(time_limit: float, seed: int) -> Answer:
        solution = fasrank.solve(tournament, backend, time_limit, seed, n_jobs=1)
        return Answer(solution.order, solution.status == "optimal", solution.lower_bound, solution.history)

    return run


def _measure(solver: str, case: Case, time_limit: float) -> Row:
    tournament = load(case)
    unchanged = case.variant == "original" and not case.unweighted
    run = _warm_solver(solver)(tournament, case.file if unchanged else None)
    times: list[float] = []
    while len(times) < _MAX_REPEATS and sum(times) < _REPEAT_SECONDS:
        report(None)
        compiling: list[float] = []
        with install_timer("numba:compiler_lock", compiling.append):
            began = perf_counter()
            answer = run(time_limit, case.seed)
            seconds = perf_counter() - began
        if sum(compiling) < _NOTICED_COMPILE_SECONDS:
            times.append(seconds)
    seconds = statistics.median(times)
    in_time = seconds < time_limit
    cost = None if answer.order is None else tournament.cost(answer.order)
    return {
        "status": "timeout" if not in_time or cost is None else "optimal" if answer.proved else "feasible",
        "n": tournament.n,
        "seconds": seconds,
        "cost": cost,
        "lower_bound": cost if answer.proved else answer.lower_bound,
        "history": [list(step) for step in answer.history],
    }
