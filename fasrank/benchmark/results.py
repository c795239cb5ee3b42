"""The raw rows of a comparison: JSON Lines that are only ever appended to, so that a kill loses one run at most."""

import json
import os
from pathlib import Path
from typing import Any

from fasrank.benchmark.cases import Case
from fasrank.ordering.backends import BACKENDS

VERSION = 1
Row = dict[str, Any]
Key = tuple[Case, str]

_ROW_START = b'{"comparison": '
_NUMBER = (int, float)
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("file", "digest", "variant", "solver", "status"), str),
    **dict.fromkeys(("comparison", "unweighted", "seed"), int),
    **dict.fromkeys(("time_limit", "limit"), _NUMBER),
}


def case_of(row: Row) -> Case:
    return Case(**{field: row[field] for field in Case._fields if field in row})


def key_of(row: Row) -> Key:
    return case_of(row).identity(), row["solver"]


def read_results(path: Path) -> dict[Key, Row]:
    """Return the last row of each run in a results file, if there is one. A line that a kill cut short is skipped."""
    rows = {}
    for number, line in enumerate(path.read_bytes().splitlines() if path.is_file() else (), 1):
        if line.strip() and not line.startswith(_ROW_START[: len(line)]):
            raise ValueError(f"{path} does not hold a comparison's rows, so it is left as it is. Choose another name.")
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row["comparison"], int) and row["comparison"] > VERSION:
            raise ValueError(f"{path}, line {number}, was written by a later fasrank. Upgrade to read it.")
        if not all(isinstance(row.get(name), kind) for name, kind in _TYPES.items()):
            raise ValueError(f"{path}, line {number}, is not a whole row. Remove that line, or choose another name.")
        rows[key_of(row)] = row
    return rows


def append_row(path: Path, row: Row) -> None:
    """Add a row on a line of its own, even after one that was cut short."""
    start = b""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            start = b"" if file.read() == b"\n" else b"\n"
    with path.open("ab") as file:
        file.write(start + json.dumps(row).encode() + b"\n")


def is_claim(row: Row) -> bool:
    """Say whether a row's bound and proof rest on a rival's word. Rows from 0.1.0 do not say, so go by the name."""
    return row.get("claimed", row["solver"] not in BACKENDS)
