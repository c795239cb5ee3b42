"""The error for a file that cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager

from fasrank.system.errors import AdvisedError, raised_by_kernel_cache


class FileError(ValueError):
    """A file is malformed, ambiguous or too large. `line` is where, if one line is at fault."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class UnclearHeader(FileError):
    """A table is well formed, but does not say what its columns mean."""


class CommentedRow(FileError):
    """A line starts with a comment mark, but may be data."""


class SeveralSheets(AdvisedError):
    """More than one sheet of a workbook holds the table."""


def at_line(line: int, problem: str) -> FileError:
    """Return the error for a problem on one line."""
    return FileError(f"line {line}: {problem}", int(line))


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Put a file's name before the message of any ValueError in the block."""
    try:
        yield
    except FileError as error:
        error.args = (f"{file}: {error}",)
        raise
    except ValueError as error:
        if raised_by_kernel_cache(error):
            raise
        raise FileError(f"{file}: {error}") from None


def shown(text: str) -> str:
    """Quote some of the user's text in a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
