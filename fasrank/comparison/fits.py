"""Fit one method on some of a table's rows, and run many such fits here or in worker processes."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from threading import Event
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from fasrank.comparison.folds import Subjects
from fasrank.comparison.keywords import fit_keywords
from fasrank.metrics import risk_of
from fasrank.ranker.trial import TrialRanker
from fasrank.survival.columns import rows_of
from fasrank.survival.design import Design, UnsupportedDesign
from fasrank.survival.errors import TableWarning
from fasrank.survival.mismatch import unjudged
from fasrank.survival.subject_values import read_numbers
from fasrank.system.cores import cores
from fasrank.system.threads import map_in_threads
from fasrank.system.worker import WorkerError, WorkerPool

_WORKER_START = 4.0  # seconds that a worker process needs for its imports


Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[tuple[int, Any]]]


class FitTask(NamedTuple):
    """A fit on the `training` rows, to rank the `cohort`, given its `entry`, or else the other rows.

    `design` has the ``groups`` and any ``sample_weight`` and ``strata`` of all rows. `examine` is called with the fit
    and with the other rows' table, outcomes, weights and strata.
    """

    estimator: Any
    X: Any
    y: np.ndarray
    design: dict[str, np.ndarray]
    training: np.ndarray
    cohort: Any = None
    entry: Any = None
    examine: Callable[..., Any] | None = None

    @classmethod
    def of(cls, estimator: Any, X: Any, subjects: Subjects, training: np.ndarray, **more: Any) -> "FitTask":
        """Return the task for some of `subjects`, whose covariates are `X`."""
        return cls(estimator, X, subjects.y, {"groups": subjects.unit, **subjects.design()}, training, **more)

    def fit(self) -> Any:
        """Return a fitted copy of the estimator. One that makes folds of its own is told what must stay whole."""
        offered, y = {name: values[self.training] for name, values in self.design.items()}, self.y[self.training]
        return clone(self.estimator).fit(rows_of(self.X, self.training), y, **fit_keywords(self.estimator, y, offered))


class Fit(NamedTuple):
    risk: np.ndarray
    seconds: float
    details: Any


class _Failure(NamedTuple):
    message: str
    refused: tuple[Design, ...] = ()


def fit_and_rank(task: FitTask) -> Fit | _Failure:
    held_out = np.setdiff1d(np.arange(len(task.y)), task.training)
    cohort = rows_of(task.X, held_out) if task.cohort is None else task.cohort
    began = perf_counter()
    try:
        with unjudged(), warnings.catch_warnings(action="ignore", category=TableWarning):  # these are not the user's
            fitted = task.fit()
            risk = read_numbers(np.asarray(risk_of(fitted, cohort, task.entry)), "risk", infinite=True)
            seconds = perf_counter() - began
            design = {name: values[held_out] for name, values in task.design.items() if name != "groups"}
            return Fit(risk, seconds, task.examine and task.examine(fitted, cohort, task.y[held_out], **design))
    except UnsupportedDesign as error:
        return _Failure(str(error), error.designs)
    except Exception as error:  # one method's failure is a row of the table, and must not cost the others theirs
        return _Failure(str(error) or type(error).__name__)


def run_all(
    tasks: list[FitTask],
    n_methods: int = 1,
    n_jobs: int | None = None,
    mapper: Mapper | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Any]:
    """Return each task's `Fit`, or an object whose ``message`` says why there is none. Methods take turns."""
    results: list[Any] = [None] * len(tasks)
    run = mapper or partial(_run_locally, n_methods=n_methods, workers=cores(n_jobs))
    for done, (position, result) in enumerate(run(fit_and_rank, tasks), 1):
        results[position] = result
        if on_progress:
            on_progress(done, len(tasks))
    return results


def _run_locally(function: Callable, tasks: list[FitTask], n_methods: int, workers: int) -> Iterator[tuple[int, Any]]:
    """Run tasks here until their times show that workers would pay. That also compiles each kernel only once."""
    done = 0
    with threadpool_limits(1):  # as in a worker, so that rounding does not depend on where a task runs
        while done < len(tasks):
            began, used = perf_counter(), process_time()
            for task in tasks[done : done + n_methods]:  # a whole fold
                yield done, function(_on_threads(task, workers))
                done += 1
            wall, work = perf_counter() - began, process_time() - used
            saving = min(wall, work) - work / workers  # waiting for a busy machine would not be saved
            if saving * (len(tasks) - done) / n_methods > _WORKER_START:
                break
    yield from enumerate(_run_in_workers(function, tasks[done:], workers), done)


def _on_threads(task: FitTask, n_jobs: int) -> FitTask:
    if not isinstance(task.estimator, TrialRanker):
        return task
    return task._replace(estimator=clone(task.estimator).set_params(n_jobs=n_jobs))


def _run_in_workers(function: Callable, tasks: list[FitTask], workers: int) -> Iterator[Any]:
    """Yield the results in order. A process that dies costs only its own task."""
    pool, aborted = WorkerPool(), Event()

    def run(task: FitTask) -> Any:
        try:
            return pool.run(partial(function, task), aborted.is_set)
        except WorkerError as error:
            return _Failure(error.message)

    with closing(pool):
        yield from map_in_threads(run, tasks, workers, on_abort=aborted.set)
