"""Run a batch's calls on a Dask cluster.

A Dask worker hands each call to a process of its own. So a call that crashes cannot take down the worker, or the
other tasks that it holds.
"""

import logging
import threading
import time
import uuid
import warnings
from concurrent.futures import CancelledError
from typing import Any

from fasrank.batch.messages import Failure, dumps
from fasrank.batch.pool import Pool

try:
    from distributed import Client, KilledWorker, get_worker
except ImportError:
    raise ImportError("A scheduler needs Dask. Install it with: pip install 'fasrank[dask]'") from None

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2
_WATCH_SECONDS = 0.5
_CLIENT_LOG = logging.getLogger("distributed.client")
_POOL = Pool()  # used on the workers


def _run(call: bytes) -> bytes | None:
    """Run a call on a worker. Dask cannot stop a running task whose client has gone, so a thread watches for that."""
    worker, done = get_worker(), threading.Event()
    key = str(worker.get_current_task())
    task = worker.state.tasks[key]

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            if task.state == "cancelled":
                _POOL.interrupt(key, kill=True)
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        return _POOL.run(call, key)
    finally:
        done.set()


def _interrupt(batch: str) -> None:
    _POOL.interrupt(batch)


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

    def submit(self, call: bytes) -> Any:
        self._require_scheduler()
        with warnings.catch_warnings():
            # Dask advises scattering a large input, but scattered data is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_run, call, key=f"{self._batch}-{uuid.uuid4().hex}")

    def result(self, future: Any) -> bytes | None:
        try:
            return future.result()
        except KilledWorker:
            return dumps(Failure("Each Dask worker that was given this task died."))
        except CancelledError:
            raise self._lost() from None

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
        return ConnectionError(f"Lost the Dask scheduler at {self._address}. Start it and run the same command again.")
