"""The program that a worker process runs, and what passes between it and its caller.

Standard input brings a `PackedCall`, or None to interrupt the current one. Standard output takes ``(kind, content)``.
"""

import logging
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from _thread import interrupt_main
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any

import cloudpickle

from fasrank.system.errors import describe
from fasrank.system.options import in_shell, spelt_for

_SIGNALS, _SIGNAL_PAUSE = 10, 0.05  # a signal that comes just before a wait begins does not end it, so it is repeated


class MessageKind(Enum):
    """What a worker process says. RESULT, ERROR and INTERRUPTED each end a call."""

    READY = auto()
    LOG = auto()  # with a level and a text
    REPORT = auto()  # with a pickled value
    RESULT = auto()  # with a pickled value
    ERROR = auto()  # with a text
    INTERRUPTED = auto()


class PackedCall:
    """A call that can travel, even with a lambda or a class from a notebook.

    Only the process that makes the call unpickles it, and there messages spell options as they do here.
    """

    def __init__(self, call: Callable[[], Any]) -> None:
        self._pickled, self._in_shell = cloudpickle.dumps(call), in_shell()

    def pickled_result(self) -> bytes:
        """Make the call."""
        with spelt_for(self._in_shell):
            return cloudpickle.dumps(pickle.loads(self._pickled)())


def read_messages(pipe: IO[bytes]) -> Iterator[Any]:
    """Yield what comes through a pipe, until its other end closes."""
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def write_message(pipe: IO[bytes], message: Any) -> None:
    """Send a message in one write, so that threads need no lock. If the other process has gone, its reader says so."""
    with suppress(OSError):
        pipe.write(pickle.dumps(message))
        pipe.flush()


def report(value: Any) -> None:
    """Hand the caller a value before the result. Any thread of a call in a worker process may do so."""
    _server.send(MessageKind.REPORT, cloudpickle.dumps(value))


class _Server(logging.Handler):
    """Runs calls one at a time, and passes on what they log."""

    def __init__(self, source: IO[bytes], sink: IO[bytes]) -> None:
        super().__init__()
        self._source, self._sink = source, sink
        self._calls: SimpleQueue[PackedCall] = SimpleQueue()
        self._running = self._interrupted = False

    def serve(self, module: str) -> None:
        signal.signal(signal.SIGINT, self._on_signal)
        threading.Thread(target=self._listen, args=[threading.get_ident()], daemon=True).start()
        if module:
            with suppress(Exception):  # the first call meets the same error, and reports it
                import_module(module)
        self.send(MessageKind.READY)
        while True:
            self.send(*self._attempt(self._calls.get()))

    def send(self, kind: MessageKind, content: Any = None) -> None:
        write_message(self._sink, (kind, content))

    def emit(self, record: logging.LogRecord) -> None:
        self.send(MessageKind.LOG, (record.levelno, record.getMessage()))

    def _attempt(self, call: PackedCall) -> tuple[MessageKind, Any]:
        try:
            try:
                self._running = True
                if not self._interrupted:
                    return MessageKind.RESULT, call.pickled_result()
            finally:
                self._running = False
        except KeyboardInterrupt:
            pass
        except BaseException as error:
            if not self._interrupted:
                return MessageKind.ERROR, describe(error)
        return MessageKind.INTERRUPTED, None

    def _on_signal(self, *_: Any) -> None:
        if self._running:
            self._running = False
            raise KeyboardInterrupt

    def _listen(self, main_thread: int) -> None:
        for call in read_messages(self._source):
            self._interrupted = call is None
            if call is None:
                self._interrupt(main_thread)
            else:
                self._calls.put(call)
        os._exit(0)

    def _interrupt(self, main_thread: int) -> None:
        for _ in range(_SIGNALS):
            if not self._running:
                return
            if sys.platform == "win32":
                interrupt_main()
            else:
                signal.pthread_kill(main_thread, signal.SIGINT)
            time.sleep(_SIGNAL_PAUSE)


_server: _Server


def main(module: str) -> None:
    """Import `module`, if one is named, and then serve calls until standard input closes."""
    global _server
    # The pipes move aside, so that nothing that a call prints or reads can touch them.
    _server = _Server(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logger = logging.getLogger("fasrank")
    logger.addHandler(_server)
    logger.setLevel(logging.INFO)
    warnings.showwarning = lambda message, *_, **__: logger.warning("Warning: %s", message)
    _server.serve(module)
