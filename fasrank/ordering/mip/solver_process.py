"""Run CP-SAT or one of PuLP's solvers in a worker process.

Solvers overrun their time limits, and some report a timeout as "optimal". So none is given a limit: its process is
killed instead. A process that ends its task is kept for the next one.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from fasrank.ordering.mip.program import Finding, Program
from fasrank.system.options import option
from fasrank.system.worker import CallInterrupted, Condition, Worker, WorkerError, WorkerPool

_pool = cache(WorkerPool)  # one for each module, since OR-Tools and highspy may bring different builds of HiGHS


def borrowed(module: str) -> AbstractContextManager[Worker]:
    """Lend a worker for the solver behind ``module``, which has ``minimise(program, hint, settings) -> Finding``."""
    return _pool(module).borrowed()


def findings(
    worker: Worker, program: Program, hint: np.ndarray, settings: dict[str, Any], stop: Condition
) -> Iterator[Finding]:
    """Yield what the solver finds from the solution ``hint``, until it ends or ``stop()`` is true."""
    try:
        yield from worker.stream(partial(_minimise, worker.module, program, hint, settings), stop)
    except CallInterrupted:
        return
    except WorkerError as error:
        cause = error.message.rstrip(".")
        raise ValueError(
            f"The MIP solver failed: {cause}. Try another solver, or {option('backend', 'ilp')}."
        ) from None


def _minimise(module: str, program: Program, hint: np.ndarray, settings: dict[str, Any]) -> Finding:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)  # solvers print even when told not to
    with chdir(tempfile.gettempdir()):  # the worker's own folder, for the files that they leave
        return import_module(module).minimise(program, hint, settings)
