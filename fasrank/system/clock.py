"""A clock that stops while a call waits for fasrank's kernels, so that a first call does not lose its time limit.

Each call has its own clock, held in a context variable; `threads` passes it on to the call's other threads. It stops
while one of them wants Numba's compiler, to compile or load a kernel. It goes on while the compiler works on other
people's code, even if the call has to wait for that, and it ignores what unrelated threads compile.
"""

import logging
from collections import Counter
from contextvars import ContextVar
from threading import Lock, get_ident
from time import perf_counter
from typing import Any

from numba.core import event

_LOG = logging.getLogger("fasrank")


class _Stopwatch:
    """Adds up the time for which any thread is between `enter` and `leave`. Each method is told the present time."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._lock, self._depths = Lock(), Counter[int]()  # by thread
        self._state: tuple[float, float | None] = seconds, None  # the seconds so far, and when the present lap began

    def seconds(self, time: float) -> float:
        seconds, began = self._state
        return seconds if began is None else seconds + (time - began)

    def enter(self, time: float) -> None:
        self._change(+1, time)

    def leave(self, time: float) -> None:
        self._change(-1, time)

    def _change(self, step: int, time: float) -> None:
        with self._lock:
            self._depths += Counter({get_ident(): step})  # which drops a depth of 0 or less
            self._state = self.seconds(time), time if self._depths else None


_OTHER_CODE = _Stopwatch()  # runs while Numba compiles other people's code, on any thread
_PAUSES: ContextVar[_Stopwatch] = ContextVar("pauses")  # runs on `_excusable` time


def _excusable(time: float) -> float:
    return time - _OTHER_CODE.seconds(time)


class _LockListener(event.Listener):
    """Hears a thread begin to wait for the compiler, and release it."""

    def on_start(self, _: event.Event) -> None:
        if pauses := _PAUSES.get(None):
            pauses.enter(_excusable(perf_counter()))

    def on_end(self, _: event.Event) -> None:
        if pauses := _PAUSES.get(None):
            pauses.leave(_excusable(perf_counter()))


class _CompileListener(event.Listener):
    """Hears whose code is being compiled, and says once that it is ours. Numba calls it with the compiler held."""

    notice_level, _notice_given = logging.INFO, False
    _outermost: Any = None  # compiling a function also compiles what it calls, such as parts of NumPy

    def on_start(self, compilation: event.Event) -> None:
        if self._outermost is not None:
            return
        self._outermost = compilation.data
        if not str(compilation.data["dispatcher"].py_func.__module__).startswith("fasrank."):
            _OTHER_CODE.enter(perf_counter())
        elif not self._notice_given and _LOG.isEnabledFor(self.notice_level):
            self._notice_given = True
            text = "Compiling fasrank's kernels. Only a first run waits, and no time limit counts it."
            _LOG.log(self.notice_level, text)

    def on_end(self, compilation: event.Event) -> None:
        if compilation.data is self._outermost:
            self._outermost = None
            _OTHER_CODE.leave(perf_counter())


_COMPILES = _CompileListener()
event.register("numba:compiler_lock", _LockListener())
event.register("numba:compile", _COMPILES)


def now() -> float:
    """Return seconds from an arbitrary start, less those that this call spent waiting for fasrank's kernels."""
    time, pauses = perf_counter(), _PAUSES.get(None)
    return time - pauses.seconds(_excusable(time)) if pauses else time


def start(timed: bool) -> float:
    """Give a call its own clock, which goes on from this thread's last, and return the time.

    If the call is ``timed``, the notice of compiling shows even where logging is not set up.
    """
    _COMPILES.notice_level = logging.WARNING if timed else logging.INFO
    last = _PAUSES.get(None)  # not used again, since a Ctrl-C inside the compiler can lose the end of a pause
    _PAUSES.set(_Stopwatch(last.seconds(_excusable(perf_counter())) if last else 0.0))
    return now()
