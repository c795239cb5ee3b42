"""Run an outside solver in a process of its own.

Solvers overrun their time limits, and some report a timeout as "optimal". So none is given a limit: its process is
killed instead. A process that ends its task is kept for the next one.
"""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

import psutil

from fasrank.ordering.mip.program import Finding, Program

_POLL_SECONDS = 0.01
_IDLE = "idle"  # what the process sends when it can take a task

_spare: dict[tuple[int, str], list["Helper"]] = defaultdict(list)  # by process id, since a fork must not share them


class Helper:
    """A process that calls ``minimise(program, settings, report)`` from the module named."""

    def __init__(self, module: str) -> None:
        folder = tempfile.mkdtemp(prefix="fasrank-")
        self._process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import serve; serve({module!r}, {folder!r})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for the caller to handle
        )
        self.close = weakref.finalize(self, _end, self._process, folder, os.getpid())
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._started = self._busy = False
        Thread(target=_read, args=(self._process.stdout, self._inbox), daemon=True).start()

    @property
    def reusable(self) -> bool:
        return not self._busy and self._process.poll() is None

    def findings(self, program: Program, settings: dict[str, Any], stop: Callable[[], bool]) -> Iterator[Finding]:
        """Yield what the solver finds, until it ends or ``stop()`` is true."""
        self._started = self._started or self._receive(stop) == _IDLE
        if not self._started or stop():
            return
        assert self._process.stdin is not None
        self._busy = True
        pickle.dump((program, settings), self._process.stdin)
        self._process.stdin.flush()
        while isinstance(message := self._receive(stop), Finding):
            yield message
        self._busy = message != _IDLE

    def _receive(self, stop: Callable[[], bool]) -> Any:
        while not stop():
            with suppress(Empty):
                message = self._inbox.get(timeout=_POLL_SECONDS)
                if isinstance(message, Exception):
                    self._busy = True
                    raise ValueError(f"The outside solver failed: {message} Try another solver, or the backend 'ilp'.")
                return message
        return None


@contextmanager
def borrowed(module: str) -> Iterator[Helper]:
    """Lend a helper for ``module``; it is killed afterwards if it is still at work."""
    spare = _spare[os.getpid(), module]
    try:
        helper = spare.pop()
    except IndexError:
        helper = Helper(module)
    if not helper.reusable:
        helper = Helper(module)
    try:
        yield helper
    finally:
        if helper.reusable:
            spare.append(helper)
        else:
            helper.close()


def _read(stream: IO[bytes], inbox: SimpleQueue) -> None:
    with stream, suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(stream))
    inbox.put(EOFError("its process ended."))


def _end(process: subprocess.Popen, folder: str, owner: int) -> None:
    if os.getpid() != owner:
        return
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            running = psutil.Process(process.pid)
            running.suspend()  # so that it starts no solver behind our back
            _kill_children(running)
        process.kill()
        process.wait()
    assert process.stdin is not None
    with suppress(OSError):
        process.stdin.close()
    shutil.rmtree(folder, ignore_errors=True)


def _kill_children(process: psutil.Process) -> None:
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()


def serve(module: str, folder: str) -> None:
    """Be the helper: take tasks on standard input until it closes, which it also does if the caller is killed."""
    inlet, outlet, lock = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), Lock()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # solvers print even when told not to
    tasks: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        _read(inlet, tasks)
        _kill_children(psutil.Process())
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    def send(message: Any) -> None:
        with lock, suppress(BrokenPipeError):
            pickle.dump(message, outlet)
            outlet.flush()

    Thread(target=listen).start()
    try:
        minimise = import_module(module).minimise
        while True:
            send(_IDLE)
            program, settings = tasks.get()
            minimise(program, settings, send)
    except Exception as error:
        send(RuntimeError(f"{type(error).__name__}: {str(error).rstrip('.')}."))
