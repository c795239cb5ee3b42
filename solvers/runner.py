"""Time one solver on one instance, warm, in a process that can be killed or can crash."""

import multiprocessing
import os
import pkgutil
import signal
import statistics
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import psutil

import fasrank
from fasrank import Tournament
from fasrank.ordering.backends import BACKENDS
from fasrank.system.clock import now
from solvers.peers import PEERS, Answer, Run

VARIANTS = ("original", "relabelled", "rescaled")
_REPEAT_SECONDS, _MAX_REPEATS = 0.2, 5  # a quick run is repeated, and the median kept
_COMPILE_SECONDS = 30  # how long a backend of ours may overrun, in case it meets a kernel that warming up did not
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
    tournament = fasrank.read_instance(case.file, unweighted=case.unweighted)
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


class Worker:
    """One solver's process. It is started, and warmed up, when it is needed."""

    def __init__(self, solver: str) -> None:
        self.solver = solver
        self._process: Any = None

    def measure(self, case: Case, time_limit: float) -> Row:
        """Return the status, seconds, cost, bound and history of a run."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(self.solver, far_end))
            self._process.start()
            far_end.close()
        try:
            self._pipe.send((case, time_limit))
            while (row := self._pipe.recv()) is None:  # a timed call begins
                if not self._pipe.poll(time_limit + self._grace(time_limit)):
                    self.close()
                    return {"status": "timeout", "seconds": time_limit}
        except (EOFError, ConnectionError):
            self._process.join(1)
            row = {"status": "error", "error": f"the process ended with status {self._process.exitcode}"}
            self.close()
        return row

    def _grace(self, time_limit: float) -> float:
        if self.solver in BACKENDS:
            return _COMPILE_SECONDS
        return 0.01 if self.solver in PEERS and self.solver not in _KEEPS_ITS_LIMIT else 0.1 * time_limit + 0.5

    def close(self) -> None:
        if self._process is None:
            return
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self._process.pid).children(recursive=True):
                child.kill()
        self._process.kill()
        self._process.join()
        self._pipe.close()
        self._process = None


def _serve(solver: str, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # what a solver prints stays out of the table
    prepare = PEERS.get(solver) or partial(_prepare_backend, backend_named(solver))
    if solver not in PEERS:
        _warm_up(solver if solver in BACKENDS else "borda")  # a user's backend runs inside `solve` too
    with suppress(EOFError):
        while True:
            case, time_limit = pipe.recv()
            try:
                tournament = load(case)
                unchanged = case.variant == "original" and not case.unweighted
                run = prepare(tournament, case.file if unchanged else None)
                pipe.send(_measure(run, tournament, time_limit, case.seed, pipe))
            except Exception as error:
                pipe.send({"status": "error", "error": f"{type(error).__name__}: {error}"})


def _warm_up(backend: str) -> None:
    """Load the kernels for dense and sparse instances with whole and fractional weights."""
    rng, n = np.random.default_rng(0), 20 if backend == "dp" else 40
    weights, arcs = rng.integers(0, 99, (n, n)), rng.integers(0, n, (2, 3 * n))
    for unit in (1, 0.1):
        for problem in (weights * unit, Tournament.from_arcs(n, *arcs, np.full(3 * n, unit))):
            fasrank.solve(problem, backend, time_limit=0.1, n_jobs=1)
    fasrank.solve(weights[:20, :20], backend, n_jobs=1)  # with no limit, it waits for an outside solver to start


def _prepare_backend(backend: Any, tournament: Tournament, path: str | None) -> Run:
    def run(time_limit: float, seed: int) -> Answer:
        solution = fasrank.solve(tournament, backend, time_limit, seed, n_jobs=1)
        return Answer(solution.order, solution.status == "optimal", solution.lower_bound, solution.history)

    return run


def _measure(run: Run, tournament: Tournament, time_limit: float, seed: int, pipe: Connection) -> Row:
    times: list[float] = []
    while len(times) < _MAX_REPEATS and sum(times) < _REPEAT_SECONDS:
        pipe.send(None)
        began, began_warm = perf_counter(), now()
        answer = run(time_limit, seed)
        seconds, warm_seconds = perf_counter() - began, now() - began_warm
        if seconds - warm_seconds < 0.02:  # or else it compiled a kernel, and goes again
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
