"""The one way to map a function over tasks, on this machine or on a Dask cluster."""

import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from fasrank.system.cores import cores
from fasrank.system.worker import CallInterrupted, WorkerError, WorkerPool
from fasrank.system.worker_main import PackedCall

_GRACE_SECONDS = 5.0  # for running calls to answer Ctrl-C
_POLL_SECONDS = 0.2


class _ThisMachine:
    """Runs calls in local processes, with the methods of `fasrank.batch.cluster.Cluster`."""

    def __init__(self, n_jobs: int | None) -> None:
        self._slots = cores(n_jobs)
        self._threads, self._workers = ThreadPoolExecutor(self._slots), WorkerPool()
        self._interrupted, self._closed = threading.Event(), threading.Event()

    def slots(self) -> int:
        return self._slots

    def submit(self, call: PackedCall) -> Any:
        return self._threads.submit(self._workers.run, call, self._closed.is_set, self._interrupted.is_set)

    def result(self, future: Any) -> Any:
        return future.result()

    def interrupt(self) -> None:
        self._interrupted.set()

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown()
        self._workers.close()


def map_tasks(
    function: Callable[[Any], Any], tasks: Iterable[Any], n_jobs: int | None = None, scheduler: str | None = None
) -> Generator[tuple[int, Any], None, None]:
    """Yield ``(index, function(task))`` for each task, as they finish.

    Each call has a worker process and one core to itself, and processes are used again. A call that raises, or whose
    process dies, gives a `WorkerError`, and the rest go on. Ctrl-C is passed to the running calls; what they still
    return is yielded, and then KeyboardInterrupt is raised.

    Parameters
    ----------
    function : callable
    tasks : iterable
        Taken only as workers become free.
    n_jobs : int, optional
        The number of local processes; by default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the tasks.
    """
    if scheduler is not None:
        from fasrank.batch.cluster import Cluster
    machines = _ThisMachine(n_jobs) if scheduler is None else Cluster(scheduler)
    waiting, running = enumerate(tasks), 0
    finished: SimpleQueue[tuple[int, Any] | None] = SimpleQueue()
    interrupted, deadline = False, float("inf")
    with closing(machines), _on_interrupt(lambda: finished.put(None)):
        while True:
            while not interrupted and running < 2 * machines.slots() and (entry := next(waiting, None)):
                future = machines.submit(PackedCall(partial(function, entry[1])))
                future.add_done_callback(lambda future, index=entry[0]: finished.put((index, future)))
                running += 1
            if not running and finished.empty():
                break
            try:
                event = finished.get(timeout=_POLL_SECONDS)
            except Empty:
                if time.monotonic() > deadline:
                    break
                continue
            if event is None:
                interrupted, deadline = True, time.monotonic() + _GRACE_SECONDS
                machines.interrupt()
                continue
            running -= 1
            index, future = event
            try:
                result = machines.result(future)
            except WorkerError as error:
                if interrupted and isinstance(error, CallInterrupted):
                    continue
                result = error
            yield index, result
    if interrupted:
        raise KeyboardInterrupt


@contextmanager
def _on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """Let the first Ctrl-C call `action`, so that it cannot land while a result is half written."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or previous is not signal.default_int_handler:
        yield
        return

    def once(*_: Any) -> None:
        signal.signal(signal.SIGINT, previous)
        action()

    signal.signal(signal.SIGINT, once)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
