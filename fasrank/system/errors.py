"""One line of text for any exception, for the command line and for the error rows of a batch."""

from collections.abc import Iterator
from contextlib import contextmanager


def describe(error: BaseException) -> str:
    """Return what went wrong, in words that need no traceback."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}".strip()
    if isinstance(error, RuntimeError) and "no locator available" in str(error):
        return (
            "Compiled code cannot be stored, since neither the package's folder nor your home folder is writable. "
            "Set NUMBA_CACHE_DIR to a folder of your own."
        )
    if isinstance(error, ValueError | TypeError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"


@contextmanager
def damaged(kind: str, last_line: int | None = None) -> Iterator[None]:
    """Turn whatever another library's reader raises on a malformed file into a ValueError."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        reason = (str(error) if error.args and not isinstance(error, KeyError) else repr(error)).rstrip(".")
        place = f"line {last_line}: " if last_line and reason.startswith("Truncated") else ""
        raise ValueError(f"{place}this {kind} file is cut short or malformed: {reason[:300]}.") from None
