"""Certificates as JSON files, laid out with one step on each line so that they need never be in memory whole."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from fasrank.ordering.certificate import heading_and_steps
from fasrank.ordering.solution import Solution
from fasrank.ordering.verify.check import FORMAT
from fasrank.system.atomic import PathLike, atomic_write

_OPENING, _CLOSING = b',"steps":[', b"]}"
_LEADING = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"  # white space and byte order marks


def check_replaceable(path: PathLike) -> None:
    """Raise ValueError if ``path`` holds anything but a certificate, as after ``--certificate *.lolib``."""
    if Path(path).is_file() and Path(path).stat().st_size and not _is_certificate(path):
        raise ValueError(f"{path} exists and is not a certificate, so it is left as it is. Choose another name.")


def _is_certificate(path: PathLike) -> bool:
    try:
        with open_certificate(path) as content:
            return content.get("format") == FORMAT and {"version", "items", "order"} <= content.keys()
    except ValueError:
        return False


def write_certificate(solution: Solution, path: PathLike) -> None:
    """Write the certificate of ``solution``, whole or not at all."""
    heading, steps = heading_and_steps(solution)
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        file.write(_compact(heading).removesuffix(b"}") + _OPENING)
        for k, step in enumerate(steps):
            file.write((b",\n" if k else b"\n") + _compact(step))
        file.write(b"\n" + _CLOSING + b"\n")


@contextmanager
def open_certificate(path: PathLike) -> Iterator[dict[str, Any]]:
    """Give a file's content, not yet checked. If it has our layout, its steps are read as they are asked for."""
    with open(path, "rb") as file:
        if not file.peek().lstrip(_LEADING).startswith(b"{"):  # spares reading a large file of another kind
            raise ValueError(f"{path} is not a certificate. Name the instance first, then the certificate.")
        first = file.readline()
        if first.rstrip().endswith(_OPENING):
            yield _parsed(first + _CLOSING, path) | {"steps": _steps(file, path)}
        else:
            yield _parsed(first + file.read(), path)


def _steps(file: BinaryIO, path: PathLike) -> Iterator[Any]:
    for number, line in enumerate(file, 2):
        if line.strip() == _CLOSING and not any(map(bytes.strip, file)):
            return
        if line.strip():
            yield _parsed(line.rstrip().removesuffix(b","), f"Line {number} of {path}")
    raise ValueError(f"{path} is cut short. Copy it again, or solve again to write another.")


def _parsed(text: bytes, source: PathLike) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{source} is damaged, or is not a certificate ({error}).") from None


def _compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
