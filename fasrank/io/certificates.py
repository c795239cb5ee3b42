"""Certificates as JSON files."""

import json
from pathlib import Path
from typing import Any

from fasrank.ordering.certificate import make_certificate
from fasrank.ordering.solution import Solution
from fasrank.ordering.verify import FORMAT
from fasrank.system.atomic import PathLike, atomic_write


def check_replaceable(path: PathLike) -> None:
    """Raise ValueError if ``path`` holds anything but a certificate, as after ``--certificate *.lolib``."""
    if Path(path).is_file() and Path(path).stat().st_size and not _is_certificate(path):
        raise ValueError(f"{path} exists and is not a certificate, so it is left as it is. Choose another name.")


def _is_certificate(path: PathLike) -> bool:
    with open(path, "rb") as file:
        if not file.read(100).lstrip().startswith(b"{"):  # spares reading a large file of another kind
            return False
    try:
        content = read_certificate(path)
    except ValueError:
        return False
    return content.get("format") == FORMAT and {"version", "items", "order", "cycles"} <= content.keys()


def write_certificate(solution: Solution, path: PathLike) -> None:
    """Write the certificate of ``solution``, whole or not at all."""
    with atomic_write(path) as scratch:
        scratch.write_text(json.dumps(make_certificate(solution), separators=(",", ":")) + "\n")


def read_certificate(path: PathLike) -> Any:
    """Return the parsed content of a certificate file, not yet checked."""
    try:
        return json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a certificate ({error}). Name the instance first, then its JSON.") from None
