"""A process that runs one call at a time, so that the call can be killed and a crash has one known victim.

The pools of joblib and the standard library fail every running task when one process dies, and cannot be started
inside a Dask worker or inside each other.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import IO, Any

from fasrank.system import worker_guard, worker_main
from fasrank.system.worker_main import MessageKind, PackedCall, read_messages, write_message

Call = Callable[[], Any] | PackedCall
Condition = Callable[[], bool]

_LOG = logging.getLogger("fasrank")
_POLL_SECONDS = 0.01  # between two looks at the conditions; a time limit is overrun by this much
_CORE_VARIABLES = (
    "FASRANK_CORES",
    "LOKY_MAX_CPU_COUNT",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
)


class WorkerError(Exception):
    """A call raised an exception, or its process died. ``message`` gives the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class CallInterrupted(WorkerError):
    """A call was stopped or interrupted before it had a result."""

    def __init__(self, message: str = "The worker process was interrupted.") -> None:
        super().__init__(message)


def _never() -> bool:
    return False


class Worker:
    """A process with one core and a temporary folder of its own. Use it from one thread at a time.

    However this process ends, the worker, the programs that it started and its folder go too: see `worker_guard`.

    Parameters
    ----------
    module : str, optional
        Imported as the process starts, while the caller goes on with other work.
    log : callable, optional
        Takes the level and text of each warning and log message of the process.
    """

    def __init__(self, module: str = "", log: Callable[[int, str], None] = _LOG.log) -> None:
        folder = os.path.join(tempfile.gettempdir(), f"fasrank-{os.urandom(6).hex()}")
        places = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "TMPDIR": folder}
        # In sessions of their own, neither gets the caller's Ctrl-C or is killed with the caller's group.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {worker_main.__name__} import main; main({module!r})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_CORE_VARIABLES, "1") | places,
            start_new_session=True,
        )
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", worker_guard.__file__, str(self._process.pid), folder],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        self._end = weakref.finalize(self, _end, self._process, self._guard, folder)
        _WORKERS.add(self)
        os.mkdir(folder, 0o700)  # only now that something will remove it
        self.module, self._log = module, log
        self._ready = self._busy = False
        self._inbox: SimpleQueue[tuple[MessageKind, Any] | None] = SimpleQueue()
        threading.Thread(target=_fill, args=(self._inbox, self._process.stdout), daemon=True).start()

    @property
    def idle(self) -> bool:
        """Whether the process is alive and can take a call."""
        return self._end.alive and not self._busy and self._process.poll() is None

    def stream(self, call: Call, stop: Condition = _never, interrupt: Condition = _never) -> Iterator[Any]:
        """Make a call in the process. Yield each value that it gives to `worker_main.report`, and last its result.

        Parameters
        ----------
        call : callable or PackedCall
            Takes no arguments.
        stop, interrupt : callable, optional
            Asked over and over. Once ``stop()`` is true the call is killed, with its process. Once ``interrupt()``
            is true it gets a Ctrl-C, and may still return. A process that has not begun the call is spared.

        Raises
        ------
        WorkerError
            If there is no result; a `CallInterrupted` where `stop` or `interrupt` is the cause.
        """
        assert self._process.stdin is not None
        packed, interrupted = call if isinstance(call, PackedCall) else PackedCall(call), False
        while True:
            if not self._busy and (stop() or interrupt()):
                raise CallInterrupted
            if not self._busy and self._ready:
                self._busy = True
                write_message(self._process.stdin, packed)
            elif self._busy and stop():
                self.close()
                raise CallInterrupted
            elif self._busy and not interrupted and interrupt():
                interrupted = True
                write_message(self._process.stdin, None)
            match self._receive():
                case MessageKind.READY, _:
                    self._ready = True
                case MessageKind.LOG, (level, text):
                    self._log(level, text)
                case MessageKind.REPORT, value:
                    yield pickle.loads(value)
                case MessageKind.RESULT, value:
                    self._busy = False
                    yield pickle.loads(value)
                    return
                case MessageKind.ERROR, text:
                    self._busy = False
                    raise WorkerError(text)
                case MessageKind.INTERRUPTED, _:
                    self._busy = False
                    raise CallInterrupted

    def close(self) -> None:
        """Kill the process and those that it started, and remove its folder."""
        self._end()

    def _receive(self) -> tuple[MessageKind, Any] | None:
        """Return the next message, or None if none comes soon."""
        try:
            if message := self._inbox.get(timeout=_POLL_SECONDS):
                return message
        except Empty:
            if self._process.poll() is None:  # a fork of a dead worker may keep its pipe open
                return None
        self.close()
        raise WorkerError(_cause(self._process.returncode))

    def _disown(self) -> None:
        assert self._guard.stdin is not None
        self._end.detach()
        self._guard.stdin.close()


class WorkerPool:
    """Lends each caller a `Worker` that has imported `module`, and keeps it for the next. Threads may share a pool."""

    def __init__(self, module: str = "") -> None:
        self._module = module
        self._spare: list[Worker] = []
        self._log = lru_cache(maxsize=64)(_LOG.log)  # every process says the same things

    @contextmanager
    def borrowed(self) -> Iterator[Worker]:
        """Lend a worker. It is killed afterwards if it is still at work."""
        worker = self._take()
        try:
            yield worker
        finally:
            if worker.idle:
                self._spare.append(worker)
            else:
                worker.close()

    def run(self, call: Call, stop: Condition = _never, interrupt: Condition = _never) -> Any:
        """Return the result of a call on any worker; see `Worker.stream`."""
        if stop() or interrupt():
            raise CallInterrupted
        with self.borrowed() as worker:
            *_, result = worker.stream(call, stop, interrupt)
        return result

    def close(self) -> None:
        """End the workers that are not lent out."""
        while self._spare:
            self._spare.pop().close()

    def _take(self) -> Worker:
        with suppress(IndexError):
            while not (worker := self._spare.pop()).idle:
                worker.close()
            return worker
        return Worker(self._module, self._log)


def _fill(inbox: SimpleQueue, pipe: IO[bytes]) -> None:
    for message in read_messages(pipe):
        inbox.put(message)
    inbox.put(None)


def _end(process: subprocess.Popen, guard: subprocess.Popen, folder: str) -> None:
    """Do the guard's work. It goes last, so that it can finish the job if this process dies on the way."""
    worker_guard.kill_group(process.pid)
    process.wait()
    worker_guard.remove_folder(folder)
    guard.kill()
    guard.communicate()
    assert process.stdin is not None
    with suppress(OSError):
        process.stdin.close()


def _cause(status: int) -> str:
    if status >= 0:
        return f"The worker process ended with exit status {status}."
    if -status == signal.SIGKILL:
        return "The worker process was killed, perhaps because memory ran out. Try fewer jobs at a time."
    return f"The worker process crashed ({signal.strsignal(-status)})."


def _disown_workers() -> None:
    """A fork of this process must not use its workers, end them, or keep their guards waiting."""
    for worker in _WORKERS:
        worker._disown()


_WORKERS: weakref.WeakSet[Worker] = weakref.WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_workers)
