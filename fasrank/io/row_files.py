"""JSON Lines files of a batch or a comparison, which gain a row for each run: a kill loses at most one."""

import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, BinaryIO, NamedTuple

from fasrank.system.atomic import PathLike, atomic_write

Row = dict[str, Any]

_SYNC_SECONDS = 1.0


class RowFormat(NamedTuple):
    """One kind of file, as a message names it.

    Attributes
    ----------
    first_key : str
        By which a row that was cut short is known.
    version_of : callable
        Gives a row's version, and anything but a whole number for a row of another kind.
    required, optional : mapping
        The types of the keys that every row has, and of those that it may have.
    keeps_cut_rows : bool
        Whether release 0.1.0 left such a row in place, and went on below it.
    """

    name: str
    version: int
    first_key: str
    version_of: Callable[[Row], Any]
    required: Mapping[str, Any]
    optional: Mapping[str, Any]
    keeps_cut_rows: bool = False


class RowFile:
    """A file that is locked for one run to add to. ``rows`` are those that it held; a pipe or a device holds none."""

    def __init__(self, path: PathLike, format: RowFormat) -> None:
        self.path = os.fspath(path)
        self._regular = os.path.isfile(path) or not os.path.exists(path)
        self._file = open(path, "ab+" if self._regular else "ab")  # noqa: SIM115
        self._synced = time.monotonic()
        try:
            self.rows = self._lock_and_repair(format) if self._regular else []
        except BaseException:
            self._file.close()
            raise

    def append(self, row: Row) -> None:
        """Add a row, which is in the file when this returns."""
        self._file.write(encode(row).encode())
        self._file.flush()
        if self._regular and time.monotonic() > self._synced + _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def close(self, keep_only: Iterable[Row] | None = None) -> None:
        """Release the file, with all its rows or with only these."""
        with self._file:
            if not self._regular:
                return
            os.fsync(self._file.fileno())
            if keep_only is not None:
                if sys.platform == "win32":
                    self._file.close()  # an open file cannot be replaced there
                with atomic_write(self.path) as scratch, scratch.open("wb") as compact:
                    compact.writelines(encode(row).encode() for row in keep_only)

    def _lock_and_repair(self, format: RowFormat) -> list[Row]:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ValueError(f"Another run is writing {self.path}. Wait for it, or choose another name.") from None
            except OSError:
                pass  # some network file systems have no locks
        self._file.seek(0)
        rows, size, _ = _read(self._file, self.path, format)
        if size < self._file.tell():
            self._file.truncate(size)
        self._file.seek(max(size - 1, 0))
        if self._file.read() not in (b"", b"\n"):
            self._file.write(b"\n")
        return rows


def read_rows(path: PathLike, format: RowFormat) -> list[Row]:
    """Return the rows of a file, and leave it as it is."""
    with open(path, "rb") as file:
        rows, _, cut_lines = _read(file, path, format)
    for line in cut_lines:
        logging.getLogger("fasrank").info("Passing over line %d of %s, which is cut short.", line, path)
    return rows


def encode(row: Row) -> str:
    """Return a row as one line of JSON, in ASCII."""
    return json.dumps(row) + "\n"


def _read(file: BinaryIO, path: PathLike, format: RowFormat) -> tuple[list[Row], int, list[int]]:
    """Return the rows, the bytes before a last line that a kill has cut short, and any earlier such lines."""
    rows: list[Row] = []
    cut_lines = []
    start, size = f'{{"{format.first_key}": '.encode(), 0
    for number, line in enumerate(file.read().splitlines(keepends=True), 1):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        text = line.strip()
        is_cut = row is None and (start.startswith(text[: len(start)]) or (bool(rows) and text.startswith(b"{")))
        if is_cut and not line.endswith((b"\n", b"\r")):
            break
        size += len(line)
        if text and is_cut and format.keeps_cut_rows:
            cut_lines.append(number)
        elif text:
            rows.append(_checked(row, format, path, number, is_first=not rows))
    return rows, size, cut_lines


def _checked(row: Any, format: RowFormat, path: PathLike, line: int, is_first: bool) -> Row:
    version = format.version_of(row) if isinstance(row, dict) else None
    if isinstance(version, int):
        if version > format.version:
            raise ValueError(f"{path}, line {line}, was written by a later fasrank. Upgrade to use it.")
        types = {**format.required, **{key: kind for key, kind in format.optional.items() if key in row}}
        if all(isinstance(row.get(key), kind) for key, kind in types.items()):
            return row
    elif is_first:
        raise ValueError(f"{path} exists and is not {format.name}, so it is left as it is. Choose another name.")
    raise ValueError(f"{path}, line {line}, is not a whole row. Remove that line, or choose another name.")
