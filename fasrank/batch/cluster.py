"""Run a batch's calls on a Dask cluster.

A Dask worker hands each call to a process of its own. So a call that crashes cannot take down the worker, or the
other tasks that it holds.
"""

import logging
import pickle
import time
import uuid
import warnings
from concurrent.futures import CancelledError
from typing import Any

from fasrank.system.worker import WorkerError, WorkerPool
from fasrank.system.worker_main import PackedCall

try:
    from distributed import Client, KilledWorker, get_worker
except ImportError:
    raise ImportError("A scheduler needs Dask. Install it with: pip install 'fasrank[dask]'") from None

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2
_CLIENT_LOG = logging.getLogger("distributed.client")

# These two are used on Dask's workers.
_POOL = WorkerPool()
_INTERRUPTED_BATCHES: set[str] = set()


def _run(call: PackedCall, batch: str) -> bytes | WorkerError:
    """Run a call for Dask, which only marks a running task as cancelled when its client has gone."""
    dask_worker = get_worker()
    task = dask_worker.state.tasks[dask_worker.get_current_task()]
    try:
        # The result stays pickled, so that Dask's own process loads none of the call's code.
        return _POOL.run(
            call.pickled_result, stop=lambda: task.state == "cancelled", interrupt=lambda: batch in _INTERRUPTED_BATCHES
        )
    except WorkerError as error:
        return error  # Dask would log a traceback for one that is raised


def _interrupt(batch: str) -> None:
    _INTERRUPTED_BATCHES.add(batch)


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


class Cluster:
    """A connection to a scheduler, for one batch."""

    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Give the address that `dask scheduler` prints."
            ) from None
        self._address, self._batch = address, f"fasrank-{uuid.uuid4().hex}"
        _CLIENT_LOG.addFilter(_has_no_traceback)  # a lost scheduler is reported once, in plain words
        self._count_threads()
        if not self._threads:
            logging.getLogger("fasrank").warning("The scheduler at %s has no workers yet. Waiting for one.", address)

    def slots(self) -> int:
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:
            self._count_threads()
        return max(self._threads, 1)

    def submit(self, call: PackedCall) -> Any:
        self._require_scheduler()
        with warnings.catch_warnings():
            # Dask advises scattering a large input, but scattered data is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_run, call, self._batch, key=f"{self._batch}-{uuid.uuid4().hex}")

    def result(self, future: Any) -> Any:
        try:
            result = future.result()
        except KilledWorker:
            raise WorkerError("Each Dask worker that was given this task died.") from None
        except CancelledError:
            raise self._lost() from None
        if isinstance(result, WorkerError):
            raise result
        return pickle.loads(result)

    def interrupt(self) -> None:
        self._client.run(_interrupt, self._batch, on_error="ignore")

    def close(self) -> None:
        self._client.close()
        _CLIENT_LOG.removeFilter(_has_no_traceback)

    def _count_threads(self) -> None:
        self._require_scheduler()
        try:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        except OSError:
            raise self._lost() from None

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> ConnectionError:
        return ConnectionError(f"Lost the Dask scheduler at {self._address}. Start it, and run the batch again.")
