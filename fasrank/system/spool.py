"""A sequence of plain values that moves to a temporary file once it is large."""

import json
import os
import weakref
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

_IN_MEMORY = 8_000_000  # bytes


class Spool:
    """Values are held as lines of JSON. The file goes when the spool does."""

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for value in values:
            self.append(value)

    def append(self, value: Any) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(json.dumps(value).encode() + b"\n")

    def __iter__(self) -> Iterator[Any]:
        place = self._file.seek(0)
        while line := self._file.readline():
            place += len(line)
            yield json.loads(line)
            self._file.seek(place)

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        return Spool, (list(self),)
