"""Fit one method on one fold, and run many such fits here or in worker processes."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from threading import Event
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from fasrank.metrics import risk_of
from fasrank.metrics.inputs import read_risks
from fasrank.survival.errors import TableWarning
from fasrank.system.threads import map_in_threads
from fasrank.system.worker import WorkerError, WorkerPool

_WORKER_START = 4.0  # seconds that a worker process needs for its imports


class FoldTask(NamedTuple):
    estimator: Any
    X: Any
    y: np.ndarray
    held_out: np.ndarray


class FoldFit(NamedTuple):
    risk: np.ndarray
    seconds: float


class _FoldFailure(NamedTuple):
    message: str


def fit_fold(task: FoldTask) -> FoldFit | _FoldFailure:
    training = np.setdiff1d(np.arange(len(task.y)), task.held_out)
    rows = getattr(task.X, "iloc", task.X)
    began = perf_counter()
    try:
        with warnings.catch_warnings(action="ignore", category=TableWarning):  # a fold is no cohort of the user's
            fitted = clone(task.estimator).fit(rows[training], task.y[training])
            risk = read_risks(np.asarray(risk_of(fitted, rows[task.held_out])))
    except Exception as error:  # one method's failure is a row of the table, and must not cost the others theirs
        return _FoldFailure(str(error) or type(error).__name__)
    return FoldFit(risk, perf_counter() - began)


def run_locally(function: Callable, tasks: list[FoldTask], n_methods: int, workers: int) -> Iterator[tuple[int, Any]]:
    """Run tasks here until their times show that workers would pay. That also compiles each kernel only once."""
    done, began = 0, perf_counter()
    with threadpool_limits(1):  # as in a worker, so that rounding does not depend on where a task runs
        while done < len(tasks):
            yield done, function(tasks[done])
            done += 1
            if done % n_methods == 0:  # a whole fold
                remaining = (perf_counter() - began) * (len(tasks) - done) / n_methods
                if remaining * (1 - 1 / workers) > _WORKER_START:
                    break
                began = perf_counter()
    yield from enumerate(_run_in_workers(function, tasks[done:], workers), done)


def _run_in_workers(function: Callable, tasks: list[FoldTask], workers: int) -> Iterator[Any]:
    """Yield the results in order. A process that dies costs only its own task."""
    pool, aborted = WorkerPool(), Event()

    def run(task: FoldTask) -> Any:
        try:
            return pool.run(partial(function, task), aborted.is_set)
        except WorkerError as error:
            return _FoldFailure(error.message)

    with closing(pool):
        yield from map_in_threads(run, tasks, workers, on_abort=aborted.set)
