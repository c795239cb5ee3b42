"""A clock that stops while Numba compiles, and says so, so that a first run does not lose its time limit."""

import logging
from time import perf_counter

from numba.core import event

_LOG = logging.getLogger("fasrank")


class _Compiler(event.Listener):
    """Adds up the time spent compiling this package's kernels. Numba compiles under one lock, so calls only nest."""

    def __init__(self) -> None:
        self.depth = 0
        self.began = self.seconds = 0.0
        self.level = logging.INFO
        self.announced = logging.NOTSET

    def on_start(self, compilation: event.Event) -> None:
        if self.depth == 0:
            if not compilation.data["dispatcher"].py_func.__module__.startswith("fasrank."):
                return
            self.began = perf_counter()
            if not self.announced and _LOG.isEnabledFor(self.level):
                self.announced = self.level
                _LOG.log(
                    self.level, "Compiling fasrank's kernels. Only a first run waits, and no time limit counts it."
                )
        self.depth += 1

    def on_end(self, compilation: event.Event) -> None:
        if self.depth == 1:
            self.seconds += perf_counter() - self.began
        self.depth = max(self.depth - 1, 0)


_COMPILER = _Compiler()
event.register("numba:compile", _COMPILER)


def now() -> float:
    """Return seconds from an arbitrary start, less those spent compiling."""
    return (_COMPILER.began if _COMPILER.depth else perf_counter()) - _COMPILER.seconds


def warn_of_compiling(wanted: bool) -> None:
    """Choose whether the notice of compiling is a warning, which shows even where logging is not set up."""
    _COMPILER.level = logging.WARNING if wanted else logging.INFO
