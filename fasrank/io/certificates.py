"""Certificates as JSON files, laid out with one step on each line so that they need never be in memory whole."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from fasrank.ordering.certificate import heading_and_steps
from fasrank.ordering.solution import Solution
from fasrank.ordering.verify.check import FORMAT
from fasrank.system.atomic import PathLike, atomic_write
from fasrank.system.progress import Show

_OPENING, _CLOSING = b',"steps":[', b"]}"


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
def open_certificate(path: PathLike, show: Show | None = None) -> Iterator[dict[str, Any]]:
    """Give a file's content, not yet checked. In our layout, steps are read as asked for, and ``show`` says how far."""
    other_kind = ValueError(f"{path} is not a certificate. Name the instance first, then the certificate.")
    with open(path, "rb") as file:
        if b"{" not in file.peek():  # spares reading a large file of another kind
            raise other_kind
        first = file.readline()
        is_ours = first.rstrip().endswith(_OPENING)
        content = _parsed(first + (_CLOSING if is_ours else file.read()), path)
        if not isinstance(content, dict):
            raise other_kind
        yield content | {"steps": _steps(file, path, show)} if is_ours else content


def _steps(file: BinaryIO, path: PathLike, show: Show | None) -> Iterator[Any]:
    done, total = 0, os.fstat(file.fileno()).st_size
    for number, line in enumerate(file, 2):
        if line.strip() == _CLOSING and not any(map(bytes.strip, file)):
            return
        if line.strip():
            yield _parsed(line.rstrip().removesuffix(b","), f"Line {number} of {path}")
        done += len(line)
        if show:
            show("Checking, in kB", done // 1000, max(done, total) // 1000)
    raise ValueError(f"{path} is cut short. Copy it again, or solve again to write another.")


def _parsed(text: bytes, source: PathLike) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{source} is damaged, or is not a certificate ({error}).") from None


def _compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
