"""The program that a worker process runs.

Standard input brings pickled calls, or None to interrupt the current one. Standard output takes log messages, as
``(level, text)``, and then the call's pickled result, or None if it was interrupted and has none. The process ends
when its input closes, so it never outlives its batch.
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
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO

from fasrank.batch.messages import Failure, dumps
from fasrank.system.errors import describe


class Server(logging.Handler):
    """Runs calls one at a time, and passes on what they log."""

    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        super().__init__()
        self._source, self._sink = source, sink
        self._calls: SimpleQueue[bytes] = SimpleQueue()
        self._running = self._stopped = False

    def serve(self) -> None:
        signal.signal(signal.SIGINT, self._interrupt)
        threading.Thread(target=self._listen, args=[threading.get_ident()], daemon=True).start()
        while True:
            self._send(self._attempt(self._calls.get()))

    def emit(self, record: logging.LogRecord) -> None:
        self._send((record.levelno, record.getMessage()))

    def _attempt(self, call: bytes) -> bytes | None:
        try:
            try:
                self._running = True
                return None if self._stopped else dumps(pickle.loads(call)())
            finally:
                self._running = False
        except KeyboardInterrupt:
            return None
        except Exception as error:
            return None if self._stopped else dumps(Failure(describe(error)))

    def _interrupt(self, *_: Any) -> None:
        if self._running:
            self._running = False
            raise KeyboardInterrupt

    def _listen(self, main_thread: int) -> None:
        with suppress(Exception):
            while True:
                call = pickle.load(self._source)
                self._stopped = call is None
                if call is None:
                    self._signal(main_thread)
                else:
                    self._calls.put(call)
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)  # with any solver program that a backend started
        os._exit(1)

    def _signal(self, main_thread: int) -> None:
        """Interrupt the running call. A signal that comes just before a wait begins does not end it, so repeat."""
        for _ in range(10):
            if not self._running:
                return
            if sys.platform == "win32":
                interrupt_main()
            else:
                signal.pthread_kill(main_thread, signal.SIGINT)
            time.sleep(0.05)

    def _send(self, message: Any) -> None:
        with suppress(BrokenPipeError):
            self._sink.write(pickle.dumps(message))
            self._sink.flush()


def main() -> None:
    # The pipes move aside, so that nothing that a task prints or reads can touch them.
    server = Server(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logger = logging.getLogger("fasrank")
    logger.addHandler(server)
    logger.setLevel(logging.INFO)
    warnings.showwarning = lambda message, *_, **__: logger.warning("Warning: %s", message)
    server.serve()


if __name__ == "__main__":
    main()
