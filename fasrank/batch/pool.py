"""Worker processes on this machine, each with one call at a time, so that a crash has one known victim.

The pools of joblib and the standard library fail every running task when one process dies, and cannot be started
inside a Dask worker.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from fasrank.batch.messages import Failure, dumps

_ONE_THREAD = ("FASRANK_CORES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


class Process:
    """One process that runs `fasrank.batch.serve`."""

    def __init__(self) -> None:
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "fasrank.batch.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_ONE_THREAD, "1") | {"PYTHONPATH": path},
            start_new_session=True,  # Ctrl-C goes to the batch alone, which passes it on
        )
        self._sending = threading.Lock()

    def send(self, call: bytes | None) -> None:
        """Start a call, or with None interrupt the current one. If the process is dead, `receive` says so."""
        assert self.child.stdin is not None
        with self._sending, suppress(OSError, ValueError):
            pickle.dump(call, self.child.stdin)
            self.child.stdin.flush()

    def receive(self, log: Callable[[int, str], None]) -> bytes | None:
        """Wait for the pickled result of the current call."""
        assert self.child.stdout is not None
        try:
            while isinstance(message := pickle.load(self.child.stdout), tuple):
                log(*message)
        except (EOFError, pickle.UnpicklingError):
            return dumps(Failure(_cause(self.close())))
        return message

    def stop(self) -> None:
        """End the process, and any that it started."""
        if self.child.poll() is None:
            with suppress(ProcessLookupError, PermissionError):
                if sys.platform != "win32":
                    os.killpg(self.child.pid, signal.SIGKILL)
                self.child.kill()

    def close(self) -> int:
        """Close the pipes, wait for the process to end, and return its exit status."""
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(timeout=2)
        self.stop()
        with self._sending, suppress(OSError), self.child:
            pass
        return self.child.wait()


class Pool:
    """Lends each calling thread a process, and keeps it for the next call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Process] = []
        self._busy: dict[Process, str] = {}
        self._interrupted: tuple[str, ...] = ()
        self._log = lru_cache(maxsize=64)(logging.getLogger("fasrank").log)  # every process says the same things

    def run(self, call: bytes, name: str = "") -> bytes | None:
        """Return the pickled result of a pickled call, or None if it was interrupted before there was one."""
        with self._lock:
            if name.startswith(self._interrupted):
                return None
            while self._idle and self._idle[-1].child.poll() is not None:
                self._idle.pop().close()
            process = self._idle.pop() if self._idle else Process()
            self._busy[process] = name
        process.send(call)
        if name.startswith(self._interrupted):
            process.send(None)
        result = process.receive(self._log)
        with self._lock:
            del self._busy[process]
            self._idle.append(process)
        return result

    def interrupt(self, prefix: str = "", kill: bool = False) -> None:
        """Start no more calls whose names have this prefix. Those that run get a Ctrl-C, or with `kill` are ended."""
        with self._lock:
            self._interrupted += (prefix,)
            running = [process for process, name in self._busy.items() if name.startswith(prefix)]
        for process in running:
            if kill:
                process.stop()
            else:
                process.send(None)

    def close(self) -> None:
        """End the idle processes."""
        while self._idle:
            process = self._idle.pop()
            process.stop()
            process.close()


def _cause(status: int) -> str:
    if status >= 0:
        return f"The worker process ended with exit status {status}."
    if -status == signal.SIGKILL:
        return "The worker process was killed, perhaps because memory ran out. Try fewer jobs at a time."
    return f"The worker process crashed ({signal.strsignal(-status)})."
