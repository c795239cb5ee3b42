"""Errors in plain words, for the command line and for the error rows of a batch."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager


class AdvisedError(ValueError):
    """An error whose `reason` can be quoted without its advice, by a caller who goes on in spite of it."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason} {advice}".strip())
        self.reason = reason


def describe(error: BaseException) -> str:
    """Return what went wrong, in words that need no traceback."""
    if raised_by_kernel_cache(error):
        return (
            f"The cache of compiled code cannot be used ({_reason(error).rstrip('.')}). "
            "Set NUMBA_CACHE_DIR to a writable folder of your own."
        )
    return _reason(error)


def wants_traceback() -> bool:
    """Say whether the user has asked for errors as Python gives them, and not as `describe` does."""
    return bool(os.environ.get("FASRANK_DEBUG"))


def raised_by_kernel_cache(error: BaseException) -> bool:
    """Numba has no exception type for its cache, so go by the module that the error came through."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__") == "numba.core.caching" for frame, _ in frames)


def _reason(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}".strip()
    if isinstance(error, ValueError | TypeError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Turn whatever another library's reader raises on a malformed file into a ValueError."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        reason = (str(error) if error.args and not isinstance(error, KeyError) else repr(error)).rstrip(".")
        raise ValueError(f"this {kind} file is cut short or malformed: {reason[:300]}.") from None
