"""The results file of a batch: one row for each file and settings."""

import json
from typing import Any

from fasrank.io.row_files import Row, RowFile, RowFormat
from fasrank.system.atomic import PathLike
from fasrank.system.digest import file_sha256

VERSION = 1
READER = 2  # rises when a file that was read is read otherwise; the rows of 0.1.0 have none

_FORMAT = RowFormat(
    name="a results file",
    version=VERSION,
    first_key="file",
    version_of=lambda row: row.get("version") if "fasrank" in row else None,
    required={"file": str, "path": str, "status": str, "settings": dict},
    optional={"n": int, "ranking": list, **dict.fromkeys(("cost", "lower_bound", "gap", "runtime"), int | float)},
)


class ResultsFile:
    """A results file, open for one run.

    Rows are only ever appended while the run lasts. A row replaces an earlier one with the same path and settings,
    which `close` then removes. Rows of other files, or with other settings, stay.
    """

    def __init__(self, path: PathLike) -> None:
        self._file = RowFile(path, _FORMAT)
        self.path = self._file.path
        self._rows: dict[tuple[str, str], Row] = {}
        self._by_name: dict[tuple[str, str], Row] = {}
        self._replaced = False
        for row in self._file.rows:
            self._keep(row)

    def finished(self, file: str, path: str, settings: dict[str, Any]) -> Row | None:
        """Return the row that already holds the full result for this file's present content, if there is one."""
        # A folder that was moved together with its results keeps its names, but not its paths.
        row = self._rows.get(_key(path, settings)) or self._by_name.get(_key(file, settings))
        if row is None or row["status"] == "error" or row.get("interrupted") or not row.get("sha256"):
            return None
        return row if row["sha256"] == file_sha256(path) else None

    def append(self, row: Row) -> None:
        """Add a row, which is in the file when this returns."""
        self._file.append(row)
        self._keep(row)

    def close(self) -> None:
        """Remove the rows that were replaced, and release the file."""
        self._file.close(keep_only=self._rows.values() if self._replaced else None)

    def _keep(self, row: Row) -> None:
        key = _key(row["path"], row["settings"])
        self._replaced |= self._rows.pop(key, None) is not None
        self._rows[key] = self._by_name[_key(row["file"], row["settings"])] = row


def _key(name: str, settings: dict[str, Any]) -> tuple[str, str]:
    return name, json.dumps(settings, sort_keys=True)
