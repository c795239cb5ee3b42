"""A clock that stops while Numba compiles or loads a kernel, so that a first call does not lose its time limit."""

import logging
from threading import Lock, get_ident
from time import perf_counter

from numba.core import event

_LOG = logging.getLogger("fasrank")


class _Pauses(event.Listener):
    """Adds up the time for which any thread wants Numba's compiler."""

    def __init__(self) -> None:
        self._lock, self._depths = Lock(), dict[int, int]()  # by thread
        self.state: tuple[float, float | None] = 0.0, None  # the seconds so far, and when the present pause began

    def on_start(self, _: event.Event) -> None:
        self.set_depth(self._depths.get(get_ident(), 0) + 1)

    def on_end(self, _: event.Event) -> None:
        self.set_depth(self._depths.get(get_ident(), 0) - 1)

    def set_depth(self, depth: int) -> None:
        with self._lock:
            self._depths[get_ident()] = depth
            if depth <= 0:
                del self._depths[get_ident()]
            seconds, began = self.state
            if self._depths and began is None:
                self.state = seconds, perf_counter()
            elif not self._depths and began is not None:
                self.state = seconds + perf_counter() - began, None


class _Notice(event.Listener):
    """Says, once, that this package's kernels are being compiled."""

    level, given = logging.INFO, False

    def on_start(self, compilation: event.Event) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("fasrank.")
        if ours and not self.given and _LOG.isEnabledFor(self.level):
            self.given = True
            _LOG.log(self.level, "Compiling fasrank's kernels. Only a first run waits, and no time limit counts it.")

    def on_end(self, _: event.Event) -> None:
        """Nothing more to say."""


_PAUSES, _NOTICE = _Pauses(), _Notice()
event.register("numba:compiler_lock", _PAUSES)
event.register("numba:compile", _NOTICE)


def now() -> float:
    """Return seconds from an arbitrary start, less those spent compiling and loading kernels."""
    paused, began = _PAUSES.state
    return (perf_counter() if began is None else began) - paused


def start(timed: bool) -> float:
    """Return the time at which a call begins. If it is ``timed``, the notice shows even where logging is not set up."""
    _NOTICE.level = logging.WARNING if timed else logging.INFO
    if _PAUSES.state[1] is not None:
        _PAUSES.set_depth(0)  # a Ctrl-C inside the compiler can lose the end of this thread's pause
    return now()
