"""The results file of a batch: JSON Lines, one row for each file and settings, safe to kill at any moment."""

import hashlib
import json
import os
import sys
import time
from typing import Any

from fasrank.system.atomic import PathLike, atomic_write

VERSION = 1
READER = 2  # rises when a file that was read is read otherwise; the rows of 0.1.0 have none
Row = dict[str, Any]

_TYPES = {"file": str, "path": str, "status": str, "settings": dict, "version": int}
_ROW_START = b'{"file": '
_SYNC_SECONDS = 1.0


class ResultsFile:
    """A results file, open for one run.

    Rows are only ever appended while the run lasts. A row replaces an earlier one with the same path and settings,
    which `close` then removes. Rows of other files, or with other settings, stay.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = os.fspath(path)
        self._regular = os.path.isfile(path) or not os.path.exists(path)
        self._file = open(path, "ab+" if self._regular else "ab")  # noqa: SIM115
        self._rows: dict[tuple[str, str], Row] = {}
        self._by_name: dict[tuple[str, str], Row] = {}
        self._replaced = False
        self._synced = time.monotonic()
        if self._regular:
            try:
                self._lock()
                self._read()
            except BaseException:
                self._file.close()
                raise

    def finished(self, file: str, path: str, settings: dict[str, Any]) -> Row | None:
        """Return the row that already holds the full result for this file's present content, if there is one."""
        # A folder that was moved together with its results keeps its names, but not its paths.
        row = self._rows.get(_key(path, settings)) or self._by_name.get(_key(file, settings))
        if row is None or row["status"] == "error" or row.get("interrupted") or not os.path.isfile(path):
            return None
        try:
            with open(path, "rb") as content:
                return row if hashlib.file_digest(content, "sha256").hexdigest() == row.get("sha256") else None
        except OSError:
            return None

    def append(self, row: Row) -> None:
        """Add a row, which is in the file when this returns."""
        self._file.write(encode(row).encode())
        self._file.flush()
        self._keep(row)
        if self._regular and time.monotonic() > self._synced + _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def close(self) -> None:
        """Remove the rows that were replaced, and release the file."""
        with self._file:
            if self._regular:
                os.fsync(self._file.fileno())
            if self._regular and self._replaced:
                if sys.platform == "win32":
                    self._file.close()  # an open file cannot be replaced there
                with atomic_write(self.path) as scratch, scratch.open("wb") as compact:
                    compact.writelines(encode(row).encode() for row in self._rows.values())

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ValueError(f"Another run is writing {self.path}. Wait for it, or choose another name.") from None
            except OSError:
                pass  # some network file systems have no locks

    def _read(self) -> None:
        self._file.seek(0)
        line, size = b"\n", 0
        for number, line in enumerate(self._file, 1):
            if line.strip():
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    ours = line.startswith(b"{") if self._rows else _ROW_START.startswith(line[: len(_ROW_START)])
                    if ours and not line.endswith(b"\n"):  # the row that was being written at a kill
                        self._file.truncate(size)
                        return
                    row = None
                self._keep(self._checked(row, number))
            size += len(line)
        if not line.endswith(b"\n"):
            self._file.write(b"\n")

    def _checked(self, row: Any, line: int) -> Row:
        if isinstance(row, dict) and "fasrank" in row and isinstance(row.get("version"), int):
            if row["version"] > VERSION:
                raise ValueError(f"{self.path}, line {line}, was written by a later fasrank. Upgrade to add to it.")
            if all(isinstance(row.get(key), kind) for key, kind in _TYPES.items()):
                return row
        if self._rows:
            raise ValueError(f"{self.path}, line {line}, is not a result. Remove that line, or choose another name.")
        raise ValueError(f"{self.path} exists and is not a results file, so it is left as it is. Choose another name.")

    def _keep(self, row: Row) -> None:
        key = _key(row["path"], row["settings"])
        self._replaced |= self._rows.pop(key, None) is not None
        self._rows[key] = self._by_name[_key(row["file"], row["settings"])] = row


def encode(row: Row) -> str:
    """Return a row as one line of JSON, in ASCII."""
    return json.dumps(row) + "\n"


def _key(name: str, settings: dict[str, Any]) -> tuple[str, str]:
    return name, json.dumps(settings, sort_keys=True)
